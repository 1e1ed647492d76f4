"""`ias summarize`: documents or a column of a table in, summaries out."""

import argparse
import dataclasses
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from ..data import (
    Document,
    InputError,
    atomic_output,
    is_table,
    list_documents,
    open_table,
    read_document,
    summary_column_name,
    write_with_column,
)
from ..data.delimited import is_table_saved_as_text
from ..data.formats import FORMATS
from ..data.streams import STANDARD_STREAM
from ..explain import explain
from ..fingerprints import file_digest
from .jobs import Inputs, Job
from .messages import say
from .options import add_table_options, table_options
from .presenting import CELL_BULLET, TEXT_BULLET, json_line, summary_text, table_of_files, write_text
from .summarizing import BUNDLED_NAME, MODEL_HELP, Result, add_summary_options, pipeline_options, summary_or_error

_FILES_PER_BATCH = 64  # Reading a PDF takes longer than summarizing it.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="documents, folders or one table (default: -, standard input)"
    )
    parser.add_argument("--model", default=BUNDLED_NAME, metavar="M", help=MODEL_HELP)
    parser.add_argument(
        "--output",
        default=STANDARD_STREAM,
        metavar="FILE",
        help="its extension sets the format, such as .txt, .xlsx, .csv or .jsonl (default: standard output)",
    )
    parser.add_argument("--output-column", metavar="NAME", help="(default: summary, or generated_summary if taken)")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--bullets", action="store_true", help="put each sentence on a line of its own")
    form.add_argument("--json", action="store_true", help="a line for each text, with each sentence's offsets and page")
    parser.add_argument("--explain", metavar="PAGE.html", help="for one text, show the summary in its source")
    add_summary_options(parser)
    add_table_options(parser, with_summaries=False)


def run(options: argparse.Namespace) -> None:
    if not options.files and sys.stdin.isatty():
        raise InputError("name a file, a folder or a table, or pipe a text in")
    given = options.files or [STANDARD_STREAM]
    files, skipped = list_documents(given)
    is_alone = files == given and len(files) == 1  # unlike a folder's only file
    asks_for_table = options.text_column or options.delimiter or options.header_row or options.sheet
    tables = [file for file in files if asks_for_table or is_table(file)]
    if not tables and is_alone and is_table_saved_as_text(Path(files[0]), options.encoding):
        tables = files
    if options.explain and (tables or len(files) > 1):
        raise InputError("--explain takes one text; name one text file, or pipe the text in")
    if tables and (len(files) > 1 or tables == [STANDARD_STREAM]):
        raise InputError(f"{tables[0]}: a table must be a file, and the only input; save it and name it alone")
    if options.json and is_table(options.output) and FORMATS.get(Path(options.output).suffix.lower()) != "jsonl":
        raise InputError(f"{options.output}: --json writes JSON Lines; end --output in .jsonl")
    if tables:
        _summarize_table(tables[0], options)
    elif is_alone or options.explain:
        _summarize_document(files[0], options)
    else:
        _summarize_documents(files, skipped, options)


def _job(inputs: Inputs, options: argparse.Namespace) -> Job:
    return Job(options.model, options, inputs, options.output, with_sentences=options.bullets or options.json)


@contextmanager
def _results_of(inputs: Inputs, unit: str, options: argparse.Namespace) -> Iterator[Iterator[Result]]:
    """A text that fails stops no other. It is reported at once, and counted in an error after the output is written."""
    failures = 0

    def reported(result: Result) -> Result:
        nonlocal failures
        if "error" in result:
            failures += 1
            say(result["error"])
        return result

    with _job(inputs, options) as job:
        yield map(reported, job.results())
    if failures:
        raise InputError(f"{failures:,} of {inputs.total:,} {unit} could not be summarized")


def _summarize_table(file: str, options: argparse.Namespace) -> None:
    table = open_table(file, table_options(options))
    column = table.find_column("text")
    if table.format in ("jsonl", "parquet"):  # A list in place of a text must show before work starts.
        for _ in table.texts():
            pass
    inputs = Inputs(
        # Offsets count in the cell as it is stored.
        items=(row.cells[column] for row in table.rows()) if options.json else table.texts(),
        total=table.num_rows,
        read=Document,
        name_of=lambda index: f"{file}, row {index + 1:,} under the header",
        sources=[str(Path(file).resolve())],
        fingerprint=lambda: [file_digest(file), column, options.json, dataclasses.asdict(table.options)],
        notes=[table.describe("text")],
    )
    with _results_of(inputs, "rows", options) as results:
        if options.json:
            write_text((json_line({"row": row}, each) for row, each in enumerate(results, 1)), options.output, [file])
        else:
            name = options.output_column or summary_column_name(table)
            write_with_column(table, options.output, name, _cells(results, options))


def _summarize_document(file: str, options: argparse.Namespace) -> None:
    document, page = read_document(file, options.encoding), options.explain
    if page and (Path(page).resolve() == Path(options.output).resolve() or page == STANDARD_STREAM):
        raise InputError(f"{page}: --explain needs a file of its own, such as page.html")
    inputs = Inputs([document], 1, lambda each: each, lambda _: file, [file], fingerprint=None)
    with _job(inputs, options) as job, atomic_output(page, [file], "--explain") if page else nullcontext() as scratch:

        def results() -> Iterator[Result]:
            """Drawn only once both outputs have passed their checks."""
            [result] = job.results()
            summary_or_error(result)
            if scratch:
                title = None if file == STANDARD_STREAM else Path(file).name
                explain(job.summarizer, document.text, title, **pipeline_options(options)).save(scratch)
            yield result

        _write_results([file], results(), options, labelled=False)


def _summarize_documents(files: list[str], skipped: Counter[str], options: argparse.Namespace) -> None:
    def read(file: str) -> Document | InputError:
        try:
            return read_document(file, options.encoding)
        except InputError as error:
            return InputError(str(error))  # without its traceback, which holds the file's bytes

    def fingerprint() -> list[object]:
        return [options.encoding, *((file, file_digest(file)) for file in files)]

    has_pipe = any(file == STANDARD_STREAM or Path(file).is_fifo() or Path(file).is_char_device() for file in files)
    kinds = ", ".join(f"{kind}: {count:,}" for kind, count in skipped.most_common(8))
    inputs = Inputs(
        items=files,
        total=len(files),
        read=read,
        name_of=files.__getitem__,
        sources=[str(Path(name).resolve()) for name in options.files],
        fingerprint=None if has_pipe else fingerprint,
        notes=[f"Skipped {skipped.total():,} of the files, which are not documents ({kinds})"] if skipped else [],
        most_per_batch=_FILES_PER_BATCH,
    )
    with _results_of(inputs, "files", options) as results:
        _write_results(files, results, options, labelled=True)


def _cells(results: Iterable[Result], options: argparse.Namespace) -> Iterator[str]:
    return (summary_text(result, CELL_BULLET if options.bullets else None) for result in results)


def _write_results(files: list[str], results: Iterable[Result], options: argparse.Namespace, labelled: bool) -> None:
    if is_table(options.output) and not options.json:
        column = options.output_column or "summary"
        write_with_column(table_of_files(files), options.output, column, _cells(results, options), files)
        return

    def entry(file: str, result: Result) -> str:
        if options.json:
            return json_line({"file": file}, result)
        if "error" in result:
            return ""
        text = summary_text(result, TEXT_BULLET if options.bullets else None)
        return f"==> {file} <==\n{text}\n\n" if labelled else f"{text}\n"

    write_text((entry(*each) for each in zip(files, results, strict=True)), options.output, files)
