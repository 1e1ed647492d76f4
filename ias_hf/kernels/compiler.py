"""How our kernels are compiled, cached and called."""

import contextlib
import hashlib
import os
import threading
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
import torch
from numba.core.caching import FunctionCache
from torch import Tensor

Array = np.ndarray

# Reordering sums lets loops vectorize. The flags that assume away infinities and NaN stay off.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
# Fewer elements than this do not repay waking a second thread, or compiling for it.
_LEAST_TO_SHARE = 400_000
_FIRST_PROCESS = os.getpid()
_SOURCE_DIGEST = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))).hexdigest()


class _Cache(FunctionCache):
    """Numba's cache, but tied to every file of this package, and never a reason to fail.

    Numba watches only the file that defines a kernel, so it would miss a change to a function that the kernel calls.
    """

    def _index_key(self, *args: Any) -> Any:
        return super()._index_key(*args), _SOURCE_DIGEST

    def load_overload(self, *args: Any) -> Any:
        try:
            return super().load_overload(*args)
        except Exception:  # unpickling a damaged file can raise anything
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *args: Any) -> None:
        with contextlib.suppress(Exception):  # a full disk, or a damaged index that cannot be replaced
            super().save_overload(*args)


def kernel(function: Callable[..., Any], parallel: bool = False) -> Any:
    """Compile on the first call, for one thread and without the interpreter lock."""
    compiled: Any = numba.njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy", parallel=parallel)(function)
    with contextlib.suppress(RuntimeError):  # neither the install nor the home folder can hold the cache
        compiled._cache = _Cache(function)
    return compiled


def inlined(function: Callable[..., Any]) -> Any:
    """A part of kernels. Compiled apart, it would round one way when fresh and another when loaded from the cache."""
    return numba.njit(inline="always")(function)


def batch_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel whose `prange` runs over its first argument's rows, on torch's number of threads if that is large."""
    twin = types.FunctionType(function.__code__, function.__globals__)
    twin.__qualname__ += "_parallel"  # Numba's cache goes by name
    serial, parallel = kernel(function), kernel(twin, parallel=True)

    def run(first: Array, *rest: Any) -> Any:
        if first.size < _LEAST_TO_SHARE or len(first) == 1 or not _may_use_threads():
            return serial(first, *rest)
        # Numba shares OpenMP with torch, and starting its threads overwrites torch's count with its own.
        torch_threads, numba_threads = torch.get_num_threads(), numba.get_num_threads()
        numba.set_num_threads(min(torch_threads, numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
        try:
            return parallel(first, *rest)
        finally:
            numba.set_num_threads(numba_threads)
            if torch.get_num_threads() != torch_threads:
                torch.set_num_threads(torch_threads)

    return run


def _may_use_threads() -> bool:
    """Numba's thread pools survive neither a fork nor concurrent calls."""
    is_alone = os.getpid() == _FIRST_PROCESS and threading.current_thread() is threading.main_thread()
    return is_alone and torch.get_num_threads() > 1


def arrays(*tensors: Tensor) -> list[Array]:
    """Views for a kernel, which is compiled for contiguous arrays alone. Gradients must be off."""
    return [tensor.contiguous().numpy() for tensor in tensors]
