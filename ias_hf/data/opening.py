"""From a file of any format to a `Table`."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from .cells import Row, filled_width
from .delimited import DELIMITER_REMEDY, DelimitedFile
from .errors import InputError
from .formats import DELIMITERS, FORMATS, UNREADABLE_SPREADSHEETS
from .headers import find_header, header_names, measure_body
from .json_records import RecordCells, array_records, is_array, line_records
from .parquet import ParquetSource, arrow_rows
from .streams import StrPath, format_suffix
from .tables import DEFAULT_OPTIONS, Table, TableOptions
from .workbooks.reading import read_sheet


def open_table(path: StrPath, options: TableOptions = DEFAULT_OPTIONS) -> Table:
    """Open a table. One pass counts its rows, so that a broken row shows before work starts.

    Args:
        path: A literal path, whose extension gives the format and any compression.
        options: Its columns, encoding, separator, header and sheet, where they are not the usual ones.

    Raises:
        InputError: If the file is missing, damaged, ambiguous or over a limit.
    """
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path}: {'is not a regular file' if path.exists() else 'No such file or directory'}")
    suffix = format_suffix(path)
    format = FORMATS.get(suffix)
    if format == "jsonl":
        return _open_json(path, options)
    if format == "parquet":
        file = ParquetSource(path)
        return Table(
            str(path), file.schema.names, file.num_rows, lambda: arrow_rows(file.batches(), path), options, path, format
        )
    if format == "excel":
        return _open_workbook(path, options)
    if suffix in UNREADABLE_SPREADSHEETS:
        raise InputError(f"{path}: {suffix} files cannot be read; save it as .xlsx or .csv")
    if format is None and suffix != ".txt" and options.delimiter is None:
        raise InputError(f"{path}: is not named as a table ({', '.join(FORMATS)}); rename it or pass --delimiter")
    return _open_delimited(path, options, format)


def _open_json(path: Path, options: TableOptions) -> Table:
    records = partial(line_records, path, options.encoding)
    if is_array(path, options.encoding):
        records = partial(array_records, path, options.encoding)
    keys: dict[str, None] = {}  # Any object may add a key.
    num_rows = 0
    for _, record, _ in records():
        keys.update(dict.fromkeys(record))
        num_rows += 1
    if not keys:
        raise InputError(f"{path}: is empty; a table is one array of objects, or one object on each line")
    columns = list(keys)

    def rows() -> Iterator[Row]:
        return (Row(number, RecordCells(record, columns), line) for number, record, line in records())

    return Table(str(path), columns, num_rows, rows, options, path, "jsonl")


def _open_workbook(path: Path, options: TableOptions) -> Table:
    sheets, rows = read_sheet(path, options.sheet)
    sheet = options.sheet or sheets[0]
    name = f"{path}, sheet {sheet!r} (--sheet chooses from {sheets})" if len(sheets) > 1 else str(path)
    return _open_grid(name, rows.__iter__, options, path, "excel")


def _open_delimited(path: Path, options: TableOptions, format: str | None) -> Table:
    # A real tab is hard to type in a shell.
    delimiter = "\t" if options.delimiter in ("tab", r"\t") else options.delimiter
    if delimiter and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise InputError(f"{path}: --delimiter must be one character, such as ';', or tab, not {delimiter!r}")
    usual = DELIMITERS[format or "tsv"]
    file = DelimitedFile(path, options.encoding, delimiter, usual, _text_column_name(options), options.header_row)
    format = format or ("tsv" if file.delimiter == "\t" else "csv")
    table = _open_grid(str(path), file.rows, options, path, format, file.delimiter)
    if file.multiline_rows:  # The only sign of two stray quotes that join the rows between them.
        note = f"quoted cells span lines in {file.multiline_rows:,} of the rows"
        return replace(table, layout_notes=(*table.layout_notes, note))
    return table


def _text_column_name(options: TableOptions) -> str | None:
    """A position names nothing."""
    return None if options.text_column and options.text_column.isdecimal() else options.text_column


def _open_grid(
    name: str,
    grid: Callable[[], Iterator[Row]],
    options: TableOptions,
    path: Path,
    format: str,
    delimiter: str | None = None,
) -> Table:
    """A table from rows as they are stored: of any width, with or without the blank ones, under any title."""
    header = find_header(name, grid(), _text_column_name(options), options.header_row)
    width, num_rows = measure_body(name, grid(), header, delimiter)
    padding = [""] * width

    def rows() -> Iterator[Row]:
        expected, last = header.number + 1, header.number + num_rows
        for row in grid():
            if expected <= row.number <= last:
                for number in range(expected, row.number):
                    yield Row(number, padding.copy())
                expected = row.number + 1
                yield row if len(row.cells) == width else row._replace(cells=[*row.cells, *padding][:width])

    remedy = f", or pass --header-row if row {header.number} is not the header"
    if delimiter:
        remedy += f", or {DELIMITER_REMEDY}"
    has_title = next(row.number for row in grid() if filled_width(row.cells)) < header.number
    notes = (f"the header is row {header.number}, and the rows above it are left out",) if has_title else ()
    columns = (header_names(header) + padding)[:width]
    return Table(name, columns, num_rows, rows, options, path, format, delimiter, remedy, notes)
