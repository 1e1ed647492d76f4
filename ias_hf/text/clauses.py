"""Where an English sentence can be shortened without joining words that do not belong together.

The rules only offer places. A model chooses among them, so they need not tell a clause from a phrase.
"""

import re
from typing import NamedTuple

_DASH = r"\s+(?:--?|–)(?=\s)|\s*—"
_CONJUNCTION = "after|although|because|before|but|despite|during|following|when|while"
# A bare "and" mostly joins a list or a name, which must stay whole, so it counts only before a verb.
_AND_VERB = r"and\ (?:\w+ed|is|are|was|were|has|have|had|will|would|said|says)"
_MARK = re.compile(
    rf"""
      (?P<open>\s*[(\[“]|(?:^|\s)["'‘](?=\S))
    | (?P<close>[)\]”"]|(?<=\S)['’](?!\w))
    | (?P<pause>[,;:](?=\s)|{_DASH})
    | (?P<conjunction>\s(?=(?:{_CONJUNCTION}|{_AND_VERB}|as|(?:on|last)\ (?:[A-Z]\w+day|week|month|year))\b))
    | (?P<opener>(?<=\bsaid)\ that\b|(?<=\w\ )(?:said|says)\b|\b(?:[Bb]ut|And)\b)
    """,
    re.VERBOSE,
)
# What an ending that can be left out starts with. A verb would be the sentence's own: "Ann, who is 40, won".
_OPTIONAL_ENDING = re.compile(
    rf"[;:]|(?:,|{_DASH})?\s*(?:{_CONJUNCTION}|and|as|on|last|which|who|where|with|an?|the|\w+ing)\b"
)
_OPENS_WITH_A_CLAUSE = re.compile(rf"\W*(?!but)(?:{_CONJUNCTION}|as|if|once|since|unless|with|\w+ing)\b", re.IGNORECASE)
# A part that holds one of these decides whether the rest is true, so it stays.
_DOUBT = r"according to|alleg\w+|claim(?:s|ed)|if|unless|provided|whether"
_QUALIFIES_WHAT_FOLLOWS = re.compile(rf"\b(?:{_DOUBT}|not|no|never|den(?:y|ies|ied))\b|n['’]t\b", re.IGNORECASE)
_QUALIFIES_WHAT_CAME = re.compile(rf"\b(?:{_DOUBT}|but also)\b")
_DEPENDS_ON_WHAT_CAME = re.compile(rf"\s*(?:{_CONJUNCTION}|and|as|or|that|s?he|they|which|who|where|with)\b")
_FEWEST_WORDS = 5  # left after a new start, since fewer are mostly a name or a list


class Cuts(NamedTuple):
    """Offsets into one sentence."""

    starts: list[int]  # where a shorter sentence may begin, white space aside
    stops: list[int]  # where it may end
    asides: list[tuple[int, int]]  # spans that it may skip


def find_cuts(sentence: str) -> Cuts:
    """The places to shorten a sentence. None is inside a quotation or a bracket."""
    cuts = Cuts([0], [], [])
    qualifier = _QUALIFIES_WHAT_FOLLOWS.search(sentence)
    last_start = qualifier.start() if qualifier else len(sentence)
    first_stop = max((found.end() for found in _QUALIFIES_WHAT_CAME.finditer(sentence)), default=0)
    in_opening_clause = _OPENS_WITH_A_CLAUSE.match(sentence) is not None
    opened: list[re.Match[str]] = []
    pause: re.Match[str] | None = None
    for mark in _MARK.finditer(sentence):
        kind, (start, end) = mark.lastgroup, mark.span()
        if kind == "open":
            opened.append(mark)
        elif kind == "close" and opened:
            if (opening := opened.pop())[0].endswith("(") and not opened:
                cuts.asides.append((opening.start(), end))
                cuts.starts.append(end)
        elif kind != "close" and not opened:
            if kind != "conjunction" and not _DEPENDS_ON_WHAT_CAME.match(sentence, end):
                cuts.starts.append(end)
            may_stop = kind != "opener" and start >= first_stop and not in_opening_clause
            if may_stop and _OPTIONAL_ENDING.match(sentence, start):
                cuts.stops.append(start)
            if kind == "pause":
                if pause and pause[0] == mark[0] and not _QUALIFIES_WHAT_FOLLOWS.search(sentence, pause.end(), start):
                    cuts.asides.extend([(pause.start(), start), (pause.start(), end)])
                pause, in_opening_clause = mark, False
    starts = [at for at in cuts.starts if at <= last_start and (not at or sentence.count(" ", at) >= _FEWEST_WORDS)]
    return cuts._replace(starts=starts)
