"""Where the sentences of one paragraph end. A line break is a space here."""

import re

from .word_lists import (
    AFTER_ORDINALS,
    BEFORE_NUMBERS,
    BEFORE_ORDINALS,
    NEVER_FINAL,
    SENTENCE_OPENERS,
    SOMETIMES_FINAL,
)

_SPACED_STOPS = ".!?…।॥؟۔։።"  # With the Devanagari, Arabic, Armenian and Ethiopic ones. These need a space after them.
_CJK_STOPS = "。！？｡"
STOPS = _SPACED_STOPS + _CJK_STOPS
CLOSERS = "\"'’”“»«)]」』）》】*_"
CITATION = r"\[(?:[1-9]\d{0,2}(?:[,–-] ?\d{1,3}){0,9}|[a-z]|note \d{1,2}|citation\sneeded)\]"

_ABBREVIATIONS = NEVER_FINAL | BEFORE_NUMBERS | SOMETIMES_FINAL
_ABBREVIATION_ENDS = "|".join(sorted({word[-3:] for word in _ABBREVIATIONS if re.fullmatch("[a-z]{3,}", word)}))
# A footnote's number, glued to the full stop before it.
_NOTES = rf"(?:(?:{CITATION})++|(?<=[a-z]{{5}}\.)\d\d?(?=\s+[A-Z]|$))?"
_ENDING = re.compile(
    rf"[{STOPS}](?:"
    # The usual case, which needs no second look: a word that ends like no abbreviation, a full stop, a capital.
    rf"(?<=[a-z]{{3}}\.)(?<![^aeiouy]{{4}}\.)(?<!(?:{_ABBREVIATION_ENDS})\.)(?P<plain> )(?=['\"“]?[A-Z])"
    # Tokenized corpora write a closing quote as two apostrophes after a space, and French has a space before "»".
    rf"|[{STOPS}]*+(?P<closers>(?:[{re.escape(CLOSERS)}]|\s(?:''|»)(?!\S))*+){_NOTES}(?P<space>\s*+))"
)
_FINAL_STOP = re.compile(rf"[{STOPS}][{re.escape(CLOSERS)}\s]*+{_NOTES}$")
_LAST_WORD = re.compile(r"[\w.'’]*")
_NEXT_WORD = re.compile(r"[\"'‘“«(\[]{0,4}(\w{0,30}\.?)")
_INITIALS = re.compile(r"[^\W\d](?:[^\W\d]?(?:\.[^\W\d])+)?")  # "j", "u.s", "ph.d"
_NO_VOWEL = re.compile(r"[B-DF-HJ-NP-TV-XZ][b-df-hj-np-tv-xz]{1,4}")  # "Mfg", "Pty"
_SECTION_NUMBER = re.compile(r"\d{1,2}(?:\.\d{1,2})*|[IVX]{1,4}")
# What starts a sentence without being one: "2.", "IV.", "Fig. 3."
_LABEL = re.compile(rf"(?:(?:Fig\.?|Figure|Table|TABLE)\s)?(?:{_SECTION_NUMBER.pattern})")
_ATTRIBUTION = re.compile(
    r"(?:[A-Z][\w.'’-]{0,20}\s+){1,3}(?:asked|said|asks|says|shouted|yelled|cried|replied|wrote|tweeted|added)"
    r"(?:[.,]|\s+(?:in|on|as|at)\b)"
)
_NAMES_WITH_A_STOP = ("Yahoo", "Jeopardy", "Wham", "Panic", " E")
_GLUED_SENTENCE = re.compile(r"(?<=[a-zé]{3}\.)([A-Z][a-z]{1,10}),?\s[a-z]")  # "two steps.However, a"
_LONGEST_ABBREVIATION = 16
_LONGEST_BRACKET = 300  # A bracket that stays open for more characters than this is taken for a stray one.


def find_spans(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """The spans of the sentences in `text[start:end]`, which must neither start nor end with white space."""
    spans = []
    bracket = text.find("(", start, end)
    for ending in _ENDING.finditer(text, start, end):
        following = ending.end()
        if following == end or not (ending.lastindex == 1 or _is_boundary(text, start, ending)):
            continue
        if 0 <= bracket < following:
            if _is_in_brackets(text, start, following, end):
                continue
            bracket = text.find("(", following, end)
        spans.append((start, following - 1 if ending.lastindex == 1 else ending.start("space")))
        start = following
    spans.append((start, end))
    return spans


def ends_with_stop(text: str) -> bool:
    """Whether `text` ends with sentence-final punctuation, closing quotes, brackets and citation marks aside."""
    return text[-1:] == "." or _FINAL_STOP.search(text.rstrip()[-60:]) is not None


def _is_in_brackets(text: str, start: int, position: int, end: int) -> bool:
    opening = text.rfind("(", max(start, position - _LONGEST_BRACKET), position)
    if opening < 0 or text[opening - 1 : opening] in (":", "-"):  # A sad face opens nothing.
        return False
    closing = text.find(")", opening, min(end, opening + _LONGEST_BRACKET))
    return closing >= position and text.count("(", position, closing) <= text.count(")", closing + 1, closing + 80)


def _is_boundary(text: str, start: int, ending: re.Match[str]) -> bool:
    position, following = ending.span()
    first = text[following]
    if text[position] in _CJK_STOPS:
        return not (ending["closers"] and first in "とっ")  # Japanese goes on after a quotation: 「…。」と言った。
    if not ending["space"]:
        glued = _GLUED_SENTENCE.match(text, following)
        return glued is not None and glued[1] in SENTENCE_OPENERS
    if position == start or first in ",;:)" or first in STOPS:
        return False
    stop = text[position : ending.start("closers")]
    if stop == "." and text[position - 2 : position] != ". ":
        return _full_stop_is_final(text, start, ending)
    if stop[-1] in ".…":
        return _next_word(text, following) in SENTENCE_OPENERS and not text.startswith(("I ", "I'", "I\n"), following)
    if first.islower():  # '"Why?" he asked' goes on, but a writer who uses no capitals gives no such hint.
        return not ending["closers"] and text[start].islower()
    if ending["closers"]:
        return first not in "(-–—" and not _ATTRIBUTION.match(text, following)
    return not text.endswith(_NAMES_WITH_A_STOP, start, position)


def _full_stop_is_final(text: str, start: int, ending: re.Match[str]) -> bool:
    position, following = ending.span()
    before = text[max(start, position - _LONGEST_ABBREVIATION) : position]
    word = before[before.rfind(" ") + 1 :]
    first = text[following]
    if len(word) > 1 and word.isalpha() and word.islower() and first.isupper() and word not in _ABBREVIATIONS:
        return True
    if text[ending.start("space") - 1].isdigit():  # A footnote's number.
        return True
    if ending["closers"]:
        if first.islower():
            return text[start].islower() and ending["closers"] != ")"
        if ending["closers"] != ")" or text[start] == "(":
            return True
    word = _match(_LAST_WORD, before[::-1], 0)[0][::-1].lstrip("'’")
    next_word = _next_word(text, following)
    if position - start < _LONGEST_ABBREVIATION and _LABEL.fullmatch(before):
        return False
    if word.isdigit() and len(word) <= 3 and _is_ordinal(before, next_word):
        return False
    verdict = _abbreviation_is_final(word, next_word)
    if verdict is not None:
        return verdict
    if first.islower() and next_word.rstrip(".").isalpha() and next_word.islower():
        # Where sentences start with capitals, a short word before a small letter is an abbreviation we do not know.
        return text[start].islower() or len(word) > 6 or next_word == "i"
    return True


def _abbreviation_is_final(word: str, next_word: str) -> bool | None:
    """Whether the full stop after `word` ends a sentence, or None if `word` is no abbreviation here."""
    if word[:4].isalpha() and "." in word and word.rpartition(".")[2].istitle():  # A space is missing: "Prof.Dr"
        word = word.rpartition(".")[2]
    lower = word.lower()
    if lower in NEVER_FINAL:
        return word in ("ms", "MS", "V", "rep", "DR") and next_word in SENTENCE_OPENERS
    if lower in BEFORE_NUMBERS and (any(map(str.isdigit, next_word[:2])) or _SECTION_NUMBER.fullmatch(next_word[1:])):
        return False
    is_initial = lower != word.upper() and _INITIALS.fullmatch(lower)
    if is_initial or lower in SOMETIMES_FINAL or _NO_VOWEL.fullmatch(word):
        return next_word in SENTENCE_OPENERS
    return None


def _is_ordinal(before: str, next_word: str) -> bool:
    previous = before.lower().split()[-2:-1]
    return next_word.rstrip(".") in AFTER_ORDINALS or not BEFORE_ORDINALS.isdisjoint(previous)


def _next_word(text: str, position: int) -> str:
    return _match(_NEXT_WORD, text, position)[1]


def _match(pattern: re.Pattern[str], text: str, position: int) -> re.Match[str]:
    match = pattern.match(text, position)
    assert match is not None, "the pattern accepts the empty string"
    return match
