"""Plain texts, from files, folders and standard input."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

from .errors import InputError
from .streams import (
    MAX_CHARACTERS,
    STANDARD_STREAM,
    StrPath,
    decoded,
    format_suffix,
    open_bytes,
    refuse_binary,
    refuse_oversized,
)

TEXT_SUFFIXES = (".txt", ".text", ".md", ".markdown", ".rst")


def clean_text(text: str) -> str:
    """Undo what editors and exports add unseen, which would change how words are split into tokens."""
    lines = re.split(r"\r\n?|\n", text.replace("\0", "").replace("\N{NO-BREAK SPACE}", " "))
    return "\n".join(line.rstrip() for line in lines).strip()


def read_text(path: StrPath, encoding: str = "utf-8") -> str:
    """Read a file, or standard input for `-`, as `clean_text` leaves it."""
    piped = path == STANDARD_STREAM
    name = "standard input" if piped else path
    source = nullcontext(sys.stdin.buffer) if piped else open_bytes(Path(path))
    with source as stream, decoded(stream, name, encoding) as file:
        text = file.read(MAX_CHARACTERS + 1)
    refuse_binary(text, name)
    refuse_oversized(text, name)
    return clean_text(text)


def read_texts(paths: Sequence[str], encoding: str = "utf-8") -> tuple[Iterator[str], int]:
    """The texts, read as they are drawn, and their total length. A bad file is refused at once, wherever it stands."""
    piped: dict[str, str] = {}  # These cannot be read a second time.
    characters = 0
    for path in paths:
        text = piped[path] if path in piped else read_text(path, encoding)
        characters += len(text)
        if path == STANDARD_STREAM or not Path(path).is_file():
            piped[path] = text
    return (piped[path] if path in piped else read_text(path, encoding) for path in paths), characters


def list_text_files(paths: Iterable[StrPath]) -> list[str]:
    """Replace each folder by the text files under it, sorted. Files and `-` stay; a missing path is refused."""
    files = []
    for given in paths:
        path = Path(given)
        if given != STANDARD_STREAM and path.is_dir():
            files += _text_files_under(path)
        elif given == STANDARD_STREAM or path.exists():
            files.append(str(given))
        else:
            raise InputError(f"{given}: No such file or directory")
    return files


def _text_files_under(folder: Path) -> list[str]:
    files = [
        str(path)
        for path in sorted(folder.rglob("*"))
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and path.suffix.lower() != ".zip"  # Unrelated archives lie around in folders.
        and format_suffix(path) in TEXT_SUFFIXES
        and path.is_file()
    ]
    if not files:
        raise InputError(f"{folder}: holds no text files ({', '.join(TEXT_SUFFIXES)}); name other files one by one")
    return files
