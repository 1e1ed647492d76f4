"""Recognize what is not prose: captions, credits, bylines, references, tables, code and page furniture."""

import re
import string

from .word_lists import word_set

_LABELS = (
    "photo|photos|photograph|image|picture|credit|credits|photo credit|source|sources|caption|read|read more|read also"
    "|related|watch|see also|more|video|tags|keywords|doi|isbn|email|e-mail|tel|phone|fax|from|to|cc|sent|date|subject"
    "|published|updated|last updated|author|authors|editor's note|editor’s note"
)
# For the start of a sentence in lower case. A branch that starts with a plain character is ruled out quickest.
_OPENING = re.compile(
    r"scroll down (?:for|to)|click here|share this (?:article|story|post|page|with)|share on |follow (?:us|@)"
    r"|sign up (?:for|to) our|subscribe (?:to our|now)|we use cookies|this (?:web)?site uses cookies|sent from my"
    r"|all rights reserved|advertisement\W*$|e-mail to a friend|copyright (?:©|\(c\)|\d{4})|©|index terms"
    r"|retrieved (?:on )?(?:\d|\w+ \d)|archived from|in proc(?:eedings|\.)|arxiv:|page \d+(?: of \d+)?$"
    r"|https?://\S+$|www\.\S+$|>+ |\$ [a-z]|\$\$|```|def \w+\(|class \w+[(:]|import [\w.]+$|from [\w.]+ import "
    r"|the opinions expressed in|#include|\.\. [\w_]"
    rf"|(?:{_LABELS}) ?:"
)
_BYLINE = re.compile(r"(?:By|BY|\w+ by)(?: (?:[A-Z][\w.'’-]*,?|and|for|in)){2,12} ?\.?$")
_BYLINE_STARTS = ("By ", "BY ", "Written by", "Reporting by", "Photo by", "Posted by", "Edited by")
_ENDINGS = (
    *(f"contributed {what}." for what in ("to this report", "to this story", "to this article", "reporting")),
    *("ights reserved.", "or redistributed.", "Getty Images", "Getty Images)", "Getty Images.", "{", "}", ");"),
)
_NOT_SYMBOLS = bytes(code for code in range(256) if chr(code) not in string.digits + string.punctuation)

_CAPTION = re.compile(
    r"(?:Fig(?:ure|\.)?|FIG(?:URE|\.)?|Table|TABLE|Exhibit|Listing|Algorithm|Chart|Plate)"
    r" ?[A-Z]?[\dIVX]{1,4}(?:\.\d{1,3})?[a-z]? ?(?:[:|]|[–—] ?[A-Z]|\.(?!\d)|- )"
)
_CAPTION_STARTS = ("Fig", "FIG", "Table", "TABLE", "Exhibit", "Listing", "Algorithm", "Chart", "Plate")
_REFERENCE = re.compile(
    r"\^ |>+ |\[\d{1,3}\] [A-Z][\w-]{0,30}[.,]|[A-Z][\w'’-]{1,30}, (?:[A-Z]\.[ -]?){1,3}(?:,? ?&|, [A-Z]|,? ?\(\d{4})"
)
_LONGEST_ENTRY = 1200  # characters
_REFERENCE_HEADINGS = word_set("references bibliography citations footnotes") | {"works cited", "further reading"}
_YEAR_OR_ADDRESS = re.compile(r"\b(?:1[89]|20)\d\d|https?://")


def is_boilerplate(sentence: str) -> bool:
    """Whether `sentence` is a caption, credit, byline, table row, code, page furniture or mostly symbols."""
    if _OPENING.match(sentence.lower()) or sentence.endswith(_ENDINGS):
        return True
    if sentence[0] in "ABCEFLPRTW" and _is_credit_or_caption(sentence):
        return True
    if "|" in sentence and (sentence[0] == "|" or sentence.count(" | ") > 1):
        return True
    symbols = len(sentence.encode(errors="ignore").translate(None, _NOT_SYMBOLS))
    return 4 * symbols > len(sentence) and 2 * symbols > len(sentence) - sentence.count(" ")


def is_entry(text: str, start: int, end: int, follows_references: bool) -> bool:
    """Whether the whole paragraph `text[start:end]` is a caption, a quoted reply or a reference entry."""
    if end - start > _LONGEST_ENTRY:
        return False
    if follows_references and _YEAR_OR_ADDRESS.search(text, start, end):
        return True
    return bool(_REFERENCE.match(text, start, end) or _CAPTION.match(text, start, end))


def heads_references(heading: str) -> bool:
    """Whether `heading` is that of a list of references."""
    return heading.strip("0123456789.: ").lower().removesuffix("[edit]") in _REFERENCE_HEADINGS


def _is_credit_or_caption(sentence: str) -> bool:
    if sentence.startswith(_BYLINE_STARTS):
        return _BYLINE.match(sentence) is not None
    if sentence.startswith(_CAPTION_STARTS):
        return _CAPTION.match(sentence) is not None
    return sentence.endswith(" contributed.") and sentence.startswith(("CNN", "The Associated Press"))
