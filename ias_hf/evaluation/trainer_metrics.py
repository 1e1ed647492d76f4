"""A ready `compute_metrics` for `Seq2SeqTrainer`."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from .rouge_scores import Measure, rouge
from .text_statistics import summary_statistics

if TYPE_CHECKING:
    from transformers import EvalPrediction, PreTrainedTokenizerBase

# The signs of a run that games its reward or has collapsed to one output.
_LOGGED_STATISTICS = ("words", "repeated_trigrams", "distinct")


def rouge_metrics(
    tokenizer: "PreTrainedTokenizerBase", *, measure: Measure = "f1", stem: bool = True
) -> Callable[["EvalPrediction"], dict[str, float]]:
    """Return a `compute_metrics` for a trainer whose arguments set `predict_with_generate=True`.

    It reports the scores of `rouge`, with `words`, `repeated_trigrams` and `distinct` from `summary_statistics`.
    """
    return partial(_compute_metrics, tokenizer=tokenizer, measure=measure, stem=stem)


def _compute_metrics(
    output: "EvalPrediction", *, tokenizer: "PreTrainedTokenizerBase", measure: Measure, stem: bool
) -> dict[str, float]:
    predictions, references = _decode(output[0], tokenizer), _decode(output[1], tokenizer)
    statistics = summary_statistics(predictions)
    scores = rouge(predictions, references, measure=measure, stem=stem)
    return scores | {name: statistics[name] for name in _LOGGED_STATISTICS}


def _decode(token_ids: Any, tokenizer: "PreTrainedTokenizerBase") -> list[str]:
    if isinstance(token_ids, tuple):  # The model's other outputs follow the first.
        token_ids = token_ids[0]
    if isinstance(token_ids, list) and np.ndim(token_ids[0]) == 2:  # `eval_do_concat_batches=False` keeps batches.
        token_ids = [row for batch in token_ids for row in batch]
    rows = [np.asarray(row) for row in token_ids]
    if any(row.ndim != 1 for row in rows):
        raise ValueError("ROUGE needs rows of token ids, not logits: set predict_with_generate=True.")
    # The trainer pads labels, and the predictions of shorter batches, with -100, which tokenizers cannot decode.
    return [tokenizer.decode(row[row >= 0].tolist(), skip_special_tokens=True) for row in rows]
