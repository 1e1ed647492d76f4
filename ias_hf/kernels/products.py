"""fp32 matrix products: small ones in Numba, and large ones in oneDNN, which is twice as fast as MKL on AMD."""

from collections.abc import Callable

import numpy as np
import torch
from numpy import float32
from torch import Tensor
from torch.nn import functional as F

from .compiler import Array, arrays, kernel

_HAS_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.mkl.is_available()
# In multiplications. MKL's set-up outlasts a search step's small products, and oneDNN generates code for each shape.
_LEAST_FOR_MKL, _LEAST_FOR_ONEDNN = 300_000, 4_000_000
_USUAL_ROWS = 64


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    multiplications = inputs.numel() * weight.shape[0]
    if torch.is_autocast_enabled("cpu"):
        return F.linear(inputs, weight, bias)
    if multiplications < _LEAST_FOR_MKL and inputs.dim() == 3:
        return torch.from_numpy(_small_linear(*arrays(inputs, weight), None if bias is None else arrays(bias)[0]))
    if multiplications < _LEAST_FOR_ONEDNN or not _HAS_ONEDNN:
        return F.linear(inputs, weight, bias)
    return torch.ops.mkldnn._linear_pointwise(inputs, weight.contiguous(), bias, "none", [], "")


def fixed_linear(weight: Tensor) -> Callable[[Tensor], Tensor]:
    if not _HAS_ONEDNN:
        return lambda inputs: F.linear(inputs, weight)
    packed = torch.ops.mkldnn._reorder_linear_weight(weight.detach().contiguous(), _USUAL_ROWS)
    multiply = torch.ops.mkldnn._linear_pointwise.default
    return lambda inputs: multiply(inputs, packed, None, "none", [], "")


@kernel
def _small_linear(inputs: Array, weight: Array, bias: Array | None) -> Array:
    batch, rows, width = inputs.shape
    if width != weight.shape[1]:
        raise ValueError("The inputs of a linear layer are not as wide as its weight.")
    outputs = np.empty((batch, rows, len(weight)), dtype=float32)
    for b in range(batch):
        for o in range(len(weight)):
            for g in range(rows):
                total = float32(0.0)
                for i in range(width):
                    total += inputs[b, g, i] * weight[o, i]
                outputs[b, g, o] = total if bias is None else total + bias[o]
    return outputs
