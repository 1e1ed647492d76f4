"""fp32 matrix products: those of a few rows in Numba, and large ones in oneDNN, which uses AVX-512 on AMD too."""

import functools
from collections.abc import Callable

import numpy as np
import torch
from numpy import float32
from torch import Tensor
from torch.nn import functional as F

from ..compat import HAS_ONEDNN_LINEAR, onednn_linear, onednn_packed
from .compiler import Array, arrays, kernel

# Up to this many rows, such as one text's beams, a library spends longer on setting up and packing than on the product.
_FEW_ROWS = 8
_MOST_FOR_NUMBA = 8_000_000  # in multiplications
_LEAST_FOR_ONEDNN = 4_000_000  # it generates code for each shape
_USUAL_ROWS = 64


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if torch.is_autocast_enabled("cpu"):
        return F.linear(inputs, weight, bias)
    if _has_few_rows(inputs, weight):
        return torch.from_numpy(_few_rows_linear(*arrays(inputs, weight), _array_or_none(bias)))
    if inputs.numel() * weight.shape[0] < _LEAST_FOR_ONEDNN or not HAS_ONEDNN_LINEAR:
        return F.linear(inputs, weight, bias)
    return onednn_linear(inputs, weight.contiguous(), bias)


def fixed_linear(weight: Tensor) -> Callable[[Tensor], Tensor]:
    weight = weight.detach().contiguous()
    matrix, packed = weight.numpy(), functools.cache(lambda: onednn_packed(weight, _USUAL_ROWS))

    def multiply(inputs: Tensor) -> Tensor:
        if _has_few_rows(inputs, weight):
            return torch.from_numpy(_few_rows_linear(inputs.detach().contiguous().numpy(), matrix, None))
        return onednn_linear(inputs, packed(), None) if HAS_ONEDNN_LINEAR else F.linear(inputs, weight)

    return multiply


def _has_few_rows(inputs: Tensor, weight: Tensor) -> bool:
    shape = inputs.shape
    return (
        len(shape) == 3 and shape[0] * shape[1] <= _FEW_ROWS and shape[0] * shape[1] * weight.numel() < _MOST_FOR_NUMBA
    )


def _array_or_none(tensor: Tensor | None) -> Array | None:
    return None if tensor is None else tensor.contiguous().numpy()


@kernel
def _few_rows_linear(inputs: Array, weight: Array, bias: Array | None) -> Array:
    """Each weight is read once for four rows, whose sums stay in registers."""
    batch, group, width = inputs.shape
    if width != weight.shape[1]:
        raise ValueError("The inputs of a linear layer are not as wide as its weight.")
    rows, outputs = inputs.reshape(batch * group, width), np.empty((batch * group, len(weight)), dtype=float32)
    last = len(rows) - 1
    for r0 in range(0, len(rows), 4):
        r1, r2, r3 = min(r0 + 1, last), min(r0 + 2, last), min(r0 + 3, last)  # a group of under four repeats its last
        for o in range(len(weight)):
            sum0 = sum1 = sum2 = sum3 = float32(0.0) if bias is None else bias[o]
            for i in range(width):
                sum0 += rows[r0, i] * weight[o, i]
                sum1 += rows[r1, i] * weight[o, i]
                sum2 += rows[r2, i] * weight[o, i]
                sum3 += rows[r3, i] * weight[o, i]
            outputs[r3, o], outputs[r2, o], outputs[r1, o], outputs[r0, o] = sum3, sum2, sum1, sum0
    return outputs.reshape(batch, group, len(weight))
