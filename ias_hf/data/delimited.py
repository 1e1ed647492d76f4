"""The rows of CSV and TSV files."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from .cells import Row
from .columns import matching_columns
from .errors import InputError
from .streams import MAX_CHARACTERS, format_suffix, has_utf16_mark, open_bytes, read_lines

DELIMITER_REMEDY = "name what separates the cells, such as --delimiter ';' or --delimiter tab"
SEARCHED_ROWS = 30  # for the header

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\r?\n?')  # Excel's way to declare the separator
_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*+)"')
_SNIFFED_CHARACTERS = 2000


class DelimitedFile:
    """A CSV or TSV file whose rows can be read any number of times.

    Args:
        path: The file.
        encoding: Its encoding, unless it has a byte-order mark.
        delimiter: The separator. Without it, the one that the file declares or that its header uses.
        usual_delimiter: The separator of a table whose header has a single name.
        text_column: A name in the header, if it is not a usual one.
        header_row: The header's number, if it is known.
    """

    def __init__(
        self,
        path: Path,
        encoding: str,
        delimiter: str | None,
        usual_delimiter: str,
        text_column: str | None,
        header_row: int | None,
    ) -> None:
        self.path, self.encoding = path, encoding
        lines = [line[:_SNIFFED_CHARACTERS] for line in islice(read_lines(path, encoding), SEARCHED_ROWS)]
        declared = _SEPARATOR_LINE.fullmatch(lines[0]) if lines else None
        self._has_separator_line = bool(declared)
        delimiter = delimiter or (declared[1] if declared else None)
        dialect = _header_dialect(lines[header_row - 1 if header_row else bool(declared) :], delimiter, text_column)
        self.delimiter = delimiter or (dialect.delimiter if dialect else usual_delimiter)
        self._skips_spaces = bool(dialect and dialect.skipinitialspace and self.delimiter not in "\t ")
        self._one_row_a_line = self.delimiter == "\t" and _has_one_row_a_line(read_lines(path, encoding))
        self.multiline_rows = 0  # in the last full pass

    def rows(self) -> Iterator[Row]:
        """Every row as it is stored. A `sep=` line counts as a blank one."""
        # The default of 128 KiB is less than a long document, and csv has no limit per reader.
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))
        lines = read_lines(self.path, self.encoding)
        if self._has_separator_line:
            next(lines)
            yield Row(1, [])
        if self._one_row_a_line:
            yield from self._rows_of_single_lines(lines)
        else:
            yield from self._quoted_rows(lines)

    def _quoted_rows(self, lines: Iterator[str]) -> Iterator[Row]:
        last_line, multiline_rows, width = "", 0, 0

        def remembered() -> Iterator[str]:
            nonlocal last_line
            for last_line in lines:  # noqa: UP028
                yield last_line

        # Without strict, an unclosed quote silently swallows the rows after it.
        reader = csv.reader(remembered(), delimiter=self.delimiter, skipinitialspace=self._skips_spaces, strict=True)
        number = int(self._has_separator_line)
        while True:
            number, first_line = number + 1, reader.line_num + 1
            try:
                cells = next(reader, None)
            except csv.Error as error:
                # A cell such as `"Great" product` is plain text, if its line then has the table's width.
                cells = self._split(last_line)
                if reader.line_num > first_line or last_line.count('"') % 2 or len(cells) != width:
                    raise InputError(
                        f"{self.path}, row {number}: has an unbalanced quote or does not use {self.delimiter!r} "
                        f"between cells ({error}); double the quotes inside cells, or {DELIMITER_REMEDY}"
                    ) from error
            if cells is None:
                break
            width = max(width, len(cells))
            multiline_rows += reader.line_num > first_line
            yield Row(number, cells)
        self.multiline_rows = multiline_rows

    def _rows_of_single_lines(self, lines: Iterator[str]) -> Iterator[Row]:
        width = 0
        for number, line in enumerate(lines, 1 + self._has_separator_line):
            cells = self._split(line)
            if len(cells) > width > 0:  # A quoted cell may hold a tab.
                with suppress(csv.Error):
                    [cells] = csv.reader([line], delimiter=self.delimiter, strict=True)
            width = max(width, len(cells))
            yield Row(number, cells)

    def _split(self, line: str) -> list[str]:
        """Split at every separator. Quotes are text, except around a whole cell."""
        return [
            quoted[1].replace('""', '"') if (quoted := _QUOTED_CELL.fullmatch(cell)) else cell
            for cell in line.rstrip("\r\n").split(self.delimiter)
        ]


def is_table_saved_as_text(path: Path, encoding: str) -> bool:
    """Whether a `.txt` file is a spreadsheet's export: cells between tabs, as UTF-16 or under a usual header."""
    if not path.is_file() or format_suffix(path) != ".txt":
        return False
    try:
        if not any("\t" in line.strip() for line in islice(read_lines(path, encoding), 3)):
            return False
        rows = DelimitedFile(path, encoding, "\t", "\t", None, None).rows()
        start = [[str(cell) for cell in row.cells] for row in islice(rows, SEARCHED_ROWS) if any(row.cells)]
    except InputError:
        return False
    if len(start) < 2 or len({len(cells) for cells in start}) > 1:
        return False
    with open_bytes(path) as stream:
        return has_utf16_mark(stream) or bool(matching_columns(start[0], "text", None))


def _header_dialect(lines: list[str], delimiter: str | None, text_column: str | None) -> type[csv.Dialect] | None:
    """What `csv.Sniffer` finds in the header, or None for a single name. The prose below would mislead it."""
    sniffer = csv.Sniffer()
    sniffer.preferred = ["\t", ";", ",", "|"]  # A name holds a comma more often than a semicolon.
    dialects = []
    for line in filter(str.strip, lines):
        dialect = None
        with suppress(csv.Error):
            dialect = sniffer.sniff(line.rstrip("\r\n"), delimiter or "".join(sniffer.preferred))
            if matching_columns(next(csv.reader([line], dialect)), "text", text_column):
                return dialect
        dialects.append(dialect)
        if line.count('"') % 2:  # The next lines lie inside a cell.
            break
    return dialects[0] if dialects else None


def _has_one_row_a_line(lines: Iterator[str]) -> bool:
    """Whether no cell of a TSV file spans lines.

    Spreadsheets quote such cells, but databases quote nothing, so there `"Best TV` and a later `24"` are plain text.
    A cell that does span lines leaves a line with an odd number of quotes and too few tabs.
    """
    most_tabs = 0
    for line in lines:
        tabs = line.count("\t")
        if tabs < most_tabs and line.count('"') % 2:
            return False
        most_tabs = max(most_tabs, tabs)
    return most_tabs > 0
