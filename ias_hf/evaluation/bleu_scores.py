"""Corpus-level BLEU-1 to BLEU-4 through `sacrebleu`."""

from collections.abc import Iterable
from itertools import zip_longest

from .inputs import References, as_pairs, require_some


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
    # Imported here so that training, which needs only ROUGE, does not load it.
    from sacrebleu.metrics.bleu import BLEU

    predictions, reference_groups = as_pairs(predictions, references)
    require_some(predictions, "predictions")
    if tokenize not in BLEU.TOKENIZERS:
        raise ValueError(f"tokenize must be one of {tuple(BLEU.TOKENIZERS)}, not {tokenize!r}.")

    # `force` silences a warning about tokenized text, which several summarization corpora are.
    scorer = BLEU(lowercase=lowercase, tokenize=tokenize, force=True)
    # sacrebleu wants all first references, then all second ones, with None where a prediction has fewer.
    corpus = scorer.corpus_score(predictions, list(zip_longest(*reference_groups)))
    scores = {}
    for order in range(1, scorer.max_ngram_order + 1):
        percent = BLEU.compute_bleu(
            corpus.counts, corpus.totals, corpus.sys_len, corpus.ref_len, scorer.smooth_method, max_ngram_order=order
        ).score
        scores[f"bleu{order}"] = min(percent / 100, 1.0)  # Rounding can put a perfect score just above 100.
    return scores
