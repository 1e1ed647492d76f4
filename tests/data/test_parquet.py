import gzip
import tracemalloc
from datetime import datetime

import pyarrow
import pytest
from pyarrow import parquet

from ias_hf.data import InputError, open_table, read_pairs, write_with_column
from ias_hf.data.parquet import BATCH_BYTES, ParquetSource

LAST_SECOND = datetime(9999, 12, 31, 23, 59, 59)


def test_parquet_values_become_text(save, tmp_path):
    path = tmp_path / "a [1].parquet"
    parquet.write_table(pyarrow.table({"id": [2**60 + 1, None], "refs": [["a", "b"], []]}), path)
    for source in path, save("a.parquet.gz", gzip.compress(path.read_bytes())):
        assert [row.cells for row in open_table(source).rows()] == [["1152921504606846977", ["a", "b"]], ["", []]]


@pytest.mark.parametrize(
    ("until", "int96", "shown"),
    [
        (pyarrow.array([LAST_SECOND], pyarrow.timestamp("us", "+09:00")), False, "10000-01-01 08:59:59"),
        (pyarrow.array([[LAST_SECOND]], pyarrow.list_(pyarrow.timestamp("us", "+09:00"))), False, "10000-01-01"),
        (pyarrow.array([LAST_SECOND], pyarrow.timestamp("us")), True, "9999-12-31 23:59:59"),
        (pyarrow.array([1_000_000_001], pyarrow.timestamp("ns")), True, "1970-01-01 00:00:01.000000001"),
    ],
    ids=["zoned", "nested", "int96", "nanoseconds"],
)
def test_any_timestamp_passes_through(tmp_path, until, int96, shown):
    source, output = tmp_path / "in.parquet", tmp_path / "out.parquet"
    columns = pyarrow.table({"text": ["a b"], "until": until})
    parquet.write_table(columns, source, use_deprecated_int96_timestamps=int96, store_schema=not int96)
    table = open_table(source)
    write_with_column(table, output, "summary", table.texts())
    unit = until.type.unit if int96 else None
    assert parquet.read_table(output, coerce_int96_timestamp_unit=unit)["until"].chunk(0).equals(until)
    assert parquet.ParquetFile(output).schema.column(1).physical_type == ("INT96" if int96 else "INT64")
    write_with_column(table, tmp_path / "out.csv", "summary", table.texts())
    assert shown in (tmp_path / "out.csv").read_text()


def save_shared(path, text, rows):
    """A tiny file whose rows all point at one text."""
    texts = pyarrow.DictionaryArray.from_arrays(pyarrow.array([0] * rows, "int32"), [text])
    table = pyarrow.table({"text": texts, "summary": ["c"] * rows})
    parquet.write_table(table, path, compression="zstd", store_schema=False, dictionary_pagesize_limit=2**30)
    assert path.stat().st_size < 10_000
    return path


def test_rows_that_share_a_long_text_are_read_in_bounded_memory(tmp_path):
    path = save_shared(tmp_path / "a.parquet", "longwords " * 500_000, 64)
    assert next(ParquetSource(path).batches()).nbytes <= BATCH_BYTES
    table = open_table(path)
    tracemalloc.start()
    try:
        assert len(read_pairs(table)[0]) == 64
        assert tracemalloc.get_traced_memory()[1] < 200_000_000  # of 320 MB
    finally:
        tracemalloc.stop()


def test_a_cell_over_the_limit_is_refused(tmp_path):
    with pytest.raises(InputError, match="row 1: is over the limit"):
        list(open_table(save_shared(tmp_path / "a.parquet", "a" * 20_000_001, 256)).texts())
