"""The caller's text as HTML, whole and in its own paragraphs, with marks in it."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from html import escape
from typing import NamedTuple

import regex

from ..text.layout import Block, Kind, find_blocks
from ..text.markup import PlainText

_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_CUT_NOTICE = "<span class=notice id=cut dir=ltr>The text was cut here. The model read nothing further.</span>"


class Mark(NamedTuple):
    """An element to put around `DocumentView.text[start:end]`."""

    start: int
    end: int
    tag: str
    attributes: str


def direction(text: str) -> str:
    """The `dir` of most of a text's letters. A browser's `auto` would go by the first alone."""
    if text.isascii():
        return "ltr"
    return "rtl" if 2 * len(_RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text)) else "ltr"


class DocumentView:
    """A text as the page shows it: `text` is the caller's without entities and words broken at line ends."""

    def __init__(self, source: str) -> None:
        self._plain = PlainText(source)
        self.text = self._plain.text

    def offset(self, source_offset: int) -> int:
        """Where an offset into the caller's text lies in `text`."""
        if not self._plain.is_changed:
            return source_offset
        return bisect_left(range(len(self.text)), source_offset, key=lambda at: self._plain.source_span(at, at + 1)[0])

    def to_html(self, marks: Iterable[Mark], cut: int | None) -> str:
        """Every paragraph in order, with a notice at the offset `cut`. A mark ends with its paragraph at the latest."""
        pending = sorted([*marks, *([] if cut is None else [Mark(cut, cut, "", "")])], reverse=True)
        return "\n".join(self._paragraph(block, pending) for block in find_blocks(self.text))

    def _paragraph(self, block: Block, pending: list[Mark]) -> str:
        content = "".join(self._pieces(block.prose_start, block.end, pending))
        way = direction(self.text[block.start : block.end])
        if block.kind is Kind.HEADING:
            return f"<h3 dir={way}>{content}</h3>"
        if block.kind is Kind.ITEM:
            marker = self.text[block.start : block.body].strip()
            return f"<p class=item dir={way}>{escape(marker) if len(marker) > 1 else '•'} {content}</p>"
        return f"<p dir={way}>{content}</p>"

    def _pieces(self, position: int, end: int, pending: list[Mark]) -> Iterator[str]:
        """The HTML of `text[position:end]`. Takes its marks off the end of `pending`."""
        while pending and pending[-1].start <= end:
            mark = pending.pop()
            start = max(mark.start, position)
            yield self._escaped(position, start)
            position = max(min(mark.end, end), start)
            content = self._escaped(start, position)
            yield f"<{mark.tag} {mark.attributes}>{content}</{mark.tag}>" if mark.tag else _CUT_NOTICE
        yield self._escaped(position, end)

    def _escaped(self, start: int, end: int) -> str:
        return escape(regex.sub(r"[\s\x1c-\x1f]+", " ", self.text[start:end]))
