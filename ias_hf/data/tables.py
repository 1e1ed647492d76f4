"""A user's table: named columns, and rows of text that can be streamed any number of times."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from . import formats
from .cells import Cell, as_cell
from .columns import describe_columns, matching_columns
from .errors import InputError
from .formats import DELIMITER_REMEDY, Row
from .headers import find_header, header_names, measure_body
from .streams import StrPath, format_suffix
from .texts import clean_text


@dataclass(frozen=True)
class TableOptions:
    """How to read a table. Errors cite each field as the command-line option of the same name."""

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

    def find_column(self, role: str, wanted: str | None = None) -> int:
        """The position of the column that `--{role}-column` chooses, by name, by number or as the usual one."""
        if wanted is None:
            wanted = {"text": self.options.text_column, "summary": self.options.summary_column}.get(role)
        matches = matching_columns(self.columns, role, wanted)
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
        raise InputError(
            f"{self.name}: has no {missing} among {describe_columns(self.columns, range(len(self.columns)))}; "
            f"choose one with --{role}-column{self.layout_remedy}"
        )

    def texts(self, role: str = "text", wanted: str | None = None) -> Iterator[str]:
        """One text for every row, empty where the cell is. The column is checked at once."""
        column = self.find_column(role, wanted)

        def text_of(row: Row) -> str:
            if isinstance(cell := row.cells[column], list):
                raise InputError(
                    f"{self.name}, row {row.number}: {self.columns[column]!r} holds a list, not one text; "
                    f"join it, or choose another --{role}-column"
                )
            return clean_text(cell)

        return map(text_of, self.rows())


def open_table(path: StrPath, options: TableOptions = DEFAULT_OPTIONS) -> Table:
    """Open a file by its literal path. One pass counts its rows, so that a broken row shows before work starts."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path}: {'is not a regular file' if path.exists() else 'No such file or directory'}")
    suffix = format_suffix(path)
    format = formats.FORMATS.get(suffix)
    if format == "jsonl":
        return _open_json_lines(path, options)
    if format == "parquet":
        return _open_parquet(path, options)
    if format == "excel":
        return _open_excel(path, options)
    if suffix in formats.OTHER_SPREADSHEETS:
        raise InputError(f"{path}: {suffix} files cannot be read; save it as .xlsx or .csv")
    if format is None and options.delimiter is None:
        raise InputError(
            f"{path}: is not named as a table ({', '.join(formats.FORMATS)}); rename it or pass --delimiter"
        )
    return _open_delimited(path, options, format or "csv")


def _open_json_lines(path: Path, options: TableOptions) -> Table:
    records = partial(formats.json_records, path, options.encoding)
    keys: dict[str, None] = {}  # Any line may add a key.
    num_rows = 0
    for _, record, _ in records():
        keys.update(dict.fromkeys(record))
        num_rows += 1
    if not keys:
        raise InputError(f"{path}: is empty; JSON Lines has one object on each line")

    def rows() -> Iterator[Row]:
        return (Row(number, [as_cell(record.get(key)) for key in keys], line) for number, record, line in records())

    return Table(str(path), list(keys), num_rows, rows, options, path, "jsonl")


def _open_parquet(path: Path, options: TableOptions) -> Table:
    with formats.open_parquet(path) as file:
        columns, num_rows = file.schema_arrow.names, file.metadata.num_rows
    return Table(
        str(path),
        columns,
        num_rows,
        lambda: formats.arrow_rows(formats.parquet_batches(path)),
        options,
        path,
        "parquet",
    )


def _open_excel(path: Path, options: TableOptions) -> Table:
    sheets = formats.sheet_names(path)
    sheet = sheets[0] if options.sheet is None else options.sheet
    if sheet not in sheets:
        raise InputError(f"{path}: has no sheet {sheet!r}; choose one of {sheets} with --sheet")
    name = f"{path}, sheet {sheet!r} (--sheet chooses from {sheets})" if len(sheets) > 1 else str(path)
    return _open_grid(name, partial(formats.excel_rows, path, sheet), options, path, "excel")


def _open_delimited(path: Path, options: TableOptions, format: str) -> Table:
    delimiter = options.delimiter or formats.DELIMITERS[format]
    if delimiter in ("tab", r"\t"):  # A real tab is hard to type in a shell.
        delimiter = "\t"
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise InputError(f"{path}: --delimiter must be one character, such as ';', or tab, not {delimiter!r}")
    grid = partial(formats.delimited_rows, path, options.encoding, delimiter)
    return _open_grid(str(path), grid, options, path, format, delimiter)


def _open_grid(
    name: str,
    grid: Callable[[], Iterator[Row]],
    options: TableOptions,
    path: Path,
    format: str,
    delimiter: str | None = None,
) -> Table:
    header = find_header(name, grid(), options.text_column, options.header_row)
    width, num_rows = measure_body(name, grid(), header, delimiter)

    def rows() -> Iterator[Row]:
        padding: list[Cell] = [""] * width
        for row in islice(grid(), header.number, header.number + num_rows):
            yield row._replace(cells=(row.cells + padding)[:width])

    remedy = f", or pass --header-row if row {header.number} is not the header"
    if delimiter:
        remedy += f", or {DELIMITER_REMEDY}"
    columns = (header_names(header) + [""] * width)[:width]
    return Table(name, columns, num_rows, rows, options, path, format, delimiter, remedy)
