"""Which extension stands for which format of table."""

from pathlib import Path

from .streams import StrPath, format_suffix

FORMATS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".xlsx": "excel",
    ".xlsm": "excel",
    ".xlsb": "excel",
    ".xls": "excel",
    ".ods": "excel",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".parquet": "parquet",
}
DELIMITERS = {"csv": ",", "tsv": "\t"}
UNREADABLE_SPREADSHEETS = (".numbers",)
MAX_COLUMNS = 16_384  # As in Excel. Every row is padded to the table's width.


def is_table(path: StrPath) -> bool:
    """Whether the extension is that of a table, as opposed to a text."""
    return format_suffix(Path(path)) in (*FORMATS, *UNREADABLE_SPREADSHEETS)
