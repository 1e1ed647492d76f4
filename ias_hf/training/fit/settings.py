"""Lengths, search and optimizer settings that suit the data."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from transformers import PreTrainedTokenizerBase

from ...data import Pair
from ...model.configuration_ias import IASConfig
from .batches import PairEncoder
from .options import FitOptions

_MEASURED_PAIRS = 2000
_LONGEST_SOURCE, _LONGEST_SUMMARY = 1024, 256
# Repeating an n-gram is forbidden only if hardly any reference does it.
_TOLERATED_REPEATS = 0.03
_LEARNING_RATE, _FINE_TUNING_RATE = 4e-3, 1e-3


@dataclass(frozen=True)
class Settings:
    """Lengths are in tokens."""

    max_source_length: int
    max_summary_length: int
    no_repeat_ngram_size: int
    batch_size: int
    learning_rate: float
    share_of_texts_cut: float

    @property
    def search(self) -> dict[str, Any]:
        """Options of `generate`. There is no minimum length: the model learns when to stop."""
        return {
            "no_repeat_ngram_size": self.no_repeat_ngram_size,
            "max_length": self.max_summary_length + 1,  # it counts the start token
        }

    def describe(self) -> str:
        return (
            f"Training reads the first {self.max_source_length:,} tokens of a text ({self.share_of_texts_cut:.0%} are "
            f"longer; see --max-source-length) in batches of {self.batch_size}. "
            f"Summaries have up to {self.max_summary_length} tokens."
        )


def derive_settings(
    pairs: Sequence[Pair], tokenizer: PreTrainedTokenizerBase, config: IASConfig, options: FitOptions
) -> Settings:
    sample = random.Random(0).sample(pairs, min(len(pairs), _MEASURED_PAIRS))
    longest_source = options.max_source_length or _LONGEST_SOURCE
    examples = PairEncoder(tokenizer, config, longest_source + 1, _LONGEST_SUMMARY).encode(sample)
    source_lengths = np.array([len(source) for source, _ in examples])
    summaries = [summary.tolist() for _, summary in examples]
    source_limit = options.max_source_length or min(_limit(source_lengths, 0.98), _LONGEST_SOURCE)
    # Few pairs need more steps from each epoch; with many short ones, the cost of a step itself matters more.
    batch_size = 16 if len(pairs) < 1000 else 64 if len(pairs) > 10_000 and source_lengths.mean() < 64 else 32
    return Settings(
        max_source_length=source_limit,
        max_summary_length=min(_limit([len(summary) for summary in summaries], 0.99), _LONGEST_SUMMARY),
        no_repeat_ngram_size=next((n for n in (2, 3, 4) if _repeating_share(summaries, n) <= _TOLERATED_REPEATS), 0),
        batch_size=options.batch_size or batch_size,
        learning_rate=options.learning_rate or (_FINE_TUNING_RATE if options.model else _LEARNING_RATE),
        share_of_texts_cut=float((source_lengths > source_limit).mean()),
    )


def _limit(lengths: Any, quantile: float) -> int:
    """With room to spare, since unseen text breaks into more tokens than the tokenizer's own training text."""
    return math.ceil(1.2 * np.quantile(lengths, quantile))


def _repeating_share(summaries: list[list[int]], size: int) -> float:
    def repeats(ids: list[int]) -> bool:
        ngrams = [tuple(ids[start : start + size]) for start in range(len(ids) - size + 1)]
        return len(set(ngrams)) < len(ngrams)

    return sum(map(repeats, summaries)) / len(summaries)
