"""`ias summarize`"""

import argparse

from transformers import pipeline

from ..data import read_text
from ..registration import DEFAULT_MODEL
from .options import add_table_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a text file, or - for standard input")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a folder or a Hub name (default: the bundled model)")
    add_table_options(parser, with_summaries=False)


def run(options: argparse.Namespace) -> None:
    text = read_text(options.file, options.encoding)
    print(pipeline("summarization", model=options.model, device=options.device)(text)[0]["summary_text"])
