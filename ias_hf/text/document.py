"""A text as the sentences that a summary may be made of."""

import re
from enum import IntEnum
from typing import NamedTuple

from .anaphora import leans_on_previous
from .boilerplate import heads_references, is_boilerplate, is_entry
from .boundaries import ends_with_stop, find_spans
from .layout import Block, Kind, find_blocks, on_one_line, speakers_among
from .markup import PlainText
from .quotations import find_partial_quotations
from .trims import has_citation_marks, trim

_LONGEST_HEADING = 100  # characters
_LONE_BRACKET = re.compile(r"[:;]-?[()]|(?:^| )[1-9a-e]\) ")  # A smiley, or "a)" in a list.

_Spans = list[tuple[int, int]]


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
    spans = [_spans_of(block, plain.text) for block in blocks]
    bodies = [on_one_line(plain.text[start:end]) for block_spans in spans for start, end in block_spans]
    if len(bodies) > 1:
        is_cited = has_citation_marks(plain.text)
        bodies = [trim(body, is_cited) for body in bodies]
    texts_and_roles = zip(bodies, _roles(plain.text, blocks, spans, bodies), strict=True)

    labels = [
        on_one_line(plain.text[each.start : each.body].rstrip()) + " " if each.kind is Kind.TURN else ""
        for each in blocks
    ]
    speakers = speakers_among(labels)

    sentences = []
    for paragraph, (block, block_spans, label) in enumerate(zip(blocks, spans, labels, strict=True)):
        block_spans[0] = block.start, block_spans[0][1]  # The first span holds the bullet or name too.
        for (start, end), (body, role) in zip(block_spans, texts_and_roles, strict=False):
            if label and label not in speakers and start != block.start:
                # "Myth:" may or may not govern its line's later sentences, so they are shown only after the first.
                role = max(role, Role.DEPENDENT)
            else:
                body = label + body
            if plain.is_changed:
                start, end = plain.source_span(start, end)
            sentences.append(Sentence(body, start, end, paragraph, role))
    return sentences


def _spans_of(block: Block, text: str) -> _Spans:
    return [(block.body, block.end)] if block.kind is Kind.HEADING else find_spans(text, block.body, block.end)


def _roles(text: str, blocks: list[Block], spans: list[_Spans], sentences: list[str]) -> list[Role]:
    """The role of each sentence, from its own words and then from its paragraph."""
    habits = _habits(sentences, is_dialogue=bool(blocks) and blocks[-1].kind is Kind.TURN)
    partial = find_partial_quotations(sentences)
    roles = [_role(sentence, habits, index in partial) for index, sentence in enumerate(sentences)]
    if roles and roles[0] is Role.DEPENDENT:
        roles[0] = Role.PROSE  # There is nothing before it that could help.
    first, follows_references = 0, False
    for block, count in zip(blocks, map(len, spans), strict=True):
        may_be_heading = count == 1 and roles[first] is Role.FRAGMENT and block.start == block.body
        if block.kind is Kind.HEADING or (may_be_heading and first + 1 < len(roles) and _is_title(sentences[first])):
            roles[first] = Role.HEADING
            if heads_references(sentences[first]):
                follows_references = block.start > len(text) / 5  # An earlier one is in the table of contents.
            elif block.kind is Kind.HEADING or sentences[first].lower().startswith("appendix"):
                follows_references = False
        elif len(blocks) > 1 and is_entry(text, block.body, block.end, follows_references):
            roles[first : first + count] = [Role.BOILERPLATE] * count
        first += count
    return roles


def _is_title(line: str) -> bool:
    return len(line) <= _LONGEST_HEADING and line[-1] not in ",;:" and not ends_with_stop(line)


def _habits(sentences: list[str], is_dialogue: bool) -> _Habits:
    # By length, so that a few headings do not outvote the prose. The last sentence may have been cut off.
    judged = sentences if len(sentences) < 2 or ends_with_stop(sentences[-1]) else sentences[:-1]
    length = sum(map(len, judged))
    unstopped = sum([len(sentence) for sentence in judged if sentence[-1] != "." and not ends_with_stop(sentence)])
    small = sum([len(sentence) for sentence in judged if sentence[0].islower()])
    if is_dialogue:  # People who chat leave out many a full stop and capital.
        return _Habits(unstopped < 0.1 * length, small < 0.1 * length)
    return _Habits(unstopped < 0.5 * length, small < 0.25 * length)


def _role(sentence: str, habits: _Habits, is_partial_quotation: bool) -> Role:
    if is_boilerplate(sentence):
        return Role.BOILERPLATE
    if sentence[-1] != "." and (sentence[-1] in ":：" or (habits.ends_with_stops and not ends_with_stop(sentence))):
        return Role.FRAGMENT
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
    return sentence.count("(") != sentence.count(")") and not _LONE_BRACKET.search(sentence)
