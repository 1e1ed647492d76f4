"""A decoder step's other sweeps over the source. Each reads a source's states once for all its rows."""

import numpy as np
import torch
from numba import prange
from numpy import float32
from torch import Tensor

from .compiler import Array, arrays, batch_kernel, inlined, kernel
from .functions import softmax

# Attention is sharp, and over half of its weights are too small to change a sum in fp32.
_NEGLIGIBLE_WEIGHT = float32(1e-8)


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
    sums = np.zeros((len(values), weights.shape[1], values.shape[2]), dtype=float32)
    for b in prange(len(values)):
        for s in range(values.shape[1]):
            for g in range(weights.shape[1]):
                weight = weights[b, g, s]
                if not abs(weight) < _NEGLIGIBLE_WEIGHT:  # so that NaN is passed on
                    for h in range(values.shape[2]):
                        sums[b, g, h] += weight * values[b, s, h]
    return sums


@batch_kernel
def _row_products(values: Array, vectors: Array) -> Array:
    products = np.empty((len(values), vectors.shape[1], values.shape[1]), dtype=float32)
    for b in prange(len(values)):
        _multiply_source(values[b], vectors[b], products[b])
    return products


@inlined
def _multiply_source(values: Array, vectors: Array, products: Array) -> None:
    for s in range(len(values)):
        for g in range(len(vectors)):
            total = float32(0.0)
            for h in range(values.shape[1]):
                total += values[s, h] * vectors[g, h]
            products[g, s] = total
