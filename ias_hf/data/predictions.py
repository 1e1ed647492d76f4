"""Saved summaries of the rows of a test table."""

from pathlib import Path

from .errors import InputError
from .formats import FORMATS, is_table
from .streams import StrPath, format_suffix, read_lines
from .tables import Table, TableOptions, open_table
from .texts import clean_text


def read_predictions(path: StrPath, test: Table, column: str | None = None) -> list[str]:
    """One summary for every row of `test`, from a table or from a text file with one on each line."""
    if not is_table(path):
        predictions = [clean_text(line) for line in read_lines(Path(path), test.options.encoding)]
    elif test.path and Path(path).exists() and test.path.samefile(path):
        if test.find_column("prediction", column) == test.find_column("summary"):
            raise InputError(f"{path}: the predictions would be the references; choose them with --prediction-column")
        predictions = list(test.texts("prediction", column))
    else:
        # As `ias summarize` writes it: UTF-8, the header first, and the input's delimiter in the same format.
        delimiter = test.delimiter if FORMATS.get(format_suffix(Path(path))) == test.format else None
        predictions = list(open_table(path, TableOptions(delimiter=delimiter)).texts("prediction", column))
    if len(predictions) != test.num_rows:
        raise InputError(
            f"{path}: has {len(predictions):,} summaries, but {test.name} has {test.num_rows:,} rows; "
            "give one for every row, in the same order"
        )
    return predictions
