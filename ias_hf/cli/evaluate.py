"""`ias evaluate`: score models or saved summaries against a table's references."""

import argparse
import json
import sys

from ..data import open_table, read_pairs, read_predictions
from ..evaluation import format_report, score_systems
from .options import add_dataset_options, add_table_options, hub_table, positive_integer, table_options
from .summarizing import BUNDLED_NAME, MODEL_HELP, add_search_options, summaries_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--test-file", metavar="F", help="a table of texts and reference summaries")
    add_dataset_options(parser, source, split="test")
    parser.add_argument("--limit", type=positive_integer, metavar="N", help="score only the first N usable rows")
    parser.add_argument("--json", action="store_true", help="print every figure as JSON, with scores from 0 to 1")

    group = parser.add_argument_group("systems (give several to compare the first with each of the others)")
    group.add_argument("--model", action="append", default=[], metavar="M", help=MODEL_HELP)
    group.add_argument(
        "--predictions", action="append", default=[], metavar="F", help="saved summaries: a table, or one on each line"
    )
    group.add_argument("--prediction-column", metavar="C", help="name or number (default: as ias summarize names it)")

    group = parser.add_argument_group("scores")
    group.add_argument("--measure", choices=("f1", "recall", "precision"), default="f1", help="of ROUGE (default: f1)")
    group.add_argument("--no-stem", action="store_true", help="compare words without stemming them")
    group.add_argument(
        "--bleu-tokenizer", choices=("13a", "intl", "zh", "char"), default="13a", help="zh for Chinese (default: 13a)"
    )
    add_search_options(parser)
    add_table_options(parser)


def run(options: argparse.Namespace) -> None:
    table = hub_table(options) or open_table(options.test_file, table_options(options))
    pairs, skipped = read_pairs(table)
    pairs = pairs[: options.limit]
    saved = {path: read_predictions(path, table, options.prediction_column) for path in options.predictions}
    for reason, count in skipped.items():
        print(f"Skipped {count:,} of {table.num_rows:,} rows: {reason}", file=sys.stderr)

    texts = [pair.text for pair in pairs]
    models = options.model or ([] if saved else [BUNDLED_NAME])
    systems = {model: list(summaries_of(texts, len(texts), sum(map(len, texts)), model, options)) for model in models}
    systems |= {path: [summaries[pair.position] for pair in pairs] for path, summaries in saved.items()}
    report = score_systems(
        systems,
        texts,
        [pair.references for pair in pairs],
        measure=options.measure,
        stem=not options.no_stem,
        bleu_tokenizer=options.bleu_tokenizer,
    )
    print(json.dumps({**report, "skipped": skipped}, indent=2) if options.json else format_report(report))
