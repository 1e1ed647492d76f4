"""How our kernels are compiled and called."""

import os
import threading
import types
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor

Array = np.ndarray

# Reordering sums lets loops vectorize. The flags that assume away infinities and NaN stay off.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
# Fewer elements than this do not repay waking a second thread, or compiling for it.
_LEAST_TO_SHARE = 400_000
_FIRST_PROCESS = os.getpid()


def kernel(function: Callable[..., Any], parallel: bool = False) -> Any:
    """Compile on the first call, for one thread and without the interpreter lock."""
    options: dict[str, Any] = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy", "parallel": parallel}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the install nor the home folder can hold the cache
        return numba.njit(**options)(function)


def batch_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel whose `prange` runs over its first argument's rows, on torch's number of threads if that is large."""
    twin = types.FunctionType(function.__code__, function.__globals__)
    twin.__qualname__ += "_parallel"  # Numba's cache goes by name
    serial, parallel = kernel(function), kernel(twin, parallel=True)

    def run(first: Array, *rest: Any) -> Any:
        if first.size < _LEAST_TO_SHARE or len(first) == 1 or not _may_use_threads():
            return serial(first, *rest)
        before = numba.get_num_threads()
        numba.set_num_threads(min(torch.get_num_threads(), numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
        try:
            return parallel(first, *rest)
        finally:
            numba.set_num_threads(before)

    return run


def _may_use_threads() -> bool:
    """Numba's thread pools survive neither a fork nor concurrent calls."""
    is_alone = os.getpid() == _FIRST_PROCESS and threading.current_thread() is threading.main_thread()
    return is_alone and torch.get_num_threads() > 1


def arrays(*tensors: Tensor) -> list[Array]:
    """Views for a kernel, which is compiled for contiguous arrays alone. Gradients must be off."""
    return [tensor.contiguous().numpy() for tensor in tensors]
