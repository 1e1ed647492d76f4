"""`ias summarize`: texts or a column of a table in, summaries out."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from ..data import (
    InputError,
    atomic_output,
    is_table,
    list_text_files,
    open_table,
    read_texts,
    summary_column_name,
    write_summaries,
    write_with_column,
)
from ..data.streams import STANDARD_STREAM
from ..explain import explain
from .options import add_table_options, table_options
from .summarizing import BUNDLED_NAME, MODEL_HELP, add_search_options, loaded, search_options, summaries_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="text files, folders or one table (default: -, standard input)"
    )
    parser.add_argument("--model", default=BUNDLED_NAME, metavar="M", help=MODEL_HELP)
    parser.add_argument(
        "--output",
        default=STANDARD_STREAM,
        metavar="FILE",
        help="its extension sets the format, such as .txt, .xlsx, .csv or .jsonl (default: standard output)",
    )
    parser.add_argument("--output-column", metavar="NAME", help="(default: summary, or generated_summary if taken)")
    parser.add_argument("--explain", metavar="PAGE.html", help="for one text, show where each word came from")
    add_search_options(parser)
    add_table_options(parser, with_summaries=False)


def run(options: argparse.Namespace) -> None:
    if not options.files and sys.stdin.isatty():
        raise InputError("name a file, a folder or a table, or pipe a text in")
    given = options.files or [STANDARD_STREAM]
    files = list_text_files(given)
    asks_for_table = options.text_column or options.delimiter or options.header_row or options.sheet
    tables = [file for file in files if asks_for_table or is_table(file)]
    if options.explain and (tables or len(files) > 1):
        raise InputError("--explain takes one text; name one text file, or pipe the text in")
    if tables and (len(files) > 1 or tables == [STANDARD_STREAM]):
        raise InputError(f"{tables[0]}: a table must be a file, and the only input; save it and name it alone")
    if tables:
        _summarize_table(tables[0], options)
    elif options.explain:
        _explain_text(files[0], options)
    else:
        texts, characters = read_texts(files, options.encoding)
        summaries = summaries_of(texts, len(files), characters, options.model, options)
        labelled = len(files) > 1 or files != given  # A folder's only file is named too.
        write_summaries(files, summaries, options.output, options.output_column or "summary", labelled)


def _summarize_table(file: str, options: argparse.Namespace) -> None:
    table = open_table(file, table_options(options))
    characters = sum(map(len, table.texts()))  # This also finds a bad cell before anything is written.
    summaries = summaries_of(table.texts(), table.num_rows, characters, options.model, options)
    write_with_column(table, options.output, options.output_column or summary_column_name(table), summaries)


def _explain_text(file: str, options: argparse.Namespace) -> None:
    [text], characters = read_texts([file], options.encoding)
    if Path(options.explain).resolve() == Path(options.output).resolve() or options.explain == STANDARD_STREAM:
        raise InputError(f"{options.explain}: --explain needs a file of its own, such as page.html")

    def summaries(page: Path) -> Iterator[str]:
        """Drawn only once both outputs have passed their checks."""
        with loaded(options.model, options, characters) as summarizer:
            explanation = explain(summarizer, text, **search_options(options))
        explanation.save(page)
        yield explanation.summary

    with atomic_output(options.explain, [file], "--explain") as page:
        write_summaries([file], summaries(page), options.output, options.output_column or "summary", labelled=False)
