"""What every reader gives, a list of blocks, and the small steps that readers share."""

import io
import re
from bisect import bisect_right
from typing import NamedTuple

from ..errors import InputError
from ..streams import MAX_CHARACTERS, decoded, refuse_binary, refuse_oversized

_SENTENCE_END = re.compile(r"[.!?。！？][\"'”’)]*$")
_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_NOTE_MARK = re.compile(r"[\d∗*†‡][\d,–∗*†‡ -]*")
_TAKES_A_NOTE = re.compile(r"(?:[^\W\d_]{4}|[.,;:!?”’\"])\)?$")
# What browsers and mail programs take these names to mean.
_SUPERSETS = {"iso-8859-1": "cp1252", "us-ascii": "utf-8", "gb2312": "gb18030", "ks_c_5601-1987": "cp949"}
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\0-\x08\x0e-\x1b\x7f\N{SOFT HYPHEN}\N{ZERO WIDTH SPACE}\ufeff]")
LINE_BREAK = "\N{LINE SEPARATOR}"  # one that the author made inside a block, such as <br>
BULLET = re.compile(r"[•◦▪▫■□●○‣⁃·∙➢►✓\uf020-\uf0ff]\s*|[-–*]\s+")  # Symbol fonts draw bullets from U+F020 up.


class Block(NamedTuple):
    """A paragraph, a heading or a list item."""

    text: str
    heading_level: int = 0  # 1 for the largest; 0 if it is no heading
    is_item: bool = False
    pages: tuple[tuple[int, int], ...] = ()  # (offset in `text`, page number) for each page that it lies on

    @property
    def marker(self) -> str:
        """What stands before it in a text, as in Markdown."""
        return "# " if self.heading_level else "- " if self.is_item else ""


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


def declared_encoding(declared: str | None, asked: str) -> str:
    """The encoding that a page or message declares, unless the caller has asked for another than the default."""
    if not declared or asked != "utf-8":
        return asked
    return _SUPERSETS.get(declared.lower(), declared)


def refuse_over(amount: int, limit: int, unit: str, name: object) -> None:
    if amount > limit:
        raise InputError(f"{name}: is over the limit of {limit:,} {unit}; split it into parts")


def one_line(text: str) -> str:
    """`text` with single spaces, and without colour codes, control characters and soft hyphens."""
    return " ".join(_INVISIBLE.sub("", text).split())


def with_line_breaks(text: str) -> str:
    """The text of a block, with a new line only where its author made one."""
    return "\n".join(map(one_line, text.split(LINE_BREAK))).strip()


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-9:]))


def superscript(text: str, before: str) -> str:
    """How raised `text` is written after `before`: a footnote's mark not at all, and 10⁶ never as 106."""
    if _NOTE_MARK.fullmatch(text) and _TAKES_A_NOTE.search(before[-9:]):
        return ""
    return text.translate(_RAISED)


def holds_data(rows: list[list[str]]) -> bool:
    """Whether a table, given as its cells' texts, is a grid of values and not a frame around running text."""
    lengths = [[len(cell.split()) for cell in row if cell.strip()] for row in rows]
    is_grid = sum(len(row) > 1 for row in lengths) > 1
    return is_grid and max(max(row, default=0) for row in lengths) < max(40, sum(map(sum, lengths)) / 2)
