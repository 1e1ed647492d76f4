"""The rows of Parquet files and other Arrow data, in bounded memory."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .cells import Row, as_cell
from .errors import InputError
from .streams import MAX_CHARACTERS, open_seekable, refuse_oversized

BATCH_ROWS, BATCH_BYTES = 256, 2**26
_MOST_BYTES_PER_CELL = 4 * MAX_CHARACTERS


class ParquetSource:
    """A Parquet file whose batches can be read any number of times, with every value as it was stored."""

    def __init__(self, path: Path) -> None:
        self.path, self._int96_unit = path, "us"
        with self._open() as file:
            self.num_rows: int = file.metadata.num_rows
            leaves = [file.schema.column(index) for index in range(len(file.schema))]
        int96 = [leaf.path for leaf in leaves if leaf.physical_type == "INT96"]
        self.uses_int96 = bool(int96) and not any(leaf.logical_type.type == "TIMESTAMP" for leaf in leaves)
        if int96 and self._fits_nanoseconds(int96):
            self._int96_unit = "ns"
        with self._open() as file:
            self.schema = file.schema_arrow

    def batches(self, columns: list[str] | None = None) -> Iterator[Any]:
        """Record batches of about `BATCH_BYTES` at most."""
        with self._open() as file:
            for index in range(file.num_row_groups):
                size = BATCH_BYTES // max(self._bytes_per_row(file.metadata.row_group(index)), 1)
                yield from file.iter_batches(min(max(size, 1), BATCH_ROWS), [index], columns, use_threads=False)

    @contextmanager
    def _open(self) -> Iterator[Any]:
        from pyarrow.parquet import ParquetFile

        # These settings read a large row group piece by piece.
        settings = {"buffer_size": 2**20, "pre_buffer": False, "coerce_int96_timestamp_unit": self._int96_unit}
        with open_seekable(self.path) as stream, ParquetFile(stream, **settings) as file:
            yield file

    def _bytes_per_row(self, group: Any) -> int:
        """An estimate of the largest row. Rows can share one stored string, which each of them unpacks in full."""
        total = 0
        for chunk in map(group.column, range(group.num_columns)):
            if chunk.total_uncompressed_size > _MOST_BYTES_PER_CELL * max(chunk.num_values, 1):
                raise InputError(f"{self.path}: has a cell over the limit of {MAX_CHARACTERS:,} characters; split it")
            shared = 0.0  # the part of the chunk that any row may repeat
            if "DELTA_BYTE_ARRAY" in chunk.encodings:
                shared = 1.0
            elif chunk.has_dictionary_page and chunk.physical_type == "BYTE_ARRAY":
                shared = (chunk.data_page_offset - chunk.dictionary_page_offset) / max(chunk.total_compressed_size, 1)
            # A dictionary is compressed unlike the indices after it, so a chunk that shrank a lot counts whole.
            if shared and chunk.total_uncompressed_size > 10 * chunk.total_compressed_size:
                shared = 1.0
            total += int(chunk.total_uncompressed_size * max(shared, 1 / max(group.num_rows, 1)))
        return total

    def _fits_nanoseconds(self, columns: list[str]) -> bool:
        """Whether Spark's old timestamps lie in 1678 to 2261. As nanoseconds, later ones wrap round in silence."""
        import pyarrow
        from pyarrow import compute

        if any("." in name for name in columns):  # nested
            return False
        for batch in self.batches(columns):
            for column in batch.columns:
                if (compute.max(compute.abs(column.cast(pyarrow.int64()))).as_py() or 0) >= 2**63 // 1000:
                    return False
        return True


def arrow_rows(batches: Iterable[Any], name: object) -> Iterator[Row]:
    """The rows of record batches, numbered from 1. `name` is the table's, for errors."""
    rows = (row for batch in batches for row in zip(*map(_python_values, batch.columns), strict=True))
    for number, values in enumerate(rows, 1):
        cells = [as_cell(value) for value in values]
        for value in values:
            if isinstance(value, str) and len(value) > MAX_CHARACTERS:
                refuse_oversized(value, f"{name}, row {number}")
        yield Row(number, cells)


def _python_values(column: Any) -> list[Any]:
    try:
        return column.to_pylist()
    except (OverflowError, ValueError):  # Python's dates end with the year 9999, in any time zone.
        if len(column) == 1:
            return column.cast(_with_times_as_text(column.type)).to_pylist()
        return [value for index in range(len(column)) for value in _python_values(column.slice(index, 1))]


def _with_times_as_text(kind: Any) -> Any:
    import pyarrow

    if pyarrow.types.is_struct(kind):
        return pyarrow.struct([field.with_type(_with_times_as_text(field.type)) for field in kind])
    if pyarrow.types.is_map(kind):
        return pyarrow.map_(kind.key_type, _with_times_as_text(kind.item_type))
    if pyarrow.types.is_list(kind) or pyarrow.types.is_large_list(kind):
        return pyarrow.large_list(_with_times_as_text(kind.value_type))
    return pyarrow.string() if pyarrow.types.is_temporal(kind) else kind
