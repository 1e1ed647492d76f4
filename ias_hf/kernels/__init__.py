"""Compiled forms of the operations that the model marks with `has_kernel`. Numba loads on first use."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

from ..model.hooks import set_kernel_finder

_MODULES = {
    "additive_scores": "additive_attention",
    "attention_weights": "source_steps",
    "weighted_sums": "source_steps",
    "row_products": "source_steps",
    "lstm_update": "gates",
    "mix_by_slot": "next_token",
    "best_slots": "next_token",
    "linear": "products",
    "fixed_linear": "products",
}
_DIFFERENTIABLE = {"additive_scores"}


def enable() -> None:
    """Use the compiled operations wherever they apply. Importing `ias_hf` does this."""
    set_kernel_finder(find_kernel)


def disable() -> None:
    """Use plain torch, which is slower but has nothing to load."""
    set_kernel_finder(None)


@functools.cache
def find_kernel(name: str, with_gradients: bool) -> Callable[..., Any] | None:
    """The compiled form of an operation, or None if it has no gradient that is needed or Numba cannot be loaded."""
    if (with_gradients and name not in _DIFFERENTIABLE) or not _has_numba():
        return None
    return getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)


@functools.cache
def _has_numba() -> bool:
    try:
        importlib.import_module("numba")
    except (ImportError, OSError):  # missing, or built for another NumPy or system
        return False
    return True
