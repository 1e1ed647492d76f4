"""From the lines of a PDF to its headings and paragraphs, without running heads, footnotes, tables and code."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from ...text.markup import PlainText
from ...text.word_lists import NEVER_LAST
from ...text.words import UNSPACED
from .blocks import BULLET, Block, ends_sentence, one_line

_CAPTION = re.compile(
    r"(?:Figure|Fig\.|Table|Listing|Algorithm|Exhibit) ?[A-Z]?\d[\d.-]*(?<![.-])(?:[:.|]| [—–|A-Z]|$)"
)
_NUMBERED = re.compile(r"(?:\(?(?:\d{1,2}|[a-z]|[ivx]{2,4})[.)]|\[\d+\]) ")
_LABEL = re.compile(r"[(\[]?(?:\d[\d.]{0,7}|[A-Za-z][\d.]{0,5}|[ivxIVX]{2,4})[.)\]]? ")  # of a section or an item
_SECTION_NUMBER = re.compile(r"\d{1,2}(?:\.\d{1,2})+\.? [A-Z]|(?:Article|Chapter|Part|Section) [\dIVX]+$")
_DOT_LEADER = re.compile(r"(?:\. ?){5}[. ]{0,300}[\divx, ]{1,30}$")
_PAGE_NUMBER = re.compile(r"\d+|\b[ivx]+\b")
_SPACE_IN_UNSPACED_SCRIPT = re.compile(rf"(?<=[{UNSPACED}，。、]) (?=[{UNSPACED}，。、])")
_NEXT_BLOCK, _NEXT_PAGE = "\x01", "\x02"  # Marks that no line holds.


class Line(NamedTuple):
    """One line of a page. Lengths are in points, and `baseline` grows upwards."""

    text: str
    page: int
    left: float
    right: float
    baseline: float
    size: float
    gaps: list[float]  # between its words, in ems
    is_bold: bool
    is_monospaced: bool


class _Body(NamedTuple):
    """How most of a document's text is set."""

    size: float
    leading: float  # from one baseline to the next, in ems
    is_bold: bool
    is_monospaced: bool
    footnote_zone: float  # the baseline under which the lowest part of a page begins


Paragraph = list[Line]


def layout_blocks(pages: list[list[Line]]) -> Iterator[Block]:
    """The blocks of a document, given the lines of each page in reading order."""
    pages = [lines for lines in _without_running_heads(pages) if lines]
    if not pages:
        return
    body = _measure_body([line for lines in pages for line in lines])
    paragraphs: list[Paragraph] = []
    for lines in pages:
        for paragraph in _paragraphs(_without_tables(lines), body):
            if not _is_prose(paragraph, lines, body):
                continue
            if paragraphs and _resumes(paragraphs[-1], paragraph, body):
                paragraphs[-1] += paragraph
            else:
                paragraphs.append(paragraph)
    # All at once, because how a word is spelt elsewhere tells whether its hyphen stays.
    texts = PlainText(_NEXT_BLOCK.join(map(_marked_text, paragraphs))).text.split(_NEXT_BLOCK)
    yield from (_block(paragraph, text, body) for paragraph, text in zip(paragraphs, texts, strict=False))


def _without_running_heads(pages: list[list[Line]]) -> list[list[Line]]:
    """Drop the outermost lines of pages at each height where many say the same, page numbers aside."""
    by_height: dict[int, list[Line]] = defaultdict(list)
    for lines in pages:
        heights = sorted({round(line.baseline) for line in lines})
        for line in lines:
            if round(line.baseline) in (*heights[:2], *heights[-2:]):
                by_height[round(line.baseline)].append(line)
    uses = Counter(round(line.baseline) for lines in pages for line in lines)
    dropped: set[int] = set()
    for height, lines in by_height.items():
        wordings = Counter(_PAGE_NUMBER.sub("0", line.text) for line in lines if len(line.text) < 200)
        if sum(count for count in wordings.values() if count > 1) > 0.4 * uses[height]:
            dropped.update(map(id, lines))
    if len(dropped) == uses.total():  # The pages say the same all over.
        return pages
    return [[line for line in lines if id(line) not in dropped] for lines in pages]


def _measure_body(lines: list[Line]) -> _Body:
    # A manual may hold more code than prose, and a typewritten letter is all in the font of code.
    is_monospaced = _length(line for line in lines if line.is_monospaced) > 0.9 * _length(lines)
    styles: Counter[tuple[float, bool]] = Counter()
    for line in lines:
        styles[line.size, line.is_bold] += len(line.text) * (line.is_monospaced == is_monospaced)
    size, is_bold = styles.most_common(1)[0][0]
    steps = Counter(
        round((line.baseline - following.baseline) / size, 1)
        for line, following in pairwise(lines)
        if line.size == following.size == size and not ends_sentence(line.text)
    )
    leading = max((step for step in steps if 0.8 < step < 3), key=steps.__getitem__, default=1.2)
    return _Body(size, leading, is_bold, is_monospaced, 0.4 * max(line.baseline for line in lines))


def _length(lines: Iterable[Line]) -> int:
    return sum(len(line.text) for line in lines)


def _without_tables(lines: list[Line]) -> list[Line]:
    """Drop the lines of a table of contents, nearby lines that are set in columns, and short labels among those."""
    in_columns = [False, False, *map(_has_columns, lines), False, False]
    kept = []
    for at, line in enumerate(lines):
        before, here, after = any(in_columns[at : at + 2]), in_columns[at + 2], any(in_columns[at + 3 : at + 5])
        is_label = len(line.gaps) < 3 and not ends_sentence(line.text)
        is_in_table = (here and (before or after)) or (is_label and before and after)
        if not is_in_table and not _DOT_LEADER.search(line.text[-120:]):
            kept.append(line)
    return kept


def _has_columns(line: Line) -> bool:
    gaps = line.gaps[1:] if BULLET.match(line.text) or _LABEL.match(line.text) else line.gaps
    if not gaps or max(gaps) < 1:
        return False
    words = line.text.split()
    if line.text.isascii() and sum(word[0].islower() for word in words) < len(words) / 4:
        return True
    # The gaps of a loosely justified line are wide too, but all alike.
    return max(gaps) > min(3, max(1.5, 3 * sorted(gaps)[len(gaps) // 4]))


def _paragraphs(lines: list[Line], body: _Body) -> list[Paragraph]:
    paragraphs: list[Paragraph] = []
    for at, line in enumerate(lines):
        nearby = lines[max(at - 4, 0) : at + 4]
        if paragraphs and not _starts_paragraph(line, paragraphs[-1], nearby, body):
            paragraphs[-1].append(line)
        else:
            paragraphs.append([line])
    return paragraphs


def _starts_paragraph(line: Line, paragraph: Paragraph, nearby: list[Line], body: _Body) -> bool:
    """Whether a gap, a bullet, another font, an indent or a short line before it parts `line` from `paragraph`."""
    previous = paragraph[-1]
    step = (previous.baseline - line.baseline) / line.size
    if not _same_size(previous, line) or not 0.5 < step < 1.2 * max(body.leading, 1.2):
        return True
    has_ended = ends_sentence(previous.text) or previous.text.endswith((":", ";"))
    is_short = _room_left(previous, line, nearby) > (1 if has_ended else 4) * line.size
    # A dash that happens to start a line is no bullet.
    is_sure_bullet = line.text[0] not in "-–*" or has_ended or is_short or BULLET.match(paragraph[0].text)
    if BULLET.match(line.text) and is_sure_bullet:
        return True
    if (previous.is_bold, previous.is_monospaced) != (line.is_bold, line.is_monospaced):
        return is_short or has_ended or (previous.is_bold and line.text[0].isupper() and len(paragraph) < 3)
    is_mid_sentence = not has_ended and (line.text[0].islower() or _ends_mid_phrase(previous))
    is_mid_title = _is_display_type(line, body) and not _SECTION_NUMBER.match(line.text)
    if is_mid_sentence or is_mid_title:
        return False
    is_indented = len(paragraph) > 1 and line.left - previous.left > 0.7 * line.size
    return is_short or (has_ended and (is_indented or bool(_NUMBERED.match(line.text))))


def _room_left(line: Line, following: Line, nearby: list[Line]) -> float:
    """The space that would be left in the column after `line` if it took the first word of `following` too."""
    margin = max(other.right for other in nearby if other.left < line.right)
    share = min(len(following.text.partition(" ")[0]) + 1, 30) / len(following.text)
    return margin - line.right - share * (following.right - following.left)


def _ends_mid_phrase(line: Line) -> bool:
    return line.text.rpartition(" ")[2] in NEVER_LAST


def _same_size(line: Line, other: Line) -> bool:
    return abs(line.size - other.size) < 0.08 * line.size


def _is_display_type(line: Line, body: _Body) -> bool:
    return line.size > 1.15 * body.size


def _is_heading(paragraph: Paragraph, body: _Body) -> bool:
    first, last = paragraph[0], paragraph[-1]
    if len(paragraph) > 3 or _length(paragraph) > 160 or last.text[-1] in ".,;" or BULLET.match(first.text):
        return False
    is_bold = not body.is_bold and all(line.is_bold for line in paragraph)
    is_marked = len(paragraph) == 1 and (first.text.isupper() or bool(_SECTION_NUMBER.match(first.text)))
    return _is_display_type(first, body) or is_bold or is_marked


def _is_prose(paragraph: Paragraph, page: list[Line], body: _Body) -> bool:
    """Whether a paragraph is not code, a caption, a formula, a figure's label or a footnote."""
    first, text = paragraph[0], "".join(line.text for line in paragraph).replace(" ", "")
    if _CAPTION.match(first.text) or not body.is_monospaced and all(line.is_monospaced for line in paragraph):
        return False
    if not ends_sentence(text) and sum(map(str.isalpha, text)) < (0.75 if "=" in text else 0.5) * len(text):
        return False
    is_label = len(text) < 60 and not ends_sentence(text) and first.size < 0.8 * body.size
    return not is_label and not _is_footnote(first, page, body)


def _is_footnote(first: Line, page: list[Line], body: _Body) -> bool:
    """Whether a paragraph is small and ends its column. Unless it is much smaller, it must also follow a mark."""
    if first.size > 0.93 * body.size or first.baseline > body.footnote_zone:
        return False
    column = [line for line in page if line.left < first.right and first.left < line.right]
    body_heights = [line.baseline for line in column if line.size >= body.size]
    if not body_heights or min(body_heights) < first.baseline:
        return False
    notes = (line for line in column if first.baseline <= line.baseline < min(body_heights))
    return first.size < 0.85 * body.size or any(line.text[0].isdigit() or line.text[0] in "*∗†‡" for line in notes)


def _resumes(paragraph: Paragraph, following: Paragraph, body: _Body) -> bool:
    """Whether `following` goes on with a sentence that the end of a column or page broke off."""
    last, first = paragraph[-1], following[0]
    is_next_column = first.page == last.page + 1 or (first.page == last.page and first.baseline > last.baseline)
    if not is_next_column or not _same_size(last, first) or ends_sentence(last.text) or BULLET.match(first.text):
        return False
    if _is_heading(paragraph, body) or _is_heading(following, body):
        return False
    widest = max(line.right - line.left for line in (*paragraph[-3:], *following[:3]))
    is_full = last.right - last.left > 0.8 * widest and len(last.text) > 30
    return first.text[0].islower() or _ends_mid_phrase(last) or (is_full and not last.text.endswith(":"))


def _marked_text(paragraph: Paragraph) -> str:
    """The lines, with a mark before each further page. A word that a page's end breaks counts for the earlier page."""
    lines = [paragraph[0].text]
    for previous, line in pairwise(paragraph):
        if line.page == previous.page:
            lines.append(line.text)
        elif previous.text.endswith("-"):
            lines.append(f"{line.text} ".replace(" ", f" {_NEXT_PAGE}", 1))
        else:
            lines.append(_NEXT_PAGE + line.text)
    return "\n".join(lines)


def _block(paragraph: Paragraph, marked_text: str, body: _Body) -> Block:
    bullet = BULLET.match(marked_text)
    pieces = marked_text[bullet.end() if bullet else 0 :].split(_NEXT_PAGE)
    text, pages = "", []
    for piece, page in zip(map(one_line, pieces), dict.fromkeys(line.page for line in paragraph), strict=True):
        text += " " if text and piece else ""
        pages.append((len(text), page))
        text += _SPACE_IN_UNSPACED_SCRIPT.sub("", piece)
    level = max(100 - round(paragraph[0].size), 1) if _is_heading(paragraph, body) else 0  # Only the order counts.
    return Block(text, level, bool(bullet), tuple(pages))
