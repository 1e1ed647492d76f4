"""One gradient computation for a tensor that every decoder step reads.

Left alone, autograd builds a full-size gradient of the encoder's states and of the LSTM's weights at each step and adds
them up, which costs more than the rest of the backward pass. Here the steps only note their small factors, and one
matrix product follows the last of them.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from ..compat import backward_pass_id
from .hooks import has_kernel
from .layers import fixed_linear, linear


@has_kernel
def weighted_sums(values: Tensor, weights: Tensor) -> Tensor:
    """[B, G, H] from values [B, S, H] and G sets of weights [B, G, S]."""
    return weights @ values


@has_kernel
def row_products(values: Tensor, vectors: Tensor) -> Tensor:
    """[B, G, S] from values [B, S, H] and G vectors [B, G, H]."""
    return vectors @ values.mT


class PendingGradient:
    """Collects each step's gradient for an operand that all steps share, so that one product computes it."""

    def __init__(self) -> None:
        self._reset(None)

    def _reset(self, backward_pass: int | None) -> None:
        self._backward_pass = backward_pass
        self._factors: list[tuple[Tensor, Tensor]] = []
        self._sum: Tensor | None = None

    def _drop_stale(self) -> None:
        # An earlier `autograd.grad` for other tensors may have run the steps without collecting.
        if (running := backward_pass_id()) != self._backward_pass:
            self._reset(running)

    def add_product(self, left: Tensor, gradient: Tensor) -> None:
        self._drop_stale()
        self._factors.append((left, gradient))

    def buffer(self, like: Tensor) -> Tensor:
        """A running sum that a kernel may add to in place."""
        self._drop_stale()
        if self._sum is None:
            self._sum = torch.zeros_like(like)
        return self._sum

    def collect(self, direct: Tensor | None) -> Tensor | None:
        self._drop_stale()
        terms = [term for term in (direct, self._sum) if term is not None]
        if self._factors:
            lefts, gradients = zip(*self._factors, strict=True)
            left, gradient = torch.cat(lefts, dim=-2).mT, torch.cat(gradients, dim=-2)
            terms.append(linear(gradient.T, left, None).T if left.dim() == 2 else left @ gradient)
        self._reset(None)
        return sum(terms[1:], terms[0]) if terms else None


class SharedOperand:
    """A matrix, or a batch of them, that many steps multiply by."""

    def __init__(self, tensor: Tensor) -> None:
        self.pending = PendingGradient()
        self.needs_gradient = tensor.requires_grad and torch.is_grad_enabled()
        self.tensor: Tensor = _Collect.apply(tensor, self.pending) if self.needs_gradient else tensor

    def multiply(self, left: Tensor) -> Tensor:
        """`left @ tensor` for a [B, G, width] `left`."""
        return _Multiply.apply(left, self.tensor, self) if self.needs_gradient else self.product(left)

    @cached_property
    def product(self) -> Callable[[Tensor], Tensor]:
        """`multiply` without a gradient."""
        tensor = self.tensor.detach() if self.needs_gradient else self.tensor
        if torch.is_grad_enabled():  # a frozen operand, whose partner may still need a gradient
            return lambda left: left @ tensor
        return fixed_linear(tensor.T) if tensor.dim() == 2 else partial(weighted_sums, tensor)

    @cached_property
    def transposed(self) -> Tensor:
        """A contiguous copy without a gradient, for a kernel that reads down the columns."""
        return self.tensor.detach().mT.contiguous()

    @cached_property
    def transposed_product(self) -> Callable[[Tensor], Tensor]:
        tensor = self.tensor.detach()
        return fixed_linear(tensor) if tensor.dim() == 2 else partial(row_products, tensor)


class _Collect(torch.autograd.Function):
    """The identity. Autograd reaches it only after every step that used its result."""

    @staticmethod
    def forward(ctx: Any, tensor: Tensor, pending: PendingGradient) -> Tensor:
        ctx.set_materialize_grads(False)
        ctx.pending = pending
        return tensor.view_as(tensor)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, direct: Tensor | None) -> tuple[Tensor | None, None]:
        return ctx.pending.collect(direct), None


class _Multiply(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, left: Tensor, tensor: Tensor, shared: SharedOperand) -> Tensor:
        ctx.save_for_backward(left, tensor)
        ctx.shared = shared
        return shared.product(left)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        left, tensor = ctx.saved_tensors
        factors = (left, gradient) if tensor.dim() == 3 else (left.flatten(0, 1), gradient.flatten(0, 1))
        ctx.shared.pending.add_product(*factors)
        return ctx.shared.transposed_product(gradient), None, None
