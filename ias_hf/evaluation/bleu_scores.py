"""Corpus-level BLEU-1 to BLEU-4 with the tokenizers, formula and values of `sacrebleu`."""

from collections import Counter
from collections.abc import Iterable
from functools import cache, reduce
from operator import or_

from .inputs import References, as_pairs, require_some
from .words import count_shared, ngrams


def bleu(
    predictions: Iterable[str], references: References, *, lowercase: bool = True, tokenize: str = "13a"
) -> dict[str, float]:
    """Return `bleu1` to `bleu4`, each from 0 to 1. BLEU-n combines the precisions of 1-grams to n-grams.

    Args:
        predictions: The summaries to score.
        references: For each prediction a text or a list of texts.
        lowercase: Whether to ignore capitals, as ROUGE does.
        tokenize: The name of a `sacrebleu` tokenizer. Text without spaces needs `"zh"` or `"char"`.
    """
    predictions, reference_groups = as_pairs(predictions, references)
    require_some(predictions, "predictions")
    return BleuScorer(reference_groups, lowercase=lowercase, tokenize=tokenize).score(predictions)


class BleuScorer:
    """Scores several systems against references that it prepares once. `bleu` describes the arguments."""

    def __init__(self, reference_groups: list[list[str]], *, lowercase: bool = True, tokenize: str = "13a") -> None:
        # Imported here so that training, which needs only ROUGE, does not load it.
        from sacrebleu.metrics.bleu import BLEU

        if tokenize not in BLEU.TOKENIZERS:
            raise ValueError(f"tokenize must be one of {tuple(BLEU.TOKENIZERS)}, not {tokenize!r}.")
        self._lowercase, self._by_word = lowercase, tokenize == "13a"
        self._bleu = BLEU(tokenize=tokenize)
        self._tokenizer = cache(self._bleu.tokenizer)
        self._references = [[self._tokens(text) for text in group] for group in reference_groups]

    def score(self, predictions: list[str]) -> dict[str, float]:
        """Return `bleu1` to `bleu4` of one prediction for each group of references."""
        orders = range(1, self._bleu.max_ngram_order + 1)
        hits, totals, reference_length = [0] * len(orders), [0] * len(orders), 0
        for tokens, group in zip(map(self._tokens, predictions), self._references, strict=True):
            # The reference nearest in length counts, and of two such the shorter.
            reference_length += min((abs(len(each) - len(tokens)), len(each)) for each in group)[1]
            for order in orders:
                hits[order - 1] += count_shared(_allowed_ngrams(group, order), ngrams(tokens, order))
                totals[order - 1] += max(0, len(tokens) - order + 1)
        statistics = hits, totals, totals[0], reference_length, self._bleu.smooth_method
        percents = (self._bleu.compute_bleu(*statistics, max_ngram_order=order).score for order in orders)
        # Rounding can put a perfect score just above 100.
        return {f"bleu{order}": min(percent / 100, 1.0) for order, percent in enumerate(percents, 1)}

    def _tokens(self, text: str) -> list[str]:
        text = (text.lower() if self._lowercase else text).rstrip()
        # The default tokenizer is slow, but looks past no white space except after "-", so words can be cached.
        pieces = text.split() if self._by_word and "-\n" not in text and "<" not in text else [text]
        return " ".join(map(self._tokenizer, pieces)).split()


def _allowed_ngrams(references: list[list[str]], order: int) -> Iterable[tuple[str, ...]]:
    """Each n-gram as often as the reference that has most of it."""
    if len(references) == 1:
        return ngrams(references[0], order)
    return reduce(or_, (Counter(ngrams(each, order)) for each in references)).elements()
