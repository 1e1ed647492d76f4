"""`additive_scores` without ever storing its [B, G, S, A] tanh."""

from typing import Any

import numpy as np
import torch
from numpy import float32
from torch import Tensor
from torch.autograd.function import once_differentiable

from ..model.shared_operand import PendingGradient, SharedOperand
from .compiler import Array, arrays, kernel
from .functions import tanh


def additive_scores(
    queries: Tensor, keys: SharedOperand, vector: Tensor, coverage: Tensor | None, coverage_weight: Tensor | None
) -> Tensor:
    if coverage is None or coverage_weight is None:
        coverage = queries.new_zeros(*queries.shape[:2], keys.tensor.shape[1])
        coverage_weight = torch.zeros_like(vector).T
    inputs = (keys.tensor, queries, vector, coverage, coverage_weight)
    return _AdditiveScores.apply(keys.pending, *inputs) if torch.is_grad_enabled() else _scores(*inputs)


def _scores(*inputs: Tensor) -> Tensor:
    return torch.from_numpy(_forward(*arrays(*inputs)))


class _AdditiveScores(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pending: PendingGradient, *inputs: Tensor) -> Tensor:
        ctx.pending = pending
        ctx.save_for_backward(*inputs)
        return _scores(*inputs)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, score_gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs = ctx.saved_tensors
        key_gradient = ctx.pending.buffer(inputs[0].contiguous())
        gradients = _backward(*arrays(*inputs, score_gradient, key_gradient))
        return None, None, *map(torch.from_numpy, gradients)


@kernel
def _forward(keys: Array, queries: Array, vector: Array, coverage: Array, coverage_weight: Array) -> Array:
    vector, coverage_weight = vector.ravel(), coverage_weight.ravel()
    scores = np.empty_like(coverage)
    batch, rows, length = coverage.shape
    for b in range(batch):
        for g in range(rows):
            for s in range(length):
                covered, total = coverage[b, g, s], float32(0.0)
                for a in range(len(vector)):
                    total += vector[a] * tanh(keys[b, s, a] + queries[b, g, a] + covered * coverage_weight[a])
                scores[b, g, s] = total
    return scores


@kernel
def _backward(
    keys: Array,
    queries: Array,
    vector: Array,
    coverage: Array,
    coverage_weight: Array,
    score_gradient: Array,
    key_gradient: Array,
) -> tuple[Array, Array, Array, Array]:
    """Adds to `key_gradient` in place, and returns the gradients of the next four arguments."""
    vector, coverage_weight = vector.ravel(), coverage_weight.ravel()
    query_gradient, coverage_gradient = np.zeros_like(queries), np.zeros_like(coverage)
    vector_gradient, weight_gradient = np.zeros_like(vector), np.zeros_like(vector)
    activation = np.empty_like(vector)
    batch, rows, length = coverage.shape
    for b in range(batch):
        for g in range(rows):
            for s in range(length):
                covered, upstream, total = coverage[b, g, s], score_gradient[b, g, s], float32(0.0)
                if upstream == 0:  # padding, in the source or the summary
                    continue
                # Short loops with few stores each, or the compiler gives up on vectorizing them.
                for a in range(len(vector)):
                    activation[a] = tanh(keys[b, s, a] + queries[b, g, a] + covered * coverage_weight[a])
                for a in range(len(vector)):
                    vector_gradient[a] += upstream * activation[a]
                    activation[a] = upstream * vector[a] * (float32(1.0) - activation[a] * activation[a])
                for a in range(len(vector)):
                    key_gradient[b, s, a] += activation[a]
                    query_gradient[b, g, a] += activation[a]
                for a in range(len(vector)):
                    weight_gradient[a] += covered * activation[a]
                    total += coverage_weight[a] * activation[a]
                coverage_gradient[b, g, s] = total
    return query_gradient, vector_gradient.reshape(1, -1), coverage_gradient, weight_gradient.reshape(-1, 1)
