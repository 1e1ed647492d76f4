"""From blocks to one text, without the front and back matter that any format may hold."""

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile

from ...text.layout import find_blocks
from ..streams import MAX_CHARACTERS
from .blocks import BULLET, LINE_BREAK, Block, Document, ends_sentence, one_line, refuse_over, with_line_breaks

_SECTION_NUMBER = r"(?:(?:Appendix )?[\dA-Z][\d.IVX]{0,5}[.)]? )?"
_ACKNOWLEDGEMENTS = re.compile(rf"{_SECTION_NUMBER}(?i:acknowledge?ments?)[:.]?")
_LIST_SECTION = re.compile(
    rf"{_SECTION_NUMBER}(?i:references(?: and notes| cited)?|reference list|bibliography|(?:works|literature) cited"
    r"|(?:foot|end)notes|notes and references|external links|further reading|see also"
    r"|(?:table of )?contents|index|list of (?:figures|tables))[:.]?"
)
_YEAR_OR_ADDRESS = re.compile(r"\b(?:19|20)\d\d[a-z]?\b|https?:")
_ABSTRACT = re.compile(r"(?:Abstract|ABSTRACT)(?:$|[:.—–])")
_LEGAL_NOTICE = re.compile(
    r"^(?:Copyright|©|Permission is (?:hereby )?granted|All trademarks)|All rights reserved|without any warranty"
    r"|you (?:can|may) redistribute|may be (?:re)?distributed (?:for|under)|a copy of the (?:GNU |licen[cs]e)",
    re.IGNORECASE,
)
_FRONT_BLOCKS = 40  # Front matter lies within so many blocks.


def join_blocks(blocks: Iterable[Block], name: object) -> Document:
    """Write blocks out as one text, leaving out reference lists, tables of contents and the like."""
    lines: list[str] = []
    pages: list[tuple[int, int]] = []
    length = 0
    tidy = (part for block in blocks for part in _parts(block))
    worded = [block for block in tidy if any(map(str.isalnum, block.text))]
    for block in _main_sections(_without_front_matter(worded)):
        for offset, page in block.pages:
            if not pages or pages[-1][1] != page:
                pages.append((length + (offset and len(block.marker) + offset), page))
        lines.append(block.marker + block.text)
        length += len(lines[-1]) + 2
        refuse_over(length, MAX_CHARACTERS, "characters", name)
    return Document("\n\n".join(lines), tuple(pages))


def _parts(block: Block) -> Iterator[Block]:
    """A block on one line, or the paragraphs and items that its author typed into it with line breaks and bullets."""
    if block.pages or block.heading_level:  # The PDF reader has done this, and its offsets must hold.
        yield block._replace(text=one_line(block.text))
        return
    text = with_line_breaks(block.text)
    for part in [text[each.start : each.end] for each in find_blocks(text)] if LINE_BREAK in block.text else [text]:
        bullet = BULLET.match(part)
        yield Block(one_line(part[bullet.end() :] if bullet else part), is_item=block.is_item or bool(bullet))


def _without_front_matter(blocks: list[Block]) -> list[Block]:
    """Drop the names and addresses between a title and its abstract, and the legal notices that open a long work."""
    front, rest = blocks[:_FRONT_BLOCKS], blocks[_FRONT_BLOCKS:]
    abstract = next((at for at, block in enumerate(front) if _ABSTRACT.match(block.text)), 0)
    if abstract:
        front[1:abstract] = [block for block in front[1:abstract] if not _is_entry(block)]
    if len(rest) > _FRONT_BLOCKS:
        front = [block for block in front if not _LEGAL_NOTICE.search(block.text)]
    return front + rest


def _main_sections(blocks: Iterable[Block]) -> Iterator[Block]:
    """All but acknowledgements, and the entries under a heading such as "References" and under its subheadings."""
    list_level = 0
    for heading, body in _sections(blocks):
        if _LIST_SECTION.fullmatch(heading.text):
            list_level = heading.heading_level
        elif heading.heading_level <= list_level:
            list_level = 0
        if list_level:
            # The heading alone does not decide: a chapter on C++ may be called "References" too.
            prose = sum(len(block.text) for block in body if not _is_entry(block))
            if prose <= sum(len(block.text) for block in body) / 2:
                continue
            list_level, body = 0, list(dropwhile(_is_entry, body))
        if not _ACKNOWLEDGEMENTS.fullmatch(heading.text):
            yield from [heading, *body] if heading.text else body


def _sections(blocks: Iterable[Block]) -> Iterator[tuple[Block, list[Block]]]:
    """Each heading with the blocks up to the next one. The first heading is empty."""
    heading, body = Block(""), list[Block]()
    for block in blocks:
        if block.heading_level:
            yield heading, body
            heading, body = block, []
        else:
            body.append(block)
    yield heading, body


def _is_entry(block: Block) -> bool:
    """Whether a block may be a citation or a line of a table of contents."""
    words = block.text.split()
    has_many_names = sum(not word[0].islower() for word in words) > 0.25 * len(words)
    is_citation = has_many_names and bool(_YEAR_OR_ADDRESS.search(block.text))
    return block.is_item or is_citation or len(block.text) < 40 or not ends_sentence(block.text.replace(":", "."))
