"""What `forward` and `generate` return."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from torch import Tensor
from transformers.utils import ModelOutput

from .decoder import DecoderState


class DecoderCache:
    """The decoder's state between the steps of transformers' own generation loops, one row for each sequence."""

    is_compileable = False
    is_croppable = True
    is_linear = (False,)  # transformers 5.24 asks this of each layer

    def __init__(self, state: DecoderState | None = None, length: int = 0) -> None:
        self.state = state
        self.length = length

    def crop(self, count: int) -> None:
        """Take back rejected tokens in assisted decoding. An LSTM cannot step back, so it starts again."""
        if count:
            self.state, self.length = None, 0

    def activate_past_recording(self, **_: Any) -> None:
        """`crop` needs no record."""

    def get_seq_length(self) -> int:
        return self.length

    def reorder_cache(self, beam_indices: Tensor) -> None:
        self.state = self.state and self.state.select(beam_indices[:, None])


@dataclass
class IASOutput(ModelOutput):
    """The result of `forward`. `loss` is the weighted sum of the three losses below it, each a mean over tokens."""

    loss: Tensor | None = None
    logits: Tensor | None = None  # [R, T, V] log-probabilities, Eq. 13
    cache: DecoderCache | None = None
    label_log_probs: Tensor | None = None  # [R, T], 0 at padding
    sampled_log_probs: Tensor | None = None  # the same for `samples`
    likelihood_loss: Tensor | None = None  # Eq. 11
    coverage_loss: Tensor | None = None
    salience_loss: Tensor | None = None
    cross_attentions: tuple[Tensor, ...] | None = None  # one [R, 1, T, S], as if one layer with one head
    decoder_attentions: None = None  # an LSTM has none, but stock `generate` asks
    decoder_hidden_states: tuple[Tensor, ...] | None = None  # [R, T, E] and [R, T, D]
    encoder_hidden_states: tuple[Tensor, ...] | None = None  # one [B, S, H]


class Draft(NamedTuple):
    """What one pass wrote. Step t of `attention` and `copy_probabilities` belongs to `sequences[:, t + 1]`."""

    sequences: Tensor  # [R, 1 + T]
    attention: Tensor | None  # [R, T, S] over the caller's `input_ids`, 0 after the end token
    copy_probabilities: Tensor | None  # [R, T], 1 - p_gen of Eq. 12, 0 after the end token


@dataclass
class IASGenerateOutput(ModelOutput):
    """The result of `generate(output_drafts=True)`: a `Draft` for every pass, and what stock `generate` returns."""

    sequences: Tensor
    drafts: tuple[Draft, ...] | None = None
    sequences_scores: Tensor | None = None
    scores: tuple[Tensor, ...] | None = None
    logits: tuple[Tensor, ...] | None = None
    beam_indices: Tensor | None = None
    encoder_attentions: Any = None
    encoder_hidden_states: Any = None
    decoder_attentions: Any = None
    cross_attentions: Any = None
    decoder_hidden_states: Any = None
    cache: DecoderCache | None = None
