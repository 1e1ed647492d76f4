"""A batch of source texts in the one layout that the rest of the model assumes."""

from typing import NamedTuple

import torch
from torch import Tensor

from .configuration_ias import IASConfig


class Source(NamedTuple):
    """Token ids with all padding moved to the right, and where each token first occurs."""

    ids: Tensor  # [B, S]
    mask: Tensor  # [B, S], true at real tokens
    caller_positions: Tensor  # [B, S], where each position stood in the caller's `input_ids`
    first_position: Tensor  # [B, V], S for a token that the row lacks


def prepare_source(input_ids: Tensor, attention_mask: Tensor | None, config: IASConfig) -> Source:
    """Without a mask, the padding token marks padding. A row with no token reads as the end token alone."""
    if input_ids.dim() != 2 or not len(input_ids):
        raise ValueError(f"input_ids must have shape [batch of 1 or more, length], not {list(input_ids.shape)}.")
    if attention_mask is None:
        pad_is_distinct = config.pad_token_id != config.eos_token_id
        attention_mask = input_ids != config.pad_token_id if pad_is_distinct else torch.ones_like(input_ids)
    if attention_mask.shape != input_ids.shape:
        raise ValueError(f"attention_mask has shape {list(attention_mask.shape)}, input_ids {list(input_ids.shape)}.")
    if input_ids.shape[1] == 0:
        input_ids = attention_mask = input_ids.new_zeros(len(input_ids), 1)

    is_padding, caller_positions = (attention_mask == 0).sort(dim=1, stable=True)
    ids = input_ids.long().gather(1, caller_positions).masked_fill(is_padding, config.eos_token_id)
    if (largest := int(ids.max())) >= config.vocab_size:
        raise ValueError(f"Token id {largest} is beyond vocab_size={config.vocab_size}: is this the model's tokenizer?")
    mask = ~is_padding
    mask[:, 0] = True

    batch, length = ids.shape
    positions = torch.arange(length, dtype=torch.int32, device=ids.device).where(mask, length)
    first_position = positions.new_full((batch, config.vocab_size), length).scatter_reduce_(1, ids, positions, "amin")
    return Source(ids, mask, caller_positions, first_position)


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """Average [B, N, width] over the positions where the [B, N] mask is true."""
    weights = (mask / mask.sum(1, keepdim=True)).to(values.dtype)
    return (weights[:, None] @ values)[:, 0]
