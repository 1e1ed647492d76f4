"""A copy of a table with one more column."""

import codecs
import csv
import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from .cells import as_text
from .columns import name_key
from .errors import InputError
from .excel_writing import write_excel
from .formats import BATCH_ROWS, DELIMITERS, FORMATS, Row, is_table, open_parquet, parquet_batches
from .outputs import atomic_output
from .streams import COMPRESSORS, STANDARD_STREAM, StrPath, format_suffix, is_compressed
from .tables import DEFAULT_OPTIONS, Table

FORMULA_START = re.compile(r"[\t\r]|[\s\0]*[-=+@－＝＋＠]")

Additions = Iterator[tuple[Row, str]]


def write_with_column(
    table: Table, output: StrPath, column: str, values: Iterable[str], other_inputs: Iterable[StrPath] = ()
) -> None:
    """Write every row of `table` with its item of `values`, in the format that the extension of `output` names.

    `values` is drawn as rows are written and only after all checks, so it may be a generator that runs a model.
    `-` is standard output: JSON Lines and TSV stay so, and other tables become CSV.
    """
    piped = output == STANDARD_STREAM
    format = _piped_format(table) if piped else _file_format(Path(output))
    if name_key(column) in map(name_key, table.columns):
        raise InputError(f"{table.name}: already has a column {column!r}; name the new one with --output-column")
    if format in ("jsonl", "parquet") and len(set(table.columns)) < len(table.columns):
        raise InputError(f"{table.name}: repeats a column name, which {format} cannot; use a .csv or .xlsx --output")
    additions: Additions = zip(table.rows(), values, strict=True)
    if piped:
        additions = chain(list(islice(additions, 1)), additions)  # A model that fails to load leaves no lone header.
        sys.stdout.flush()
        _write_lines(sys.stdout.buffer, format, table, column, additions)
        sys.stdout.buffer.flush()
        return
    with atomic_output(output, [*other_inputs, *filter(None, [table.path])]) as path:
        if format == "excel":
            write_excel(path, table, column, additions)
        elif format == "parquet":
            _write_parquet(path, table, column, additions)
        else:
            with COMPRESSORS.get(path.suffix.lower(), open)(path, "wb") as stream:
                if format in DELIMITERS:
                    stream.write(codecs.BOM_UTF8)  # Without it Excel reads the system's legacy encoding.
                _write_lines(stream, format, table, column, additions)


def summary_column_name(table: Table) -> str:
    """`summary`, unless the table has one already."""
    return "generated_summary" if "summary" in map(name_key, table.columns) else "summary"


def write_summaries(
    files: Sequence[str], summaries: Iterable[str], output: StrPath, column: str = "summary", labelled: bool = True
) -> None:
    """Write a summary for each file: as a table if `output` is named as one, and else as text."""
    if is_table(output):
        # A name such as "=1+1.txt" would open as a formula.
        rows = [
            Row(number, [f"./{file}" if FORMULA_START.match(file) else file]) for number, file in enumerate(files, 2)
        ]
        table = Table("the list of files", ["file"], len(rows), lambda: iter(rows), DEFAULT_OPTIONS)
        write_with_column(table, output, column, summaries, files)
        return
    if is_compressed(Path(output)):
        raise InputError(f"{output}: only a table can be compressed; end --output in .txt, or in .csv.gz")
    entries = (
        f"==> {file} <==\n{summary}\n\n" if labelled else f"{summary}\n"
        for file, summary in zip(files, summaries, strict=True)
    )
    if output == STANDARD_STREAM:
        sys.stdout.writelines(entries)
        return
    with atomic_output(output, files) as path, path.open("w", encoding="utf-8", errors="backslashreplace") as stream:
        stream.writelines(entries)


def _piped_format(table: Table) -> str:
    return table.format if table.format in ("jsonl", "tsv") else "csv"


def _file_format(path: Path) -> str:
    suffix = format_suffix(path)
    compressible = FORMATS.get(suffix) in ("csv", "tsv", "jsonl") and path.suffix.lower() in COMPRESSORS
    # Excel refuses a plain workbook that is named as one with macros.
    if suffix not in FORMATS or suffix == ".xlsm" or (is_compressed(path) and not compressible):
        raise InputError(
            f"{path}: --output must end in .xlsx, .parquet, .csv, .tsv or .jsonl; "
            f"the last three may add one of {', '.join(COMPRESSORS)}"
        )
    return FORMATS[suffix]


def _write_lines(stream: IO[bytes], format: str, table: Table, column: str, additions: Additions) -> None:
    text = codecs.getwriter("utf-8")(stream)
    if format == "jsonl":
        for row, value in additions:
            record = (
                row.original if table.format == format else as_text(dict(zip(table.columns, row.cells, strict=True)))
            )
            # Extending the line itself keeps its types, the spelling of its numbers and its absent keys.
            start = record[:-1].rstrip()
            text.write(f"{start}{'' if start == '{' else ', '}{json.dumps({column: value}, ensure_ascii=False)[1:]}\n")
        return
    writer = csv.writer(text, delimiter=(table.format == format and table.delimiter) or DELIMITERS[format])
    writer.writerow([*table.columns, column])
    for row, value in additions:
        writer.writerow([*map(as_text, row.cells), f"'{value}" if FORMULA_START.match(value) else value])


def _write_parquet(path: Path, table: Table, column: str, additions: Additions) -> None:
    import pyarrow
    from pyarrow.parquet import ParquetWriter

    schema, batches = _arrow_batches(table)
    field = pyarrow.field(column, pyarrow.string())
    with path.open("wb") as stream, ParquetWriter(stream, schema.append(field)) as writer:
        for batch in batches:
            values = [value for _, value in islice(additions, batch.num_rows)]
            writer.write_batch(batch.append_column(field, pyarrow.array(values, field.type)))
        next(additions, None)  # Raises if values are left over.


def _arrow_batches(table: Table) -> tuple[Any, Iterator[Any]]:
    """A Parquet file's own schema and batches; any other table's cells as strings."""
    import pyarrow

    if table.path and table.format == "parquet":
        with open_parquet(table.path) as file:
            return file.schema_arrow, parquet_batches(table.path)
    schema = pyarrow.schema([(name, pyarrow.string()) for name in table.columns])
    rows = ([as_text(cell) for cell in row.cells] for row in table.rows())
    chunks = iter(lambda: list(islice(rows, BATCH_ROWS)), [])
    return schema, (pyarrow.record_batch(list(zip(*chunk, strict=True)), schema=schema) for chunk in chunks)
