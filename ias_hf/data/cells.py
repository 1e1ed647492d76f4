"""Every value of a table as text."""

import json
import math
from datetime import datetime, time

Cell = str | list[str]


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


def filled_width(cells: list[Cell]) -> int:
    """The number of cells up to the last one that is not blank."""
    return next((width for width in range(len(cells), 0, -1) if as_text(cells[width - 1]).strip()), 0)
