"""The objects of a JSON Lines file or a JSON array."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from .cells import Cell, as_cell, as_text
from .errors import InputError
from .streams import MAX_CHARACTERS, decoded, open_bytes, read_lines, refuse_binary, refuse_oversized

MAX_ARRAY_CHARACTERS = 250_000_000  # An array is held in memory; lines are streamed.

# Numbers keep their spelling: `1.10` is not `1.1`.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)
_PUNCTUATION = re.compile(r"[\s,]*")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD]")

Record = dict[str, Any]


class RecordCells(Sequence[Cell]):
    """An object's values in the order of the table's keys, looked up on demand, as most keys may be absent."""

    def __init__(self, record: Record, keys: Sequence[str]) -> None:
        self.record, self._keys = record, keys

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(self)[index]
        return as_cell(self.record.get(self._keys[index]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))


def is_array(path: Path, encoding: str) -> bool:
    """Whether the file starts with `[`."""
    with open_bytes(path) as stream, decoded(stream, path, encoding) as text:
        return text.read(4096).lstrip().startswith("[")


def line_records(path: Path, encoding: str) -> Iterator[tuple[int, Record, str]]:
    """The number, object and JSON of each line that is not blank."""
    for number, line in enumerate(read_lines(path, encoding), 1):
        if line := line.strip().removeprefix("\ufeff"):  # Joined files keep their byte-order marks.
            record, end = _decode(line, 0, path, number)
            if end < len(line):
                raise InputError(f"{path}, line {number}: has more after its object; put one object on each line")
            yield number, record, line


def array_records(path: Path, encoding: str) -> Iterator[tuple[int, Record, str]]:
    """The position from 1, object and JSON of each item of an array. The JSON is joined into one line."""
    with open_bytes(path) as stream, decoded(stream, path, encoding) as file:
        text = file.read(MAX_ARRAY_CHARACTERS + 1)
    if len(text) > MAX_ARRAY_CHARACTERS:
        raise InputError(f"{path}: is a JSON array of over {MAX_ARRAY_CHARACTERS:,} characters; save it as JSON Lines")
    refuse_binary(text, path)
    # Decoding item by item, unlike `json.loads`, shows where each lies, so that its spelling can be written back.
    number, end = 0, text.index("[") + 1
    while not text.startswith("]", start := _after_punctuation(text, end)):
        record, end = _decode(text, start, path, 1)
        number += 1
        if end - start > MAX_CHARACTERS:
            refuse_oversized(text[start:end], f"{path}, item {number}")
        yield number, record, " ".join(map(str.strip, text[start:end].replace("\r", "\n").split("\n")))
    if text[start + 1 :].strip():
        raise InputError(f"{path}: has more after its array; save one array, or one object on each line")


def _after_punctuation(text: str, start: int) -> int:
    match = _PUNCTUATION.match(text, start)
    return match.end() if match else start


def _decode(text: str, start: int, path: Path, first_line: int) -> tuple[Record, int]:
    """The object at `start`, and where it ends."""
    try:
        record, end = _DECODER.raw_decode(text, start)
        if not isinstance(record, dict):
            raise ValueError("found another kind of value")
        if _SURROGATE_ESCAPE.search(text, start, end):
            as_text(record).encode()  # JSON can spell half an emoji, which no tokenizer or file accepts.
    except (ValueError, RecursionError) as error:
        line = first_line + text.count("\n", 0, getattr(error, "pos", start))
        if isinstance(error, UnicodeError):
            raise InputError(f"{path}, line {line}: holds half a character (a lone \\ud escape); remove it") from error
        cause = f"{error.msg}: column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
        raise InputError(
            f"{path}, line {line}: is not a JSON object ({cause}); "
            "a table is one array of objects, or one whole object on each line"
        ) from error
    return record, end
