"""From decoder steps to token probabilities: the vocabulary softmax (Eq. 7-9) and the pointer (Eq. 12-13).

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
from .layers import Affine, linear
from .memory import Memory
from .target_softmax import target_log_probs

IGNORED_LABEL = -100
# Attention can underflow to zero. This floor keeps its logarithm, and the gradient of that, finite in fp32.
_LEAST_COPY_MASS = 1e-30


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
        source_ids = memory.ids[:, None].expand_as(attention)
        copy_mass = torch.zeros_like(generated).scatter_add_(2, source_ids, attention.to(generated.dtype))
        return _mix(generated, copy_mass, (memory.first_position < memory.ids.shape[1])[:, None], switch)

    def label_log_probs(self, prediction: Prediction, memory: Memory, labels: Tensor) -> Tensor:
        """Eq. 13 at `labels` [B, N] alone, and 0 where they are padding."""
        sources, positions = (labels != IGNORED_LABEL).nonzero(as_tuple=True)
        targets = labels[sources, positions]
        features = prediction.features[sources, positions]
        in_source = memory.first_position[sources, targets] < memory.ids.shape[1]
        if self.clusters is None:
            log_probs = target_log_probs(features, self.vocabulary.weight, self.vocabulary.bias, targets)
        else:
            log_probs = self._clustered_label_log_probs(features, memory, sources, targets, in_source)
        if prediction.switch is not None and prediction.attention is not None:
            copy_mass = (_at_least_fp32(prediction.attention) * (memory.ids[:, None] == labels[..., None])).sum(dim=-1)
            switch = prediction.switch[sources, positions, 0]
            log_probs = _mix(log_probs, copy_mass[sources, positions], in_source, switch)
        return log_probs.new_zeros(labels.shape).index_put((sources, positions), log_probs)

    def head(self) -> tuple[Tensor, Tensor]:
        """The weight and bias of the first softmax: the shortlist and then the clusters, or else every token."""
        weight, bias = self.vocabulary.weight, self.vocabulary.bias
        if self.clusters is None:
            return weight, bias
        common = slice(self.shortlist_size)
        return torch.cat([weight[common], self.clusters.weight]), torch.cat([bias[common], self.clusters.bias])

    def closed_clusters(self, memory: Memory) -> Tensor:
        """[B, C], true where a source leaves a cluster no token to generate."""
        return ~self._by_cluster(memory.first_position == memory.ids.shape[1]).any(dim=-2)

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
        return members, _log_shares(logits + self.vocabulary.bias[members], allowed, dim=-1)

    def _head_log_probs(self, features: Tensor, closed: Tensor) -> Tensor:
        logits = _at_least_fp32(linear(features, *self.head()))
        return logits.masked_fill(F.pad(closed, (logits.shape[-1] - closed.shape[-1], 0)), -torch.inf).log_softmax(-1)

    def _clustered_log_probs(self, features: Tensor, memory: Memory) -> Tensor:
        head = self._head_log_probs(features, self.closed_clusters(memory)[:, None])
        allowed = self._by_cluster(memory.first_position == memory.ids.shape[1])[:, None]
        shares = _log_shares(self._by_cluster(self.vocabulary(features)), allowed, dim=-2)  # [B, N, M, C]
        rare = (shares + head[..., None, self.shortlist_size :]).flatten(-2)
        return torch.cat([head[..., : self.shortlist_size], rare], dim=-1)[..., : len(self.vocabulary.weight)]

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

    def _by_cluster(self, per_token: Tensor) -> Tensor:
        """Lay the rare tokens of [..., V] out as [..., M, C], padded with zeros."""
        assert self.clusters is not None
        rare, count = per_token[..., self.shortlist_size :], self.clusters.out_features
        return F.pad(rare, (0, -rare.shape[-1] % count)).unflatten(-1, (-1, count))


def _mix(generated: Tensor, copy_mass: Tensor, in_source: Tensor, switch: Tensor) -> Tensor:
    """Eq. 13 in log space, so that a saturated switch leaves every token a finite log-probability."""
    switch = _at_least_fp32(switch)
    copied = (copy_mass.clamp(min=_LEAST_COPY_MASS).log() + F.logsigmoid(-switch)).masked_fill(~in_source, -torch.inf)
    return torch.logaddexp(generated + F.logsigmoid(switch), copied)


def _log_shares(logits: Tensor, allowed: Tensor, dim: int) -> Tensor:
    # A finite fill first, since a softmax over nothing but -inf is NaN.
    shares = _at_least_fp32(logits).masked_fill(~allowed, -1e30).log_softmax(dim)
    return shares.masked_fill(~allowed, -torch.inf)


def _at_least_fp32(values: Tensor) -> Tensor:
    return values if values.dtype == torch.float64 else values.float()
