"""How our kernels are compiled and called."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from torch import Tensor

Array = np.ndarray

# Reordering sums lets loops vectorize. The flags that assume away infinities and NaN stay off.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile for one thread: Numba's thread pools survive neither a fork nor concurrent calls."""
    options: dict[str, Any] = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the install nor the home folder can hold the cache
        return numba.njit(**options)(function)


def arrays(*tensors: Tensor) -> list[Array]:
    """Views for a kernel, which is compiled for contiguous arrays alone. Gradients must be off."""
    return [tensor.contiguous().numpy() for tensor in tensors]
