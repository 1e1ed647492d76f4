"""Datasets on the Hugging Face Hub, as tables."""

from collections.abc import Iterator
from pathlib import Path

from .errors import InputError, reading
from .formats import BATCH_ROWS, Row, arrow_rows
from .tables import DEFAULT_OPTIONS, Table, TableOptions


def open_dataset(
    name: str, split: str = "train", config: str | None = None, options: TableOptions = DEFAULT_OPTIONS
) -> Table:
    """Download one split. This is apart from `open_table` so that a mistyped path never reaches the network."""
    if Path(name).exists():
        # load_dataset would retype its cells, cache a copy and report a download.
        raise InputError(f"{name}: is a local path, not a Hub dataset; pass its table as a file")
    import datasets

    with reading(name, "check the dataset's name, --dataset-config, --split and the connection"):
        dataset = datasets.load_dataset(name, config, split=split).with_format("arrow")

    def rows() -> Iterator[Row]:
        return arrow_rows(dataset.iter(BATCH_ROWS))

    return Table(f"{name} ({split})", dataset.column_names, dataset.num_rows, rows, options)
