"""From a literal path to bytes, and from bytes to text."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from .errors import InputError, reading

StrPath = str | os.PathLike[str]

STANDARD_STREAM = "-"
MAX_CHARACTERS = 20_000_000  # In a text or a line of a table: six times "War and Peace".
MAX_UNPACKED_BYTES = 2**30
COMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
COMPRESSED_SUFFIXES = {*COMPRESSORS, ".zst", ".zip"}
ENCODING_REMEDY = "if it is text, name its encoding, such as --encoding cp1252 or --encoding utf-16"


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in COMPRESSED_SUFFIXES


def format_suffix(path: Path) -> str:
    """The extension under any compression: `.csv` for `Tickets.CSV.gz`."""
    if path.suffix.lower() == ".zip" and path.is_file():
        with reading(path), zipfile.ZipFile(path) as archive:
            return Path(_only_member(archive)).suffix.lower()
    return Path(path.stem if is_compressed(path) else path).suffix.lower()


def _only_member(archive: zipfile.ZipFile) -> str:
    # Finder adds a __MACOSX folder of metadata to the archives that it makes.
    names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX/")]
    if len(names) != 1:
        raise InputError(f"{archive.filename}: holds {len(names)} files, not one; unpack it first")
    return names[0]


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a file, decompressing it as its extension says. Errors inside the block name the file."""
    suffix = path.suffix.lower()
    with reading(path), path.open("rb") as file:
        if suffix == ".zip":
            with zipfile.ZipFile(file) as archive, archive.open(_only_member(archive)) as member:
                yield member
        elif suffix == ".zst":
            import pyarrow

            yield io.BufferedReader(pyarrow.CompressedInputStream(file, "zstd"))
        else:
            yield COMPRESSORS[suffix](file) if suffix in COMPRESSORS else file


@contextmanager
def open_seekable(path: Path) -> Iterator[IO[bytes]]:
    """Open a file that is read out of order. Unpacking it in memory leaves no copy on disk."""
    with open_bytes(path) as stream:
        if is_compressed(path):
            unpacked = io.BytesIO()
            while chunk := stream.read(2**20):
                unpacked.write(chunk)
                if unpacked.tell() > MAX_UNPACKED_BYTES:
                    raise InputError(f"{path}: unpacks to over {MAX_UNPACKED_BYTES:,} bytes; unpack it first")
            unpacked.seek(0)
            stream = unpacked
        yield stream


@contextmanager
def decoded(stream: IO[bytes], name: object, encoding: str) -> Iterator[IO[str]]:
    """Decode strictly, dropping a byte-order mark. Line endings stay as they are, and the stream open."""
    try:
        codec = codecs.lookup(encoding).name
        if codec == "utf-8":
            codec = "utf-16" if has_utf16_mark(stream) else "utf-8-sig"
        text = io.TextIOWrapper(stream, codec, newline="")
    except LookupError:
        raise InputError(f"{name}: --encoding {encoding!r} is unknown; try utf-8, cp1252 or utf-16") from None
    try:
        yield text
    except UnicodeError as error:
        raise InputError(f"{name}: is binary or not {encoding} text; {ENCODING_REMEDY}") from error
    finally:
        if not text.closed:
            text.detach()


def has_utf16_mark(stream: Any) -> bool:
    """Whether a stream starts as Excel's "Unicode text" does. Nothing is consumed."""
    start = stream.getbuffer() if isinstance(stream, io.BytesIO) else stream.peek(2)
    return bytes(start[:2]) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def refuse_binary(text: str, name: object) -> None:
    if "\0" in text:
        raise InputError(f"{name}: is binary (it holds NUL bytes); {ENCODING_REMEDY}")
    # A mark that survives decoding shows that the file is UTF-8 and would be read as something else.
    if text.startswith(codecs.BOM_UTF8.decode("latin-1")):
        raise InputError(f"{name}: starts with a UTF-8 byte-order mark; pass --encoding utf-8")


def refuse_oversized(text: str, name: object) -> None:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{name}: is over the limit of {MAX_CHARACTERS:,} characters; split it into parts")


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """The lines of a table with their own endings, never holding more than the limit."""
    with open_bytes(path) as stream, decoded(stream, path, encoding) as text:
        for number, line in enumerate(iter(partial(text.readline, MAX_CHARACTERS + 1), ""), 1):
            if number == 1:  # A stray NUL in a later cell does not make an export binary.
                refuse_binary(line, path)
            if len(line) > MAX_CHARACTERS:
                refuse_oversized(line, f"{path}, line {number}")
            yield line
