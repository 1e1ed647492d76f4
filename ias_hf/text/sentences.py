"""Rule-based sentence splitting, in time linear in the length of the text."""

import re
from collections.abc import Iterator

_STOPS = ".!?…।॥؟۔"  # With the Devanagari and Arabic ones. These end a sentence only before a space.
_CJK_STOPS = "。！？｡"
_CLOSERS = r"\"'’”»)\]」』）》】"

_LINE = re.compile(r"\S[^\n\r\v\f\x85\u2028\u2029]*")
# Tokenized corpora write a closing quote as two apostrophes after a space.
_ENDING = re.compile(rf"(?P<stop>[{_STOPS}{_CJK_STOPS}]+)(?P<closers>[{_CLOSERS}]*(?: ''(?!\S))?)(?P<space>\s*)")
_FINAL_STOP = re.compile(rf"[{_CLOSERS}\s]*[{_STOPS}{_CJK_STOPS}]")
_LAST_WORD = re.compile(r"[\w.'’]*")
_NEXT_WORD = re.compile(r"[\"'‘“«(\[]*(\w*\.?)")
_INITIALS = re.compile(r"[^\W\d](?:[^\W\d]?(?:\.[^\W\d])+)?")  # "j", "u.s", "ph.d"
_LONGEST_ABBREVIATION = 16


def _word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_NEVER_FINAL = _word_set(
    "mr mrs ms messrs mme dr prof rev fr hon pres gov sen rep gen col maj capt cpl lt sgt adm cmdr det insp supt "
    "mt vs v cf viz e.g i.e"
)
_BEFORE_NUMBERS = _word_set(
    "no nos vol pp fig figs eq sec ch art ca est tel jan feb mar apr jun jul aug sep sept oct nov dec"
)
_SOMETIMES_FINAL = _word_set(
    "etc al approx inc ltd co corp bros dept univ jr sr st ave blvd rd ft lb lbs oz calif fla mich ariz conn tenn"
)
# After "U.S." or "Inc." a capital may belong to a name, so only words that are not names show a new sentence.
_SENTENCE_OPENERS = _word_set(
    "A After Also Although An And As At Before But For He Her His However I If In It Its Meanwhile Now On Our She "
    "Since So Some That The Their Then There These They This Those We What When While With Yet You"
)


def split_sentences(text: str) -> list[str]:
    """Return the sentences of `text`, without the space around them. A line break always ends a sentence."""
    return [text[start:end] for start, end in sentence_spans(text)]


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Return the start and end offset of each sentence. Only white space lies outside the spans."""
    return [
        (line.start() + start, line.start() + end)
        for line in _LINE.finditer(text)
        for start, end in _spans_in_line(line.group().rstrip())
    ]


def ends_with_stop(text: str) -> bool:
    """Whether `text` ends with sentence-final punctuation, closing quotes and brackets aside."""
    return _FINAL_STOP.match(text[::-1]) is not None


def _spans_in_line(line: str) -> Iterator[tuple[int, int]]:
    has_capitals = line != line.lower()
    start = 0
    for ending in _ENDING.finditer(line):
        if ending.end() < len(line) and _is_boundary(line, start, ending, has_capitals):
            yield start, ending.start("space")
            start = ending.end()
    yield start, len(line)


def _is_boundary(line: str, sentence_start: int, ending: re.Match[str], has_capitals: bool) -> bool:
    stop = ending["stop"]
    if stop[-1] in _CJK_STOPS:
        return True
    if not ending["space"] or ending.start() == sentence_start or line[ending.end()] in ",;:" + _STOPS:
        return False

    next_word = _match(_NEXT_WORD, line, ending.end())[1]
    continues_in_lower_case = next_word[:1].islower()
    if stop != ".":
        # '"Why?" he asked', "Yahoo! is" and "well... maybe" go on, but text with no capitals gives no such hint.
        may_go_on = has_capitals or ending["closers"] or stop[-1] in ".…"
        return not (continues_in_lower_case and may_go_on)
    if ending["closers"]:
        return not (continues_in_lower_case and has_capitals)

    before = line[max(sentence_start, ending.start() - _LONGEST_ABBREVIATION) : ending.start()]
    if before.isdigit() and len(before) <= 2:  # The number of a list item.
        return False
    last_word = _match(_LAST_WORD, before[::-1], 0)[0][::-1]
    return _full_stop_is_final(last_word.lstrip("'’").lower(), next_word)


def _full_stop_is_final(last_word: str, next_word: str) -> bool:
    if last_word in _NEVER_FINAL:
        return False
    if last_word in _BEFORE_NUMBERS:
        return not next_word[:1].isdigit()
    if last_word in _SOMETIMES_FINAL or (_INITIALS.fullmatch(last_word) and last_word != last_word.upper()):
        return next_word in _SENTENCE_OPENERS
    return True


def _match(pattern: re.Pattern[str], text: str, position: int) -> re.Match[str]:
    match = pattern.match(text, position)
    assert match is not None, "the pattern accepts the empty string"
    return match
