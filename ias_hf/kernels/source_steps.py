"""A decoder step's other sweeps over the source. Each reads a source's states once for all its rows."""

from typing import Any

import numpy as np
import torch
from numba import prange
from numpy import float32
from torch import Tensor

from .compiler import Array, arrays, batch_kernel, kernel
from .functions import softmax
from .vectors import WIDTH, add_scaled, load, store


def attention_weights(scores: Tensor, bias: Tensor, bonus: Tensor | None, source_ids: Tensor, recent: Tensor) -> Tensor:
    bonus = torch.zeros_like(recent, dtype=torch.float32) if bonus is None else bonus
    return torch.from_numpy(_attention_weights(*arrays(scores, bias, bonus, source_ids, recent)))


def weighted_sums(values: Tensor, weights: Tensor) -> Tensor:
    return torch.from_numpy(_weighted_sums(*arrays(values, weights)))


def row_products(values: Tensor, vectors: Tensor) -> Tensor:
    return torch.from_numpy(_row_products(*arrays(values, vectors)))


@kernel
def _attention_weights(scores: Array, bias: Array, bonus: Array, source_ids: Array, recent: Array) -> Array:
    weights = np.empty_like(scores)
    batch, rows, length = scores.shape
    for b in range(batch):
        for g in range(rows):
            row, ids, earlier, last = weights[b, g], source_ids[b], recent[b, g, 0], recent[b, g, 1]
            after_one, after_two = bonus[b, g, 0], bonus[b, g, 1]
            for s in range(length):
                row[s] = scores[b, g, s] + bias[b, s]
            if length > 1 and ids[0] == last:
                row[1] += after_one
            for s in range(length - 2):
                earned = after_two if ids[s] == earlier else after_one
                row[s + 2] += earned if ids[s + 1] == last else float32(0.0)
            softmax(row, float32(1.0), float32(0.0))
    return weights


@batch_kernel
def _weighted_sums(values: Array, weights: Array) -> Array:
    sums = np.empty((len(values), weights.shape[1], values.shape[2]), dtype=float32)
    for b in prange(len(values)):
        _sum_source(values[b], weights[b], sums[b])
    return sums


@kernel
def _sum_source(values: Array, weights: Array, sums: Array) -> None:
    sums[:] = 0
    last, width = len(weights) - 1, values.shape[1]
    for g0 in range(0, len(weights), 4):
        g1, g2, g3 = min(g0 + 1, last), min(g0 + 2, last), min(g0 + 3, last)  # a group of under four repeats its last
        for h in range(0, width - WIDTH + 1, WIDTH):
            zeros: Any = load(sums, g0, h)
            sum0 = sum1 = sum2 = sum3 = zeros
            for s in range(len(values)):
                run = load(values, s, h)
                sum0, sum1 = add_scaled(sum0, weights[g0, s], run), add_scaled(sum1, weights[g1, s], run)
                sum2, sum3 = add_scaled(sum2, weights[g2, s], run), add_scaled(sum3, weights[g3, s], run)
            for g, total in ((g0, sum0), (g1, sum1), (g2, sum2), (g3, sum3)):
                store(sums, g, h, total)
    for g in range(len(weights) if width % WIDTH else 0):
        rest = sums[g, width - width % WIDTH :]
        for s in range(len(values)):
            run_end = values[s, width - len(rest) :]
            for h in range(len(rest)):
                rest[h] += weights[g, s] * run_end[h]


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
