"""Where `ias_hf.kernels` plugs in. Without it, as in a checkpoint's remote code, everything runs in plain torch."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import torch
from torch import Tensor

Operation = TypeVar("Operation", bound=Callable[..., Any])

# Given an operation's name and whether gradients are on, gives its compiled form or None.
find_kernel: Callable[[str, bool], Callable[..., Any] | None] | None = None


def set_kernel_finder(finder: Callable[[str, bool], Callable[..., Any] | None] | None) -> None:
    global find_kernel
    find_kernel = finder


def has_kernel(plain: Operation) -> Operation:
    """Mark a narrow operation that has a compiled form for when its first argument is fp32 on a CPU."""

    @functools.wraps(plain)
    def dispatch(first: Tensor, *rest: Any) -> Any:
        if find_kernel is not None and first.is_cpu and first.dtype is torch.float32:
            kernel = find_kernel(plain.__name__, torch.is_grad_enabled())
            if kernel is not None:
                return kernel(first, *rest)
        return plain(first, *rest)

    return cast(Operation, dispatch)
