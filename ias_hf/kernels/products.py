"""fp32 matrix products through oneDNN, which torch ships but leaves to MKL: half as fast on AMD processors."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional as F

_HAS_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.mkl.is_available()
# oneDNN generates code for each new shape, which a smaller product does not repay.
_LEAST_MULTIPLICATIONS = 4_000_000
_USUAL_ROWS = 64


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    is_small = inputs.numel() * weight.shape[0] < _LEAST_MULTIPLICATIONS
    if is_small or not _HAS_ONEDNN or torch.is_autocast_enabled("cpu"):
        return F.linear(inputs, weight, bias)
    return torch.ops.mkldnn._linear_pointwise(inputs, weight.contiguous(), bias, "none", [], "")


def fixed_linear(weight: Tensor) -> Callable[[Tensor], Tensor]:
    if not _HAS_ONEDNN:
        return lambda inputs: F.linear(inputs, weight)
    packed = torch.ops.mkldnn._reorder_linear_weight(weight.detach().contiguous(), _USUAL_ROWS)
    multiply = torch.ops.mkldnn._linear_pointwise.default
    return lambda inputs: multiply(inputs, packed, None, "none", [], "")
