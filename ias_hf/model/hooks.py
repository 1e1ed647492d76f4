"""Narrow operations in plain torch. `ias_hf.kernels` swaps in compiled equivalents where they apply."""

from collections.abc import Callable

from torch import Tensor

from .shared_operand import SharedOperand


def additive_scores(
    keys: SharedOperand, queries: Tensor, vector: Tensor, coverage: Tensor | None, coverage_weight: Tensor | None
) -> Tensor:
    """v^T tanh(key + query + w_c * coverage), the scores inside Eq. 4.

    [B, G, S] from keys [B, S, A], queries [B, G, A], vector [A], coverage [B, G, S] and its weight [A].
    """
    summed = keys.tensor[:, None] + queries[:, :, None]
    if coverage is not None and coverage_weight is not None:
        summed = summed.addcmul_(coverage[..., None], coverage_weight)
    return summed.tanh_() @ vector


OPERATIONS: dict[str, Callable[..., Tensor]] = {"additive_scores": additive_scores}
