"""A user's table: named columns, and rows of text that can be streamed any number of times."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from .cells import Row, as_text, clean_text, filled_width
from .columns import describe_columns, matching_columns, usual_text_columns
from .errors import InputError, MissingColumnError
from .json_records import RecordCells

_SAMPLED_ROWS, _SAMPLED_CHARACTERS = 50, 200


@dataclass(frozen=True)
class TableOptions:
    """How to read a table. Errors cite each field as the command-line option of the same name.

    Attributes:
        text_column: A name, or a position from 1. The default is a usual name, such as `text`.
        summary_column: The same for the summaries.
        encoding: Of a text format without a byte-order mark.
        delimiter: One character, or `tab`. The default is the one that the header uses.
        header_row: The number of the row that names the columns, from 1.
        sheet: The name of a workbook's sheet. The default is the first visible one.
    """

    text_column: str | None = None
    summary_column: str | None = None
    encoding: str = "utf-8"
    delimiter: str | None = None
    header_row: int | None = None
    sheet: str | None = None


DEFAULT_OPTIONS = TableOptions()


@dataclass(frozen=True)
class Table:
    """Made by `open_table` or `open_dataset`. Every row has one cell for each column."""

    name: str
    columns: list[str]
    num_rows: int
    rows: Callable[[], Iterator[Row]]
    options: TableOptions
    path: Path | None = None
    format: str | None = None
    delimiter: str | None = None
    layout_remedy: str = ""  # What else to try when a column is missing.
    layout_notes: tuple[str, ...] = ()  # How the file was read, where a user might expect otherwise.

    def find_column(self, role: str, wanted: str | None = None) -> int:
        """The position of a column, from 0.

        Args:
            role: "text", "summary" or "prediction".
            wanted: A name, or a position from 1. The default is the table's option, or else a usual name for the role.

        Raises:
            InputError: If several columns fit, or as `MissingColumnError` if none does.
        """
        if wanted is None:
            wanted = {"text": self.options.text_column, "summary": self.options.summary_column}.get(role)
        named = matching_columns(self.columns, role, wanted)
        matches = self._usual_text_columns if named and role == "text" and wanted is None else named
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise InputError(
                f"{self.name}: the {role} column could be any of {describe_columns(self.columns, matches)}; "
                f"choose one by name or number with --{role}-column"
            )
        if wanted and wanted.isdecimal() and 1 <= int(wanted) <= len(self.columns):
            return int(wanted) - 1
        missing = f"{role} column with a usual name" if wanted is None else f"column {wanted!r}"
        labels = f" ({self.columns[named[0]]!r} holds single words)" if named else ""
        raise MissingColumnError(
            f"{self.name}: has no {missing} among {describe_columns(self.columns, range(len(self.columns)))}{labels}; "
            f"choose one with --{role}-column{self.layout_remedy}",
            role,
        )

    def texts(self, role: str = "text", wanted: str | None = None) -> Iterator[str]:
        """One text for every row, empty where the cell is. The arguments are those of `find_column`."""
        column = self.find_column(role, wanted)

        def text_of(row: Row) -> str:
            if isinstance(cell := row.cells[column], list):
                raise InputError(
                    f"{self.name}, row {row.number}: {self.columns[column]!r} holds a list, not one text; "
                    f"join it, or choose another --{role}-column"
                )
            return clean_text(cell)

        return map(text_of, self.rows())

    def describe(self, *roles: str) -> str:
        """One line that tells the user how many rows were found, and which column has each of the roles."""
        chosen = [f"the {role} is column {describe_columns(self.columns, [self.find_column(role)])}" for role in roles]
        rows = f"{self.num_rows:,} row{'s' * (self.num_rows != 1)}"
        return f"{self.name}: " + "; ".join([rows, *chosen, *self.layout_notes])

    @staticmethod
    def is_blank(row: Row) -> bool:
        """Whether no cell of the row holds anything."""
        if isinstance(row.cells, RecordCells):
            return not filled_width([as_text(value) for value in row.cells.record.values()])
        return not filled_width(row.cells)

    @cached_property
    def _usual_text_columns(self) -> list[int]:
        sample: list[list[str]] = [[] for _ in self.columns]
        for row in islice((row for row in self.rows() if not self.is_blank(row)), _SAMPLED_ROWS):
            for cells, cell in zip(sample, row.cells, strict=True):
                if start := as_text(cell).strip()[:_SAMPLED_CHARACTERS]:
                    cells.append(start)
        return usual_text_columns(self.columns, sample)
