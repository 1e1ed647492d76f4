"""`ias evaluate`: score models or saved summaries against a table's references."""

import argparse
import json
from contextlib import ExitStack
from functools import partial

from ..data import Document, open_table, read_pairs, read_predictions
from ..data.escaping import escape_controls
from ..evaluation import format_report, score_systems
from ..fingerprints import text_digest
from .jobs import Inputs, Job
from .messages import say
from .options import add_dataset_options, add_table_options, hub_table, positive_integer, table_options
from .summarizing import BUNDLED_NAME, MODEL_HELP, add_summary_options, summary_or_error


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
    add_summary_options(parser)
    add_table_options(parser)


def run(options: argparse.Namespace) -> None:
    table = hub_table(options) or open_table(options.test_file, table_options(options))
    pairs, skipped = read_pairs(table)
    pairs = pairs[: options.limit]
    notes = [table.describe("text", "summary")]
    notes += [f"Skipped {count:,} of {table.num_rows:,} rows: {reason}" for reason, count in skipped.items()]
    column = options.prediction_column
    saved = {path: read_predictions(path, table, pairs, column, notes.append) for path in options.predictions}
    texts = [pair.text for pair in pairs]
    source = str(table.path.resolve()) if table.path else table.name

    def name_of(index: int) -> str:
        return f"{table.name}, row {pairs[index].position + 1:,} under the header"

    with ExitStack() as jobs:  # Every model's summaries stay on disk until the report is out.
        systems = {}
        for position, model in enumerate(dict.fromkeys(options.model or ([] if saved else [BUNDLED_NAME]))):
            fingerprint = partial(text_digest, texts)
            inputs = Inputs(texts, len(texts), Document, name_of, [source, str(position)], fingerprint, notes)
            job = jobs.enter_context(Job(model, options, inputs))
            systems[model] = list(map(summary_or_error, job.results()))
            del job.summarizer  # The next model needs the memory.
            notes = []
        for note in notes:
            say(note)
        report = score_systems(
            systems | saved,
            texts,
            [pair.references for pair in pairs],
            measure=options.measure,
            stem=not options.no_stem,
            bleu_tokenizer=options.bleu_tokenizer,
        )
        shown = json.dumps({**report, "skipped": skipped}, indent=2) if options.json else format_report(report)
        print(escape_controls(shown), flush=True)
