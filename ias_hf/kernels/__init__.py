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
    "gated_blend": "gates",
    "mix_by_slot": "next_token",
    "ban_repeats": "next_token",
    "best_slots": "next_token",
    "gumbel_argmax": "next_token",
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
    if with_gradients and name not in _DIFFERENTIABLE:
        return None
    return getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)
