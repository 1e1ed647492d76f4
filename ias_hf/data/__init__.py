"""Reading and writing users' documents and tables. The library for each format loads on first use."""

from .cells import Row
from .errors import InputError, MissingColumnError
from .folders import list_documents
from .formats import is_table
from .hub import open_dataset
from .journal import Journal
from .opening import open_table
from .outputs import atomic_output
from .pairs import Pair, hold_out, read_pairs
from .predictions import read_predictions
from .tables import Table, TableOptions
from .texts import DOCUMENT_SUFFIXES, Document, read_document, read_text
from .writing import summary_column_name, write_with_column

__all__ = [
    "DOCUMENT_SUFFIXES",
    "Document",
    "InputError",
    "Journal",
    "MissingColumnError",
    "Pair",
    "Row",
    "Table",
    "TableOptions",
    "atomic_output",
    "hold_out",
    "is_table",
    "list_documents",
    "open_dataset",
    "open_table",
    "read_document",
    "read_pairs",
    "read_predictions",
    "read_text",
    "summary_column_name",
    "write_with_column",
]
