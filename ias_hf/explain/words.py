"""From a model's tokens to the words that a reader sees."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import torch
from tokenizers import Tokenizer
from torch import Tensor

from ..text.boundaries import ends_with_stop
from ..text.words import HALF_CHARACTER, UNSPACED

_WORD = re.compile(rf"([{UNSPACED}]|[^\s{UNSPACED}]+)(\s*)")
_LETTERS = re.compile(r"\w+")
_LONGEST_RUN = 60  # words that are enough to tell one place in a text from another


class SourceWord(NamedTuple):
    """A word that the model read."""

    text: str
    space: str  # what follows it
    attention: float  # summed over the words of the summary; for whole sentences, how near its own came to being chosen


class SummaryWord(NamedTuple):
    """A word of a summary, and where it came from."""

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


def locate(words: Sequence[str], text: str, spans: Iterable[tuple[int, int]]) -> dict[int, tuple[int, int]]:
    """Where each of the words that a model read stands within the `spans` of `text`, by its position in `words`.

    The model reads tidied sentences, perhaps out of order, so each run of words goes to its longest match in the
    text, and among equals to the next one.
    """
    found = [word.span(1) for span in spans for word in _WORD.finditer(text, *span)]
    keys: list[str | None] = [_key(text[start:end]) for start, end in found]
    occurrences = defaultdict(list)
    for position, key in enumerate(keys):
        occurrences[key].append(position)
    wanted, places = list(map(_key, words)), {}
    at = cursor = 0
    while at < len(words):
        candidates, run = occurrences[wanted[at]], wanted[at : at + _LONGEST_RUN]
        ahead = bisect_left(candidates, cursor)
        start, length = _longest_match(run, keys, candidates[ahead:] + candidates[:ahead])
        if length < len(run):  # The next sentence of a digest may only happen to start like the next of the text.
            length = max((end for end in range(1, length + 1) if ends_with_stop(words[at + end - 1])), default=length)
        for step in range(length):
            places[at + step], keys[start + step] = found[start + step], None
        at, cursor = at + max(length, 1), start + length if length else cursor
    return places


def _key(word: str) -> str:
    """A word without the stops and citation marks that tidying may add or remove."""
    letters = _LETTERS.search(word)
    return letters[0].lower() if letters else word


def _longest_match(run: list[str], keys: list[str | None], starts: list[int]) -> tuple[int, int]:
    """The first of `starts` from which most of `run` follows in `keys`, and the length of that."""
    best = 0, 0
    for start in starts:
        length = 0
        while length < len(run) and start + length < len(keys) and keys[start + length] == run[length]:
            length += 1
        if length > best[1]:
            best = start, length
        if length == len(run):
            break
    return best
