"""Lengths, search and optimizer settings that suit the data and the kind of model."""

import bisect
import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
from transformers import PreTrainedConfig, PreTrainedTokenizerBase

from ...data import InputError, Pair
from ...extractive.budget import plan_budget
from ...extractive.options import SentenceOptions
from ...extractive.words import count_words
from ...model.configuration_ias import IASConfig
from ...pipeline.sources import SourceReader
from .batches import PairEncoder
from .options import FitOptions

_MEASURED_PAIRS, _MEASURED_LONG_PAIRS = 1000, 200
_LONGEST_SUMMARY, _LONGEST_CHOSEN_SUMMARY = 256, 1024
# Tokens of a text to train on: for IAS when rewriting and when choosing sentences, and for a Transformer.
_LONGEST_SOURCE, _LONGEST_DOCUMENT, _LONGEST_TRANSFORMER_SOURCE = 1024, 4096, {"cpu": 256, "gpu": 512}
# Repeating an n-gram is forbidden only if hardly any reference does it.
_TOLERATED_REPEATS = 0.03
_LEARNING_RATE, _FINE_TUNING_RATE = 4e-3, 1e-3
# T5's weights are far larger than those of BART and most others, and so are the steps that suit them.
_T5_RATE, _TRANSFORMER_RATE = 5e-4, 5e-5
# The sentence pointer stops short of its budget, and a little more than the references' length scores best.
_BUDGET_PER_REFERENCE_WORD = 1.5


@dataclass(frozen=True)
class Settings:
    """What a run derives from the data. Lengths are in tokens."""

    rewrite: bool
    max_source_length: int
    max_summary_length: int
    no_repeat_ngram_size: int
    batch_size: int
    learning_rate: float
    share_of_texts_cut: float

    @property
    def search(self) -> dict[str, Any]:
        """Options of `generate` for the cheapest search. There is no minimum length: the model learns when to stop."""
        if not self.rewrite:
            return {}
        return {
            "num_beams": 1,
            "no_repeat_ngram_size": self.no_repeat_ngram_size,
            "max_length": self.max_summary_length + 1,  # it counts the start token
        }

    def describe(self) -> str:
        return (
            f"Training reads the first {self.max_source_length:,} tokens of a text ({self.share_of_texts_cut:.0%} are "
            f"longer; see --max-source-length) in batches of {self.batch_size}."
        ) + (f" Summaries have up to {self.max_summary_length} tokens." if self.rewrite else "")


def derive_settings(
    pairs: Sequence[Pair],
    tokenizer: PreTrainedTokenizerBase,
    config: PreTrainedConfig,
    options: FitOptions,
    *,
    rewrite: bool = True,
    is_new: bool = True,
    on_cpu: bool = True,
) -> Settings:
    """Measure a sample of the training pairs, and fill in whatever the options leave open.

    Args:
        pairs: The training pairs.
        tokenizer, config: The model's.
        options: The user's choices, which win.
        rewrite: Whether the model is to write word by word, as against choosing sentences.
        is_new: Whether its weights are untrained.
        on_cpu: Whether it trains on a CPU, where a Transformer can afford only short texts and small batches.
    """
    is_ias = isinstance(config, IASConfig)
    sample = random.Random(0).sample(pairs, min(len(pairs), _MEASURED_PAIRS if rewrite else _MEASURED_LONG_PAIRS))
    longest_source = _longest_source(config, options, rewrite, on_cpu)
    longest_summary = min(
        _LONGEST_SUMMARY if rewrite else _LONGEST_CHOSEN_SUMMARY, SourceReader.read_length(config) - 1
    )
    examples = PairEncoder(tokenizer, config, longest_source + 1, longest_summary, rewrite).encode(sample)
    source_lengths = np.array([len(source) for source, _ in examples])
    summaries = [summary.tolist() for _, summary in examples]
    source_limit = options.max_source_length or min(_limit(source_lengths, 0.98), longest_source)
    if not is_ias:
        batch_size, rate = 4 if on_cpu else 16, _T5_RATE if "t5" in config.model_type else _TRANSFORMER_RATE
    else:
        # Few pairs need more steps from each epoch; with many short ones, the cost of a step itself matters more.
        batch_size = (
            16 if len(pairs) < 1000 or not rewrite else 64 if len(pairs) > 10_000 and source_lengths.mean() < 64 else 32
        )
        rate = _LEARNING_RATE if is_new else _FINE_TUNING_RATE
    return Settings(
        rewrite=rewrite,
        max_source_length=source_limit,
        max_summary_length=min(_limit([len(summary) for summary in summaries], 0.99), longest_summary),
        no_repeat_ngram_size=next((n for n in (2, 3, 4) if _repeating_share(summaries, n) <= _TOLERATED_REPEATS), 0),
        batch_size=options.batch_size or batch_size,
        learning_rate=options.learning_rate or rate,
        share_of_texts_cut=float((source_lengths > source_limit).mean()),
    )


def summary_words_for(pairs: Sequence[Pair]) -> int:
    """The config's `summary_words` under which chosen sentences come to about the length of these summaries."""
    sample = random.Random(0).sample(pairs, min(len(pairs), _MEASURED_LONG_PAIRS))
    text_words = [count_words(pair.text) for pair in sample]
    wanted = _BUDGET_PER_REFERENCE_WORD * fmean(count_words(pair.summary) for pair in sample)

    def mean_budget(summary_words: int) -> float:
        return fmean(plan_budget(words, summary_words, SentenceOptions()).planned for words in text_words)

    candidates = range(1, 4 * math.ceil(wanted) + 2)
    return candidates[min(bisect.bisect_left(candidates, wanted, key=mean_budget), len(candidates) - 1)]


def _longest_source(config: PreTrainedConfig, options: FitOptions, rewrite: bool, on_cpu: bool) -> int:
    if isinstance(config, IASConfig):
        return options.max_source_length or (_LONGEST_SOURCE if rewrite else _LONGEST_DOCUMENT)
    most = SourceReader.read_length(config)
    if (options.max_source_length or 0) > most:
        raise InputError(f"--max-source-length can be at most {most:,} for this model")
    return options.max_source_length or min(_LONGEST_TRANSFORMER_SOURCE["cpu" if on_cpu else "gpu"], most)


def _limit(lengths: Any, quantile: float) -> int:
    """With room to spare, since unseen text breaks into more tokens than the tokenizer's own training text."""
    return math.ceil(1.2 * np.quantile(lengths, quantile))


def _repeating_share(summaries: list[list[int]], size: int) -> float:
    def repeats(ids: list[int]) -> bool:
        ngrams = [tuple(ids[start : start + size]) for start in range(len(ids) - size + 1)]
        return len(set(ngrams)) < len(ngrams)

    return sum(map(repeats, summaries)) / len(summaries)
