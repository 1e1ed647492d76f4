"""The search's work on one step's slots. `ias_hf.generation.next_token` defines each operation."""

import numpy as np
import torch
from numpy import float32
from torch import Tensor

from ..generation.next_token import LEAST_PROBABILITY
from .compiler import Array, arrays, kernel
from .functions import softmax

# `best_slots` tests this many slots at once before it looks at any one of them.
_BLOCK = 64


def mix_by_slot(logits: Tensor, bias: Tensor, switch: Tensor, attention: Tensor, slots: Tensor, width: int) -> Tensor:
    return torch.from_numpy(_mix_by_slot(*arrays(logits, bias, switch, attention, slots), width))


def best_slots(probs: Tensor, row_scores: Tensor, slot_tokens: Tensor, count: int) -> tuple[Tensor, ...]:
    return tuple(map(torch.from_numpy, _best_slots(*arrays(probs, row_scores, slot_tokens), count)))


@kernel
def _mix_by_slot(logits: Array, bias: Array, switch: Array, attention: Array, slots: Array, width: int) -> Array:
    batch, rows, head_size = logits.shape
    probs = np.zeros((batch, rows, width), dtype=float32)
    for b in range(batch):
        for g in range(rows):
            row = probs[b, g]
            for v in range(head_size):
                row[v] = logits[b, g, v] + bias[b, v]
            generate = float32(1 / (1 + np.exp(-np.float64(switch[b, g, 0]))))
            copy = float32(1 / (1 + np.exp(np.float64(switch[b, g, 0]))))
            softmax(row[:head_size], generate, float32(LEAST_PROBABILITY))
            for s in range(slots.shape[1]):
                row[np.uintp(slots[b, s])] += copy * attention[b, g, s]
    return probs


@kernel
def _best_slots(probs: Array, row_scores: Array, slot_tokens: Array, count: int) -> tuple[Array, Array, Array]:
    batch, rows, width = probs.shape
    scores = np.full((batch, count), -np.inf, dtype=float32)
    best_rows, tokens = np.empty((batch, count), dtype=np.int64), np.zeros((batch, count), dtype=np.int64)
    for b in range(batch):
        best_rows[b] = b * rows
        for g in range(rows):
            # Comparing probabilities with a threshold spares all but a few logarithms.
            needed = np.exp(scores[b, -1] - row_scores[b, g])
            for start in range(0, width, _BLOCK):
                block, any_above = probs[b, g, start : start + _BLOCK], False
                for slot in range(len(block)):
                    any_above |= block[slot] > needed
                for slot in range(len(block) if any_above else 0):
                    if block[slot] > needed:
                        score, rank = np.log(block[slot]) + row_scores[b, g], count - 1
                        while rank > 0 and scores[b, rank - 1] < score:
                            scores[b, rank], best_rows[b, rank] = scores[b, rank - 1], best_rows[b, rank - 1]
                            tokens[b, rank] = tokens[b, rank - 1]
                            rank -= 1
                        scores[b, rank], best_rows[b, rank] = score, b * rows + g
                        tokens[b, rank] = slot_tokens[b, start + slot]
                        needed = np.exp(scores[b, -1] - row_scores[b, g])
    return scores, best_rows, tokens
