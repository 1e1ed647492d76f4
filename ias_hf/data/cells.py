"""The rows of a table, and every value in them as text."""

import json
import math
from collections.abc import Sequence
from datetime import datetime, time
from typing import Any, NamedTuple

Cell = str | list[str]


class Row(NamedTuple):
    """One row of a table, with a cell for each column."""

    number: int  # As a spreadsheet or editor shows it.
    cells: Sequence[Cell]
    # What keeps the row's types when the same format is written: its JSON, or a workbook's numbers by position.
    original: Any = None


def as_cell(value: object) -> Cell:
    """A list, such as several references, stays a list; anything else becomes one text."""
    return [as_text(item) for item in value] if isinstance(value, list) else as_text(value)


def as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=as_text)
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    if isinstance(value, datetime) and value.time() == time() and value.tzinfo is None:
        return str(value.date())  # Excel keeps a date as its midnight.
    return str(value)


def filled_width(cells: Sequence[Cell]) -> int:
    """The number of cells up to the last one that is not blank."""
    return next((width for width in range(len(cells), 0, -1) if as_text(cells[width - 1]).strip()), 0)


def clean_text(text: str) -> str:
    """Undo what editors and exports add unseen, which would change how words are split into tokens."""
    text = text.replace("\0", "").replace("\N{NO-BREAK SPACE}", " ")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return "\n".join(map(str.rstrip, text.split("\n"))).strip()
