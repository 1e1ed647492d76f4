"""Group lines into paragraphs: tell the line breaks that an author made from those that wrapping made."""

import re
from collections import Counter
from enum import Enum
from functools import cached_property
from itertools import islice
from statistics import median
from typing import NamedTuple

from .boundaries import STOPS, ends_with_stop, find_spans
from .markup import SOFT_BREAK
from .word_lists import AFTER_ORDINALS, NEVER_LAST, SELDOM_LAST, SENTENCE_OPENERS, word_set

_RARE_BREAKS = "\r\v\f\x85\u2028\u2029" + SOFT_BREAK
_LINE = re.compile(rf"\S[^\n{_RARE_BREAKS}]*")
_MARKER = re.compile(
    r"(?:(?P<heading>#{1,6})|[-*+•◦▪▫■●‣⁃·–►➢✓\uf0b7]|\(?(?P<number>\d{1,2})[.)])[ \t\xa0]+(?=\S)|[•◦▪●‣](?=\S)"
)
_SIGNED = re.compile(r"[-+–]\s+\d")
_SPEAKER = re.compile(
    r"(?:\[?\d\d?:\d\d(?::\d\d)?\]? )?[^\W\d_a-z][\w.'’-]{0,24}(?: [\w.'’()-]{1,24}){0,4}:[ \t]+(?=\S)"
)
_NOT_SPEAKERS = word_set(
    "myth fact truth reality claim verdict true false note warning caution tip hint example question answer q pro con "
    "pros cons problem solution cause fix before after expected actual error update edit step result wrong right"
)
_STOP = re.compile(rf"[{STOPS}](?![a-z0-9/])")
# A rule or underline, a code fence, or a row of a table.
_LINE_APART = re.compile(r"[-=~^*_+#]{3,}$|```|\|.*\|$")
_CJK = r"[\u3000-\u30ff\u3400-\u9fff\uff00-\uff9f]"  # These wrap after any character.
_UNSPACED = re.compile(_CJK)
_UNSPACED_BREAK = re.compile(rf"(?<={_CJK})[\r\n]++(?={_CJK})")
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

    @property
    def prose_start(self) -> int:
        """Where it starts as running text, which drops a "#" or bullet and keeps a speaker's name."""
        return self.start if self.kind is Kind.TURN else self.body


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
        # A lone line is no list, so a sign before its number is no bullet.
        return [
            Block(start, start, start + len(line), Kind.PARAGRAPH)
            if _SIGNED.match(line)
            else _block(start, line, False)
            for start, line in found
        ]

    lines = [line for _, line in found]
    breaks = [
        _break(line, following, text[start + len(line) : end])
        for (start, line), (end, following) in zip(found, found[1:], strict=False)
    ]
    wrapping, is_dialogue = _Wrapping(text, lines, breaks), _is_dialogue(lines)
    blocks = [_block(*found[0], is_dialogue)]
    for (start, line), place in zip(found[1:], breaks, strict=True):
        block, last = _block(start, line, is_dialogue), blocks[-1]
        if _continues(text, last, block, place, wrapping):
            blocks[-1] = Block(last.start, last.body, block.end, last.kind)
        else:
            blocks.append(block)
    return blocks


def on_one_line(text: str) -> str:
    """Join the lines of a part of a block, with single spaces between its words."""
    if text.isprintable() and "  " not in text:
        return text
    return " ".join((text if text.isascii() else _UNSPACED_BREAK.sub("", text)).split())


def speakers_among(labels: list[str]) -> set[str]:
    """Those labels of turns, such as "Anna: ", that name somebody. A conversation takes at least two."""
    names = {label: label.strip("[]0123456789: ").lower() for label in set(labels) - {""}}
    speakers = {label for label, name in names.items() if name not in _NOT_SPEAKERS}
    return speakers if len({names[label] for label in speakers}) > 1 else set()


def _block(start: int, line: str, is_dialogue: bool) -> Block:
    end = start + len(line)
    marker = _MARKER.match(line)
    if marker and not (marker["number"] and _first_word(line[marker.end() :]) in AFTER_ORDINALS):
        return Block(start, start + marker.end(), end, Kind.HEADING if marker["heading"] else Kind.ITEM)
    if is_dialogue and (speaker := _SPEAKER.match(line)):
        return Block(start, start + speaker.end(), end, Kind.TURN)
    return Block(start, start, end, Kind.PARAGRAPH)


def _break(line: str, following: str, gap: str) -> _Break:
    if gap == SOFT_BREAK:
        return _Break(line, following, 0, False, True)
    newlines = 2 if gap == "\n\n" else max(gap.count("\n"), gap.count("\r"), 1 + ("\u2029" in gap))
    if ends_with_stop(line):
        return _Break(line, following, newlines, True, False)
    last_word = line.rpartition(" ")[2]
    goes_on = (line[-1] == "," and line.count(" ") > 2) or last_word in NEVER_LAST
    goes_on = goes_on or (last_word in SELDOM_LAST and _first_word(following) not in SENTENCE_OPENERS)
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
        self._text, self._lines = text, lines
        self.width, self.spacing = 0.0, 1
        inside = [place for place in breaks if place.is_mid_sentence and len(place.line) <= _WIDEST_WRAP]
        if not inside and len(breaks) > 1 and all(map(self._leaves_no_room, breaks)):
            inside = [place for place in breaks if not place.is_final]
        if not inside:
            return
        width = median(len(place.line) for place in inside)
        spacing = min({place.newlines for place in inside} - {0}, default=1)
        if self._is_punctuated:
            is_even = sum(len(line) > 1.3 * width + 10 for line in lines) <= 0.05 * len(lines)
            is_wrapped = is_even or len(inside) >= (0.1 if spacing == 1 else 0.3) * len(breaks)
        else:  # Chat lines and lists start with small letters too, but their lengths are uneven.
            is_wrapped = width >= 30 and sum(_is_full(place, width) for place in breaks) >= 0.9 * len(breaks)
        if is_wrapped:
            self.width, self.spacing = width, spacing

    @cached_property
    def _is_punctuated(self) -> bool:
        """Whether the text has a stop in every hundred words or so."""
        return any(islice(_STOP.finditer(self._text), len(self._text) // 600, None))

    @cached_property
    def _longest_line(self) -> int:
        return max((len(line) for line in self._lines if " " in line or _is_unspaced(line)), default=0)

    def _leaves_no_room(self, place: _Break) -> bool:
        return len(place.line) <= _WIDEST_WRAP and _is_full(place, self._longest_line, share=1)

    def made(self, place: _Break) -> bool:
        """Whether wrapping, and not the author, made this line break."""
        line, following = place.line, place.following
        is_tight = place.newlines <= self.spacing
        if place.is_mid_sentence and self._is_punctuated:
            # Blank lines part a sentence at the end of a page.
            return is_tight or (_is_full(place, self.width or 60) and following[0].islower() and line[-1] != ":")
        if not is_tight or _ADDRESS.fullmatch(following if place.is_final else line):
            return False
        if self.width:
            return _is_full(place, self.width) and (len(line) <= 2 * self.width + 30 or " " not in line)
        if place.is_final:
            return line[-1] == "." and not _ends_sentence(line, following)  # "Mr." ends no line of its own accord.
        is_wide = 10 <= len(line) <= _WIDEST_WRAP and _is_full(place, self._longest_line)
        return is_wide and self._is_punctuated and _first_word(following) not in SENTENCE_OPENERS


def _ends_sentence(line: str, following: str) -> bool:
    tail = line[-40:].lstrip()
    joined = f"{tail} {following[:40].rstrip()}"
    return any(end == len(tail) for _, end in find_spans(joined, 0, len(joined)))


def _is_full(place: _Break, width: float, share: float = _FULL_SHARE) -> bool:
    next_word = place.following[0] if _is_unspaced(place.following) else _first_word(place.following)
    return len(place.line) + 1 + len(next_word) >= share * width


def _is_unspaced(line: str) -> bool:
    return _UNSPACED.match(line) is not None


def _continues(text: str, last: Block, block: Block, place: _Break, wrapping: _Wrapping) -> bool:
    """Whether the line `block` belongs to the block before it."""
    if not place.newlines:
        return True
    if place.is_final and place.newlines > wrapping.spacing:
        return False
    if last.kind is Kind.HEADING or block.kind is Kind.TURN:
        return False
    if _LINE_APART.match(place.line) or _LINE_APART.match(place.following):
        return False
    if block.kind is Kind.PARAGRAPH:
        is_hanging = last.kind is Kind.ITEM and place.newlines == 1 and text[block.start - 1] == " "
        return is_hanging or wrapping.made(place)
    # Wrapping can put a dash or a number first on a line, and then it is no bullet.
    if place.line[-1] == ":" or (place.is_final and _ends_sentence(place.line, place.following)):
        return False
    if number := _item_number(text, block):
        if number == _item_number(text, last) + 1 and (number > 1 or not wrapping.width):
            return False
        return wrapping.made(place) or (
            number > 1 and last.kind is not Kind.ITEM and place.newlines <= wrapping.spacing
        )
    return place.following[0] in "-–(0" and last.kind is not Kind.ITEM and wrapping.width > 0 and wrapping.made(place)


def _item_number(text: str, block: Block) -> int:
    """The number of an item in a numbered list, or 0."""
    marker = _MARKER.match(text, block.start) if block.kind is Kind.ITEM else None
    return int(marker["number"] or 0) if marker else 0
