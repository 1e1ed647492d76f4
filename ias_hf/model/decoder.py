"""The LSTM decoder (Eq. 5-6). Its one step serves teacher forcing, drafts, our search and the stock one."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..compat import has_hooks
from .attention import NO_TOKEN, Attention
from .configuration_ias import IASConfig
from .hooks import has_kernel
from .layers import Affine, check_unwrapped
from .memory import Memory
from .shared_operand import SharedOperand


class DecoderState(NamedTuple):
    """What a step hands to the next, each [B, G, width]. A field that the configuration has no use for is None."""

    hidden: Tensor  # s_t
    cell: Tensor
    context: Tensor | None  # c_t
    coverage: Tensor | None
    last_token: Tensor

    def select(self, rows: Tensor) -> "DecoderState":
        """Rearrange by `rows` [B', G'], which count through all B * G rows."""
        return DecoderState._make(None if field is None else select_rows(field, rows) for field in self)


def select_rows(values: Tensor, rows: Tensor) -> Tensor:
    """`values.flatten(0, 1)[rows]`, by the quickest call."""
    return torch.embedding(values.flatten(0, 1), rows)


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
    """Runs the decoder's steps over one memory."""

    def __init__(self, decoder: Decoder, memory: Memory) -> None:
        self.memory = memory
        # Looked up once: a module's attributes are slow to reach.
        self._attention, self._input_feeding = decoder.attention, decoder.input_feeding
        self._gates = decoder.gates
        # An adapter or a hook takes effect only if the module is called, which is slower than sharing its weight.
        self._calls_gates = not isinstance(decoder.gates, nn.Linear) or has_hooks(decoder.gates)
        if decoder.attention is not None:
            check_unwrapped(decoder.attention, "vector", "coverage")
        # Packing the weight and transposing the keys take longer than a step, so a stock loop does each once.
        prepared = {} if memory.prepared is None or torch.is_grad_enabled() else memory.prepared
        if prepared.get("states") is not memory.last_hidden_state:
            values = None if decoder.attention is None else memory.last_hidden_state
            tensors = {"weight": decoder.gates.weight.T, "keys": memory.attention_keys, "values": values}
            prepared.update({name: each if each is None else SharedOperand(each) for name, each in tensors.items()})
            prepared["states"] = memory.last_hidden_state
        self._gate_weight, self._keys, self._values = prepared["weight"], prepared["keys"], prepared["values"]
        self._gate_bias = torch.zeros_like(decoder.gates.bias) if self._calls_gates else decoder.gates.bias

    def first_state(self, rows_per_source: int) -> DecoderState:
        attention, states = self._attention, self.memory.last_hidden_state
        batch, length, width = states.shape
        hidden, cell = self.memory.start_state[:, None].repeat(1, rows_per_source, 1).chunk(2, dim=-1)
        has_coverage = attention is not None and attention.coverage is not None
        return DecoderState(
            hidden,
            cell,
            context=states.new_zeros(batch, rows_per_source, width) if attention is not None else None,
            coverage=states.new_zeros(batch, rows_per_source, length) if has_coverage else None,
            last_token=self.memory.ids.new_full((batch, rows_per_source, 1), NO_TOKEN),
        )

    def step(self, state: DecoderState, tokens: Tensor, embedded: Tensor) -> tuple[DecoderState, Steps]:
        """Read the last written `tokens` [B, G, 1], embedded as [B, G, E], and attend to the source."""
        fed_back = [state.context] if self._input_feeding and state.context is not None else []
        inputs = torch.cat([embedded, *fed_back, state.hidden], dim=-1)
        gates = self._gates(inputs) if self._calls_gates else self._gate_weight.multiply(inputs)
        hidden, cell = lstm_update(gates, self._gate_bias, state.cell)  # Eq. 6
        if self._attention is None:
            return DecoderState(hidden, cell, None, None, tokens), Steps(embedded, hidden, None, None)
        recent = torch.cat([state.last_token, tokens], dim=-1)
        attention = self._attention(hidden, self._keys, self.memory, state.coverage, recent)
        context = self._values.multiply(attention)  # Eq. 5
        coverage = state.coverage + attention if state.coverage is not None else None
        return DecoderState(hidden, cell, context, coverage, tokens), Steps(embedded, hidden, context, attention)

    def teacher_force(self, state: DecoderState, tokens: Tensor, embedded: Tensor) -> tuple[DecoderState, Steps]:
        """Teacher forcing along `tokens` [B, G, T]. The steps come back as [B, G * T, width]."""
        history = []
        with full_precision(tokens):
            for step_tokens, step_embedded in zip(tokens.split(1, dim=2), embedded.unbind(2), strict=True):
                state, step = self.step(state, step_tokens, step_embedded)
                history.append(step)
        fields = zip(*history, strict=True)
        return state, Steps._make(None if each[0] is None else torch.stack(each, 2).flatten(1, 2) for each in fields)


@has_kernel
def lstm_update(gates: Tensor, bias: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    """An LSTM's new hidden and cell state, each [B, G, D], from its gates' [B, G, 4D] products."""
    size = cell.shape[-1]
    sigmoid_gates, candidate = (gates + bias).split_with_sizes([3 * size, size], dim=-1)
    input_gate, forget_gate, output_gate = sigmoid_gates.sigmoid().chunk(3, dim=-1)
    cell = torch.addcmul(forget_gate * cell, input_gate, candidate.tanh())
    return output_gate * cell.tanh(), cell


def full_precision(like: Tensor) -> torch.autocast:
    """Suspend autocast. A step's products are too small to gain from it, and its rounding would add up over steps."""
    return torch.autocast(like.device.type, enabled=False)
