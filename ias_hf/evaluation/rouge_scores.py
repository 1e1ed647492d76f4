"""ROUGE (Lin, 2004) for any script, with the values of `rouge_score` on ASCII text."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from itertools import chain, pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ..text.sentences import split_sentences
from .inputs import References, as_pairs, require_some
from .subsequences import WordPositions, lcs_length, lcs_positions, word_positions
from .words import count_shared, split_words

Measure = Literal["f1", "recall", "precision"]
ROUGE_KINDS = ("rouge1", "rouge2", "rougeL", "rougeLsum")

# Enough for the texts that recur in a training step, without holding a whole corpus.
_MOST_CACHED_TEXTS = 256


def rouge(
    predictions: Iterable[str], references: References, *, measure: Measure = "f1", stem: bool = True
) -> dict[str, float]:
    """Return the mean `rouge1`, `rouge2`, `rougeL` and `rougeLsum` over all pairs, each from 0 to 1.

    Args:
        predictions: The summaries to score. One with no words scores 0.
        references: For each prediction a text, or a list of texts whose scores are averaged.
        measure: `"f1"`, `"recall"` or `"precision"`.
        stem: Whether to reduce English words to their Porter stems, as published scores do.

    For `rougeLsum` a text that holds a newline has one sentence a line. Any other text is split into sentences.
    """
    scores = rouge_per_pair(predictions, references, measure=measure, stem=stem)
    require_some(scores["rouge1"], "predictions")
    return {kind: float(values.mean()) for kind, values in scores.items()}


def rouge_per_pair(
    predictions: Iterable[str],
    references: References,
    *,
    kinds: Sequence[str] = ROUGE_KINDS,
    measure: Measure = "f1",
    stem: bool = True,
) -> dict[str, NDArray[np.float64]]:
    """Return, for each of `kinds` alone, an array with the score of every prediction. See `rouge` for the rest."""
    if not kinds or any(kind not in _OVERLAPS for kind in kinds):
        raise ValueError(f"kinds must be a list of names from {ROUGE_KINDS}, not {kinds!r}.")
    if measure not in _MEASURES:
        raise ValueError(f"measure must be one of {tuple(_MEASURES)}, not {measure!r}.")
    predictions, reference_groups = as_pairs(predictions, references)

    prepare = lru_cache(_MOST_CACHED_TEXTS)(partial(_Text, stem=stem, by_sentence="rougeLsum" in kinds))
    score = _MEASURES[measure]
    scores = {kind: np.zeros(len(predictions)) for kind in kinds}
    for row, (text, group) in enumerate(zip(predictions, reference_groups, strict=True)):
        prediction, prepared_group = prepare(text), [prepare(reference) for reference in group]
        for kind, values in scores.items():
            total = 0.0
            for reference in prepared_group:
                hits, predicted, expected = _OVERLAPS[kind](prediction, reference)
                if hits:
                    total += score(hits / predicted, hits / expected)
            values[row] = total / len(group)
    return scores


def rouge_signature(*, measure: Measure = "f1", stem: bool = True) -> str:
    """Name the settings, to print beside scores: ROUGE figures compare only when these agree."""
    return f"ROUGE {measure}, {'Porter stemming' if stem else 'no stemming'}, mean over pairs"


class _Text:
    """The words of a text, kept between the kinds of score and the pairs that share it."""

    def __init__(self, text: str, *, stem: bool, by_sentence: bool) -> None:
        pieces = split_sentences(text) if by_sentence and "\n" not in text else text.split("\n")
        self.sentences = [words for piece in pieces if (words := split_words(piece, stem=stem))]
        self.words = list(chain.from_iterable(self.sentences))
        self._sentence_positions: list[WordPositions] | None = None

    @property
    def sentence_positions(self) -> list[WordPositions]:
        if self._sentence_positions is None:
            self._sentence_positions = [word_positions(sentence) for sentence in self.sentences]
        return self._sentence_positions


# The units that both texts share, those in the prediction, and those in the reference.
_Overlap = tuple[int, int, int]


def _word_overlap(prediction: _Text, reference: _Text) -> _Overlap:
    return count_shared(prediction.words, reference.words), len(prediction.words), len(reference.words)


def _bigram_overlap(prediction: _Text, reference: _Text) -> _Overlap:
    hits = count_shared(pairwise(prediction.words), pairwise(reference.words))
    return hits, len(prediction.words) - 1, len(reference.words) - 1


def _lcs_overlap(prediction: _Text, reference: _Text) -> _Overlap:
    return lcs_length(word_positions(reference.words), prediction.words), len(prediction.words), len(reference.words)


def _summary_lcs_overlap(prediction: _Text, reference: _Text) -> _Overlap:
    """Lin's union LCS (section 3.2): a reference word is hit if it is in the LCS with any predicted sentence."""
    hit_words = []
    for sentence, positions in zip(reference.sentences, reference.sentence_positions, strict=True):
        union = 0
        for candidate in prediction.sentences:
            union |= lcs_positions(positions, candidate)
        while union:
            last = union.bit_length() - 1
            hit_words.append(sentence[last])
            union ^= 1 << last
    # One predicted word may be in an LCS with several reference sentences, but earns only one hit.
    return count_shared(prediction.words, hit_words), len(prediction.words), len(reference.words)


_OVERLAPS: dict[str, Callable[[_Text, _Text], _Overlap]] = {
    "rouge1": _word_overlap,
    "rouge2": _bigram_overlap,
    "rougeL": _lcs_overlap,
    "rougeLsum": _summary_lcs_overlap,
}
_MEASURES: dict[str, Callable[[float, float], float]] = {
    "f1": lambda precision, recall: 2 * precision * recall / (precision + recall),
    "recall": lambda precision, recall: recall,
    "precision": lambda precision, recall: precision,
}
