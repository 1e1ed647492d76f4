"""The elementwise half of the decoder's LSTM, in one sweep."""

import numpy as np
import torch
from torch import Tensor

from .compiler import Array, arrays, kernel
from .functions import sigmoid, tanh


def lstm_update(gates: Tensor, bias: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    new_hidden, new_cell = _lstm_update(*arrays(gates, bias, cell))
    return torch.from_numpy(new_hidden), torch.from_numpy(new_cell)


@kernel
def _lstm_update(gates: Array, bias: Array, cell: Array) -> tuple[Array, Array]:
    new_hidden, new_cell = np.empty_like(cell), np.empty_like(cell)
    batch, rows, size = cell.shape
    opened = np.empty_like(bias)
    input_gate, forget_gate, output_gate = opened[:size], opened[size : 2 * size], opened[2 * size :]
    candidate, candidate_bias = opened[3 * size :], bias[3 * size :]
    for b in range(batch):
        for g in range(rows):
            for d in range(3 * size):
                opened[d] = sigmoid(gates[b, g, d] + bias[d])
            unopened = gates[b, g, 3 * size :]
            for d in range(size):
                candidate[d] = tanh(unopened[d] + candidate_bias[d])
            for d in range(size):
                new_cell[b, g, d] = forget_gate[d] * cell[b, g, d] + input_gate[d] * candidate[d]
            for d in range(size):
                new_hidden[b, g, d] = output_gate[d] * tanh(new_cell[b, g, d])
    return new_hidden, new_cell
