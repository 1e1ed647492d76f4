"""How our kernels are compiled."""

from collections.abc import Callable
from typing import Any

import numba

# Reordering sums lets loops vectorize. The flags that assume away infinities and NaN stay off.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile for one thread: Numba's thread pools survive neither a fork nor concurrent calls."""
    options: dict[str, Any] = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the install nor the home folder can hold the cache
        return numba.njit(**options)(function)
