"""Where the words and sentences of one source lie among its tokens.

A set of token positions is one Python integer, with bit i for position i. So "the positions that follow these and hold
that token" is `(these << 1) & positions_of[token]`, which costs next to nothing at each step of a search.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from itertools import accumulate

import numpy as np

from ..text.sentences import sentence_spans
from ..text.words import FUSES, HALF_CHARACTER, OPENING, WORD_PATTERN
from .spelling import Spelling


class SourceWords:
    """The source's text, and the sets of positions that the rules of `copying` need.

    Args:
        spelling: The model's.
        tokens: The source, without padding.
        unwritable: Tokens that no summary may hold, such as the unknown one. A word with one cannot be copied.
    """

    def __init__(self, spelling: Spelling, tokens: list[int], unwritable: Collection[int]) -> None:
        self.positions_of = positions_by_token(enumerate(tokens))
        self.pieces = spelling.pieces(tokens)
        barred = [at for at, piece in enumerate(self.pieces) if HALF_CHARACTER in piece]
        for token in self.positions_of.keys() & {*unwritable, *spelling.special}:
            for position in members(self.positions_of[token]):
                self.pieces[position] = "_" if token in unwritable else " "  # an unknown token stands for letters
                barred.append(position)
        self.text = "".join(self.pieces)
        self.offsets = list(accumulate(map(len, self.pieces), initial=0))

        boundaries = self._boundaries()
        self.word_ends = as_set(boundaries) >> 1  # punctuation counts as a word of its own here
        self.writable = (1 << len(tokens)) - 1
        for position in barred:
            self.writable &= ~span_around(position, self.word_ends)
        self.word_starts = (self.word_ends << 1 | 1) & self.writable
        # Those that cannot fuse with whatever was written before them.
        self.separate_starts = self.word_starts & ~as_set(
            at for at in boundaries[:-1] if self.pieces[at][:1] != " " and FUSES.match(self.text, self.offsets[at])
        )
        # Those at which a summary can open: a word, or the quote or bracket before one.
        openings = as_set(at for at in boundaries[:-1] if OPENING.match(self.text, self.offsets[at]))
        self.openings = openings & self.word_starts

        self.sentences = sentence_spans(self.text)
        last_tokens = as_set(bisect_left(self.offsets, end) - 1 for _, end in self.sentences)
        self.sentence_ends = last_tokens & self.word_ends | 1 << len(tokens) - 1

    def position_at(self, offset: int) -> int | None:
        """The token that starts at this offset into `text`, if one does."""
        position = bisect_left(self.offsets, offset)
        return position if self.offsets[position] == offset else None

    def _boundaries(self) -> list[int]:
        """The positions before which no word and no character goes on, and lastly the number of tokens."""
        offsets, beyond = np.array(self.offsets), len(self.text) + 1
        spans = np.array([*(word.span() for word in WORD_PATTERN.finditer(self.text)), (beyond, beyond)])
        is_boundary = spans[np.searchsorted(spans[:, 1], offsets, side="right"), 0] >= offsets
        is_boundary[1:-1] &= offsets[1:-1] > offsets[:-2]  # a token with no text is the first part of a character
        return is_boundary.nonzero()[0].tolist()


def positions_by_token(tokens: Iterable[tuple[int, int]]) -> dict[int, int]:
    """The set of positions of each token, from pairs of a position and its token."""
    positions_of: dict[int, int] = {}
    for position, token in tokens:
        positions_of[token] = positions_of.get(token, 0) | 1 << position
    return positions_of


def as_set(positions: Iterable[int]) -> int:
    """These positions as one integer."""
    return sum(1 << position for position in set(positions))


def members(positions: int) -> Iterator[int]:
    """The positions of a set, the last first."""
    while positions:
        yield (position := positions.bit_length() - 1)
        positions ^= 1 << position


def span_around(position: int, ends: int) -> int:
    """All positions of the word or sentence that holds this one, given the last position of each."""
    first, later = (ends & (1 << position) - 1).bit_length(), ends >> position
    return ((later & -later) << position + 1) - (1 << first)


def runs_ending_at(ends: int, length: int) -> int:
    """All positions of the runs of that length whose last positions are `ends`."""
    for _ in range(min(length, ends.bit_length()) - 1):
        ends |= ends >> 1
    return ends
