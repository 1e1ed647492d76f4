"""What every reader gives, a list of blocks, and how blocks become one text."""

import io
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..errors import InputError
from ..streams import MAX_CHARACTERS, decoded, refuse_binary, refuse_oversized

_BACK_MATTER = re.compile(
    r"(?:[\dA-Z]{1,4}[.)]?\s+)?(?i:references(?: and notes| cited)?|reference list|bibliography"
    r"|(?:works|literature) cited|(?:foot|end)notes|notes and references|external links|further reading|see also"
    r"|acknowledge?ments?|(?:table of )?contents|index|list of (?:figures|tables))[:.]?"
)
_INVISIBLE = re.compile("[\0-\x08\x0e-\x1b\x7f\N{SOFT HYPHEN}\N{ZERO WIDTH SPACE}\ufeff]")
BULLET = re.compile(r"[•◦▪▫■□●○‣⁃·∙➢►✓\uf020-\uf0ff]\s*|[-–*]\s+")  # Symbol fonts draw bullets from U+F020 up.


class Block(NamedTuple):
    """A paragraph, a heading or a list item."""

    text: str
    heading_level: int = 0  # 1 for the largest; 0 if it is no heading
    is_item: bool = False
    pages: tuple[tuple[int, int], ...] = ()  # (offset in `text`, page number) for each page that it lies on


class Document(NamedTuple):
    """The text of a file.

    Attributes:
        text: A plain text file as it is. For other formats the main prose: one paragraph a line with blank lines
            between, headings as `# Heading` and list items as `- item`.
        pages: For a PDF, (offset in `text`, page number) wherever a page begins.
    """

    text: str
    pages: tuple[tuple[int, int], ...] = ()

    def page_of(self, offset: int) -> int | None:
        """The page, counted from 1, that `text[offset]` stands on; None unless the file is a PDF."""
        if not self.pages:
            return None
        return self.pages[max(bisect_right(self.pages, offset, key=lambda page: page[0]) - 1, 0)][1]


def decode(content: bytes, name: object, encoding: str) -> str:
    """The text of a file's bytes, refused if it is binary or over the limit."""
    with decoded(io.BytesIO(content), name, encoding) as file:
        text = file.read(MAX_CHARACTERS + 1)
    refuse_binary(text, name)
    refuse_oversized(text, name)
    return text


def refuse_over(amount: int, limit: int, unit: str, name: object) -> None:
    if amount > limit:
        raise InputError(f"{name}: is over the limit of {limit:,} {unit}; split it into parts")


def one_line(text: str) -> str:
    """`text` with single spaces, and without control characters and soft hyphens."""
    return " ".join(_INVISIBLE.sub("", text).split())


def join_blocks(blocks: Iterable[Block], name: object) -> Document:
    """Write blocks out as one text, leaving out reference lists, tables of contents and the like."""
    lines: list[str] = []
    pages: list[tuple[int, int]] = []
    length = 0
    tidy = (block._replace(text=one_line(block.text)) for block in blocks)
    for block in _without_back_matter(block for block in tidy if any(map(str.isalnum, block.text))):
        marker = "# " if block.heading_level else "- " if block.is_item else ""
        for offset, page in block.pages:
            if not pages or pages[-1][1] != page:
                pages.append((length + (offset and len(marker) + offset), page))
        lines.append(marker + block.text)
        length += len(lines[-1]) + 2
        refuse_over(length, MAX_CHARACTERS, "characters", name)
    return Document("\n\n".join(lines), tuple(pages))


def _without_back_matter(blocks: Iterable[Block]) -> Iterator[Block]:
    """Drop each section with a heading such as "References", up to the next heading that is at least as large."""
    dropped_level = 0
    for block in blocks:
        if block.heading_level and (not dropped_level or block.heading_level <= dropped_level):
            dropped_level = block.heading_level if _BACK_MATTER.fullmatch(block.text) else 0
        if not dropped_level:
            yield block
