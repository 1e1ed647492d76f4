"""The few things that are cut from a sentence because they cannot change its meaning. docs/text.md lists them."""

import re

from .boundaries import CITATION

_AGENCY = r"(?:CNN[\w. ]{0,16}|Reuters|REUTERS|AP|AFP|UPI|PTI|IANS|dpa|Xinhua|Bloomberg|[A-Z]\w{1,20}\.com)"
_DATELINE = re.compile(
    rf"(?:(?:[A-Z][\w.'’-]{{0,20}},? ){{1,6}}\({_AGENCY}\) ?(?:--?|[–—]) ?"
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
        if dateline := _DATELINE.match(sentence):
            sentence = sentence[dateline.end() :]
        sentence = _PICTURE_POINTER.sub("", sentence)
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
    is_after_word = len(word) > 2 and word.isalnum() and not mark[0][1:-1].isalpha()
    return "" if word[-1] in ".,;:!?\"”’'" or (word[-1] == ")" and "(" not in word[1:]) or is_after_word else mark[0]
