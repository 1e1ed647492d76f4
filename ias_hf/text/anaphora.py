"""Tell from a sentence's own words whether it leans on the sentence before it."""

import re

from .word_lists import word_set

_PRONOUNS = word_set("he she they his her its their him them hers theirs il elle ils elles он она они")
_DEMONSTRATIVES = word_set("this that these those such")
_LINKS = word_set(
    "instead otherwise therefore thus hence consequently then likewise similarly conversely neither nor or "
    "afterwards afterward thereafter accordingly which rather another others again specifically "
    "secondly thirdly"
)
_PHRASE_STARTS = word_set("the as in by for if at on both after before during when while since later")
_FIRST_WORDS = _PRONOUNS | _DEMONSTRATIVES | _LINKS | _PHRASE_STARTS | {"it"}
_MONTHS = "January|February|March|April|May|June|July|August|September|October|November|December"
_LEANING_PHRASE = re.compile(
    r"The (?:latter|former(?:,| is| was| has)|same|other|others|(?:first|second|third|rest) (?:is|was|are|were))\b|"
    r"As (?:a result,|such)|In (?:other words|contrast,|turn,|doing so"
    r"|(?:this|that|these|those|such|both) cases?)|By contrast|For (?:example|instance|this reason|that reason)"
    r"|If (?:so|not),|At (?:that|this) (?:point|time)|On the (?:other hand|contrary)|Both (?:were|are|have|had|of them)"
    # A pronoun after an opening phrase that names nobody: "In 2012, he moved".
    r"|(?:After|As|At|Before|By|During|In|Later|On|Since|When|While)"
    rf"(?: (?:[a-z\d-]+|\w+day|{_MONTHS})){{0,6}},? s?he\b(?!.{{0,120}}, [A-Z])"
)
_STANDS_ALONE = re.compile(
    r"This (?:paper|report|PEP|EIP|ERC|RFC|KEP|document|proposal|article|study|work|research|chapter|book"
    r"|guide|memo|note|post"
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
    r"|replied|noted|claimed|argued|insisted|admitted|tweeted|warned|\w{2,12}ed(?=[.,]))\b"
)
_FIRST_WORD = re.compile(r"[\"'“‘(]{0,3}(\w{1,20})")
_POINTERS = word_set("he she him his her they them their these those this such above below latter aforementioned")
_PERSONS = word_set(
    "man woman boy girl mother father wife husband son daughter brother sister friend boyfriend girlfriend child baby "
    "mum mom dad person guy teen someone who whose one"
)
_PLURALS = word_set("people police men women children staff couple pair family team and who many both data someone")
_NOT_NAMES = (
    _FIRST_WORDS
    | word_set("a an i we you from with without to now although though despite because once today sometimes there")
    | frozenset(_MONTHS.lower().split("|"))
)
_CROSS_REFERENCE = re.compile(r"\b(?:(?:\w+ed|shown|given|see|the) (?:above|below)(?! \d| the| an? )|aforementioned)\b")
# An antecedent inside the sentence is taken for granted once this many words have gone by.
_OPENING_WORDS = 9
_OPENING_QUOTES, _CLOSING_QUOTES = "\"'“‘»«„", "\"'”’«»“"


def leans_on_previous(sentence: str) -> bool:
    """Whether `sentence` refers to something that only the sentence before it can supply."""
    word, start = sentence.partition(" ")[0], 0
    if not word.isalpha() and (first := _FIRST_WORD.match(sentence)):
        if word[0] in _OPENING_QUOTES and sentence[-1] in _CLOSING_QUOTES and f"{sentence[-1]} " not in sentence:
            return True  # A quotation that names no speaker.
        word, start = first[1], first.start(1)
    lower = word.lower()
    if lower in _FIRST_WORDS and word != "IT":
        if lower in _PHRASE_STARTS:
            leans = _LEANING_PHRASE.match(sentence, start) is not None
        else:
            leans = not (_DUMMY_IT if lower == "it" else _STANDS_ALONE).match(sentence, start)
        if leans:
            return True
    words = sentence.rstrip(".").split()
    if words[:1] in (["Second,"], ["Third,"], ["Below"]):
        return words[0] != "Below" or words[1:2] in (["is"], ["are"], ["we"])
    if _POINTERS.isdisjoint(words) and "latter," not in words:
        return False
    if _CROSS_REFERENCE.search(sentence) or _PRONOUN_ATTRIBUTION.search(sentence):
        return True
    return _points_outside(words[: _OPENING_WORDS + 1])


def _points_outside(words: list[str]) -> bool:
    """Whether a pronoun or demonstrative among a sentence's first words has nothing before it to refer to."""
    for at, word in enumerate(words[:_OPENING_WORDS]):
        if word not in _POINTERS or not at:
            continue
        before = [each.strip(",\"'“‘") for each in words[:at]]
        if word in ("they", "them", "their"):
            return not any(_may_be_plural(each) or _may_be_a_name(each) for each in before)
        if word in ("he", "she", "him", "his", "her"):
            # In "After his arrest, Lee said", the name comes afterwards.
            names_follow = word in ("his", "her") and before[0].lower() in _PHRASE_STARTS
            return not names_follow and not any(map(_may_be_a_person, before))
        if word in ("this", "these", "those", "such"):
            if word == "those" and before[-1] != "of":  # "those arrested" and "those who" stand alone
                return False
            phrase = " ".join([word.capitalize(), *words[at + 1 : at + 2]])
            return at <= 4 and phrase != "Such as" and not _STANDS_ALONE.match(phrase)
        return word == "latter" and at <= 3
    return False


def _may_be_a_name(word: str) -> bool:
    return word[:1].isupper() and word.lower() not in _NOT_NAMES and not word.endswith("day")


def _may_be_a_person(word: str) -> bool:
    return _may_be_a_name(word) or word in _PERSONS or word.endswith(("er", "or", "ist", "ant", "ent", "an", "old"))


def _may_be_plural(word: str) -> bool:
    lower = word.lower()
    return lower in _PLURALS or (len(word) > 3 and word[-1] == "s" and lower not in ("this", "does"))
