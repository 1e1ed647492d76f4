"""Options that several commands share, and the library objects that they stand for."""

import argparse
import dataclasses

import torch

from ..data import InputError, Table, TableOptions, open_dataset
from ..pipeline.summarization import default_device


def positive_integer(text: str, most: int | None = None) -> int:
    """The `type` of an option that counts something, up to `most` if that is given."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number of at least 1, not {text!r}")
    if most and int(text) > most:
        raise argparse.ArgumentTypeError(f"can be at most {most}, not {text}")
    return int(text)


def add_machine_options(parser: argparse.ArgumentParser) -> None:
    """`main` gives these to every command. `options.device` is a `torch.device`, and `--threads` is applied."""
    group = parser.add_argument_group("machine")
    default = default_device()
    group.add_argument(
        "--device", type=_device, default=default, help="cpu, cuda, cuda:1, ... (default: CUDA if any, else the CPU)"
    )
    group.add_argument("--threads", type=positive_integer, metavar="N", help="CPU threads (default: one for each core)")


def add_table_options(parser: argparse.ArgumentParser, *, with_summaries: bool = True) -> None:
    """The fields of `TableOptions`; `table_options` collects them."""
    group = parser.add_argument_group("reading files")
    group.add_argument("--text-column", metavar="C", help="name or number (default: a usual name, such as text)")
    if with_summaries:
        group.add_argument(
            "--summary-column", metavar="C", help="name or number (default: a usual name, such as title)"
        )
    group.add_argument("--encoding", default="utf-8", help="such as cp1252 (default: utf-8, or utf-16 if marked)")
    group.add_argument("--delimiter", metavar="D", help="one character, such as ';', or tab (default: the header's)")
    group.add_argument("--header-row", type=positive_integer, metavar="N", help="the row that names the columns")
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook (default: the first visible one)")


def table_options(options: argparse.Namespace) -> TableOptions:
    names = {field.name for field in dataclasses.fields(TableOptions)}
    return TableOptions(**{name: value for name, value in vars(options).items() if name in names})


def add_dataset_options(parser: argparse.ArgumentParser, source: argparse._ActionsContainer, split: str) -> None:
    """A Hub dataset as one choice in the `source` group; `hub_table` opens it."""
    source.add_argument("--dataset", metavar="NAME", help="a dataset on the Hugging Face Hub")
    parser.add_argument("--dataset-config", metavar="NAME", help="the dataset's configuration, if it has several")
    parser.add_argument("--split", help=f"the dataset's split (default: {split})")
    parser.set_defaults(usual_split=split)


def hub_table(options: argparse.Namespace) -> Table | None:
    if options.dataset:
        split = options.split or options.usual_split
        return open_dataset(options.dataset, split, options.dataset_config, table_options(options))
    if options.split or options.dataset_config:
        raise InputError("--split and --dataset-config apply only to --dataset, not to a file")
    return None


def _device(name: str) -> torch.device:
    try:
        torch.zeros(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError):  # Each kind of missing device fails in its own way.
        raise argparse.ArgumentTypeError(f"{name!r} is not a device of this machine; try cpu") from None
    return torch.device(name)
