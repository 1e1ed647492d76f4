"""Reading and writing users' texts and tables. Libraries for Excel, Parquet and the Hub load on first use."""

from .errors import InputError
from .formats import is_table
from .hub import open_dataset
from .outputs import atomic_output
from .pairs import Pair, hold_out, read_pairs
from .predictions import read_predictions
from .tables import Row, Table, TableOptions, open_table
from .texts import list_text_files, read_text, read_texts
from .writing import summary_column_name, write_summaries, write_with_column

__all__ = [
    "InputError",
    "Pair",
    "Row",
    "Table",
    "TableOptions",
    "atomic_output",
    "hold_out",
    "is_table",
    "list_text_files",
    "open_dataset",
    "open_table",
    "read_pairs",
    "read_predictions",
    "read_text",
    "read_texts",
    "summary_column_name",
    "write_summaries",
    "write_with_column",
]
