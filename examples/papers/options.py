"""The command line that every experiment shares, and the pairs that it names."""

import argparse
import json
from pathlib import Path

from ias_hf.data import TableOptions, open_dataset, open_table, read_pairs


def make_parser(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("output_dir", type=Path, help="gets a folder for each row; a second run resumes")
    parser.add_argument("--dataset", help="a Hub dataset, for the splits that no files are given for")
    parser.add_argument("--dataset-config")
    for split in ("train", "validation", "test"):
        parser.add_argument(f"--{split}-files", nargs="+", metavar="FILE")
    parser.add_argument("--text-column")
    parser.add_argument("--summary-column")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--set", nargs="+", type=setting, default=[], metavar="NAME=VALUE", help="of IASConfig")
    parser.add_argument("--pairs", type=int, help="how many each row trains on, repeats included")
    parser.add_argument("--batch-size", type=int)
    parser.add_argument("--learning-rate", type=float)
    parser.add_argument("--rows", nargs="+", help="run these and print no table, to share rows among processes")
    return parser


def setting(text):
    """A value is read as JSON, so a string takes quotes: gate_position='"states"'."""
    name, _, value = text.partition("=")
    return name, json.loads(value)


def read_split(options, split):
    columns = TableOptions(options.text_column, options.summary_column)
    if files := getattr(options, f"{split}_files"):
        tables = [open_table(file, columns) for file in files]
    elif options.dataset:
        tables = [open_dataset(options.dataset, split, options.dataset_config, columns)]
    else:
        raise SystemExit(f"Pass --{split}-files or --dataset.")
    return read_pairs(*tables)[0]
