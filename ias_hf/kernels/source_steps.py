"""A decoder step's other sweeps over the source. Each reads a source's states once for all its rows."""

import numpy as np
import torch
from numba import prange
from numpy import float32
from torch import Tensor

from .compiler import Array, arrays, batch_kernel, kernel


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


@batch_kernel
def _weighted_sums(values: Array, weights: Array) -> Array:
    sums = np.empty((len(values), weights.shape[1], values.shape[2]), dtype=float32)
    for b in prange(len(values)):
        _sum_source(values[b], weights[b], sums[b])
    return sums


@kernel
def _sum_source(values: Array, weights: Array, sums: Array) -> None:
    sums[:] = 0
    grouped = len(values) - len(values) % 4  # four positions at a time, to store each sum less often
    for s in range(0, grouped, 4):
        for g in range(len(weights)):
            w0, w1, w2, w3 = weights[g, s], weights[g, s + 1], weights[g, s + 2], weights[g, s + 3]
            for h in range(values.shape[1]):
                sums[g, h] += w0 * values[s, h] + w1 * values[s + 1, h] + w2 * values[s + 2, h] + w3 * values[s + 3, h]
    for s in range(grouped, len(values)):
        for g in range(len(weights)):
            for h in range(values.shape[1]):
                sums[g, h] += weights[g, s] * values[s, h]


@batch_kernel
def _row_products(values: Array, vectors: Array) -> Array:
    products = np.empty((len(values), vectors.shape[1], values.shape[1]), dtype=float32)
    for b in prange(len(values)):
        _multiply_source(values[b], vectors[b], products[b])
    return products


@kernel
def _multiply_source(values: Array, vectors: Array, products: Array) -> None:
    for s in range(len(values)):
        for g in range(len(vectors)):
            total = float32(0.0)
            for h in range(values.shape[1]):
                total += values[s, h] * vectors[g, h]
            products[g, s] = total
