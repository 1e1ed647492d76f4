"""Summaries as text, bullets or JSON."""

import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ..data import InputError, Row, Table, TableOptions, atomic_output
from ..data.escaping import escape_controls, is_formula
from ..data.streams import STANDARD_STREAM, is_compressed
from ..text.sentences import split_sentences
from .summarizing import Result

# Markdown's bullet, and one that a spreadsheet does not take for the start of a formula.
TEXT_BULLET, CELL_BULLET = "-", "•"


def summary_text(result: Result, bullet: str | None) -> str:
    """The summary as it is, or with each sentence on a line after `bullet`."""
    if bullet is None:
        return result["summary"]
    chosen = result.get("sentences")
    sentences = split_sentences(result["summary"]) if chosen is None else [each["text"] for each in chosen]
    return "\n".join(f"{bullet} {' '.join(sentence.split())}" for sentence in sentences)


def json_line(origin: dict[str, Any], result: Result) -> str:
    """One object on one line. `origin` names the file or the row."""
    return json.dumps({**origin, **result}, ensure_ascii=False) + "\n"


def table_of_files(files: Sequence[str]) -> Table:
    """A table whose one column, `file`, holds the names."""
    # "./" keeps a name such as "=1+1.txt" from opening as a formula, and leaves it a valid path.
    names = [f"./{file}" if is_formula(file) else file for file in files]
    rows = [Row(number, [name.encode(errors="backslashreplace").decode()]) for number, name in enumerate(names, 2)]
    return Table("the list of files", ["file"], len(rows), rows.__iter__, TableOptions())


def write_text(pieces: Iterable[str], output: str, inputs: Sequence[str]) -> None:
    """Write to a file that is none of `inputs`, or to standard output. `pieces` is drawn only after the checks."""
    if is_compressed(Path(output)):
        raise InputError(f"{output}: only a table can be compressed; end --output in .txt, or in .csv.gz")
    pieces = map(escape_controls, pieces)  # A pipe or a file may end on a terminal too.
    if output == STANDARD_STREAM:
        sys.stdout.writelines(pieces)
        sys.stdout.flush()
        return
    with atomic_output(output, inputs) as path, path.open("w", encoding="utf-8", errors="backslashreplace") as stream:
        stream.writelines(pieces)
