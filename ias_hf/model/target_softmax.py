"""A large softmax read at one target a row, with a single [N, V] tensor where autograd would make five."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional as F

from .layers import linear


def target_log_probs(features: Tensor, weight: Tensor, bias: Tensor, targets: Tensor) -> Tensor:
    """`log_softmax(features @ weight.T + bias)` at `targets`: [N] from features [N, E] and weight [V, E]."""
    device = features.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else weight.dtype
    with torch.autocast(device, enabled=False):
        return _TargetLogProbs.apply(features.to(dtype), weight.to(dtype), bias.to(dtype), targets)


class _TargetLogProbs(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: Tensor, weight: Tensor, bias: Tensor, targets: Tensor) -> Tensor:
        logits = linear(features, weight, bias)
        wide = torch.promote_types(logits.dtype, torch.float32)
        below_best = logits.gather(1, targets[:, None])[:, 0].to(wide) - logits.amax(dim=1).to(wide)
        probs = torch.softmax(logits, dim=1, out=logits)
        # The best token's probability cannot underflow, as the target's can.
        from_best = below_best + probs.amax(dim=1).to(wide).log()
        # Nor does the others' sum round to nothing, as 1 - p does for a confident target in bf16.
        others = probs.scatter_(1, targets[:, None], 0).sum(dim=1)
        log_probs = torch.where(others < 0.5, torch.log1p(-others.to(wide)), from_best)
        # The gradient of a row's log-probability with respect to its logits, negated.
        surplus = probs.scatter_(1, targets[:, None], -others[:, None])
        ctx.save_for_backward(features, weight, surplus)
        return log_probs

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        features, weight, surplus = ctx.saved_tensors
        scale = -gradient.to(features.dtype)[:, None]
        # A column of ones gives the bias's gradient in the same product as the weight's.
        parameter_gradient = ((F.pad(features, (0, 1), value=1) * scale).T @ surplus).T
        feature_gradient = linear(surplus, weight.T, None) * scale
        return feature_gradient, parameter_gradient[:, :-1], parameter_gradient[:, -1], None
