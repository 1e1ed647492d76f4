"""Texts and documents, from files and standard input."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

from .documents import READERS, extract_prose
from .documents.blocks import Document, decode, refuse_over
from .errors import InputError
from .streams import STANDARD_STREAM, StrPath, format_suffix, open_bytes

DOCUMENT_SUFFIXES = (".txt", ".text", ".rst", *READERS)
MAX_FILE_BYTES = 200_000_000  # after decompression


def clean_text(text: str) -> str:
    """Undo what editors and exports add unseen, which would change how words are split into tokens."""
    lines = re.split(r"\r\n?|\n", text.replace("\0", "").replace("\N{NO-BREAK SPACE}", " "))
    return "\n".join(line.rstrip() for line in lines).strip()


def read_document(path: StrPath, encoding: str = "utf-8") -> Document:
    """Read a plain text as it is, or the main prose of a PDF, Word, HTML, Markdown, e-mail or subtitle file.

    Args:
        path: A file, whose extension gives its format and any compression, or `-` for text on standard input.
        encoding: For text formats that do not declare their own.

    Raises:
        InputError: If the file is missing, scanned, encrypted, damaged or too large, or holds no prose.
    """
    piped = path == STANDARD_STREAM
    name = "standard input" if piped else path
    with nullcontext(sys.stdin.buffer) if piped else open_bytes(Path(path)) as stream:
        content = stream.read(MAX_FILE_BYTES + 1)
    refuse_over(len(content), MAX_FILE_BYTES, "bytes", name)
    suffix = "" if piped else format_suffix(Path(path))
    if suffix in READERS:
        return extract_prose(content, suffix, name, encoding)
    return Document(decode(content, name, encoding))


def read_text(path: StrPath, encoding: str = "utf-8") -> str:
    """The text of `read_document(path, encoding)`."""
    return read_document(path, encoding).text


def read_texts(paths: Sequence[str], encoding: str = "utf-8") -> tuple[Iterator[str], int]:
    """The texts, read as they are drawn, and their total length. A bad file is refused at once, wherever it stands."""
    piped: dict[str, str] = {}  # These cannot be read a second time.
    characters = 0
    for path in paths:
        text = piped[path] if path in piped else read_text(path, encoding)
        characters += len(text)
        if path == STANDARD_STREAM or not Path(path).is_file():
            piped[path] = text
    return (clean_text(piped[path] if path in piped else read_text(path, encoding)) for path in paths), characters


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
        and format_suffix(path) in DOCUMENT_SUFFIXES
        and path.is_file()
    ]
    if not files:
        raise InputError(f"{folder}: holds no text files ({', '.join(DOCUMENT_SUFFIXES)}); name other files one by one")
    return files
