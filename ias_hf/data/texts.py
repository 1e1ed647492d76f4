"""Texts and documents, from files and standard input."""

import sys
from contextlib import nullcontext
from pathlib import Path

from .documents import READERS, extract_prose
from .documents.blocks import Document, decode, refuse_over
from .errors import InputError
from .streams import STANDARD_STREAM, StrPath, format_suffix, open_bytes

DOCUMENT_SUFFIXES = (".txt", ".text", ".rst", *READERS)
_OTHER_DOCUMENT_SUFFIXES = (".doc", ".epub", ".mht", ".mhtml", ".msg", ".odt", ".pages", ".ppt", ".pptx", ".rtf")
MAX_FILE_BYTES = 200_000_000  # after decompression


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
    if suffix in _OTHER_DOCUMENT_SUFFIXES:
        raise InputError(f"{name}: {suffix} files are not read; save it as .docx, .pdf or .txt")
    if content.startswith(b"%PDF-"):  # A piped or downloaded PDF has no extension.
        suffix = ".pdf"
    if suffix in READERS:
        return extract_prose(content, suffix, name, encoding)
    return Document(decode(content, name, encoding))


def read_text(path: StrPath, encoding: str = "utf-8") -> str:
    """The text of `read_document(path, encoding)`."""
    return read_document(path, encoding).text
