"""A text as the sentences that a summary may be made of."""

from enum import IntEnum
from typing import NamedTuple

from .sentences import ends_with_stop, sentence_spans


class Role(IntEnum):
    """How well a sentence can stand in a summary, best first."""

    PROSE = 0  # stands alone
    DEPENDENT = 1  # leans on the sentence before it: "She was...", "This means..."
    FRAGMENT = 2  # unfinished, or part of a longer quotation or bracket
    BOILERPLATE = 3  # a caption, byline, reference entry, table row or the like
    HEADING = 4


class Sentence(NamedTuple):
    """One sentence, and where it stands in the caller's own string."""

    text: str  # as a summary shows it: on one line, without markup, and trimmed
    start: int
    end: int
    paragraph: int  # counted from 0
    role: Role


def read_sentences(text: str) -> list[Sentence]:
    """The sentences of `text` in order, in time linear in its length."""
    sentences: list[Sentence] = []
    paragraph = previous_end = 0
    for start, end in sentence_spans(text):
        paragraph += bool(sentences) and "\n" in text[previous_end:start]
        role = Role.PROSE if ends_with_stop(text[start:end]) else Role.FRAGMENT
        sentences.append(Sentence(" ".join(text[start:end].split()), start, end, paragraph, role))
        previous_end = end
    return sentences
