"""Compiled forms of the narrow operations in `ias_hf.model.hooks`, for fp32 on a CPU. Numba loads on first use."""

import torch
from torch import Tensor

from ..model import hooks
from ..model.shared_operand import SharedOperand


def enable() -> None:
    """Use the compiled operations wherever they apply. Importing `ias_hf` does this."""
    hooks.OPERATIONS["additive_scores"] = _additive_scores


def disable() -> None:
    """Use plain torch, which is slower but has nothing to load."""
    hooks.OPERATIONS["additive_scores"] = hooks.additive_scores


def _additive_scores(
    keys: SharedOperand, queries: Tensor, vector: Tensor, coverage: Tensor | None, coverage_weight: Tensor | None
) -> Tensor:
    if not queries.is_cpu or queries.dtype != torch.float32:
        return hooks.additive_scores(keys, queries, vector, coverage, coverage_weight)
    from .additive_attention import additive_scores

    return additive_scores(keys, queries, vector, coverage, coverage_weight)
