"""Undo what pasting leaves in a text, and keep the way back to its offsets."""

import re
from bisect import bisect_right
from html import unescape
from html.entities import html5
from unicodedata import normalize

from .word_lists import COMPOUND_ENDS, COMPOUND_STARTS

SOFT_BREAK = "\x1f"  # White space that stands for a line break known to be inside a paragraph.

_LINE_END = r"[ \t]{0,8}(?:\r?\n[ \t]{0,40}){1,4}"
# Every branch starts with one of a few characters, which lets the search skip the rest quickly.
_MARKUP = re.compile(
    r"[&<\-\u2010\xad\ufffe\ufb00-\ufb06\u200b\ufeff](?:"
    r"(?<=&)(?:[A-Za-z][A-Za-z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});"
    r"|(?<=<)(?i:br ?/?|/?p|/?(?:em|strong))>"
    rf"|(?<=\w[-\u2010]){_LINE_END}(?=\w)"
    rf"|(?<=[\xad\ufffe])(?:{_LINE_END})?"
    r"|(?<=[\ufb00-\ufb06\u200b\ufeff]))"
)
_RARE_CHARACTERS = "\u2010\xad\ufffe\u200b\ufeff\ufb00\ufb01\ufb02\ufb03\ufb04\ufb05\ufb06"
_HYPHEN_AT_LINE_END = re.compile(r"-[ \t]{0,8}\r?\n")
_WORD = re.compile(r"[\w-]{0,40}")
_WORDS = re.compile(r"\w+(?:-\w+)*")


class PlainText:
    """A text without HTML entities, `<br>` tags, ligatures and words broken at line ends.

    Args:
        source: The text as the caller has it.
    """

    def __init__(self, source: str) -> None:
        self.text = source
        self.is_changed = False
        if _may_have_markup(source):
            self._replace_markup(source)

    def source_span(self, start: int, end: int) -> tuple[int, int]:
        """Where `self.text[start:end]`, which must not be empty, stands in the source."""
        if not self.is_changed:
            return start, end
        return self._source_of(start)[0], self._source_of(end - 1)[1]

    def _source_of(self, position: int) -> tuple[int, int]:
        """The span in the source of one character."""
        edit = bisect_right(self._starts, position) - 1
        plain_end, source_start, source_end = self._edits[edit]
        if position < plain_end:
            return source_start, source_end
        return source_end + position - plain_end, source_end + position - plain_end + 1

    def _replace_markup(self, source: str) -> None:
        self._starts, self._edits = [0], [(0, 0, 0)]
        self._vocabulary: frozenset[str] | None = None
        pieces: list[str] = []
        position = length = 0
        for match in _MARKUP.finditer(source):
            replacement = self._replacement(match)
            before = source[position : match.start()]
            ends_line = match[0][0] == "\ufffe" or (match[0][0] != "<" and "\n" in match[0])
            pieces += _break_before_last_word(before) if ends_line else before, replacement
            self._starts.append(length + match.start() - position)
            length, position = self._starts[-1] + len(replacement), match.end()
            self._edits.append((length, match.start(), position))
        self.text, self.is_changed = "".join(pieces) + source[position:], bool(pieces)

    def _replacement(self, match: re.Match[str]) -> str:
        found = match[0]
        if found[0] == "&":  # `unescape` alone would read "&notes;" as "¬es;".
            return unescape(found) if found[1] == "#" or found[1:] in html5 else found
        if found[0] == "<":
            return {"b": "\n", "p": "\n\n"}.get(found.strip("</")[0].lower(), "")
        if found[0] in "-\u2010\ufffe":
            return self._hyphen(match)
        return normalize("NFKC", found) if "\ufb00" <= found <= "\ufb06" else ""

    def _hyphen(self, match: re.Match[str]) -> str:
        """What stands between the halves of a word that a line's end broke: nothing, or a real hyphen."""
        source = match.string
        left = _leading_word(source[max(0, match.start() - 40) : match.start()][::-1])[::-1]
        right = _leading_word(source[match.end() : match.end() + 40])
        if self._vocabulary is None:
            self._vocabulary = frozenset(_WORDS.findall(source.lower()))
        if right in ("and", "or", "und", "oder") and "-" not in left:  # "pre- and post-war"
            return "" if (left + right).lower() in self._vocabulary else "- "
        return "-" if _is_compound(left, right, self._vocabulary) else ""


def _may_have_markup(text: str) -> bool:
    if "&" in text or "<" in text or ("\n" in text and _HYPHEN_AT_LINE_END.search(text)):
        return True
    return not text.isascii() and any(map(text.__contains__, _RARE_CHARACTERS))


def _break_before_last_word(text: str) -> str:
    """Keep two lines apart when the word between them is joined, since their lengths show the width of the text."""
    head, _, word = text.rpartition(" ")
    return f"{head}{SOFT_BREAK}{word}" if head[-1:].isalnum() and "\n" not in word else text


def _leading_word(text: str) -> str:
    match = _WORD.match(text)
    return match[0] if match else ""


def _is_compound(left: str, right: str, vocabulary: frozenset[str]) -> bool:
    """Whether `left` and `right` are two words, going by their shape and by how the text spells them elsewhere."""
    if (left + right).lower() in vocabulary and left[-1:].isalpha():
        return False
    if f"{left}-{right}".lower() in vocabulary or not (left + right).isalpha() or len(left) == 1:
        return True
    return (
        left.isupper() != right.isupper()
        or right.istitle()
        or left.lower() in COMPOUND_STARTS
        or right in COMPOUND_ENDS
    )
