"""From a stream of a caller's items to padded batches, in bounded memory."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

MAX_CHARACTERS = 20_000_000
_NOT_TEXT = re.compile("[\ud800-\udfff\ufeff]")
# Texts are sorted by length within a window, so a stream needs bounded memory.
_WINDOW_TEXTS, _WINDOW_CHARACTERS = 1024, 8_000_000
# Source tokens in a batch, padding included: on a CPU, and elsewhere. A Transformer caches keys and values for every
# layer and beam, which in BART is 0.4 MB a token, where IAS keeps 1 KB.
_IAS_BUDGETS, _TRANSFORMER_BUDGETS = (104_000, 250_000), (4_000, 12_000)
# A short text still takes a decoder row for each beam.
_LEAST_TOKENS_PER_TEXT = 128


def as_text(item: Any, row: int) -> str:
    """The item if it is text, and "" if it is blank or marks a missing cell."""
    if isinstance(item, str):
        if len(item) > MAX_CHARACTERS:
            raise ValueError(f"Text {row} has {len(item):,} characters, over the limit of {MAX_CHARACTERS:,}.")
        if not item.isascii():
            # No tokenizer takes half a surrogate pair, which an emoji cut in two leaves behind. A space in the place
            # of one, or of a byte-order mark, keeps every offset as it is in the caller's string.
            item = _NOT_TEXT.sub(" ", item)
        return "" if item.isspace() else item
    is_nan = isinstance(item, float | np.floating) and np.isnan(item)
    if item is None or is_nan or type(item).__name__ == "NAType":  # `pandas.NA`, without importing pandas
        return ""
    raise TypeError(f"Row {row} is a {type(item).__name__}, not a string.")


def windows(items: Iterable[Any], first: int = _WINDOW_TEXTS, most: int | None = None) -> Iterator[list[str]]:
    """Runs of consecutive items, as texts. Runs grow from `first` items to `most`, so that a stream answers early."""
    window, characters, size = [], 0, first
    for row, item in enumerate(items):
        window.append(as_text(item, row))
        characters += len(window[-1])
        if len(window) == size or characters >= _WINDOW_CHARACTERS:
            yield window
            window, characters, size = [], 0, min(4 * size, most or _WINDOW_TEXTS)
    if window:
        yield window


class SizedIterator(Iterator[Any]):
    """A dataset's results, whose number a progress bar can ask for."""

    def __init__(self, results: Iterator[Any], length: int) -> None:
        self._results, self._length = results, length

    def __next__(self) -> Any:
        return next(self._results)

    def __len__(self) -> int:
        return self._length


def batches(lengths: dict[int, int], model: PreTrainedModel, most_texts: int | None) -> Iterator[list[int]]:
    """Group the keys of `lengths`, longest first, so that no batch pads a text to much more than its length."""
    on_cpu, elsewhere = _IAS_BUDGETS if model.config.model_type == "ias" else _TRANSFORMER_BUDGETS
    budget = on_cpu if model.device.type == "cpu" else elsewhere
    batch: list[int] = []
    for key in sorted(lengths, key=lengths.__getitem__, reverse=True):
        if batch:
            width = max(lengths[batch[0]], _LEAST_TOKENS_PER_TEXT)
            is_full = len(batch) == most_texts if most_texts else (len(batch) + 1) * width > budget
            if is_full or 3 * max(lengths[key], _LEAST_TOKENS_PER_TEXT) < width:
                yield batch
                batch = []
        batch.append(key)
    if batch:
        yield batch


def pad(sources: Sequence[list[int]], pad_token: int | None) -> dict[str, Tensor]:
    """The inputs of `generate`, padded on the right."""
    lengths = np.array([len(ids) for ids in sources])
    mask = np.arange(lengths.max()) < lengths[:, None]
    input_ids = np.full(mask.shape, pad_token or 0, dtype=np.int64)
    input_ids[mask] = np.concatenate(sources)
    return {"input_ids": torch.from_numpy(input_ids), "attention_mask": torch.from_numpy(mask).long()}
