"""From decoder steps to token probabilities: the vocabulary softmax (Eq. 7-9) and the pointer (Eq. 12-13).

The pointer is that of Abigail See, Peter J. Liu and Christopher D. Manning, "Get To The Point: Summarization with
Pointer-Generator Networks", ACL 2017.

With a shortlist, the softmax covers the commonest tokens and C clusters. A rare token belongs to cluster
(id - shortlist_size) mod C, and its probability is its cluster's times its share within the cluster. A rare token that
the source holds is left out of its cluster and can only be copied. So a search knows the exact probability of every
common or source token, and a bound for all others, without touching most of the vocabulary.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .configuration_ias import IASConfig
from .decoder import Steps
from .layers import Affine, check_unwrapped, linear
from .memory import Memory
from .target_softmax import target_log_probs

IGNORED_LABEL = -100
# Attention can underflow to zero. This floor keeps its logarithm, and the gradient of that, finite in fp32.
_LEAST_COPY_MASS = 1e-30
# The logit of a token outside its cluster. It is finite, since a softmax over nothing but -inf is NaN.
_LEFT_OUT = -1e30


class Prediction(NamedTuple):
    """N steps for each source, ready for the softmax."""

    features: Tensor  # [B, N, E], O_t of Eq. 8
    switch: Tensor | None  # [B, N, 1], the logit of p_gen
    attention: Tensor | None  # [B, N, S]


class OutputLayer(nn.Module):
    """One distribution, read three ways: whole, at given labels, or (in `next_token.py`) at its likeliest tokens."""

    def __init__(self, config: IASConfig) -> None:
        super().__init__()
        inputs = config.decoder_size + (config.memory_size if config.use_attention else 0)
        size = config.output_size or config.embedding_size
        self.shortlist_size = config.shortlist_size
        self.dropout = nn.Dropout(config.dropout)
        self.combine = Affine(inputs, size)  # M, b
        self.vocabulary = Affine(size, config.vocab_size)  # M', b'
        self.switch = Affine(inputs + config.embedding_size, 1) if config.use_pointer else None  # Eq. 12
        self.clusters = Affine(size, config.num_clusters) if config.shortlist_size else None

    def forward(self, steps: Steps) -> Prediction:
        seen = steps.hidden if steps.context is None else torch.cat([steps.hidden, steps.context], dim=-1)
        features = self.combine(self.dropout(seen) if self.training else seen)  # Eq. 8
        if self.switch is None:
            return Prediction(features, None, None)
        return Prediction(features, self.switch(torch.cat([seen, steps.embedded], dim=-1)), steps.attention)

    def log_probs(self, prediction: Prediction, memory: Memory) -> Tensor:
        """Eq. 13 for the whole vocabulary, [B, N, V]."""
        features, switch, attention = prediction
        if self.clusters is None:
            generated = _at_least_fp32(self.vocabulary(features)).log_softmax(dim=-1)  # Eq. 9
        else:
            generated = self._clustered_log_probs(features, memory)
        if switch is None or attention is None:
            return generated
        # Only the source's tokens can be copied, so mix at its positions. Those of one token all get the same value.
        ids = memory.ids[:, None].expand_as(attention)
        first = memory.first_position.gather(1, memory.ids).long()[:, None].expand_as(attention)  # S if it is absent
        copy_mass = F.pad(torch.zeros_like(ids, dtype=generated.dtype), (0, 1))
        copy_mass = copy_mass.scatter_add_(2, first, attention.to(generated.dtype)).gather(2, first)
        mixed = _mix(generated.gather(2, ids), copy_mass, first < ids.shape[2], switch)
        return (generated + F.logsigmoid(_at_least_fp32(switch))).scatter_reduce_(2, ids, mixed, "amax")

    def label_log_probs(self, prediction: Prediction, memory: Memory, labels: Tensor) -> Tensor:
        """Eq. 13 at `labels` [B, N] alone, and 0 where they are padding."""
        sources, positions = (labels != IGNORED_LABEL).nonzero(as_tuple=True)
        targets = labels[sources, positions]
        features = prediction.features[sources, positions]
        in_source = memory.first_position[sources, targets] < memory.ids.shape[1]
        if self.clusters is None:
            log_probs = target_log_probs(features, *self.head(), targets)
        else:
            log_probs = self._clustered_label_log_probs(features, memory, sources, targets, in_source)
        if prediction.switch is not None and prediction.attention is not None:
            copy_mass = (_at_least_fp32(prediction.attention) * (memory.ids[:, None] == labels[..., None])).sum(dim=-1)
            switch = prediction.switch[sources, positions, 0]
            log_probs = _mix(log_probs, copy_mass[sources, positions], in_source, switch)
        return log_probs.new_zeros(labels.shape).index_put((sources, positions), log_probs)

    def head(self) -> tuple[Tensor, Tensor]:
        """The weight and bias of the first softmax: the shortlist and then the clusters, or else every token."""
        check_unwrapped(self, "vocabulary", "clusters")
        weight, bias = self.vocabulary.weight, self.vocabulary.bias
        if self.clusters is None:
            return weight, bias
        common = slice(self.shortlist_size)
        return torch.cat([weight[common], self.clusters.weight]), torch.cat([bias[common], self.clusters.bias])

    def closed_clusters(self, memory: Memory) -> Tensor:
        """[B, C], true where a source leaves a cluster no token to generate."""
        assert self.clusters is not None and self.shortlist_size is not None
        ids, count = memory.ids, self.clusters.out_features
        is_first = memory.first_position.gather(1, ids) == torch.arange(ids.shape[1], device=ids.device)
        is_new_and_rare = (is_first & (ids >= self.shortlist_size)).long()
        held = ids.new_zeros(len(ids), count).scatter_add_(1, (ids - self.shortlist_size) % count, is_new_and_rare)
        # A cluster is used up if its next member, after that many, would lie beyond the vocabulary.
        next_member = self.shortlist_size + torch.arange(count, device=ids.device) + held * count
        return next_member >= len(self.vocabulary.weight)

    def open_clusters(
        self, features: Tensor, memory: Memory, sources: Tensor, clusters: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The members [N, M] of N clusters and their log shares, for features [N, E] that belong to `sources` [N]."""
        assert self.clusters is not None and self.shortlist_size is not None
        vocab_size = len(self.vocabulary.weight)
        rounds = torch.arange(self.shortlist_size, vocab_size, self.clusters.out_features, device=clusters.device)
        exists = clusters[:, None] + rounds < vocab_size
        members = (clusters[:, None] + rounds).where(exists, 0)
        logits = (F.embedding(members, self.vocabulary.weight) @ features[..., None])[..., 0]
        allowed = exists & (memory.first_position[sources[:, None], members] == memory.ids.shape[1])
        shares = _at_least_fp32(logits + self.vocabulary.bias[members]).masked_fill(~allowed, _LEFT_OUT).log_softmax(-1)
        return members, shares.masked_fill(~allowed, -torch.inf)

    def _head_log_probs(self, features: Tensor, closed: Tensor) -> Tensor:
        logits = _at_least_fp32(linear(features, *self.head()))
        return logits.masked_fill(F.pad(closed, (logits.shape[-1] - closed.shape[-1], 0)), -torch.inf).log_softmax(-1)

    def _clustered_log_probs(self, features: Tensor, memory: Memory) -> Tensor:
        """The generator's log-probabilities [B, N, V]. That of a rare token in the source is `_LEFT_OUT` or less."""
        assert self.clusters is not None
        head = self._head_log_probs(features, self.closed_clusters(memory)[:, None])
        logits, count = _at_least_fp32(self.vocabulary(features)), self.clusters.out_features
        in_source = memory.ids[:, None].expand(-1, logits.shape[1], -1)
        rare = logits.scatter(2, in_source, _LEFT_OUT)[..., self.shortlist_size :]
        padded = F.pad(rare, (0, -rare.shape[-1] % count), value=_LEFT_OUT)
        shares = padded.unflatten(-1, (-1, count)).log_softmax(dim=-2)  # [B, N, M, C]
        rare_log_probs = (shares + head[..., None, self.shortlist_size :]).flatten(-2)
        return torch.cat([head[..., : self.shortlist_size], rare_log_probs[..., : rare.shape[-1]]], dim=-1)

    def _clustered_label_log_probs(
        self, features: Tensor, memory: Memory, sources: Tensor, targets: Tensor, in_source: Tensor
    ) -> Tensor:
        assert self.clusters is not None and self.shortlist_size is not None
        is_rare = targets >= self.shortlist_size
        clusters = (targets - self.shortlist_size) % self.clusters.out_features
        head = self._head_log_probs(features, self.closed_clusters(memory)[sources])
        log_probs = head.gather(1, torch.where(is_rare, self.shortlist_size + clusters, targets)[:, None])[:, 0]

        unseen = (is_rare & ~in_source).nonzero()[:, 0]
        members, shares = self.open_clusters(features[unseen], memory, sources[unseen], clusters[unseen])
        log_probs = log_probs.index_add(0, unseen, shares[members == targets[unseen, None]])
        return log_probs.masked_fill(is_rare & in_source, -torch.inf)


def _mix(generated: Tensor, copy_mass: Tensor, in_source: Tensor, switch: Tensor) -> Tensor:
    """Eq. 13 in log space, so that a saturated switch leaves every token a finite log-probability."""
    switch = _at_least_fp32(switch)
    copied = (copy_mass.clamp(min=_LEAST_COPY_MASS).log() + F.logsigmoid(-switch)).masked_fill(~in_source, -torch.inf)
    return torch.logaddexp(generated + F.logsigmoid(switch), copied)


def _at_least_fp32(values: Tensor) -> Tensor:
    return values if values.dtype == torch.float64 else values.float()
