"""From an HTML tree to blocks, for web pages, Markdown and HTML e-mail."""

import re
from collections.abc import Iterator

from lxml import etree, html

from .blocks import LINE_BREAK, Block, holds_data, superscript

_NOT_PROSE = {
    *("annotation", "annotation-xml", "button", "caption", "del", "figcaption", "footer", "iframe", "nav", "noscript"),
    *("object", "pre", "rp", "rt", "s", "script", "select", "strike", "style", "svg", "template", "textarea", "title"),
}
# What MediaWiki, Sphinx, MkDocs and DocBook call their heading links, notes, captions and contents.
_NOT_PROSE_CLASSES = {
    *("footnote", "footnote-ref", "footnote-reference", "hatnote", "headerlink", "mw-editsection", "navfooter"),
    *("navheader", "thumbcaption", "toc"),
}
_NOT_PROSE_ROLES = {"navigation", "banner", "contentinfo", "search", "doc-noteref", "doc-endnotes", "doc-bibliography"}
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_CITATION_MARK = re.compile(r"\s*\[[^\[\]]{1,30}\]\s*")
# With "head", "item", "list" and "quote", which are trafilatura's names for HTML's elements.
_BLOCK_TAGS = {
    *("address", "article", "aside", "blockquote", "body", "center", "dd", "details", "div", "dl", "dt", "figure"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "li", "main", "ol", "p", "section", "summary", "ul"),
    *("head", "item", "list", "quote"),
}


def parse(source: str) -> html.HtmlElement:
    """The tree of a page or fragment, without what is never prose: scripts, code blocks, data tables, hidden text."""
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    tree = etree.fromstring(source.encode(errors="replace") or b" ", parser)
    if parser.error_log.filter_from_fatals():  # The tree would lack the rest of the text.
        raise ValueError("its elements are nested too deeply")
    if tree is None:
        return html.Element("html")
    for element in [element for element in tree.iterdescendants() if _is_not_prose(element)]:
        element.clear(keep_tail=True)  # An empty block still parts the paragraphs around it.
        element.tag = "div" if element.tag in ("pre", "table", "nav", *_BLOCK_TAGS) else "span"
    for element in list(tree.iter("sup")):
        previous = element.getprevious()
        before = element.getparent().text if previous is None else previous.tail
        text = superscript(element.text_content(), before or "")
        element.clear(keep_tail=True)
        element.text = text
    for element in list(tree.iter("table", "tbody", "tr", "td")):  # The tables that are left only lay the page out.
        element.tag = "div"
    return tree


def _is_not_prose(element: html.HtmlElement) -> bool:
    if element.tag == "table":
        return _is_data_table(element)
    if element.tag == "sup":
        return bool(_CITATION_MARK.fullmatch(element.text_content())) or element.find("a") is not None
    if element.tag == "a" and element.find("sup") is not None and not element.text:  # a footnote's mark
        return True
    if element.tag == "li":  # an entry of a table of contents
        return not element.xpath("boolean(.//text()[normalize-space()][not(ancestor::a[starts-with(@href, '#')])])")
    if element.tag == "body":  # Some pages hide all until a script has run.
        return False
    return (
        element.tag in _NOT_PROSE
        or not _NOT_PROSE_CLASSES.isdisjoint(element.get("class", "").split())
        or element.get("role") in _NOT_PROSE_ROLES
        or element.get("hidden") not in (None, "until-found")
        or bool(_HIDDEN.search(element.get("style", "")))
    )


def _is_data_table(table: html.HtmlElement) -> bool:
    rows = table.xpath("tr|*/tr")
    if any(row.find("th") is not None for row in rows):
        return True
    if table.get("role") == "presentation" or table.find(".//table") is not None:
        return False
    return holds_data([[cell.text_content() for cell in row.iterfind("td")] for row in rows])


def tree_blocks(tree: html.HtmlElement) -> Iterator[Block]:
    """The text between block-level tags."""
    open_blocks = [Block("")]
    pieces: list[str] = []
    for event, element in etree.iterwalk(tree, events=("start", "end")):
        if element.tag in _BLOCK_TAGS:
            if any(pieces):
                yield open_blocks[-1]._replace(text="".join(pieces))
            pieces = []
            if event == "start":
                open_blocks.append(_empty_block(element, open_blocks[-1]))
            else:
                open_blocks.pop()
        elif element.tag in ("br", "lb") and event == "start":
            pieces.append(LINE_BREAK)
        pieces.append((element.text if event == "start" else element.tail) or "")
    yield Block("".join(pieces))


def _empty_block(element: html.HtmlElement, parent: Block) -> Block:
    tag = element.get("rend", "h2") if element.tag == "head" else element.tag
    if re.fullmatch(r"h[1-6]", tag):
        return Block("", heading_level=int(tag[1]))
    return Block("", is_item=True) if tag in ("li", "item") else parent
