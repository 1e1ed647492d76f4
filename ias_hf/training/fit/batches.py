"""Pairs as the model trains on them: token ids, in batches of like length, in an order fixed by the seed."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedConfig, PreTrainedTokenizerBase

from ...data import Pair
from ...model.output_layer import IGNORED_LABEL
from ...pipeline.planning import task_defaults
from ...pipeline.tokenizing import TextEncoder
from ...text.reflow import reflow

Example = tuple[Tensor, Tensor]  # the ids of a source and of its summary
Batch = dict[str, Tensor]

_BATCHES_SORTED_TOGETHER = 32


@dataclass(frozen=True)
class PairEncoder:
    """Gives a source the ids that the pipeline would, and cuts both sides to their limits.

    Args:
        tokenizer, config: The model's.
        max_source_length, max_summary_length: In tokens.
        rewrite: False leaves the texts' layout as it is, since the sentence pointer reads that itself.
    """

    tokenizer: PreTrainedTokenizerBase
    config: PreTrainedConfig
    max_source_length: int
    max_summary_length: int
    rewrite: bool = True

    def encode(self, pairs: Sequence[Pair]) -> list[Example]:
        """The ids of each pair's text and first summary."""
        if not pairs:
            return []
        reflows, prefix = self.rewrite and getattr(self.config, "reflow_text", False), task_defaults(self.config).prefix
        texts = [prefix + (reflow(pair.text) if reflows else pair.text) for pair in pairs]
        sources = [encoding.ids for encoding in self._text_encoder.encode(texts, self.max_source_length)]
        # Cut here and not by the tokenizer, which would add the end token and teach ending in mid-sentence.
        summaries = self.tokenizer(text_target=[pair.summary for pair in pairs], verbose=False)["input_ids"]
        return [
            (torch.tensor(source, dtype=torch.int32), torch.tensor(ids[: self.max_summary_length], dtype=torch.int32))
            for source, ids in zip(sources, summaries, strict=True)
        ]

    def pad(self, examples: Sequence[Example]) -> Batch:
        """The model's inputs for some encoded pairs, padded on the right."""
        sources, summaries = map(list, zip(*examples, strict=True))
        return {
            "input_ids": pad_sequence(sources, True, self.tokenizer.pad_token_id or 0).long(),
            "attention_mask": pad_sequence([torch.ones_like(ids) for ids in sources], True).long(),
            "labels": pad_sequence(summaries, True, IGNORED_LABEL).long(),
        }

    @cached_property
    def _text_encoder(self) -> TextEncoder:
        return TextEncoder(self.tokenizer)


def like_lengths(examples: Sequence[Example], batch_size: int) -> list[list[Example]]:
    """Group by source length and then by summary length, so that neither side is mostly padding."""
    by_source = sorted(examples, key=lambda example: len(example[0]))
    groups = [sorted(group, key=lambda example: len(example[1])) for group in _slices(by_source, 4 * batch_size)]
    return [batch for group in groups for batch in _slices(group, batch_size)]


def training_batches(
    pairs: Sequence[Pair], encoder: PairEncoder, batch_size: int, seed: int, first_step: int = 0
) -> Iterator[Batch]:
    """Batches without end. A pair is encoded when first drawn, so a large corpus starts at once.

    Args:
        pairs, encoder: The training pairs, and what gives them their ids.
        batch_size: Pairs in a batch.
        seed: Fixes the order of every epoch.
        first_step: How many batches to skip, for a resumed run.
    """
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
