"""The LSTM decoder (Eq. 5-6). Its one step serves teacher forcing, drafts, our search and the stock one."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from .attention import Attention, extend_matches
from .configuration_ias import IASConfig
from .layers import Affine
from .memory import Memory
from .shared_operand import SharedOperand


class DecoderState(NamedTuple):
    """What a step hands to the next, each [B, G, width]. A field that the configuration has no use for is None."""

    hidden: Tensor  # s_t
    cell: Tensor
    context: Tensor | None  # c_t
    coverage: Tensor | None
    matches: Tensor | None

    def select(self, rows: Tensor) -> "DecoderState":
        """Rearrange by `rows` [B', G'], which count through all B * G rows."""
        flat = rows.flatten()
        return DecoderState._make(
            None if field is None else field.flatten(0, 1).index_select(0, flat).view(*rows.shape, -1) for field in self
        )


class Steps(NamedTuple):
    """What the output layer needs of N decoder steps for each source, each [B, N, width]."""

    embedded: Tensor  # x_t of Eq. 12
    hidden: Tensor
    context: Tensor | None
    attention: Tensor | None


class Decoder(nn.Module):
    """The decoder's weights. `Decoding` runs them."""

    def __init__(self, config: IASConfig) -> None:
        super().__init__()
        self.input_feeding = config.input_feeding
        inputs = config.embedding_size + config.decoder_size + (config.memory_size if config.input_feeding else 0)
        # The input, forget, output and cell gates as one matrix product.
        self.gates = Affine(inputs, 4 * config.decoder_size)
        self.attention = Attention(config) if config.use_attention else None


class Decoding:
    """The decoder at work on one memory."""

    def __init__(self, decoder: Decoder, memory: Memory) -> None:
        self.decoder = decoder
        self.memory = memory
        self._gate_weight = SharedOperand(decoder.gates.weight.T)
        if decoder.attention is not None:
            self._keys = SharedOperand(memory.attention_keys)
            self._values = SharedOperand(memory.last_hidden_state)

    def first_state(self, rows_per_source: int) -> DecoderState:
        attention, states = self.decoder.attention, self.memory.last_hidden_state
        batch, length, width = states.shape
        hidden, cell = self.memory.start_state[:, None].repeat(1, rows_per_source, 1).chunk(2, dim=-1)
        if attention is None:
            return DecoderState(hidden, cell, None, None, None)
        per_position = states.new_zeros(batch, rows_per_source, length)
        return DecoderState(
            hidden,
            cell,
            context=states.new_zeros(batch, rows_per_source, width),
            coverage=per_position if attention.coverage is not None else None,
            matches=per_position.long() if attention.match_bonus is not None else None,
        )

    def step(self, state: DecoderState, tokens: Tensor, embedded: Tensor) -> tuple[DecoderState, Steps]:
        """Read the last written `tokens` [B, G], embedded as [B, G, E], and attend to the source."""
        hidden, cell = self._advance(state, embedded)  # Eq. 6
        if self.decoder.attention is None:
            return DecoderState(hidden, cell, None, None, None), Steps(embedded, hidden, None, None)
        matches = extend_matches(state.matches, self.memory.ids, tokens) if state.matches is not None else None
        attention = self.decoder.attention(hidden, self._keys, self.memory.score_bias, state.coverage, matches)
        context = self._values.multiply(attention)  # Eq. 5
        coverage = state.coverage + attention if state.coverage is not None else None
        return DecoderState(hidden, cell, context, coverage, matches), Steps(embedded, hidden, context, attention)

    def follow(self, state: DecoderState, tokens: Tensor, embedded: Tensor) -> tuple[DecoderState, Steps]:
        """Teacher forcing along `tokens` [B, G, T]. The steps come back as [B, G * T, width]."""
        history = []
        with full_precision(tokens):
            for step_tokens, step_embedded in zip(tokens.unbind(2), embedded.unbind(2), strict=True):
                state, step = self.step(state, step_tokens, step_embedded)
                history.append(step)
        fields = zip(*history, strict=True)
        return state, Steps._make(None if each[0] is None else torch.stack(each, 2).flatten(1, 2) for each in fields)

    def _advance(self, state: DecoderState, embedded: Tensor) -> tuple[Tensor, Tensor]:
        fed_back = [state.context] if self.decoder.input_feeding and state.context is not None else []
        inputs = torch.cat([embedded, *fed_back, state.hidden], dim=-1)
        gates = self._gate_weight.multiply(inputs.flatten(0, 1)) + self.decoder.gates.bias
        size = state.hidden.shape[-1]
        sigmoid_gates, candidate = gates.view(*inputs.shape[:2], -1).split_with_sizes([3 * size, size], dim=-1)
        admit, keep, reveal = sigmoid_gates.sigmoid().chunk(3, dim=-1)
        cell = torch.addcmul(keep * state.cell, admit, candidate.tanh())
        return reveal * cell.tanh(), cell


def full_precision(like: Tensor) -> torch.autocast:
    """Suspend autocast. A step's products are too small to gain from it, and its rounding would add up over steps."""
    return torch.autocast(like.device.type, enabled=False)
