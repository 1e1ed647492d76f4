"""The header and body of a spreadsheet, which may have a title above it and ragged edges."""

from collections.abc import Iterator
from itertools import islice

from .cells import Row, as_text, filled_width
from .columns import matching_columns
from .delimited import DELIMITER_REMEDY, SEARCHED_ROWS
from .errors import InputError
from .formats import MAX_COLUMNS


def find_header(name: str, rows: Iterator[Row], text_column: str | None, header_row: int | None) -> Row:
    """The row that names the text column and is wider than all rows above it, or else the first filled row.

    Args:
        name: The table's, for errors.
        rows: The rows as they are stored.
        text_column: The name to look for, in place of the usual ones.
        header_row: The header's number, which settles the matter.
    """
    filled = (row for row in rows if filled_width(row.cells))
    if header_row is not None:
        header = next((row for row in filled if row.number >= header_row), None)
        if header is None or header.number != header_row:
            raise InputError(f"{name}: row {header_row} is blank or missing; check --header-row, which counts from 1")
        return header

    start = list(islice(filled, SEARCHED_ROWS))
    if not start:
        raise InputError(f"{name}: is empty; a table needs a header row")
    widths = [filled_width(row.cells) for row in start]
    named = [
        index
        for index, row in enumerate(start)
        if widths[index] > max(widths[:index], default=0) and matching_columns(header_names(row), "text", text_column)
    ] or [0]
    if len(named) == 1 and not _follows_a_title(widths, named[0]):
        named.insert(0, 0)
    if len(named) > 1:
        first, second = (start[index].number for index in named[:2])
        raise InputError(f"{name}: rows {first} and {second} could both be the header; choose with --header-row")
    return start[named[0]]


def _follows_a_title(widths: list[int], header: int) -> bool:
    """Whether the rows above a header are narrower than most below it, unlike those above a row with a stray note."""
    above, below = widths[:header], widths[header + 1 :]
    return above in ([], [1]) or 2 * sum(width > max(above) for width in below) > len(below)


def header_names(header: Row) -> list[str]:
    """The cells of a row as column names."""
    return [as_text(cell) for cell in header.cells]


def measure_body(name: str, rows: Iterator[Row], header: Row, delimiter: str | None) -> tuple[int, int]:
    """The width and length of the table under `header`, without its blank edges. A workbook has no `delimiter`."""
    width, length = filled_width(header.cells), 0
    for row in rows:
        if row.number <= header.number or not (row_width := filled_width(row.cells)):
            continue
        # In Excel such a cell is a note in an unnamed column. In a CSV file the cells before it may have shifted.
        if delimiter and row_width > len(header.cells):
            raise InputError(
                f"{name}, row {row.number}: has {row_width} cells where the header in row {header.number} has "
                f"{len(header.cells)} ({delimiter.join(header_names(header))[:60]!r}); {DELIMITER_REMEDY}, "
                f"or quote cells that hold {delimiter!r}, or pass --header-row"
            )
        width, length = max(width, row_width), row.number - header.number
    if width > MAX_COLUMNS:
        raise InputError(f"{name}: has {width:,} columns, over the limit of {MAX_COLUMNS:,}; remove some")
    return width, length
