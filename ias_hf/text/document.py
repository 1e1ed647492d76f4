"""A text as the sentences that a summary may be made of."""

from enum import IntEnum
from typing import NamedTuple

from .boundaries import ends_with_stop, find_spans
from .layout import Block, Kind, find_blocks
from .markup import PlainText
from .quotations import find_partial_quotations
from .roles import is_boilerplate, leans_on_previous
from .trims import has_citation_marks, trim

_LONGEST_HEADING = 100  # characters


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


class _Habits(NamedTuple):
    """How a text writes its sentences. One that departs from this is probably not whole."""

    ends_with_stops: bool
    starts_with_capitals: bool


def read_sentences(text: str) -> list[Sentence]:
    """The sentences of `text` in order, in time linear in its length.

    Args:
        text: Plain text, clean or as people paste it. docs/text.md tells what is undone and trimmed.
    """
    plain = PlainText(text)
    blocks = find_blocks(plain.text)
    spans = [
        (start, end, paragraph) for paragraph, block in enumerate(blocks) for start, end in _spans_of(block, plain.text)
    ]
    bodies = _on_one_line([plain.text[start:end] for start, end, _ in spans])
    is_cited = has_citation_marks(plain.text)
    habits, partial = _habits(bodies), find_partial_quotations(bodies)

    sentences = []
    for index, (body, (start, end, paragraph)) in enumerate(zip(bodies, spans, strict=True)):
        block = blocks[paragraph]
        shown = trim(body, is_cited) if len(spans) > 1 else body
        may_be_heading = start == block.start and end == block.end and index + 1 < len(spans)
        role = Role.HEADING if block.kind is Kind.HEADING else _role(shown, habits, may_be_heading, index in partial)
        if role is Role.DEPENDENT and not index:
            role = Role.PROSE  # There is nothing before it that could help.
        if block.kind is Kind.TURN:
            shown = " ".join([*plain.text[block.start : block.body].split(), shown])
        start, end = plain.source_span(block.start if start == block.body else start, end)
        sentences.append(Sentence(shown, start, end, paragraph, role))
    return sentences


def _spans_of(block: Block, text: str) -> list[tuple[int, int]]:
    return [(block.body, block.end)] if block.kind is Kind.HEADING else find_spans(text, block.body, block.end)


def _on_one_line(pieces: list[str]) -> list[str]:
    return [piece if piece.isprintable() and "  " not in piece else " ".join(piece.split()) for piece in pieces]


def _habits(sentences: list[str]) -> _Habits:
    # By length, so that a few headings or labels do not outvote the prose. The last sentence may have been cut off.
    judged = sentences[:-1] or sentences
    length = sum(map(len, judged))
    unstopped = sum(len(sentence) for sentence in judged if sentence[-1] != "." and not ends_with_stop(sentence))
    small = sum(len(sentence) for sentence in judged if sentence[0].islower())
    return _Habits(
        unstopped < 0.5 * length or (len(sentences) == 2 and unstopped > 0 and ends_with_stop(sentences[1])),
        small < 0.25 * length,
    )


def _role(sentence: str, habits: _Habits, may_be_heading: bool, is_partial_quotation: bool) -> Role:
    if is_boilerplate(sentence):
        return Role.BOILERPLATE
    if sentence[-1] != "." and not ends_with_stop(sentence):
        if sentence[-1] in ":：":
            return Role.FRAGMENT
        if habits.ends_with_stops:
            is_heading = may_be_heading and len(sentence) <= _LONGEST_HEADING and sentence[-1] not in ",;"
            return Role.HEADING if is_heading else Role.FRAGMENT
    if is_partial_quotation or _has_open_bracket(sentence):
        return Role.FRAGMENT
    if sentence[0].islower() and habits.starts_with_capitals:
        word = sentence.partition(" ")[0].rstrip(",")
        if word.isalpha() and word.islower():  # "iPhone" and "p53" may start a sentence.
            return Role.FRAGMENT
    return Role.DEPENDENT if leans_on_previous(sentence) else Role.PROSE


def _has_open_bracket(sentence: str) -> bool:
    if "(" not in sentence and ")" not in sentence:
        return "[" in sentence and sentence.count("[") != sentence.count("]")
    surplus = sentence.count("(") - sentence.count(")")
    return surplus != 0 and not any(face in sentence for face in (":)", ":(", ";)", ":-)", ":-(", ";-)", "1)", "a)"))
