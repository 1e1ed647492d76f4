"""`ias train`: from a table of texts and summaries to a model."""

import argparse
import dataclasses
from functools import partial
from pathlib import Path

from ..data import open_table
from ..data.escaping import escape_controls
from ..model.presets import PRESETS
from ..training.fit import FitOptions, fit
from ..training.fit.options import DEFAULT_MINUTES
from ..training.fit.publishing import card_name
from .messages import say
from .options import add_dataset_options, add_table_options, hub_table, positive_integer, table_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--train-file", nargs="+", metavar="F", help="CSV, TSV, Excel, JSON Lines or Parquet")
    add_dataset_options(parser, source, split="train")
    parser.add_argument("--validation-file", metavar="F", help="pairs that choose the checkpoint (default: held out)")
    parser.add_argument("--output-dir", required=True, metavar="D", help="a new folder, or an unfinished run to resume")
    parser.add_argument("--overwrite", action="store_true", help="replace a finished model or a different run")

    model = parser.add_argument_group("model (default: the bundled one if it knows the language, and else a new one)")
    start = model.add_mutually_exclusive_group()
    start.add_argument("--preset", metavar="P", help=f"start a new model: {', '.join(PRESETS)}")
    start.add_argument("--model", metavar="M", help="fine-tune any encoder-decoder, such as google-t5/t5-small")
    model.add_argument("--teacher", metavar="M", help="a larger model to write the summaries, for a table of texts")
    model.add_argument(
        "--rewrite",
        action=argparse.BooleanOptionalAction,
        help="write word by word, or choose whole sentences (default: whichever suits the summaries)",
    )

    group = parser.add_argument_group("training")
    add_count = partial(group.add_argument, type=positive_integer, metavar="N")
    add_number = partial(group.add_argument, type=float, metavar="X")
    add_number("--max-minutes", help=f"the time for the whole run (default: {DEFAULT_MINUTES})")
    add_count("--max-steps", help="a budget in steps, which makes a run repeatable if there is no --max-minutes")
    add_count("--seed", type=int, default=FitOptions.seed, help="(default: %(default)s)")
    add_count("--batch-size", help="pairs in a step (default: by the data and the model)")
    add_count("--max-source-length", help="tokens of each text to train on (default: by the data)")
    add_number("--learning-rate", help="its peak (default: lower for fine-tuning than for a new model)")
    add_number("--dropout", help="(default: higher for fewer pairs)")
    add_number(
        "--rl-weight",
        help="the weight of ROUGE in the self-critical stage; 0 skips it (default: it runs where it pays)",
    )
    add_table_options(parser)


def run(options: argparse.Namespace) -> None:
    reading = table_options(options)
    try:
        report = fit(
            hub_table(options) or [open_table(path, reading) for path in options.train_file],
            options.output_dir,
            open_table(options.validation_file, reading) if options.validation_file else (),
            overwrite=options.overwrite,
            device=options.device,
            say=say,
            **{field.name: getattr(options, field.name) for field in dataclasses.fields(FitOptions)},
        )
    except KeyboardInterrupt as error:
        error.add_note("the same command goes on from the last checkpoint")
        raise
    print(report)
    card, folder = card_name(Path(options.output_dir)), escape_controls(options.output_dir)
    cut = f" --truncate {report.scored_tokens}" if report.scored_tokens else ""
    print(f"\nSaved the model, its card ({card}) and its training curves (curves.svg) in {folder}")
    print(f"Try it: ias summarize --model {folder}{cut} FILE")
