"""Rules for copying from one source: which tokens may come next, given those written so far.

Each rule is an automaton. Its sets of positions are integers, as `source_words` explains.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..text.anaphora import leans_on_previous
from ..text.boilerplate import is_boilerplate
from ..text.clauses import find_cuts
from ..text.quotations import find_partial_quotations
from ..text.sentences import ends_with_stop
from ..text.words import ALPHANUMERIC, ENDS_IN_GAP, OPENING, WORD_PATTERN
from .source_words import SourceWords, as_set, members, positions_by_token, runs_ending_at, span_around
from .spelling import ANY_KIND, BARE_WORD, END, FULL_STOP, PUNCTUATION, SPECIAL, SUFFIX, WORD, Spelling

# `OneSentence` draws on this many sentences that stand alone, the most salient, before it offers any others.
_SALIENT_SENTENCES = 6
# Added to a sentence's length when its salience is averaged, so that a few salient tokens do not make a sentence.
_SALIENCE_SMOOTHING = 8
_SPACED_WORD = re.compile(r"(?<= )\w+(?=[.,]?\s)")


class State(NamedTuple):
    """Where one hypothesis stands."""

    copyable: int  # the positions whose token may come next
    kinds: int  # the kinds of token that may be generated next, as in `spelling`
    is_whole: bool = True  # whether the last word is complete
    run: int = 0  # the positions at which the passage that it is copying ends
    run_length: int = 0
    used: int = 0  # the positions that it has copied before
    has_word: bool = True
    capitalizes: bool = False  # whether the next token may also be a position's own with a capital


class Rule:
    """The rule that allows everything, for a model that cannot copy or whose spelling is unknown."""

    tokens: Sequence[int] = ()  # at each position
    capitals: dict[int, int] = {}  # by position, the token with a capital
    start = State(0, ANY_KIND)

    def after(self, state: State, token: int) -> State:
        """The state once `token` is written. A token that the rule did not allow counts as a generated word."""
        return state

    def may_repeat(self, state: State, last: int, token: int) -> bool:
        """Whether `token` is exempt from the ban on repeated n-grams, where it would follow the token `last`."""
        return False

    def continues_copy(self, state: State, token: int) -> bool:
        """Whether `token` goes on with the passage that is being copied."""
        return False


class WholeWords(Rule):
    """A word is copied whole, or else generated: as one token, or in lower case from pieces that the source lacks.

    Args:
        spelling, tokens, unwritable: As for `SourceWords`.
        ngram_size: The n of the ban on repeats, or 0.
        limit: The most tokens in a summary.
    """

    def __init__(
        self, spelling: Spelling, tokens: list[int], unwritable: frozenset[int], ngram_size: int, limit: int
    ) -> None:
        self._spelling, self._ngram_size, self._own = spelling, ngram_size, frozenset(tokens)
        self.tokens = tokens + _other_spellings(spelling, tokens, unwritable)
        self._source = source = SourceWords(spelling, self.tokens, unwritable)
        # The first word must fit, or the limit would leave a blank.
        ends = source.word_ends & as_set(at for at, piece in enumerate(source.pieces) if ALPHANUMERIC.search(piece))
        fitting = source.openings & runs_ending_at(ends, limit)
        kinds = WORD | BARE_WORD | SPECIAL | (0 if source.openings else END)
        self.start = State(fitting or source.openings, kinds, has_word=False)

    def after(self, state: State, token: int) -> State:
        if state.kinds & SPECIAL and token in self._spelling.special:  # the first word is still to come
            return state._replace(kinds=state.kinds & ~SPECIAL)
        source = self._source
        live = state.copyable & source.positions_of.get(token, 0)
        run, run_length, used = (state.run << 1) & live, state.run_length + 1, state.used
        if not run or state.run & source.sentence_ends:
            if state.run_length >= self._ngram_size > 0:
                used |= runs_ending_at(state.run, state.run_length)
            run, run_length = live, 1
        text = source.pieces[live.bit_length() - 1] if live else self._spelling.texts[token]
        if run_length > 2 and text[-1:].isdigit() and not run & source.word_ends:
            live = run  # a number within a copied passage is that passage's, and not another that starts alike
        copyable, generated = (live << 1) & source.writable, self._kind(token) & state.kinds
        has_word = state.has_word or not copyable or ALPHANUMERIC.search(text) is not None
        if live and not generated and not (live & source.word_ends and has_word):
            return State(copyable, 0, False, run, run_length, used, has_word)
        kinds = WORD | PUNCTUATION | END
        if token in self._spelling.special or ENDS_IN_GAP.search(text):
            return State(copyable | source.word_starts, kinds | BARE_WORD, True, run, run_length, used)
        if generated & (WORD | BARE_WORD | SUFFIX) and text.islower():
            kinds |= SUFFIX
        return State(copyable | source.separate_starts, kinds, True, run, run_length, used)

    def may_repeat(self, state: State, last: int, token: int) -> bool:
        """A ban there would break a word, break off a passage not copied before, or swap a number for another."""
        exempt = ~self._source.word_starts
        if state.run_length >= self._ngram_size - 1:
            exempt |= (state.run << 1) & ~state.used
        if self._source.positions_of.get(token, 0) & state.copyable & exempt:
            return True
        kind, last_kind = self._spelling.kinds[token], self._spelling.kinds[last]
        # Punctuation may close a word, and a number, which is of no kind, may follow one. Neither can start a loop.
        return bool(not last_kind & PUNCTUATION if kind & PUNCTUATION else not kind and last_kind & WORD)

    def continues_copy(self, state: State, token: int) -> bool:
        return bool(self._source.positions_of.get(token, 0) & state.run << 1)

    def _kind(self, token: int) -> int:
        return self._spelling.kinds.item(token) & (PUNCTUATION if token in self._own else ANY_KIND)


class OneSentence(Rule):
    """Each written sentence is one of the source's, less some of the parts that `find_cuts` offers. None comes twice.

    Args:
        spelling, tokens, unwritable: As for `SourceWords`.
        salience: For each token, the model's probability that a summary copies it, if the model has one.
    """

    def __init__(
        self, spelling: Spelling, tokens: list[int], unwritable: frozenset[int], salience: np.ndarray | None
    ) -> None:
        self.tokens = tokens
        self._source = SourceWords(spelling, tokens, unwritable)
        self._begins, self._stops, self._skips = self._find_cuts()
        self._skip_starts = as_set(self._skips)
        self._preferred, self._followers = self._choose_sentences(salience)
        self.capitals = {position: spelling.capitalized(tokens[position]) for position in members(self._begins)}
        self._capital_positions = positions_by_token(self.capitals.items())
        self.start = self._between_sentences(0, 0)

    def after(self, state: State, token: int) -> State:
        source = self._source
        here = source.positions_of.get(token, 0) | (self._capital_positions.get(token, 0) if state.capitalizes else 0)
        live = (state.run << 1) & state.copyable & here or state.copyable & here
        if not live:  # a generated full stop
            return self._between_sentences(state.used, state.run)
        if ended := live & source.sentence_ends:
            if source.pieces[ended.bit_length() - 1][-1:].isalnum():  # it needs a full stop before another
                return State(0, FULL_STOP | END, True, ended, used=state.used)
            return self._between_sentences(state.used, ended)
        copyable = (live << 1) & source.writable
        if live & self._skip_starts:
            for position in members(live & self._skip_starts):
                copyable |= self._skips[position]
        kinds = FULL_STOP if live & self._stops or not copyable else 0
        return State(copyable, kinds, bool(live & source.word_ends), live, 0, state.used)

    def may_repeat(self, state: State, last: int, token: int) -> bool:
        """No sentence is used twice, so a ban could only break one."""
        return True

    def continues_copy(self, state: State, token: int) -> bool:
        return bool(self._source.positions_of.get(token, 0) & state.run << 1)

    def _between_sentences(self, used: int, positions: int) -> State:
        """The state after a sentence whose copy ended at any of these positions."""
        offered = self._preferred
        for position in members(positions):
            used |= (sentence := span_around(position, self._source.sentence_ends))
            offered |= self._followers.get(sentence.bit_length(), 0)
        unused = self._begins & ~used
        return State(unused & offered or unused, END if used or not unused else 0, used=used, capitalizes=True)

    def _find_cuts(self) -> tuple[int, int, dict[int, int]]:
        """The positions that may begin a sentence, those that may end one, and those to which each may skip ahead."""
        source = self._source
        begins = stops = 0
        skips: dict[int, int] = {}
        for start, end in source.sentences:
            cuts = find_cuts(source.text[start:end])
            for offset in cuts.starts:
                first = bisect_left(source.offsets, start + offset - source.text.endswith(" ", 0, start + offset))
                later = source.openings >> first
                begins |= (later & -later) << first
            for offset in cuts.stops:
                if position := source.position_at(start + offset):
                    stops |= 1 << position - 1
            for aside in cuts.asides:
                position, after = (source.position_at(start + offset) for offset in aside)
                if position and after and start + aside[1] < end:
                    skips[position - 1] = skips.get(position - 1, 0) | 1 << after & source.separate_starts
        return begins & (source.separate_starts | 1) or source.openings, stops & source.word_ends, skips

    def _choose_sentences(self, salience: np.ndarray | None) -> tuple[int, dict[int, int]]:
        """The positions to draw on, and by their first position the sentences that may only follow the one before."""
        source = self._source
        ends = sorted(position + 1 for position in members(source.sentence_ends & source.writable))
        spans = list(zip([0, *ends], ends, strict=False))
        if not ends_with_stop(source.text.rstrip()):  # the source may have been cut inside its last sentence
            del spans[-1:]
        texts = ["".join(source.pieces[start:end]).strip() or "*" for start, end in spans]
        merits = [0 if salience is None else salience[a:b].sum() / (b - a + _SALIENCE_SMOOTHING) for a, b in spans]
        in_quotations, standalone, followers = find_partial_quotations(texts), [], {}
        for index in sorted(range(len(spans)), key=lambda index: -merits[index]):
            if index in in_quotations or is_boilerplate(texts[index]):
                continue
            start, end = spans[index]
            if index and leans_on_previous(texts[index]):
                followers[start] = (1 << end) - (1 << start)
            else:
                standalone.append((1 << end) - (1 << start))
            if salience is not None and len(standalone) == _SALIENT_SENTENCES:
                break
        return sum(standalone), followers


def _other_spellings(spelling: Spelling, tokens: list[int], unwritable: frozenset[int]) -> list[int]:
    """Tokens for the source's words as a summary may need them: after a space, and with a capital or without."""
    if not unwritable.isdisjoint(tokens):  # the text of such a source does not hold its words as they were
        return []
    text = spelling.tokenizer.decode(tokens)
    known = dict.fromkeys(word for word in WORD_PATTERN.findall(text) if OPENING.match(word))
    cased = dict.fromkeys(form for word in known if word.isalpha() for form in (word.lower(), word.capitalize()))
    spaced = set(_SPACED_WORD.findall(text))
    others = [word for word in {**known, **cased} if word not in spaced]

    def spelt(some: list[str]) -> list[int] | None:
        # The first word comes twice, since some tokenizers give it no space.
        ids = spelling.tokenizer.encode(" ".join([*some[:1], *some]), add_special_tokens=False).ids
        return ids if spelling.tokenizer.decode(ids).split()[1:] == some else None

    # A tokenizer that drops or changes characters would offer a broken word.
    return spelt(others) or spelt([word for word in others if spelt([word])]) or []
