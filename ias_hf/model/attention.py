"""Additive attention (Eq. 4-5) with See et al.'s coverage."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .configuration_ias import IASConfig
from .hooks import OPERATIONS
from .layers import Affine
from .shared_operand import SharedOperand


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
        self, hidden: Tensor, keys: SharedOperand, score_bias: Tensor, coverage: Tensor | None, matches: Tensor | None
    ) -> Tensor:
        """a^t [B, G, S] from s_t [B, G, D]. `matches` [B, G, S] is `extend_matches`'s count."""
        coverage_weight = self.coverage.weight.view(-1) if self.coverage is not None else None
        scores = OPERATIONS["additive_scores"](
            keys, self.query(hidden), self.vector.weight.view(-1), coverage, coverage_weight
        )
        scores = scores + score_bias[:, None]
        if self.match_bonus is not None and matches is not None:
            scores = scores + F.pad(self.match_bonus(hidden), (1, 0)).gather(2, matches)
        return scores.softmax(dim=-1)  # Eq. 4


def extend_matches(matches: Tensor, source_ids: Tensor, tokens: Tensor) -> Tensor:
    """For each position, how many of the last written tokens (0, 1 or 2) stand just before it in the source.

    [B, G, S] from the counts before `tokens` [B, G] were written.
    """
    extended = (matches.clamp(max=1) + 1) * (source_ids[:, None] == tokens[..., None])
    return F.pad(extended, (1, -1))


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
