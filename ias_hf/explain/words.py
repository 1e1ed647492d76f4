"""From a model's tokens to the words that a reader sees."""

import re
from bisect import bisect_right
from difflib import SequenceMatcher
from typing import NamedTuple

import torch
from tokenizers import Tokenizer
from torch import Tensor

from ..text.word_repair import HALF_CHARACTER, UNSPACED

_WORD = re.compile(rf"([{UNSPACED}]|[^\s{UNSPACED}]+)(\s*)")


class SourceWord(NamedTuple):
    text: str
    space: str  # what follows it
    attention: float  # summed over the words of the summary


class SummaryWord(NamedTuple):
    text: str
    space: str
    copy_share: float  # how much of its probability came from the pointer, from 0 to 1
    source: int | None  # the source word that it was copied from, or else the one most attended to
    attention: dict[int, float]  # by source word, without the faintest

    @property
    def is_copied(self) -> bool:
        return self.copy_share > 0.5


def split_words(text: str) -> list[tuple[str, str]]:
    """Each word, and the space after it."""
    return _WORD.findall(text)


def decode_with_offsets(tokenizer: Tokenizer, tokens: list[int]) -> tuple[str, list[tuple[int, int]]]:
    """The text of `tokens`, and the characters that each token wrote or helped to write."""
    # Decoding every prefix suits any tokenizer, and a summary is short.
    prefixes = tokenizer.decode_batch([tokens[:length] for length in range(len(tokens) + 1)])
    offsets = [
        (len(before.rstrip(HALF_CHARACTER)), len(after)) for before, after in zip(prefixes, prefixes[1:], strict=False)
    ]
    return prefixes[-1], offsets


def word_membership(text: str, offsets: list[tuple[int, int]]) -> Tensor:
    """[words, tokens], 1 where a token holds characters of a word."""
    spans = [word.span(1) for word in _WORD.finditer(text)]
    ends = [end for _, end in spans]
    membership = torch.zeros(len(spans), len(offsets))
    for token, (start, end) in enumerate(offsets):
        word = bisect_right(ends, start)
        while start < end and word < len(spans) and spans[word][0] < end:
            membership[word, token] = 1
            word += 1
    return membership


def align(words: list[str], written: list[str]) -> list[int]:
    """For each word of a finished summary, its position among the words that the search wrote."""
    positions = []
    for _, start, end, written_start, written_end in SequenceMatcher(None, words, written, False).get_opcodes():
        positions += [max(min(written_start + step, written_end - 1), 0) for step in range(end - start)]
    return positions
