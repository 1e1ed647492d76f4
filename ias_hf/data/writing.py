"""A copy of a table with one more column."""

import codecs
import gzip
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from .batches import in_batches
from .cells import Row, as_text
from .columns import name_key
from .errors import InputError
from .escaping import escape_controls, escape_formula
from .formats import DELIMITERS, FORMATS, MAX_COLUMNS
from .json_records import is_array
from .outputs import atomic_output
from .parquet import BATCH_BYTES, ParquetSource
from .streams import COMPRESSORS, STANDARD_STREAM, StrPath, format_suffix, is_compressed
from .tables import Table
from .workbooks.writing import write_excel

Additions = Iterator[tuple[Row, str]]
Write = Callable[[str], object]


def write_with_column(
    table: Table, output: StrPath, column: str, values: Iterable[str], other_inputs: Iterable[StrPath] = ()
) -> None:
    """Write every row of a table with one more cell. The same arguments always give the same bytes.

    Args:
        table: The rows to copy.
        output: A file, whose extension gives the format, or `-` for standard output, where JSON becomes JSON Lines,
            TSV stays so and other tables become CSV.
        column: The new column's name.
        values: One for each row. They are drawn as rows are written and only after all checks, so this may be a
            generator that runs a model.
        other_inputs: Files that `output` may not be, beside the table's own.
    """
    piped = output == STANDARD_STREAM
    format = _piped_format(table) if piped else _file_format(Path(output))
    if name_key(column) in map(name_key, table.columns):
        raise InputError(f"{table.name}: already has a column {column!r}; name the new one with --output-column")
    if format in ("jsonl", "parquet") and len(set(table.columns)) < len(table.columns):
        raise InputError(f"{table.name}: repeats a column name, which {format} cannot; use a .csv or .xlsx --output")
    if format not in ("jsonl", table.format) and len(table.columns) >= MAX_COLUMNS:
        raise InputError(f"{table.name}: has {MAX_COLUMNS:,} or more different keys; use a .jsonl --output")
    additions: Additions = zip(table.rows(), values, strict=True)
    if piped:
        additions = chain(list(islice(additions, 1)), additions)  # A model that fails to load leaves no lone header.
        sys.stdout.flush()
        shown: Callable[[str], str] = escape_controls if sys.stdout.isatty() else str
        _write_lines(lambda text: sys.stdout.buffer.write(shown(text).encode()), format, table, column, additions)
        sys.stdout.buffer.flush()
        return
    with atomic_output(output, [*other_inputs, *filter(None, [table.path])]) as path:
        if format == "excel":
            write_excel(path, table, column, additions)
        elif format == "parquet":
            _write_parquet(path, table, column, iter(values))
        else:
            _write_text_file(path, format, table, column, additions)


def summary_column_name(table: Table) -> str:
    """`summary`, unless the table has one already."""
    return "generated_summary" if "summary" in map(name_key, table.columns) else "summary"


def _piped_format(table: Table) -> str:
    return table.format if table.format in ("jsonl", "tsv") else "csv"


def _file_format(path: Path) -> str:
    suffix = format_suffix(path)
    format = FORMATS.get(suffix)
    compressible = format in ("csv", "tsv", "jsonl") and path.suffix.lower() in COMPRESSORS
    if not format or (format == "excel" and suffix != ".xlsx") or (is_compressed(path) and not compressible):
        raise InputError(
            f"{path}: --output must end in .xlsx, .parquet, .csv, .tsv or .jsonl; "
            f"the last three may add one of {', '.join(COMPRESSORS)}"
        )
    return format


def _write_text_file(path: Path, format: str, table: Table, column: str, additions: Additions) -> None:
    suffix = path.suffix.lower()
    with gzip.GzipFile(path, "wb", mtime=0) if suffix == ".gz" else COMPRESSORS.get(suffix, open)(path, "wb") as stream:
        if format in DELIMITERS:
            stream.write(codecs.BOM_UTF8)  # Without it Excel reads the system's legacy encoding.
        from_array = table.path and table.format == "jsonl" and is_array(table.path, table.options.encoding)
        if from_array and format_suffix(path) == ".json":
            for index, record in enumerate(_json_records(table, column, additions)):
                stream.write(f"{',' if index else '['}\n{record}".encode())
            stream.write(b"\n]\n")
        else:
            _write_lines(lambda text: stream.write(text.encode()), format, table, column, additions)


def _write_lines(write: Write, format: str, table: Table, column: str, additions: Additions) -> None:
    if format == "jsonl":
        for record in _json_records(table, column, additions):
            write(f"{record}\n")
        return
    delimiter = (table.format == format and table.delimiter) or DELIMITERS[format]

    def copied(cells: Iterable[Any]) -> Iterable[str]:
        """A cell that was CSV already is copied as it is. In any other format `=1+1` was text, and must stay so."""
        return cells if table.delimiter else (escape_formula(as_text(cell), keep_numbers=True) for cell in cells)

    write(_csv_line([*copied(table.columns), escape_formula(column)], delimiter))
    for row, value in additions:
        write(_csv_line([*copied(row.cells), escape_formula(value)], delimiter))


def _csv_line(cells: list[str], delimiter: str) -> str:
    """What `csv.writer` writes. Its loop over characters would be the slowest step of copying a table of articles."""
    quoted = []
    for cell in cells:
        needs_quotes = delimiter in cell or '"' in cell or "\n" in cell or "\r" in cell
        quoted.append('"' + cell.replace('"', '""') + '"' if needs_quotes else cell)
    return delimiter.join(quoted) + "\r\n"


def _json_records(table: Table, column: str, additions: Additions) -> Iterator[str]:
    for row, value in additions:
        record = row.original if table.format == "jsonl" else as_text(dict(zip(table.columns, row.cells, strict=True)))
        # Extending the JSON itself keeps its types, the spelling of its numbers and its absent keys.
        start = record[:-1].rstrip()
        yield f"{start}{'' if start == '{' else ', '}{json.dumps({column: value}, ensure_ascii=False)[1:]}"


def _write_parquet(path: Path, table: Table, column: str, values: Iterator[str]) -> None:
    """A Parquet file's own columns are copied as Arrow data; any other table's cells become strings."""
    import pyarrow
    from pyarrow.parquet import ParquetWriter

    source = ParquetSource(table.path) if table.path and table.format == "parquet" else None
    schema = source.schema if source else pyarrow.schema([(name, pyarrow.string()) for name in table.columns])
    field = pyarrow.field(column, pyarrow.string())
    settings = {"use_deprecated_int96_timestamps": bool(source and source.uses_int96)}
    with path.open("wb") as stream, ParquetWriter(stream, schema.append(field), **settings) as writer:
        for group in _row_groups(source.batches() if source else _string_batches(table, schema)):
            added = [value for _, value in zip(range(group.num_rows), islice(values, group.num_rows), strict=True)]
            writer.write_table(group.append_column(field, pyarrow.array(added, field.type)))
        if next(values, None) is not None:
            raise ValueError(f"There are more values than the {table.num_rows:,} rows of {table.name}.")


def _string_batches(table: Table, schema: Any) -> Iterator[Any]:
    import pyarrow

    rows = ([as_text(cell) for cell in row.cells] for row in table.rows())
    for chunk in in_batches(rows, 256, BATCH_BYTES // 16, lambda cells: sum(map(len, cells))):
        yield pyarrow.record_batch(list(zip(*chunk, strict=True)), schema=schema)


def _row_groups(batches: Iterator[Any]) -> Iterator[Any]:
    """Join small batches, since each row group costs its readers a seek and an entry in the footer."""
    import pyarrow

    return map(pyarrow.Table.from_batches, in_batches(batches, 256, BATCH_BYTES // 2, lambda batch: batch.nbytes))
