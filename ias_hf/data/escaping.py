"""Users' text stays text, in a spreadsheet and on a terminal."""

import re

_FORMULA_START = re.compile(r"[\t\r]|[\s\0]*+[-=+@－＝＋＠]")
# A negative number, a negative duration or a lone dash starts like a formula, and does nothing.
_HARMLESS = re.compile(r"-|[-+]?[\d.:]++(?:[eE][-+]?\d+)?")
_CONTROL_CHARACTER = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")


def is_formula(text: str) -> bool:
    """Whether a spreadsheet might run this cell of a CSV file."""
    return bool(_FORMULA_START.match(text))


def escape_formula(text: str, *, keep_numbers: bool = False) -> str:
    """Put a `'` before a cell that a spreadsheet might run. With `keep_numbers`, `-5` stays as it is."""
    return f"'{text}" if is_formula(text) and not (keep_numbers and _HARMLESS.fullmatch(text)) else text


def unescape_formula(text: str) -> str:
    """Undo `escape_formula`."""
    return text[1:] if text.startswith("'") and is_formula(text[1:]) else text


def escape_controls(text: str) -> str:
    """Spell out the characters that a terminal would obey, as JSON does: ESC becomes `\\u001b`."""
    return _CONTROL_CHARACTER.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
