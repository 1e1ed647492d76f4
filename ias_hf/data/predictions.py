"""Saved summaries, matched to the rows of a test table."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from pathlib import Path

from .cells import as_text, clean_text
from .columns import describe_columns, matching_columns, name_key
from .delimited import is_table_saved_as_text
from .errors import InputError, MissingColumnError
from .escaping import unescape_formula
from .formats import FORMATS, is_table
from .opening import open_table
from .pairs import Pair, text_key
from .streams import StrPath, format_suffix, read_lines
from .tables import Table, TableOptions

# A column is a copy of the references, perhaps with a few edits, when more than this share of it equals them.
_COPIED_SHARE = 0.9


def read_predictions(
    path: StrPath, test: Table, pairs: Sequence[Pair], column: str | None = None, say: Callable[[str], object] = str
) -> list[str]:
    """The saved summary of each pair.

    A table's rows are matched to the pairs by their text, or else by a shared column such as an id. Only a file that
    has neither is matched by position.

    Args:
        path: A table, or a text file with one summary on each line.
        test: The table that the pairs come from.
        pairs: Those to be scored.
        column: The name or position of the summaries. The default is the one that `ias summarize` writes.
        say: Is told which column was read, and how it was matched.

    Raises:
        InputError: If a pair has no summary, or if the summaries are the references.
    """
    if not is_table(path) and not is_table_saved_as_text(Path(path), test.options.encoding):
        lines = [clean_text(line) for line in read_lines(Path(path), test.options.encoding)]
        rows = _rows_by_position(path, len(lines), test, pairs)
        say(f"{path}: a prediction on each line, matched by position alone")
        return [lines[row] for row in rows]

    is_test_file = bool(test.path and Path(path).exists() and test.path.samefile(path))
    saved = test if is_test_file else _open_saved(path, test)
    index = saved.find_column("prediction", column)
    keys = (test.find_column("text"),) * 2 if is_test_file else _key_columns(saved, index, test)
    if keys:
        rows, method = _rows_by_key(saved, keys[0], test, keys[1], pairs), f"by {saved.columns[keys[0]]!r}"
    else:
        rows, method = _rows_by_position(path, saved.num_rows, test, pairs), "by position alone"
    cells = list(saved.texts("prediction", column))
    predictions = [unescape_formula(cells[row]) if saved.delimiter else cells[row] for row in rows]
    if name_key(saved.columns[index]) == name_key(test.columns[test.find_column("summary")]):
        copies = sum(each in pair.references for each, pair in zip(predictions, pairs, strict=True))
        if copies > _COPIED_SHARE * len(pairs):
            raise InputError(f"{path}: the predictions would be the references; choose them with --prediction-column")
    say(f"{path}: the prediction is column {describe_columns(saved.columns, [index])}, matched {method}")
    return predictions


def _open_saved(path: StrPath, test: Table) -> Table:
    """As `ias summarize` writes it: UTF-8, the header first, and the delimiter that was given for the input."""
    same_format = FORMATS.get(format_suffix(Path(path))) == test.format
    table = open_table(path, TableOptions(delimiter=test.options.delimiter if same_format else None))
    return open_table(path) if same_format and test.options.delimiter and len(table.columns) == 1 else table


def _key_columns(saved: Table, predictions: int, test: Table) -> tuple[int, int] | None:
    """The positions, in the saved table and the test table, of the column that tells which row is which."""
    text = test.find_column("text")
    shared = {
        index: matches[0] if len(matches) == 1 or index not in matches else index
        for index, name in enumerate(test.columns)
        if name and (matches := [each for each in matching_columns(saved.columns, "", name) if each != predictions])
    }
    if text in shared:
        return shared[text], text
    try:
        if (other := saved.find_column("text")) != predictions and other not in shared.values():
            return other, text
    except MissingColumnError:
        pass
    for index, other in shared.items():
        if len(set(_keys(test, index))) == test.num_rows:
            return other, index
    return None


def _keys(table: Table, column: int) -> list[bytes]:
    return [text_key(unescape_formula(as_text(row.cells[column]).replace("\0", ""))) for row in table.rows()]


def _rows_by_key(saved: Table, saved_column: int, test: Table, test_column: int, pairs: Sequence[Pair]) -> list[int]:
    """The saved row of each pair. Rows that share a key are matched in order."""
    unused: defaultdict[bytes, deque[int]] = defaultdict(deque)
    for row, key in enumerate(_keys(saved, saved_column)):
        unused[key].append(row)
    rows = {position: unused[key].popleft() for position, key in enumerate(_keys(test, test_column)) if unused[key]}
    if missing := [pair for pair in pairs if pair.position not in rows]:
        raise InputError(
            f"{saved.name}: has no row whose {saved.columns[saved_column]!r} fits {len(missing):,} of the "
            f"{len(pairs):,} test texts, such as {missing[0].text[:40]!r}; give the predictions for {test.name}"
        )
    return [rows[pair.position] for pair in pairs]


def _rows_by_position(path: StrPath, count: int, test: Table, pairs: Sequence[Pair]) -> list[int]:
    if count != test.num_rows:
        raise InputError(
            f"{path}: has {count:,} summaries, but {test.name} has {test.num_rows:,} rows; "
            "give one for every row, in the same order, or a table that has the texts too"
        )
    return [pair.position for pair in pairs]
