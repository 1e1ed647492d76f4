"""The two units that carry one pass's reading and draft into the next."""

import torch
from torch import Tensor, nn

from .configuration_ias import IASConfig
from .layers import Affine


def gated_size(config: IASConfig) -> int:
    """The width of what the gate acts on, and so of the comprehensive representation C_k."""
    return config.embedding_size if config.gate_position == "embeddings" else config.memory_size


class SelectiveGate(nn.Module):
    """Eq. 14-15: blends C_k into each source position. It starts nearly shut, so it can join a trained model."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.from_comprehension = Affine(size, size, initial_scale=0.5, initial_bias=-4.0)  # W_g
        self.from_source = Affine(size, size, bias=False, initial_scale=0.5)  # U_g

    def forward(self, source: Tensor, comprehension: Tensor) -> Tensor:
        """[B, S, width] from the same and a [B, width] C_k."""
        logits = self.from_source(source) + self.from_comprehension(comprehension)[:, None]
        gate = logits.sigmoid_()  # Eq. 14
        return source.lerp(comprehension[:, None].to(source.dtype), gate.to(source.dtype))  # Eq. 15


class IterativeUnit(nn.Module):
    """Eq. 16: updates C_k from what a pass read and wrote."""

    def __init__(self, input_size: int, size: int) -> None:
        super().__init__()
        self.merge = Affine(input_size, size)  # M, b
        self.gru = nn.GRUCell(size, size)

    def forward(self, document: Tensor, draft: Tensor, comprehension: Tensor) -> Tensor:
        """C_k from A_k [B, H], S_k [B, D] and C_(k-1)."""
        return self.gru(self.merge(torch.cat([document, draft], dim=-1)), comprehension)
