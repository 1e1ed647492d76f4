"""The rows of each file format, as they are stored."""

import csv
import io
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from .cells import Cell, as_cell, as_text
from .errors import InputError
from .streams import MAX_CHARACTERS, StrPath, format_suffix, is_compressed, open_bytes, read_lines

FORMATS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".xlsx": "excel",
    ".xlsm": "excel",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".parquet": "parquet",
}
DELIMITERS = {"csv": ",", "tsv": "\t"}
DELIMITER_REMEDY = "name what separates the cells, such as --delimiter ';' or --delimiter tab"
OTHER_SPREADSHEETS = (".xls", ".xlsb", ".ods", ".numbers")
MAX_UNPACKED_BYTES = 2**30
BATCH_ROWS = 256


class Row(NamedTuple):
    number: int  # As a spreadsheet or editor shows it.
    cells: list[Cell]
    original: Any = None  # The line of JSON or the Excel cells, so that writing the same format keeps their types.


def is_table(path: StrPath) -> bool:
    """Whether the extension is that of a table, as opposed to a text."""
    return format_suffix(Path(path)) in (*FORMATS, *OTHER_SPREADSHEETS)


def delimited_rows(path: Path, encoding: str, delimiter: str) -> Iterator[Row]:
    # The default of 128 KiB is less than a long document, and csv has no limit per reader.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))
    number = 0
    try:
        # Without strict, an unclosed quote silently swallows the rows after it.
        for number, cells in enumerate(csv.reader(read_lines(path, encoding), delimiter=delimiter, strict=True), 1):
            yield Row(number, list(cells))
    except csv.Error as error:
        raise InputError(
            f"{path}, row {number + 1}: has an unbalanced quote or does not use {delimiter!r} between cells "
            f"({error}); double the quotes inside cells, or {DELIMITER_REMEDY}"
        ) from error


def json_records(path: Path, encoding: str) -> Iterator[tuple[int, dict[str, Any], str]]:
    """The number, object and text of each line. Numbers keep their spelling: `1.10` is not `1.1`."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str)
    for number, line in enumerate(read_lines(path, encoding), 1):
        line = line.strip().removeprefix("\ufeff")  # Joined files keep their byte-order marks.
        if not line:
            continue
        try:
            record = decoder.decode(line)
            if not isinstance(record, dict):
                raise ValueError("found another kind of value")
            if re.search(r"\\u[dD]", line):
                as_text(record).encode()  # JSON can spell half an emoji, which no tokenizer or file accepts.
        except UnicodeError as error:
            raise InputError(
                f"{path}, line {number}: holds half a character (a lone \\ud escape); remove it"
            ) from error
        except (ValueError, RecursionError) as error:
            cause = f"{error.msg}: column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            raise InputError(
                f"{path}, line {number}: is not a JSON object ({cause}); JSON Lines has one whole object on each line"
            ) from error
        yield number, record, line


@contextmanager
def _open_seekable(path: Path) -> Iterator[IO[bytes]]:
    """Excel and Parquet are read out of order. Unpacking them in memory leaves no copy on disk."""
    with open_bytes(path) as stream:
        if is_compressed(path):
            unpacked = io.BytesIO()
            while chunk := stream.read(2**20):
                unpacked.write(chunk)
                if unpacked.tell() > MAX_UNPACKED_BYTES:
                    raise InputError(f"{path}: unpacks to over {MAX_UNPACKED_BYTES:,} bytes; unpack it first")
            stream = unpacked
        yield stream


@contextmanager
def _open_workbook(path: Path) -> Iterator[Any]:
    import openpyxl

    with _open_seekable(path) as stream:
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions, which are not read.
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        with closing(book):
            yield book


def sheet_names(path: Path) -> list[str]:
    """Visible sheets come first."""
    with _open_workbook(path) as book:
        return [sheet.title for sheet in sorted(book.worksheets, key=lambda sheet: sheet.sheet_state != "visible")]


def excel_rows(path: Path, sheet_name: str) -> Iterator[Row]:
    with _open_workbook(path) as book:
        sheet = book[sheet_name]
        sheet.reset_dimensions()  # Some programs record a wrong size, which would hide rows.
        for number, cells in enumerate(sheet.iter_rows(), 1):
            yield Row(number, [_excel_text(cell) for cell in cells], cells)


def _excel_text(cell: Any) -> str:
    if isinstance(cell.value, str):
        # Excel spells control characters as _x000D_, and openpyxl leaves them so.
        return re.sub(r"_x(00[01][0-9A-F]|005F|FFF[EF])_", lambda match: chr(int(match[1], 16)), cell.value)
    if type(cell.value) is int and re.fullmatch("0+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))  # The user sees 007.
    return as_text(cell.value)


@contextmanager
def open_parquet(path: Path) -> Iterator[Any]:
    from pyarrow.parquet import ParquetFile

    # These settings read a large row group piece by piece.
    with _open_seekable(path) as stream, ParquetFile(stream, buffer_size=2**20, pre_buffer=False) as file:
        yield file


def parquet_batches(path: Path) -> Iterator[Any]:
    with open_parquet(path) as file:
        yield from file.iter_batches(BATCH_ROWS, use_threads=False)


def arrow_rows(batches: Iterator[Any]) -> Iterator[Row]:
    rows = (row for batch in batches for row in zip(*(column.to_pylist() for column in batch.columns), strict=True))
    for number, values in enumerate(rows, 1):
        yield Row(number, [as_cell(value) for value in values])
