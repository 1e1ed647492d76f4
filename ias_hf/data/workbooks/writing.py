"""Workbooks in which text stays text: `007` is no number and `=1+1` no formula."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from ..cells import Row, as_text
from ..errors import InputError
from ..formats import MAX_COLUMNS
from ..tables import Table

MAX_ROWS, MAX_CELL_CHARACTERS = 1_048_576, 32_767


def write_excel(path: Path, table: Table, column: str, additions: Iterable[tuple[Row, str]]) -> None:
    """Numbers and dates that come from a workbook keep their type and number format."""
    if table.num_rows >= MAX_ROWS or len(table.columns) >= MAX_COLUMNS:
        raise InputError(f"{table.name}: has more rows or columns than an Excel sheet; use a .csv or .parquet --output")
    from_excel = table.format == "excel"
    for row in table.rows():  # Better now than after an hour of summarizing.
        _refuse_long_cells(table, row, map(as_text, row.cells))

    with _new_workbook(path) as book:
        sheet = book.add_worksheet()
        style = cache(lambda number_format: book.add_format({"num_format": number_format}))
        header = (Row(0, list(table.columns)), column)
        for index, (row, value) in enumerate(chain([header], additions)):
            _refuse_long_cells(table, row, [value])
            numbers = (from_excel and row.original) or {}
            for position, text in enumerate(map(as_text, [*row.cells, value])):
                if position in numbers:
                    number, number_format = numbers[position]
                    sheet.write(index, position, number, style(number_format))
                else:
                    _write_text(sheet, index, position, text)


@contextmanager
def _new_workbook(path: Path) -> Iterator[Any]:
    import xlsxwriter

    # Rows are spooled beside the output, not in the system's temporary folder.
    settings = {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}
    book = xlsxwriter.Workbook(path, settings)
    book.set_properties({"created": datetime(2000, 1, 1)})  # The same table gives the same bytes.
    try:
        yield book
        book.close()  # Not after a failure: packing a sheet that will be deleted only keeps the user waiting.
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None  # The OSError that it wraps, such as a full disk.
    finally:
        for sheet in book.worksheets():
            with suppress(OSError):
                sheet.row_data_fh.close()


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # In one piece, XlsxWriter would take this text for its own markup and store it unescaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    elif text:
        sheet.write_string(row, column, text)


def _refuse_long_cells(table: Table, row: Row, texts: Iterable[str]) -> None:
    # Excel counts UTF-16 units, so an emoji is two characters.
    long_texts = (text for text in texts if 2 * len(text) > MAX_CELL_CHARACTERS)
    if any(len(text.encode("utf-16-le")) > 2 * MAX_CELL_CHARACTERS for text in long_texts):
        raise InputError(
            f"{table.name}, row {row.number}: has a cell over Excel's limit of {MAX_CELL_CHARACTERS:,} characters; "
            "use a .csv, .jsonl or .parquet --output"
        )
