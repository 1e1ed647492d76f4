"""Group lines into paragraphs: tell the line breaks that an author made from those that wrapping made."""

import re
from collections import Counter
from enum import Enum
from statistics import median
from typing import NamedTuple

from .boundaries import STOPS, ends_with_stop, find_spans
from .markup import SOFT_BREAK
from .word_lists import NEVER_LAST, SENTENCE_OPENERS

_RARE_BREAKS = "\r\v\f\x85\u2028\u2029" + SOFT_BREAK
_LINE = re.compile(rf"\S[^\n{_RARE_BREAKS}]*")
_MARKER = re.compile(r"(?:(?P<heading>#{1,6})|[-*+•◦▪▫■●‣⁃·–►➢✓\uf0b7]|\(?\d{1,2}[.)])[ \t\xa0]+(?=\S)|[•◦▪●‣](?=\w)")
_SPEAKER = re.compile(
    r"(?:\[?\d\d?:\d\d(?::\d\d)?\]? )?[^\W\d_a-z][\w.'’-]{0,24}(?: [\w.'’()-]{1,24}){0,4}:[ \t]+(?=\S)"
)
_STOP = re.compile(rf"[{STOPS}](?![a-z0-9/])")
_ADDRESS = re.compile(r"(?:\w+: )?<?(?:https?://|www\.)\S+")
# Letters differ in width, so a line of a PDF is full some way short of the usual number of characters.
_FULL_SHARE = 0.8
_WIDEST_WRAP = 250


class Kind(Enum):
    """What a block of lines is."""

    PARAGRAPH = 0
    HEADING = 1
    ITEM = 2  # of a list
    TURN = 3  # of one speaker


class Block(NamedTuple):
    """A paragraph, heading, list item or turn. Its words start at `body`, after the "#", bullet or speaker's name."""

    start: int
    body: int
    end: int
    kind: Kind


class _Break(NamedTuple):
    """The place between two lines."""

    line: str
    following: str
    newlines: int
    is_final: bool  # `line` ends with a stop
    is_mid_sentence: bool  # the words on both sides show that a sentence goes on


def find_blocks(text: str) -> list[Block]:
    """The blocks of `text` in order. Only white space lies outside them."""
    if "\n" in text or any(map(text.__contains__, _RARE_BREAKS)):
        found = [(match.start(), match[0].rstrip()) for match in _LINE.finditer(text)]
    else:
        found = [(len(text) - len(text.lstrip()), text.strip())] if text.strip() else []
    if len(found) < 2:
        return [_block(start, line, False) for start, line in found]

    lines = [line for _, line in found]
    breaks = [
        _break(line, following, text[start + len(line) : end])
        for (start, line), (end, following) in zip(found, found[1:], strict=False)
    ]
    wrapping, is_dialogue = _Wrapping(text, lines, breaks), _is_dialogue(lines)
    blocks = [_block(*found[0], is_dialogue)]
    for (start, line), place in zip(found[1:], breaks, strict=True):
        block, last = _block(start, line, is_dialogue), blocks[-1]
        if _continues(last, block, place, wrapping):
            blocks[-1] = Block(last.start, last.body, block.end, last.kind)
        else:
            blocks.append(block)
    return blocks


def _block(start: int, line: str, is_dialogue: bool) -> Block:
    end = start + len(line)
    if marker := _MARKER.match(line):
        return Block(start, start + marker.end(), end, Kind.HEADING if marker["heading"] else Kind.ITEM)
    if is_dialogue and (speaker := _SPEAKER.match(line)):
        return Block(start, start + speaker.end(), end, Kind.TURN)
    return Block(start, start, end, Kind.PARAGRAPH)


def _break(line: str, following: str, gap: str) -> _Break:
    if gap == SOFT_BREAK:
        return _Break(line, following, 0, False, True)
    newlines = max(gap.count("\n"), gap.count("\r"), 1 + ("\u2029" in gap))
    if ends_with_stop(line):
        return _Break(line, following, newlines, True, False)
    goes_on = line[-1] == "," and " " in line.partition(" ")[2] or line.rpartition(" ")[2] in NEVER_LAST
    starts_small = following[0].islower() and _first_word(following).islower() and not _ADDRESS.fullmatch(following)
    return _Break(line, following, newlines, False, goes_on or starts_small)


def _first_word(line: str) -> str:
    return line.partition(" ")[0]


def _is_dialogue(lines: list[str]) -> bool:
    """Whether most lines start with a name and a colon, or a fair share do and the names come back."""
    names = [match[0].lstrip("[]0123456789: ") for line in lines if ":" in line and (match := _SPEAKER.match(line))]
    if len(names) < 2:
        return False
    repeated = sum(count for count in Counter(names).values() if count > 1)
    return len(names) > 0.6 * len(lines) or (repeated >= max(3, 0.7 * len(names)) and len(names) > 0.08 * len(lines))


class _Wrapping:
    """The width and line spacing of a text, judged from the breaks that are plainly inside sentences."""

    def __init__(self, text: str, lines: list[str], breaks: list[_Break]) -> None:
        self.width, self.spacing, self.is_punctuated = 0.0, 1, True
        if all(place.is_final for place in breaks):
            return
        self.longest = max((len(line) for line in lines if " " in line), default=0)
        self.is_punctuated = len(_STOP.findall(text)) * 600 >= len(text)
        inside = [place for place in breaks if place.is_mid_sentence and len(place.line) <= _WIDEST_WRAP]
        if not inside:
            return
        width, spacing = (
            median(len(place.line) for place in inside),
            min({place.newlines for place in inside} - {0}, default=1),
        )
        if self.is_punctuated:
            is_wrapped = len(inside) >= (0.1 if spacing == 1 else 0.3) * len(breaks)
        else:  # Chat lines and lists start with small letters too, but their lengths are uneven.
            is_wrapped = width >= 30 and sum(_is_full(place, width) for place in breaks) >= 0.9 * len(breaks)
        if is_wrapped:
            self.width, self.spacing = width, spacing

    def made(self, place: _Break) -> bool:
        """Whether wrapping, and not the author, made this line break."""
        is_tight = place.newlines <= self.spacing
        if place.is_mid_sentence and self.is_punctuated:
            # Blank lines part a sentence at the end of a page.
            return is_tight or (
                _is_full(place, self.width or 60) and place.following[0].islower() and place.line[-1] != ":"
            )
        if not is_tight or _ADDRESS.fullmatch(place.line if not place.is_final else place.following):
            return False
        if self.width:
            return _is_full(place, self.width) and (len(place.line) <= 2 * self.width + 30 or " " not in place.line)
        if place.is_final:  # "Mr." and "J." do not end a line of their own accord.
            joined = f"{place.line[-40:].lstrip()} {place.following[:40].rstrip()}"
            seam = len(place.line[-40:].lstrip())
            return all(end != seam for _, end in find_spans(joined, 0, len(joined))) and place.line[-1] == "."
        is_wide = 30 <= len(place.line) <= _WIDEST_WRAP and _is_full(place, self.longest)
        return self.is_punctuated and is_wide and _first_word(place.following) not in SENTENCE_OPENERS


def _is_full(place: _Break, width: float) -> bool:
    return len(place.line) + 1 + len(_first_word(place.following)) >= _FULL_SHARE * width


def _continues(last: Block, block: Block, place: _Break, wrapping: _Wrapping) -> bool:
    """Whether the line `block` belongs to the block before it."""
    if not place.newlines:
        return True
    if last.kind is Kind.HEADING or block.kind in (Kind.HEADING, Kind.TURN):
        return False
    if block.kind is Kind.ITEM:  # Wrapping can put a dash or a number first on a line.
        may_be_prose = place.following[0] in "-–(0123456789" and last.kind is not Kind.ITEM and wrapping.width > 0
        return may_be_prose and not place.is_final and place.line[-1] != ":" and wrapping.made(place)
    if place.is_final and place.newlines > wrapping.spacing:
        return False
    return wrapping.made(place)
