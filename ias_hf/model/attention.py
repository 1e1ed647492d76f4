"""Additive attention (Eq. 4-5) with coverage.

Coverage is from Abigail See, Peter J. Liu and Christopher D. Manning, "Get To The Point: Summarization with
Pointer-Generator Networks", ACL 2017.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .configuration_ias import IASConfig
from .hooks import has_kernel
from .layers import Affine
from .memory import Memory
from .shared_operand import SharedOperand

NO_TOKEN = -1


class Attention(nn.Module):
    """Scores source positions for each decoder row. The G rows of a source share its keys."""

    def __init__(self, config: IASConfig) -> None:
        super().__init__()
        size = config.attention_size
        self.key = Affine(config.memory_size, size)  # W_h, b_attn
        self.query = Affine(config.decoder_size, size, bias=False)  # W_s
        self.vector = Affine(size, 1, bias=False)  # v
        # Zero at first, so that coverage can be switched on in a trained model.
        self.coverage = Affine(1, size, bias=False, initial_scale=0.0) if config.use_coverage else None
        self.match_bonus = Affine(config.decoder_size, 2, initial_bias=2.0) if config.use_match_bonus else None
        self.salience = Affine(config.memory_size, 1) if config.use_salience else None

    def prepare(self, states: Tensor, mask: Tensor) -> dict[str, Tensor]:
        """The fields of `Memory` that stay the same at every step."""
        fields = {"attention_keys": self.key(states).to(states.dtype)}
        bias = states.new_zeros(mask.shape)
        if self.salience is not None:
            fields["salience"] = self.salience(states)[..., 0].to(states.dtype)
            bias = F.logsigmoid(fields["salience"])
        return {**fields, "score_bias": bias.masked_fill(~mask, -torch.inf)}

    def forward(
        self, hidden: Tensor, keys: SharedOperand, memory: Memory, coverage: Tensor | None, recent: Tensor
    ) -> Tensor:
        """a^t [B, G, S] from s_t [B, G, D]. `recent` [B, G, 2] holds the last two written tokens."""
        coverage_weight = self.coverage.weight if self.coverage is not None else None
        scores = additive_scores(self.query(hidden), keys, self.vector.weight, coverage, coverage_weight)
        bonus = self.match_bonus(hidden) if self.match_bonus is not None else None
        return attention_weights(scores, memory.score_bias, bonus, memory.ids, recent)


@has_kernel
def additive_scores(
    queries: Tensor, keys: SharedOperand, vector: Tensor, coverage: Tensor | None, coverage_weight: Tensor | None
) -> Tensor:
    """v^T tanh(key + query + w_c * coverage), the scores inside Eq. 4.

    [B, G, S] from queries [B, G, A], keys [B, S, A], vector [1, A], coverage [B, G, S] and its weight [A, 1].
    """
    summed = keys.tensor[:, None] + queries[:, :, None]
    if coverage is not None and coverage_weight is not None:
        summed = summed.addcmul_(coverage[..., None], coverage_weight[:, 0])
    return summed.tanh_() @ vector[0]


@has_kernel
def attention_weights(scores: Tensor, bias: Tensor, bonus: Tensor | None, source_ids: Tensor, recent: Tensor) -> Tensor:
    """The softmax of Eq. 4, over [B, G, S] scores and a [B, S] bias.

    `bonus` [B, G, 2] favours positions that would continue a copy: those that one or both recent tokens precede.
    """
    if bonus is not None:
        padded = F.pad(source_ids, (2, 0), value=NO_TOKEN - 1)[:, None]
        follows_last, follows_earlier = padded[..., 1:-1] == recent[..., 1:], padded[..., :-2] == recent[..., :1]
        scores = torch.addcmul(scores, follows_last, torch.where(follows_earlier, bonus[..., 1:], bonus[..., :1]))
    return (scores + bias[:, None]).softmax(dim=-1)


def coverage_penalty(attention: Tensor) -> Tensor:
    """See et al.'s coverage loss for each step, [R, T] from [R, T, S]. Coverage leaves out the current step."""
    coverage = F.pad(attention.cumsum(dim=1), (0, 0, 1, -1))
    return torch.minimum(attention, coverage).sum(dim=-1)


def salience_penalty(salience: Tensor, source_ids: Tensor, mask: Tensor, labels: Tensor) -> Tensor:
    """Each source's mean cross-entropy [B] for telling which tokens are in a two-token phrase of its summary."""
    same = source_ids[:, :, None] == labels[:, None, :]  # [B, S, T]
    starts_phrase = (same[:, :-1, :-1] & same[:, 1:, 1:]).any(dim=-1) & mask[:, 1:]
    copied = F.pad(starts_phrase, (0, 1)) | F.pad(starts_phrase, (1, 0))
    losses = F.binary_cross_entropy_with_logits(salience, copied.to(salience.dtype), reduction="none")
    return (losses * mask).sum(dim=1) / mask.sum(dim=1)
