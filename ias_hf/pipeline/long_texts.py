"""Condensing a text that is too long for one read, in time linear in its length.

The model summarizes every part. Each part then leaves a note of its own sentences: those that the summary drew on, and,
since a model favours the start of what it reads, those whose words most set the part apart from the others. For the
same reason the digest, which the model summarizes in the end, holds the strongest notes first and not the earliest.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice

from ..text.sentences import split_sentences

CountTokens = Callable[[str], int]

_WORD = re.compile(r"[^\W\d_]{2,}")
# A sentence, or as much of an endless one as ends at a space.
_PIECE = re.compile(r"\S.{0,599}(?!\S)|\S{1,600}")
# The sentences chosen for their words: so many from all parts together, but at least so many from each.
_STRONG_SENTENCES, _STRONG_SENTENCES_PER_PART = 24, 4
# A sentence or a note with less than this share of the greatest strength is filler.
_WEAK_SHARE = 0.3
# Documents tend to open with their point.
_OPENING_BONUS = 1.5


def condense(
    texts: Iterable[str], length: int, count_tokens: CountTokens, summarize: Callable[[Iterable[str]], Iterator[str]]
) -> Iterator[str]:
    """A digest of each whole text in at most `length` tokens. `summarize` is given parts of that length."""
    documents = [list(_pack(split_sentences(text), length, count_tokens)) for text in texts]
    summaries = summarize(" ".join(part) for parts in documents for part in parts)  # in one stream, to fill batches
    for parts in documents:
        sentences = _strongest_notes(parts, list(islice(summaries, len(parts))))
        yield " ".join(next(_pack(sentences, length, count_tokens)))


def _strongest_notes(parts: list[list[str]], summaries: list[str]) -> list[str]:
    """Their sentences, each once."""
    if len(parts) == 1:  # The text was mostly white space.
        return parts[0]
    weights = _word_weights(parts)
    size = max(_STRONG_SENTENCES // len(parts), _STRONG_SENTENCES_PER_PART)
    notes = [_note(part, summary, size, weights) for part, summary in zip(parts, summaries, strict=True)]
    strengths = [_strength(" ".join(note), weights) for note in notes]
    strengths[0] *= _OPENING_BONUS
    return list(dict.fromkeys(sentence for at in _ranking(strengths) for sentence in notes[at]))


def _pack(sentences: Iterable[str], length: int, count_tokens: CountTokens) -> Iterator[list[str]]:
    """Runs of sentences of at most `length` tokens each. There is always one."""
    part: list[str] = []
    used = 0
    for sentence in sentences:
        for piece, tokens in _fitting(_PIECE.findall(sentence), length, count_tokens):
            if part and used + tokens > length:
                yield part
                part, used = [], 0
            part.append(piece)
            used += tokens
    yield part


def _fitting(pieces: list[str], length: int, count_tokens: CountTokens) -> Iterator[tuple[str, int]]:
    """Each piece with its number of tokens, halved as often as it takes to fit."""
    for piece in pieces:
        tokens, middle = count_tokens(piece), len(piece) // 2
        if tokens <= length or not middle:
            yield piece, tokens
        else:
            yield from _fitting([piece[:middle], piece[middle:]], length, count_tokens)


def _word_weights(parts: list[list[str]]) -> dict[str, float]:
    """TF-IDF: high for a word that recurs, but not in every part."""
    uses: Counter[str] = Counter()
    parts_using: Counter[str] = Counter()
    for part in parts:
        words = _words(" ".join(part))
        uses.update(words)
        parts_using.update(set(words))
    return {
        word: math.log1p(uses[word] / count) * math.log((len(parts) + 1) / count) for word, count in parts_using.items()
    }


def _note(part: list[str], summary: str, size: int, weights: Mapping[str, float]) -> list[str]:
    ranking = _ranking([_strength(sentence, weights) for sentence in part])
    chosen = set(ranking[:size])
    vocabularies = {at: set(_words(part[at])) for at in sorted(ranking)}
    for sentence in split_sentences(summary):
        words = _words(sentence)
        shared = {at: len(vocabulary.intersection(words)) for at, vocabulary in vocabularies.items()}
        chosen.add(max(shared, key=shared.__getitem__))
    return [part[at] for at in sorted(chosen)]


def _ranking(strengths: list[float]) -> list[int]:
    """The positions of all but the filler, strongest first."""
    least = _WEAK_SHARE * max(strengths)
    return sorted((at for at, strength in enumerate(strengths) if strength >= least), key=lambda at: -strengths[at])


def _strength(text: str, weights: Mapping[str, float]) -> float:
    words = _words(text)
    # fsum, because the order of a set differs between processes and would change the rounding.
    return math.fsum(weights.get(word, 0) for word in set(words)) / math.sqrt(len(words) + 1)


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())
