"""The documents that a user's paths stand for."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from .errors import InputError
from .journal import JOURNAL_SUFFIX
from .streams import STANDARD_STREAM, StrPath, format_suffix
from .texts import DOCUMENT_SUFFIXES


def list_documents(paths: Iterable[StrPath]) -> tuple[list[str], Counter[str]]:
    """Replace each folder by the documents under it, sorted. Hidden files are left out.

    Args:
        paths: Folders, files of any kind, and `-`.

    Returns:
        The files, and how many other files of each extension the folders hold. A subfolder that cannot be listed
        counts as a file, so that reading it reports the cause.
    """
    files: list[str] = []
    skipped: Counter[str] = Counter()
    for given in paths:
        if given == STANDARD_STREAM or not Path(given).is_dir():
            if given != STANDARD_STREAM and not Path(given).exists():
                raise InputError(f"{given}: No such file or directory")
            files.append(str(given))
            continue
        found: list[Path] = []
        for path in _visible_files(Path(given), found):
            # Unrelated archives lie around in folders. A broken link is kept, to be reported.
            is_document = path.suffix.lower() != ".zip" and format_suffix(path) in DOCUMENT_SUFFIXES
            if path.is_dir():
                skipped["linked folder"] += 1
            elif is_document and (path.is_file() or not path.exists()):
                found.append(path)
            else:
                skipped[path.suffix.lower() or "no extension"] += 1
        if not found:
            raise InputError(
                f"{given}: holds no documents ({', '.join(DOCUMENT_SUFFIXES)}); name other files one by one"
            )
        files += map(str, sorted(found))
    return files, skipped


def _visible_files(folder: Path, unlistable: list[Path]) -> Iterator[Path]:
    """Files and links to folders, which are not followed. Word's `~$` lock files count as hidden."""
    for parent, folders, names in os.walk(folder, onerror=lambda error: unlistable.append(Path(error.filename))):
        folders[:] = [name for name in folders if not name.startswith(".") and not name.endswith(JOURNAL_SUFFIX)]
        links = [name for name in folders if Path(parent, name).is_symlink()]
        yield from (Path(parent, name) for name in [*names, *links] if not name.startswith((".", "~$")))
