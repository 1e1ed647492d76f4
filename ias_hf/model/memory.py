"""What one pass's reading of the sources leaves for the decoder."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import torch
from torch import Tensor
from transformers.utils import ModelOutput


@dataclass
class Memory(ModelOutput):
    """Flat and batch-first, so that stock `generate` can repeat it for each beam as `encoder_outputs`.

    Positions are those of `Source`. A field that the configuration has no use for is None.
    """

    # ModelOutput demands a default for every field but the first.
    last_hidden_state: Tensor  # [B, S, H], h_i of Eq. 3
    ids: Tensor = None  # type: ignore[assignment]
    mask: Tensor = None  # type: ignore[assignment]
    caller_positions: Tensor = None  # type: ignore[assignment]
    first_position: Tensor = None  # type: ignore[assignment]
    start_state: Tensor = None  # type: ignore[assignment]  # [B, 2D], the decoder's first hidden and cell state
    attention_keys: Tensor = None  # type: ignore[assignment]  # [B, S, A], W_h h_i + b_attn of Eq. 4
    score_bias: Tensor = None  # type: ignore[assignment]  # [B, S], added to attention scores; -inf at padding
    salience: Tensor | None = None  # [B, S], the logit that a token will be copied
    sampled_drafts: Tensor | None = None  # [B, N, 1 + T], from the pass before, to choose among finished beams

    # Not a field: what `Decoding` prepared from this memory, where a loop calls `forward` for each token.
    prepared: ClassVar[dict[str, Any] | None] = None

    def for_one_search(self) -> Self:
        """A copy that transformers' loops may repeat for each beam in place, and that keeps what each step needs."""
        copy = type(self)(**self)
        copy.__dict__["prepared"] = {}
        return copy

    def select(self, rows: Tensor) -> Self:
        """The memory of some of the sources."""
        return type(self)(**{name: tensor[rows] for name, tensor in self.items()})

    def in_caller_order(self, values: Tensor) -> Tensor:
        """Move [B, N, S] values back to the positions of the caller's `input_ids`."""
        return torch.zeros_like(values).scatter(2, self.caller_positions[:, None].expand_as(values), values)
