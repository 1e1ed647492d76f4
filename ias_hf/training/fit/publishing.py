"""Move a finished model into its folder, replacing only files that an earlier run wrote and that nobody has changed."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path

from ...data import InputError
from ...data.errors import reading

# Lists the files that we wrote, each with the SHA-256 digests that it may have.
MANIFEST_NAME = ".ias-files.json"
# What every run writes, apart from the card.
MODEL_FILES = (
    "config.json",
    "generation_config.json",
    "model.safetensors",
    "tokenizer.json",
    "tokenizer_config.json",
    "training_report.json",
    "curves.svg",
)

Manifest = dict[str, list[str]]


def card_name(folder: Path) -> str:
    """The file for the model card: `README.md`, unless the user has written or edited that."""
    return "MODEL_CARD.md" if _is_users(folder / "README.md", _read_manifest(folder)) else "README.md"


def refuse_to_replace_users_files(folder: Path, names: Iterable[str]) -> None:
    """Raise an `InputError` if one of the named files exists and is not as a run left it."""
    manifest = _read_manifest(folder)
    if in_the_way := sorted(name for name in names if _is_users(folder / name, manifest)):
        raise InputError(
            f"{folder}: the model would replace {', '.join(in_the_way)}, which ias train did not write or which "
            "changed since; move that away and run the same command, or choose another --output-dir"
        )


def publish(staging: Path, folder: Path) -> None:
    """Move the files of `staging` into `folder`, and delete what is left there of an earlier model."""
    new = {path.name: [_digest(path)] for path in staging.iterdir()}
    refuse_to_replace_users_files(folder, new)
    old = _read_manifest(folder)
    # After a kill in the middle, files of either model are still known to be ours.
    _write_manifest({name: old.get(name, []) + new.get(name, []) for name in old | new}, staging, folder)
    # Nothing loads without config.json, so it goes first and comes last, and a mix of two models never loads.
    (folder / "config.json").unlink(missing_ok=True)
    for path in list(folder.iterdir()):
        if path.name not in new and not _is_users(path, old):
            path.unlink()
    for name in sorted(new, key=lambda name: name == "config.json"):
        (staging / name).replace(folder / name)
    _write_manifest(new, staging, folder)


def _is_users(path: Path, manifest: Manifest) -> bool:
    if not os.path.lexists(path):
        return False
    is_listed = path.name in manifest and path.is_file() and not path.is_symlink()
    return not (is_listed and _digest(path) in manifest[path.name])


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_manifest(folder: Path) -> Manifest:
    file = folder / MANIFEST_NAME
    if not file.exists():
        return {}
    with reading(file, "move it away, or choose another --output-dir"):
        return dict(json.loads(file.read_bytes())["sha256"])


def _write_manifest(manifest: Manifest, staging: Path, folder: Path) -> None:
    (staging / MANIFEST_NAME).write_text(json.dumps({"sha256": manifest}, indent=1, sort_keys=True), encoding="utf-8")
    (staging / MANIFEST_NAME).replace(folder / MANIFEST_NAME)
