"""Batched greedy search and sampling, and the rules and the step that beam search shares with them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import LogitsProcessor

from ..model.decoder import Decoder, DecoderState, Decoding, full_precision
from ..model.memory import Memory
from ..model.output_layer import OutputLayer
from ..model.source import masked_mean
from .constraints import Constraints
from .cuda_graphs import Replay, can_replay
from .next_token import NextToken, Slots


class DecoderModules(NamedTuple):
    """The modules that turn a memory into tokens."""

    embeddings: nn.Module
    decoder: Decoder
    output: OutputLayer


@dataclass(frozen=True)
class SearchConfig:
    """What a summary may hold. The end token and the suppressed ones are on the shortlist, if there is one."""

    start_token: int
    end_token: int
    pad_token: int
    suppressed_tokens: tuple[int, ...]
    max_new_tokens: int
    min_new_tokens: int = 0
    constraints: Constraints | None = None


class Stepper:
    """Scores the next token of every row under the rules."""

    def __init__(
        self, modules: DecoderModules, memory: Memory, search: SearchConfig, whole_vocabulary: bool = False
    ) -> None:
        self._modules = modules
        self.search = search
        self._decoding = Decoding(modules.decoder, memory)
        self._slots = Slots(modules.output, memory, whole_vocabulary)
        self._replay: Callable[..., Any] | None = Replay() if can_replay(memory.ids) else None
        self._suppressed = memory.ids.new_tensor(search.suppressed_tokens)
        self._suppressed_while_short = memory.ids.new_tensor((*search.suppressed_tokens, search.end_token))

    def start(self, rows_per_source: int) -> tuple[DecoderState, Tensor]:
        """The first state, and [B, G, 1] sequences that hold the start token."""
        state = self._decoding.first_state(rows_per_source)
        return state, torch.full_like(state.last_token, self.search.start_token)

    def step(self, state: DecoderState, sequences: Tensor) -> tuple[DecoderState, NextToken]:
        """Continue [B, G, length] sequences."""
        inputs = sequences[..., -1:], *state
        features, probs, *fields = self._replay(self._advance, *inputs) if self._replay else self._advance(*inputs)
        if sequences.shape[-1] == 1 and probs.isnan().any():
            raise ValueError("The model's probabilities are NaN: its weights are damaged, or its training diverged.")
        allowed = self.search.constraints.allowed(sequences) if self.search.constraints else None
        if allowed is not None:
            self._slots.restrict(probs, allowed)
        is_short = sequences.shape[-1] <= self.search.min_new_tokens
        probs.index_fill_(2, self._suppressed_while_short if is_short else self._suppressed, 0)
        return DecoderState._make(fields), NextToken(self._slots, features, probs, sequences, allowed)

    def _advance(self, tokens: Tensor, *fields: Any) -> Any:
        embedded = self._modules.embeddings(tokens.squeeze(2))
        state, steps = self._decoding.step(DecoderState._make(fields), tokens, embedded)
        prediction = self._modules.output(steps)
        return prediction.features, self._slots.probs(prediction), *state


class Hypotheses(NamedTuple):
    """One summary for each of R rows."""

    sequences: Tensor  # [R, 1 + T], the start token first and padding after the end token
    mask: Tensor  # [R, T], true at written tokens
    mean_state: Tensor  # [R, D], the mean of the decoder states that wrote them: S_k of Eq. 16


@dataclass(frozen=True)
class Sampling:
    """How many summaries to draw for each source, and what reshapes the distribution first."""

    count: int = 1
    warpers: tuple[LogitsProcessor, ...] = ()


@torch.no_grad()
def decode(
    modules: DecoderModules, memory: Memory, search: SearchConfig, sampling: Sampling | None = None
) -> Hypotheses:
    """Write token by token: greedily, or by `sampling`."""
    if sampling is None:
        return _decode(Stepper(modules, memory, search), 1, NextToken.likeliest)
    # Reshaping or renormalizing a distribution takes every token's probability.
    stepper = Stepper(modules, memory, search, whole_vocabulary=bool(sampling.warpers or search.constraints))
    return _decode(stepper, sampling.count, lambda next_token: next_token.sample(sampling.warpers))


@torch.no_grad()
def decode_drafts(
    modules: DecoderModules, memory: Memory, search: SearchConfig, num_sampled: int
) -> tuple[Hypotheses, Tensor]:
    """A greedy draft and, in the same steps, [B, num_sampled, 1 + T] sampled ones that are the same on every call."""

    def choose(next_token: NextToken) -> Tensor:
        return torch.cat(
            [next_token.of_rows(slice(1)).likeliest(), next_token.of_rows(slice(1, None)).gumbel_max_sample()], dim=1
        )

    rows = _decode(Stepper(modules, memory, search), 1 + num_sampled, choose)
    sequences, mask, mean_state = (field.unflatten(0, (-1, 1 + num_sampled)) for field in rows)
    length = int(mask[:, 0].sum(dim=1).max())
    return Hypotheses(sequences[:, 0, : 1 + length], mask[:, 0, :length], mean_state[:, 0]), sequences[:, 1:]


def _decode(stepper: Stepper, rows_per_source: int, choose: Callable[[NextToken], Tensor]) -> Hypotheses:
    search = stepper.search
    state, sequences = stepper.start(rows_per_source)
    running = torch.ones_like(sequences[..., 0], dtype=torch.bool)
    masks, hidden_states = [], []
    steps_between_checks = 1 if sequences.is_cpu else 8  # each check waits for the device
    with full_precision(sequences):
        for length in range(1, search.max_new_tokens + 1):
            state, next_token = stepper.step(state, sequences)
            tokens = choose(next_token)
            sequences = torch.cat([sequences, tokens.where(running, search.pad_token)[..., None]], dim=-1)
            masks.append(running)
            hidden_states.append(state.hidden)
            running = running & (tokens != search.end_token)
            if length % steps_between_checks == 0 and not running.any():
                break
        mask = torch.stack(masks, dim=2).flatten(0, 1)
        mean_state = masked_mean(torch.stack(hidden_states, dim=2).flatten(0, 1), mask)
    length = int(mask.sum(dim=1).max())
    return Hypotheses(sequences.flatten(0, 1)[:, : 1 + length], mask[:, :length], mean_state)
