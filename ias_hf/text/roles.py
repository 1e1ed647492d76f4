"""Rules that tell, from a sentence's own words, whether it is boilerplate or leans on the sentence before it."""

import re

from .word_lists import word_set

_PRONOUNS = word_set("he she they his her its their him them hers theirs il elle ils elles он она они")
_DEMONSTRATIVES = word_set("this that these those such")
_LINKS = word_set(
    "instead otherwise therefore thus hence consequently then likewise similarly conversely neither nor or "
    "afterwards afterward thereafter accordingly which"
)
_PHRASE_STARTS = word_set("the as in by for if at on both")
_LEANING_WORDS = _PRONOUNS | _DEMONSTRATIVES | _LINKS | _PHRASE_STARTS | {"it"}
_LEANING_PHRASE = re.compile(
    r"The (?:latter|former(?:,| is| was| has)|same)\b|As (?:a result,|such)|In (?:other words|contrast,|turn,|doing so"
    r"|(?:this|that|these|those|such|both) cases?)|By contrast|For (?:example|instance|this reason|that reason)"
    r"|If (?:so|not),|At (?:that|this) (?:point|time)|On the (?:other hand|contrary)|Both (?:were|are|have|had|of them)"
)
_STANDS_ALONE = re.compile(
    r"This (?:paper|report|PEP|EIP|ERC|RFC|KEP|document|proposal|article|study|work|chapter|book|guide|memo|note|post"
    r"|essay|thesis|survey|review|specification|standard|project|library|package|repository|tutorial|page|manual|letter"
    r"|appeal|bill|Act|agreement|policy|week|weekend|month|year|morning|afternoon|evening|season|summer|winter|spring"
    r"|autumn|fall|\w{3,6}day|is (?:the (?:\w+ )?moment|an appeal))\b|Those (?:who|of us)\b|These days"
    r"|Neither\b.{1,80} nor "
)
# "It" that refers to nothing: "It is hard to say", "It was announced that", "It seems".
_DUMMY_IT = re.compile(
    r"It (?:seems|seemed|appears|appeared|emerged|turns out|turned out|took|takes|rained|snowed|follows that)\b"
    r"|It(?:['’]s| is| was| has| had| would| will| may| might| can| could| should| must| remains)(?:n['’]t)?"
    r"(?: (?:be|been|not|also|now|still|since|very|too|more|well|often|\w+ly))*"
    r" (?:(?:believed|thought|understood|alleged|claimed|reported|revealed|feared|hoped|estimated|unclear|unknown)\b"
    r"|(?:clear|known|said|announced|shown|found|noted|true|likely|unlikely|argued|held|suggested|confirmed|expected)"
    r" (?:that|whether|if|how|why|what|when|who)\b|(?:time|hard|easy|difficult|possible|impossible|important|necessary"
    r"|useful|common|rare|essential|illegal|safe|fair|good|nice|better|best|worth)\b(?: to| that| for| \w+ing))"
)
_PRONOUN_ATTRIBUTION = re.compile(
    r",[\"'”’]? (?:he|she|they) (?:also )?(?:said|says|added|adds|told|wrote|writes|explained|continued|asked|recalled"
    r"|replied|noted|claimed|argued|insisted|admitted|tweeted|warned)\b"
)
_FIRST_WORD = re.compile(r"[\"'“‘(]*(\w*)")

_BOILERPLATE_START = re.compile(
    r"(?:Fig(?:ure|\.)?|FIG(?:URE|\.)?|Table|TABLE|Exhibit|Listing|Algorithm|Chart|Plate)"
    r" ?[A-Z]?[\dIVX]+(?:\.\d+)?[a-z]? ?(?:[:|–—]|\.(?!\d|$)|- )"
    r"|(?i:photos?|photograph|image|picture|credits?|photo credit|sources?|caption|read(?: more| also)?|related|watch"
    r"|see also|more|video|tags|keywords|doi|isbn|e-?mail|tel|phone|fax|from|to|cc|sent|date|subject|published"
    r"|(?:last )?updated|authors?|editor['’]s note) ?:"
    r"|(?:By|BY|Written by|Reporting by|Photo by|Posted by|Edited by)(?: (?:[A-Z][\w.'’-]*,?|and|for|in)){2,12} ?\.?$"
    r"|(?i:scroll down (?:for|to)|click here|share (?:this|on) |follow (?:us|@)"
    r"|sign up (?:for|to) our|subscribe (?:to our|now)"
    r"|we use cookies|this (?:web)?site uses cookies|all rights reserved|sent from my"
    r"|advertisement\W*$|e-mail to a friend"
    r"|copyright (?:©|\(c\)|\d{4})|retrieved (?:on )?(?:\d|\w+ \d)|archived from)"
    r"|In Proc(?:eedings|\.)|arXiv|©|\^ |\[\d{1,3}\] [A-Z][\w-]*[.,]"
    r"|[A-Z][\w'’-]+, (?:[A-Z]\.[ -]?){1,3}(?:,|&|and |\(\d{4})"
    r"|(?:https?://|www\.)\S+$|>>> |\$ [a-z]|```|def \w+\(|class \w+[(:]|import [\w.]+$|from [\w.]+ import |#include"
)
_BOILERPLATE_END = (
    "contributed to this report.",
    "contributed to this story.",
    "contributed to this article.",
    "contributed reporting.",
    "contributed.",
    "ights reserved.",
    "Getty Images",
    "Getty Images)",
    "Getty Images.",
    "or redistributed.",
    "{",
    "}",
    ");",
)
_NOT_A_SYMBOL = re.compile(r"[^\x21-\x40\x5b-\x60\x7b-\x7e\s]+")


def leans_on_previous(sentence: str) -> bool:
    """Whether `sentence` refers to something that only the sentence before it can supply."""
    first = sentence[0]
    if first in "\"'“‘" and sentence[-1] in "\"'”’" and sentence.count(sentence[-1] + " ") == 0:
        return True  # A quotation that names no speaker.
    word = sentence.partition(" ")[0]
    if not word.isalpha():
        word = (_FIRST_WORD.match(word) or ("", ""))[1]
    lower = word.lower()
    if lower in _LEANING_WORDS and word != "IT":
        at = sentence.find(word)
        if lower == "it":
            if not _DUMMY_IT.match(sentence, at):
                return True
        elif lower in _PHRASE_STARTS:
            if _LEANING_PHRASE.match(sentence, at):
                return True
        elif not _STANDS_ALONE.match(sentence, at):
            return True
    return "," in sentence and _PRONOUN_ATTRIBUTION.search(sentence) is not None


def is_boilerplate(sentence: str) -> bool:
    """Whether `sentence` is a caption, credit, byline, reference entry, table row, code or mostly symbols."""
    if _BOILERPLATE_START.match(sentence) or sentence.endswith(_BOILERPLATE_END):
        return not sentence.endswith(" contributed.") or sentence.startswith(("CNN", "The Associated Press"))
    if "|" in sentence and sentence.count("|") > 1:
        return True
    if len(sentence) > 30 and sentence[8:28].replace(" ", "").isalpha():  # Saves counting the letters of plain prose.
        return False
    letters = sum(map(len, _NOT_A_SYMBOL.findall(sentence)))
    return 2 * letters < len(sentence) - sentence.count(" ")
