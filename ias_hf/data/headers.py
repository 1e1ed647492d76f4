"""The header and body of a spreadsheet, which may have a title above it and ragged edges."""

from collections.abc import Iterator
from itertools import islice

from .cells import as_text, filled_width
from .columns import matching_columns
from .errors import InputError
from .formats import DELIMITER_REMEDY, Row

SEARCHED_ROWS = 30


def find_header(name: str, rows: Iterator[Row], text_column: str | None, header_row: int | None) -> Row:
    """The row that names the text column and is wider than all rows above it, or else the first filled row."""
    filled = (row for row in rows if filled_width(row.cells))
    if header_row is not None:
        header = next((row for row in filled if row.number >= header_row), None)
        if header is None or header.number != header_row:
            raise InputError(f"{name}: row {header_row} is blank or missing; check --header-row, which counts from 1")
        return header

    widening: list[Row] = []
    for row in islice(filled, SEARCHED_ROWS):
        if not widening or filled_width(row.cells) > filled_width(widening[-1].cells):
            widening.append(row)
    if not widening:
        raise InputError(f"{name}: is empty; a table needs a header row")
    wanted = None if text_column and text_column.isdecimal() else text_column  # A position names nothing.
    named = [row for row in widening if matching_columns(header_names(row), "text", wanted)]
    if len(named) > 1:
        raise InputError(
            f"{name}: rows {named[0].number} and {named[1].number} could both be the header; choose with --header-row"
        )
    return (named or widening)[0]


def header_names(header: Row) -> list[str]:
    return [as_text(cell) for cell in header.cells]


def measure_body(name: str, rows: Iterator[Row], header: Row, delimiter: str | None) -> tuple[int, int]:
    """The width and length of the table without its blank edges."""
    width, length = filled_width(header.cells), 0
    for row in islice(rows, header.number, None):
        row_width = filled_width(row.cells)
        # In Excel such a cell is a note in an unnamed column. In a CSV file the cells before it may have shifted.
        if delimiter and row_width > len(header.cells):
            raise InputError(
                f"{name}, row {row.number}: has {row_width} cells where the header in row {header.number} has "
                f"{len(header.cells)} ({delimiter.join(header_names(header))[:60]!r}); {DELIMITER_REMEDY}, "
                f"or quote cells that hold {delimiter!r}, or pass --header-row"
            )
        if row_width:
            width, length = max(width, row_width), row.number - header.number
    return width, length
