"""The few things that are cut from a sentence because they cannot change its meaning. docs/text.md lists them."""

import re

from .boundaries import CITATION

_AGENCY = r"(?:CNN[\w. ]{0,16}|Reuters|REUTERS|AP|AFP|UPI|PTI|IANS|dpa|Xinhua|Bloomberg|[A-Z]\w{1,20}\.com)"
_DATELINE = re.compile(
    rf"(?:(?:[A-Z][\w.'’-]{{0,20}},? ){{1,6}}\({_AGENCY}\)(?: ?(?:--?|[–—]) ?)?"
    rf"|\({_AGENCY}\) ?(?:(?:--?|[–—]) ?)?)(?=[A-Z\d\"'“‘])"
)
_GLUED_LABEL = re.compile(r"(?:(?i:scroll down for videos?)(?: ?[.:…]+)? |Abstract ?[—–:] ?)(?=[A-Z\d\"'“‘])")
_CONNECTIVE = re.compile(
    # "But for the rain" means "without the rain".
    r"(?:(?:But|And),?(?! (?:for|yet|so|not|neither|nor)\b)"
    r"|(?:However|Meanwhile|Moreover|Furthermore|Additionally|In addition|Also|Nevertheless|Nonetheless),)"
    r" (?=[\w\"'“‘]\S* \S+ \S)"
)
_PLACE = r"(?:(?:far|top|bottom|front|back) )?(?:left|right|cent(?:re|er)|above|below|inset)"
_PICTURE_POINTER = re.compile(
    rf" \((?i:(?:(?:both|all) )?pictured(?: here| together|,? {_PLACE})?|{_PLACE}(?: and {_PLACE})?"
    r"|(?:second|third|fourth) (?:from )?(?:left|right)|file (?:photo|picture|image)|stock (?:photo|image))\)(?!\w)"
)
_MARKS = re.compile(rf"(?:{CITATION})++")
_MARK_AFTER_PUNCTUATION = re.compile(rf"[.,;!?][\"”’']?{CITATION}")


def has_citation_marks(text: str) -> bool:
    """Whether `text` has a mark such as "[3]" right after punctuation, where it cannot be an index or a value."""
    return "[" in text and _MARK_AFTER_PUNCTUATION.search(text) is not None


def trim(sentence: str, is_cited: bool) -> str:
    """Cut a dateline, a leading connective, picture pointers and citation marks from a sentence.

    Args:
        sentence: One sentence, with single spaces.
        is_cited: Whether the text that it comes from has citation marks.
    """
    if is_cited and "[" in sentence:
        sentence = _MARKS.sub(_without_mark, sentence)
    if "(" in sentence:
        if (dateline := _DATELINE.match(sentence)) and not _defines_initials(dateline[0]):
            sentence = sentence[dateline.end() :]
        sentence = _PICTURE_POINTER.sub(_without_pointer, sentence)
    if sentence[0] in "SA" and (label := _GLUED_LABEL.match(sentence)):
        sentence = sentence[label.end() :]
    if sentence[0] in "ABFHIMN" and (connective := _CONNECTIVE.match(sentence)):
        sentence = sentence[connective.end() :]
        word = sentence.partition(" ")[0]
        if word.islower() and not any(character in "0123456789./_(@" for character in word):  # not "iPhone" or "p53"
            sentence = sentence[0].upper() + sentence[1:]
    return sentence


def _without_mark(mark: re.Match[str]) -> str:
    before = mark.string[max(0, mark.start() - 30) : mark.start()]
    word = before.rpartition(" ")[2]
    if mark.string[mark.end() : mark.end() + 1].isalnum() or not word:  # "[t]he", or "as shown in [3]"
        return mark[0]
    is_note = mark[0][1].isalpha() and len(mark[0]) > 8  # "[citation needed]", where "values[2]" may be an index
    return "" if word[-1] in ".,;:!?\"”’'" or (word[-1] == ")" and "(" not in word[1:]) or is_note else mark[0]


def _defines_initials(dateline: str) -> bool:
    """Whether it only looks like one, as "Advanced Placement (AP) - " does."""
    place, _, agency = dateline.partition("(")
    return agency.startswith("".join(word[0] for word in place.split()) + ")")


def _without_pointer(pointer: re.Match[str]) -> str:
    """A bare "(left)" points into a picture only after a name or an age. After "kidney" it is a fact."""
    word = pointer.string[max(0, pointer.start() - 30) : pointer.start()].rpartition(" ")[2]
    is_after_name = pointer.start() > len(word) and (word[:1].isupper() or word[:-1].isdigit() and word[-1] == ",")
    return "" if is_after_name or re.search("(?i)pictured|photo|picture|image", pointer[0]) else pointer[0]
