"""`additive_scores` without ever storing its [B, G, S, A] tanh."""

from typing import Any

import numpy as np
import torch
from numba import prange
from numpy import float32
from torch import Tensor
from torch.autograd.function import once_differentiable

from ..model.shared_operand import SharedOperand
from .compiler import Array, arrays, batch_kernel, inlined
from .functions import tanh


def additive_scores(
    queries: Tensor, keys: SharedOperand, vector: Tensor, coverage: Tensor | None, coverage_weight: Tensor | None
) -> Tensor:
    if coverage is None or coverage_weight is None:
        coverage = queries.new_zeros(*queries.shape[:2], keys.tensor.shape[1])
        coverage_weight = torch.zeros_like(vector).T
    inputs = (queries, vector, coverage, coverage_weight)
    return _AdditiveScores.apply(keys, keys.tensor, *inputs) if torch.is_grad_enabled() else _scores(keys, *inputs)


def _scores(keys: SharedOperand, *inputs: Tensor) -> Tensor:
    return torch.from_numpy(_forward(*arrays(keys.transposed, *inputs)))


class _AdditiveScores(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, shared: SharedOperand, keys: Tensor, *inputs: Tensor) -> Tensor:
        ctx.pending = shared.pending
        ctx.save_for_backward(keys, *inputs)
        return _scores(shared, *inputs)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, score_gradient: Tensor) -> tuple[Tensor | None, ...]:
        keys, queries, _, coverage, _ = inputs = ctx.saved_tensors
        key_gradient, coverage_gradient = ctx.pending.buffer(keys.contiguous()), coverage.new_zeros(coverage.shape)
        # For the query, the vector and the coverage weight, row by row so that threads share no sum.
        row_gradients = queries.new_zeros(*queries.shape[:2], 3, queries.shape[2])
        _backward(*arrays(*inputs, score_gradient, key_gradient, coverage_gradient, row_gradients))
        vector_gradient, weight_gradient = row_gradients[:, :, 1:].sum(dim=(0, 1))
        return None, None, row_gradients[:, :, 0], vector_gradient[None], coverage_gradient, weight_gradient[:, None]


@batch_kernel
def _forward(keys: Array, queries: Array, vector: Array, coverage: Array, weight: Array) -> Array:
    """`keys` is [B, A, S], so that vectors run along the source and no sum crosses their lanes."""
    scores = np.empty_like(coverage)
    for b in prange(len(keys)):
        for g in range(queries.shape[1]):
            _forward_row(keys[b], queries[b, g], vector[0], coverage[b, g], weight.ravel(), scores[b, g])
    return scores


@inlined
def _forward_row(keys: Array, query: Array, vector: Array, coverage: Array, weight: Array, scores: Array) -> None:
    scores[:] = 0
    for a in range(len(vector)):
        key, asked, covered, scale = keys[a], query[a], weight[a], vector[a]
        for s in range(len(scores)):
            scores[s] += scale * tanh(key[s] + asked + coverage[s] * covered)


@batch_kernel
def _backward(
    keys: Array,
    queries: Array,
    vector: Array,
    coverage: Array,
    weight: Array,
    score_gradient: Array,
    key_gradient: Array,
    coverage_gradient: Array,
    row_gradients: Array,
) -> None:
    for b in prange(len(keys)):
        for g in range(queries.shape[1]):
            inputs = keys[b], queries[b, g], vector[0], coverage[b, g], weight.ravel()
            _backward_row(inputs, score_gradient[b, g], key_gradient[b], coverage_gradient[b, g], row_gradients[b, g])


@inlined
def _backward_row(
    inputs: tuple[Array, ...], upstream: Array, key_gradient: Array, coverage_gradient: Array, row_gradients: Array
) -> None:
    """Adds one decoder row's share to each gradient, in place."""
    keys, query, vector, coverage, weight = inputs
    query_gradient, vector_gradient, weight_gradient = row_gradients[0], row_gradients[1], row_gradients[2]
    activation = np.empty_like(vector)
    for s in range(len(keys)):
        covered, slope, total = coverage[s], upstream[s], float32(0.0)
        if slope == 0:  # padding, in the source or the summary
            continue
        # Short loops with few stores each, or the compiler gives up on vectorizing them.
        for a in range(len(vector)):
            activation[a] = tanh(keys[s, a] + query[a] + covered * weight[a])
        for a in range(len(vector)):
            vector_gradient[a] += slope * activation[a]
            activation[a] = slope * vector[a] * (float32(1.0) - activation[a] * activation[a])
        for a in range(len(vector)):
            key_gradient[s, a] += activation[a]
            query_gradient[a] += activation[a]
        for a in range(len(vector)):
            weight_gradient[a] += covered * activation[a]
            total += weight[a] * activation[a]
        coverage_gradient[s] = total
