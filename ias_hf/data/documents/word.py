"""The body of a Word document, read by python-docx."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import docx
from docx.oxml.ns import qn

from ..errors import InputError
from .blocks import BULLET, LINE_BREAK, Block, ends_sentence, holds_data, refuse_over, superscript

# python-docx unpacks every part at once, and its XML tree takes some fifteen times the bytes that it is made from.
MAX_UNPACKED_BYTES, MAX_XML_BYTES = 500_000_000, 50_000_000

_LOWEST_LEVEL = 9  # of Word's headings
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # the container of encrypted documents, and of Word 97's
_ATTACHED = re.compile(r"/(?:media|embeddings|fonts)/[^/]*(?<!\.xml)$")
_NOT_PROSE_STYLE = re.compile(r"toc |caption|bibliography|table of |index |code\b|preformatted|verbatim|macro")
_PARAGRAPH, _TABLE, _RUN, _TEXT, _VALUE = map(qn, ("w:p", "w:tbl", "w:r", "w:t", "w:val"))
_CHARACTERS = {qn("w:tab"): " ", qn("w:br"): LINE_BREAK, qn("w:cr"): LINE_BREAK, qn("w:noBreakHyphen"): "-"}
# Elements that only wrap what they hold. Deleted text, text boxes and drawings are not among them.
_WRAPPERS = {
    qn(f"w:{tag}")
    for tag in ("customXml", "fldSimple", "hyperlink", "ins", "moveTo", "sdt", "sdtContent", "smartTag", "dir", "bdo")
}


class _Style(NamedTuple):
    name: str = ""
    heading_level: int = 0
    is_item: bool = False


def read_blocks(content: bytes, name: object, encoding: str) -> Iterator[Block]:
    _check_package(content, name)
    document = docx.Document(io.BytesIO(content))
    styles = {style.style_id: _style(style) for style in document.styles if hasattr(style, "paragraph_format")}
    for paragraph in _paragraphs(document.element.body):
        style = styles.get(paragraph.style, _Style())
        if not _NOT_PROSE_STYLE.search(style.name):
            yield _block(paragraph, style)


def _check_package(content: bytes, name: object) -> None:
    if content.startswith(_COMPOUND_FILE):
        raise InputError(f"{name}: is encrypted, or in the old .doc format; save it as .docx without a password")
    parts = []
    # zipfile never gives more bytes of a part than the archive declares.
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(content)) as package:
        parts = package.infolist()
    if not any(part.filename.startswith("word/") for part in parts):
        raise InputError(f"{name}: is damaged or not a Word document; check that the file is whole")
    refuse_over(sum(part.file_size for part in parts), MAX_UNPACKED_BYTES, "bytes when unpacked", name)
    markup = sum(part.file_size for part in parts if not _ATTACHED.search(part.filename))
    refuse_over(markup, MAX_XML_BYTES, "bytes when unpacked, pictures and attachments aside", name)


def _style(style: Any) -> _Style:
    """What a paragraph style makes of its paragraphs. Word stores the built-in names in English in every language."""
    name = (style.name or "").lower()
    ancestors = [style]
    while ancestors[-1].base_style is not None and len(ancestors) < 10:
        ancestors.append(ancestors[-1].base_style)
    headings = (re.fullmatch(r"heading (\d)|(?:sub)?title", (each.name or "").lower()) for each in ancestors)
    level = next((int(heading[1] or 1) for heading in headings if heading), 0)
    return _Style(name, level, name.startswith(("list bullet", "list number")))


def _children(element: Any) -> Iterator[Any]:
    for child in element:
        if child.tag in _WRAPPERS:
            yield from _children(child)
        else:
            yield child


def _paragraphs(container: Any) -> Iterator[Any]:
    """The paragraphs of the body or a cell, with those in tables that only lay out the page."""
    for child in _children(container):
        if child.tag == _PARAGRAPH:
            yield child
        elif child.tag == _TABLE:
            rows = [row.findall(qn("w:tc")) for row in child.findall(qn("w:tr"))]
            if not holds_data([[" ".join(map(_text, cell.iter(_PARAGRAPH))) for cell in row] for row in rows]):
                yield from (paragraph for row in rows for cell in row for paragraph in _paragraphs(cell))


def _block(paragraph: Any, style: _Style) -> Block:
    numbering = paragraph.find(f"{qn('w:pPr')}/{qn('w:numPr')}/{qn('w:numId')}")
    is_item = style.is_item if numbering is None else numbering.get(_VALUE) != "0"
    text = _text(paragraph).strip()
    level = style.heading_level or _LOWEST_LEVEL * _looks_like_heading(paragraph, text)
    return Block(text, level, is_item)


def _looks_like_heading(paragraph: Any, text: str) -> bool:
    """Many documents have no heading styles: their headings are short lines in bold or in capitals."""
    if not text or len(text) > 100 or ends_sentence(text) or BULLET.match(text):
        return False
    runs = (run for run in _children(paragraph) if run.tag == _RUN and (run.findtext(_TEXT) or "").strip())
    return text.isupper() or all(_is_on(run, "w:b") for run in runs)


def _text(paragraph: Any) -> str:
    """The text as Word shows it with all tracked changes accepted."""
    pieces = [""]
    for run in _children(paragraph):
        if run.tag != _RUN or any(_is_on(run, hiding) for hiding in ("w:vanish", "w:strike")):
            continue
        text = "".join(child.text or "" if child.tag == _TEXT else _CHARACTERS.get(child.tag, "") for child in run)
        is_raised = _property(run, "w:vertAlign") == "superscript"
        pieces.append(superscript(text, "".join(pieces[-4:])) if is_raised else text)
    return "".join(pieces)


def _property(run: Any, tag: str) -> str | None:
    """The value of a run's own property: "" if it is there without a value, and None if it is not there."""
    has_properties = len(run) and run[0].tag == qn("w:rPr")
    element = next(run[0].iterchildren(qn(tag)), None) if has_properties else None
    return None if element is None else element.get(_VALUE, "")


def _is_on(run: Any, tag: str) -> bool:
    return _property(run, tag) in ("", "1", "true", "on")
