"""A decoder step's other sweeps over the source. Each reads a source's states once for all its rows."""

import numpy as np
import torch
from numpy import float32
from torch import Tensor

from .compiler import Array, arrays, kernel


def add_match_bonus(scores: Tensor, bonus: Tensor, source_ids: Tensor, recent: Tensor) -> Tensor:
    return torch.from_numpy(_add_match_bonus(*arrays(scores, bonus, source_ids, recent)))


def weighted_sums(values: Tensor, weights: Tensor) -> Tensor:
    return torch.from_numpy(_weighted_sums(*arrays(values, weights)))


def row_products(values: Tensor, vectors: Tensor) -> Tensor:
    return torch.from_numpy(_row_products(*arrays(values, vectors)))


@kernel
def _add_match_bonus(scores: Array, bonus: Array, source_ids: Array, recent: Array) -> Array:
    scores = scores.copy()
    batch, rows, length = scores.shape
    for b in range(batch):
        for g in range(rows):
            earlier, last = recent[b, g]
            for s in range(1, length):
                if source_ids[b, s - 1] == last:
                    scores[b, g, s] += bonus[b, g, int(s > 1 and source_ids[b, s - 2] == earlier)]
    return scores


@kernel
def _weighted_sums(values: Array, weights: Array) -> Array:
    batch, rows, length = weights.shape
    sums = np.zeros((batch, rows, values.shape[2]), dtype=float32)
    grouped = length - length % 4  # four positions at a time, to store each sum less often
    for b in range(batch):
        for s in range(0, grouped, 4):
            for g in range(rows):
                w0, w1, w2, w3 = weights[b, g, s], weights[b, g, s + 1], weights[b, g, s + 2], weights[b, g, s + 3]
                v0, v1, v2, v3, total = values[b, s], values[b, s + 1], values[b, s + 2], values[b, s + 3], sums[b, g]
                for h in range(len(total)):
                    total[h] += w0 * v0[h] + w1 * v1[h] + w2 * v2[h] + w3 * v3[h]
        for s in range(grouped, length):
            for g in range(rows):
                for h in range(values.shape[2]):
                    sums[b, g, h] += weights[b, g, s] * values[b, s, h]
    return sums


@kernel
def _row_products(values: Array, vectors: Array) -> Array:
    batch, length, width = values.shape
    products = np.empty((batch, vectors.shape[1], length), dtype=float32)
    for b in range(batch):
        for s in range(length):
            for g in range(vectors.shape[1]):
                total = float32(0.0)
                for h in range(width):
                    total += values[b, s, h] * vectors[b, g, h]
                products[b, g, s] = total
    return products
