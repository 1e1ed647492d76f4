"""A program that reads a workbook from standard input and pickles its rows to standard output.

calamine holds a whole sheet in memory, blank cells included, and aborts its process when memory runs out, which a
file of a few kilobytes can cause. So it runs here, under a limit, and imports nothing from the package.

Usage: reader_process.py MAX_MEMORY_BYTES MAX_CELL_CHARACTERS [SHEET]
"""

import io
import pickle
import posixpath
import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

from python_calamine import CalamineWorkbook, CellError, PasswordError, SheetTypeEnum, SheetVisibleEnum

NumberFormat = str | int  # a code such as "h:mm", or the number of a built-in one
_GENERAL, _BUILT_IN_TIMES = 0, (18, 19, 20, 21, 45, 46, 47)
_USUAL_FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}
_DAY = timedelta(days=1)


class Refusal(Exception):
    """The cause and the remedy, for the user."""


def messages(content: bytes, sheet: str | None, max_characters: int) -> Iterator[tuple[str, Any]]:
    """The names of the sheets, and then lists of rows: each a number, its texts and its numbers by position."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    worksheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names = [each.name for each in sorted(worksheets, key=lambda each: each.visible != SheetVisibleEnum.Visible)]
    sheet = sheet or names[0]
    if sheet not in names:
        raise Refusal(f"has no sheet {sheet!r}; choose one of {names} with --sheet")
    yield "sheets", names
    cells = book.get_sheet_by_name(sheet, load_merged_cells=False)
    book.close()
    rows = _rows(cells, formatted_numbers(content, sheet), max_characters)
    while batch := list(islice(rows, 256)):
        yield "rows", batch


def _rows(sheet: Any, formatted: dict[tuple[int, int], tuple[NumberFormat, str]], max_characters: int) -> Iterator[Any]:
    for row, values in enumerate(sheet.iter_rows(preserve_errors=True) if sheet.start else ()):
        if values.count("") == len(values):
            continue
        texts, numbers = [], {}
        # Some versions of calamine leave out the blank columns on the left.
        for column, value in enumerate([""] * (sheet.end[1] + 1 - len(values)) + values):
            if isinstance(value, str | CellError):
                text = value if isinstance(value, str) else value.value
            else:
                text, numbers[column] = _text_and_number(value, *formatted.get((row, column), (_GENERAL, "")))
            if len(text) > max_characters:
                raise Refusal(f"row {row + 1} has a cell over the limit of {max_characters:,} characters; split it")
            texts.append(text)
        while not texts[-1]:
            texts.pop()
        yield row + 1, texts, numbers


def _text_and_number(value: Any, number_format: NumberFormat, stored: str) -> tuple[str, tuple[Any, NumberFormat]]:
    """A cell that is not text: as the user would type it, and as Excel stores it."""
    if isinstance(value, bool):
        return str(value).lower(), (value, _GENERAL)
    if isinstance(value, int | float):
        text = str(int(value)) if value == int(value) and abs(value) < 1e16 else str(value)
        if isinstance(number_format, str) and re.fullmatch("0+", number_format) and "." not in text:
            text = text.zfill(len(number_format))  # The user sees 007.
        return text, (value, number_format)
    is_duration = stored.startswith("-") or (isinstance(value, date) and value.year < 1910)
    if is_duration and _shows_only_time(number_format):
        with suppress(ValueError):
            value = timedelta(days=float(stored))  # 30 hours as h:mm are no day in January 1900.
    number_format = number_format or _USUAL_FORMATS[type(value)]
    if isinstance(value, timedelta):
        hours, seconds = divmod(round(abs(value).total_seconds()), 3600)
        sign = "-" if value < timedelta() else ""
        return f"{sign}{hours}:{seconds // 60:02}:{seconds % 60:02}", (value / _DAY, number_format)
    if isinstance(value, time):
        return str(value), ((datetime.combine(date.min, value) - datetime.min) / _DAY, number_format)
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    # Excel counts a 29 February 1900, which there was not.
    days = (moment - datetime(1899, 12, 30)) / _DAY - (moment < datetime(1900, 3, 1))
    return str(moment).removesuffix(" 00:00:00"), (days, number_format)


def _shows_only_time(number_format: NumberFormat) -> bool:
    if isinstance(number_format, int):
        return number_format in _BUILT_IN_TIMES
    letters = set(re.sub(r'"[^"]*"|\[[^]]*]|\\.', "", number_format).lower())
    return bool(letters & {"h", "s"}) and not letters & {"d", "y"}


def formatted_numbers(content: bytes, sheet: str) -> dict[tuple[int, int], tuple[NumberFormat, str]]:
    """The number format and stored value of each formatted number, by row and column. calamine gives neither.

    Only `.xlsx` and `.xlsm` files have any. Namespaces are ignored, so that Strict Open XML reads alike.
    """
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        styles, book, relations = (
            ElementTree.fromstring(archive.read(f"xl/{part}"))
            for part in ("styles.xml", "workbook.xml", "_rels/workbook.xml.rels")
        )
    except (zipfile.BadZipFile, KeyError):
        return {}
    codes = {each.get("numFmtId"): each.get("formatCode") for each in styles.iterfind("{*}numFmts/*")}
    ids = [each.get("numFmtId", "0") for each in styles.iterfind("{*}cellXfs/*")]
    formats = {str(index): codes.get(id) or int(id) for index, id in enumerate(ids) if id != "0"}
    if not formats:
        return {}
    entry = next(each for each in book.iterfind("{*}sheets/*") if each.get("name") == sheet)
    relation = next(value for name, value in entry.attrib.items() if name.endswith("}id"))
    target = next(each.attrib["Target"] for each in relations if each.get("Id") == relation)
    with archive.open(posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")) as stream:
        return _scan_sheet(stream, formats)


def _scan_sheet(stream: Any, formats: dict[str, NumberFormat]) -> dict[tuple[int, int], tuple[NumberFormat, str]]:
    found: dict[tuple[int, int], tuple[NumberFormat, list[str]]] = {}
    row = column = -1
    parser = expat.ParserCreate()

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal row, column
        name = name.rpartition(":")[2]
        # A row or cell without an address follows the one before it.
        if name == "row":
            row, column = int(attributes.get("r", row + 2)) - 1, -1
        elif name == "c":
            column = _column_index(attributes["r"]) if "r" in attributes else column + 1
            if attributes.get("t", "n") in ("n", "d") and (number_format := formats.get(attributes.get("s", "0"))):
                found[row, column] = (number_format, [])
        parser.CharacterDataHandler = found[row, column][1].append if name == "v" and (row, column) in found else None

    parser.StartElementHandler = start
    parser.ParseFile(stream)
    return {place: (number_format, "".join(pieces)) for place, (number_format, pieces) in found.items()}


def _column_index(address: str) -> int:
    """27 for `AB12`."""
    index = 0
    for letter in address.rstrip("0123456789").upper():
        index = 26 * index + ord(letter) - ord("A") + 1
    return index - 1


def main(max_memory: str, max_characters: str, sheet: str | None = None) -> None:
    with suppress(ImportError, ValueError, OSError):  # Windows has no such limit, and a lower one may be set already.
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (int(max_memory), int(max_memory)))
    try:
        for message in messages(sys.stdin.buffer.read(), sheet, int(max_characters)):
            pickle.dump(message, sys.stdout.buffer)
        return
    except MemoryError:
        raise
    except Refusal as error:
        problem = str(error)
    except PasswordError:
        problem = "is protected by a password; save it without one"
    except Exception as error:
        problem = f"cannot be read ({str(error)[:300]}); check that the file is whole and that its extension fits"
    pickle.dump(("error", problem), sys.stdout.buffer)


if __name__ == "__main__":
    main(*sys.argv[1:])
