"""From an HTML tree to blocks, for web pages, Markdown and HTML e-mail."""

import re
from collections.abc import Iterator

from lxml import etree, html

from .blocks import Block

_NOT_PROSE = (
    "head|script|style|template|noscript|svg|iframe|object|pre|nav|footer|figcaption|caption|button|select|textarea"
    "|rt|rp|annotation|annotation-xml"
)
_NOT_PROSE_ROLES = {"navigation", "banner", "contentinfo", "search", "doc-noteref", "doc-endnotes", "doc-bibliography"}
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_CITATION_MARK = re.compile(r"\s*\[[^\[\]]{1,30}\]\s*")
# With "head", "item", "list" and "quote", which are trafilatura's names for HTML's elements.
_BLOCK_TAGS = {
    *("address", "article", "aside", "blockquote", "body", "center", "dd", "details", "div", "dl", "dt", "figure"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "li", "main", "ol", "p", "section", "summary", "ul"),
    *("head", "item", "list", "quote"),
}
_LINE_BREAKS = {"br", "lb"}


def parse(source: str) -> html.HtmlElement:
    """The tree of a page or a fragment, without what is never prose: scripts, code blocks, data tables, hidden text."""
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    tree = etree.fromstring(source.encode(errors="replace") or b" ", parser)
    if tree is None:
        return html.Element("html")
    for element in [element for element in tree.iterdescendants() if _is_not_prose(element)]:
        element.clear(keep_tail=True)  # The empty element still parts the paragraphs around it.
        element.tag = "span" if element.tag in ("sup", "a", "span", "rt", "rp", "svg", "annotation") else "div"
    for element in list(tree.iter("table", "tbody", "tr", "td")):  # The tables that are left only lay the page out.
        element.tag = "div"
    return tree


def _is_not_prose(element: html.HtmlElement) -> bool:
    if element.tag == "table":
        return _is_data_table(element)
    if element.tag == "sup":
        return bool(_CITATION_MARK.fullmatch(element.text_content())) or element.find("a") is not None
    if element.tag == "body":  # Some pages hide all until a script has run.
        return False
    return (
        element.tag in _NOT_PROSE.split("|")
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


def holds_data(rows: list[list[str]]) -> bool:
    """Whether a table is a grid of values, and not a frame around running text."""
    lengths = [[len(cell.split()) for cell in row if cell.strip()] for row in rows]
    is_grid = sum(len(row) > 1 for row in lengths) > 1
    return is_grid and max(max(row, default=0) for row in lengths) < max(40, sum(map(sum, lengths)) / 2)


def tree_blocks(tree: html.HtmlElement) -> Iterator[Block]:
    """The text between block-level tags. Two line breaks in a row part paragraphs too."""
    open_blocks = [Block("")]
    pieces: list[str] = []
    for event, element in etree.iterwalk(tree, events=("start", "end")):
        if element.tag in _BLOCK_TAGS:
            yield from (open_blocks[-1]._replace(text=text) for text in re.split(r"\0\s*\0", "".join(pieces)))
            pieces = []
            if event == "start":
                open_blocks.append(_empty_block(element, open_blocks[-1]))
            else:
                open_blocks.pop()
        elif element.tag in _LINE_BREAKS and event == "start":
            pieces.append(" \0")  # NUL cannot occur in a parsed tree.
        pieces.append((element.text if event == "start" else element.tail) or "")
    yield Block("".join(pieces))


def _empty_block(element: html.HtmlElement, parent: Block) -> Block:
    tag = element.get("rend", "h2") if element.tag == "head" else element.tag
    if re.fullmatch(r"h[1-6]", tag):
        return Block("", heading_level=int(tag[1]))
    return Block("", is_item=True) if tag in ("li", "item") else parent
