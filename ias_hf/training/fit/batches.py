"""Pairs as the model trains on them: token ids, in batches of like length, in an order fixed by the seed."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedTokenizerBase

from ...data import Pair
from ...model.configuration_ias import IASConfig
from ...model.output_layer import IGNORED_LABEL
from ...text.reflow import reflow

Example = tuple[Tensor, Tensor]  # the ids of a source and of its summary
Batch = dict[str, Tensor]

_BATCHES_SORTED_TOGETHER = 32


@dataclass(frozen=True)
class PairEncoder:
    """Gives a source the ids that the pipeline would, and cuts both sides to their limits."""

    tokenizer: PreTrainedTokenizerBase
    config: IASConfig
    max_source_length: int
    max_summary_length: int

    def encode(self, pairs: Sequence[Pair]) -> list[Example]:
        if not pairs:
            return []
        texts = [reflow(pair.text) if self.config.reflow_text else pair.text for pair in pairs]
        sources = self._ids(texts, self.max_source_length)
        # The one extra token is cut off again, so that a shortened summary does not teach ending in mid-sentence.
        summaries = self._ids([pair.summary for pair in pairs], self.max_summary_length + 1)
        return [(source, ids[: self.max_summary_length]) for source, ids in zip(sources, summaries, strict=True)]

    def pad(self, examples: Sequence[Example]) -> Batch:
        sources, summaries = map(list, zip(*examples, strict=True))
        return {
            "input_ids": pad_sequence(sources, True, self.config.pad_token_id).long(),
            "attention_mask": pad_sequence([torch.ones_like(ids) for ids in sources], True).long(),
            "labels": pad_sequence(summaries, True, IGNORED_LABEL).long(),
        }

    def _ids(self, texts: list[str], limit: int) -> list[Tensor]:
        rows = self.tokenizer(texts, truncation=True, max_length=limit, return_attention_mask=False)["input_ids"]
        self.tokenizer.backend_tokenizer.no_truncation()  # or the limit would be saved with the tokenizer
        return [torch.tensor(row, dtype=torch.int32) for row in rows]


def like_lengths(examples: Sequence[Example], batch_size: int) -> list[list[Example]]:
    """Group by source length and then by summary length, so that neither side is mostly padding."""
    by_source = sorted(examples, key=lambda example: len(example[0]))
    groups = [sorted(group, key=lambda example: len(example[1])) for group in _slices(by_source, 4 * batch_size)]
    return [batch for group in groups for batch in _slices(group, batch_size)]


def training_batches(
    pairs: Sequence[Pair], encoder: PairEncoder, batch_size: int, seed: int, first_step: int = 0
) -> Iterator[Batch]:
    """Batches without end, from any step on. A pair is encoded when first drawn, so a large corpus starts at once."""
    encoded: dict[int, Example] = {}
    first_epoch, skipped = divmod(first_step, -(-len(pairs) // batch_size))
    for epoch in itertools.count(first_epoch):
        order = np.random.default_rng([seed, epoch]).permutation(len(pairs)).tolist()
        for number, rows in enumerate(_slices(order, _BATCHES_SORTED_TOGETHER * batch_size)):
            if skipped >= _BATCHES_SORTED_TOGETHER:
                skipped -= _BATCHES_SORTED_TOGETHER
                continue
            new = [row for row in rows if row not in encoded]
            encoded.update(zip(new, encoder.encode([pairs[row] for row in new]), strict=True))
            batches = like_lengths([encoded[row] for row in rows], batch_size)
            for index in np.random.default_rng([seed, epoch, number + 1]).permutation(len(batches))[skipped:]:
                yield encoder.pad(batches[index])
            skipped = 0


def _slices(items: list, size: int) -> list[list]:
    return [items[start : start + size] for start in range(0, len(items), size)]
