"""Datasets on the Hugging Face Hub, as tables."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .cells import Row
from .errors import InputError, reading
from .parquet import BATCH_ROWS, arrow_rows
from .tables import DEFAULT_OPTIONS, Table, TableOptions


def open_dataset(
    name: str, split: str = "train", config: str | None = None, options: TableOptions = DEFAULT_OPTIONS
) -> Table:
    """Download one split. This is apart from `open_table` so that a mistyped path never reaches the network.

    Args:
        name: The dataset's name on the Hub.
        split: A split's name, or a slice such as `test[:100]`.
        config: The dataset's configuration, if it has several.
        options: Its text and summary columns, where they are not the usual ones.
    """
    if Path(name).exists():
        # load_dataset would retype its cells, cache a copy and report a download.
        raise InputError(f"{name}: is a local path, not a Hub dataset; pass its table as a file")
    with reading(name, "check the dataset's name, --dataset-config, --split and the connection"):
        dataset = _load_split(name, config, split).with_format("arrow")

    def rows() -> Iterator[Row]:
        return arrow_rows(dataset.iter(BATCH_ROWS), name)

    return Table(f"{name} ({split})", dataset.column_names, dataset.num_rows, rows, options)


def _load_split(name: str, config: str | None, split: str) -> Any:
    """`load_dataset(split=...)` alone would download every split, and only then pick one."""
    import datasets

    files = datasets.load_dataset_builder(name, config).config.data_files or {}
    names = {re.sub(r"\[.*", "", part).strip() for part in split.split("+")}
    if not files or split == "all":  # Offline, the builder knows only what is cached.
        return datasets.load_dataset(name, config, split=split)
    if not names <= set(map(str, files)):
        raise InputError(f"{name}: has no split {split!r}; choose one of {list(map(str, files))} with --split")
    # The usual checks would miss the other splits.
    wanted = {each: list(files[each]) for each in sorted(names)}
    return datasets.load_dataset(name, config, data_files=wanted, split=split, verification_mode="no_checks")
