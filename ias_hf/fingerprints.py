"""What tells a job's inputs and model from those of an earlier run."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from huggingface_hub import try_to_load_from_cache

from .registration import model_source

_MODEL_SUFFIXES = (".json", ".safetensors", ".bin", ".model", ".spm")


def file_digest(path: str) -> str | None:
    """A hash of a file's bytes, or None if it cannot be read."""
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def text_digest(texts: Iterable[str]) -> str:
    """A hash of some texts and their order."""
    digest = hashlib.sha256()
    for text in texts:
        digest.update(f"{len(text)} {text}".encode(errors="backslashreplace"))
    return digest.hexdigest()


def model_fingerprint(model: str) -> list[tuple[str, int, int]]:
    """The real path, size and time of each file of a `--model` that has been loaded. Weights are too large to hash."""
    folder = Path(model_source(model))
    if not folder.is_dir():
        config = try_to_load_from_cache(model, "config.json")
        if not isinstance(config, str):  # an adapter
            return [(model, 0, 0)]
        folder = Path(config).parent
    files = sorted(path.resolve() for path in folder.iterdir() if path.suffix in _MODEL_SUFFIXES and path.is_file())
    return [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
