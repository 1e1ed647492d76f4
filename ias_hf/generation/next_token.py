"""Choosing a search's next token without computing the whole vocabulary.

Probabilities are kept by *slot*: first the output layer's head (the shortlisted tokens, then the clusters), then one
slot for each source position, where a rare token uses that of its first occurrence, and last a spare that absorbs bans
on tokens with no slot. A cluster is opened only when its total beats a token already found, so the choice is exact.
"""

import copy
import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from transformers import LogitsProcessor

from ..model.attention import NO_TOKEN
from ..model.hooks import has_kernel
from ..model.layers import fixed_linear
from ..model.memory import Memory
from ..model.output_layer import OutputLayer, Prediction
from .constraints import REPEAT_WEIGHT, Allowed

# Added to the head's probabilities, so that a token whose probability underflowed still beats a banned one.
LEAST_PROBABILITY = 1e-37
_DRAW_STRIDE = 101
_LEAST_DRAWS = 1 << 15


class Slots:
    """The slots of a batch of sources. With `whole`, or without a shortlist, a token's slot is its id."""

    def __init__(self, output: OutputLayer, memory: Memory, whole: bool = False) -> None:
        self.output, self.memory = output, memory
        weight, bias = output.head()
        self.has_clusters = output.clusters is not None and not whole
        self.head_size = len(bias) if self.has_clusters else len(output.vocabulary.weight)
        self.common = output.shortlist_size if self.has_clusters and output.shortlist_size else self.head_size
        self._head = None if whole else fixed_linear(weight)
        self._head_bias = bias.float().expand(len(memory.ids), -1).contiguous()
        # The token in each slot, [B, slots].
        self.tokens = torch.arange(self.common, device=bias.device).expand(len(memory.ids), -1)
        if self.has_clusters:
            closed = F.pad(output.closed_clusters(memory), (self.common, 0))
            self._head_bias = self._head_bias.masked_fill(closed, -torch.inf)
            head_tokens = F.pad(self.tokens, (0, self.head_size - self.common), value=NO_TOKEN)
            self.tokens = torch.cat([head_tokens, memory.ids, self.tokens[:, :1]], dim=1)
        self.tokens = self.tokens.contiguous()
        self._of_source = self._slots_of(memory.ids)
        self._for_masks: tuple[np.ndarray, np.ndarray] | None = None

    def probs(self, prediction: Prediction) -> Tensor:
        """Eq. 13 by slot, [B, G, slots]."""
        if self._head is None:
            return self.output.log_probs(prediction, self.memory).float().exp_().add_(LEAST_PROBABILITY)
        features, switch, attention = prediction
        logits = self._head(features).float()
        if switch is None or attention is None:
            return (logits + self._head_bias[:, None]).softmax(dim=-1).add_(LEAST_PROBABILITY)
        width = self.tokens.shape[1]
        return mix_by_slot(logits, self._head_bias, switch.float(), attention.float(), self._of_source, width)

    def restrict(self, probs: Tensor, allowed: Allowed) -> None:
        """Zero, in place, the [B, G, slots] probabilities of all but the allowed tokens. No allowed one stays zero."""
        if self._for_masks is None:
            self._for_masks = self._kinds(allowed.kinds_of_tokens), self.memory.first_position.cpu().numpy()
        kinds, first_position = self._for_masks
        mask = ((kinds[:, None] & allowed.kinds[..., None]) != 0).reshape(-1, kinds.shape[1])
        for (rows, tokens), value in ((allowed.copies, True), (allowed.banned, False)):
            if len(rows) and self.has_clusters:
                positions = first_position[rows // probs.shape[1], tokens]
                # A rare token that the source lacks is in a cluster, which one ban does not close.
                in_cluster = self.common + (tokens - self.common) % (self.head_size - self.common) if value else -1
                rare = np.where(positions < self.memory.ids.shape[1], self.head_size + positions, in_cluster)
                tokens = np.where(tokens < self.common, tokens, rare)
            mask[rows, tokens] = value
        factors = torch.from_numpy(mask * allowed.weights.reshape(-1, 1)).to(probs.device)
        probs.add_(LEAST_PROBABILITY / REPEAT_WEIGHT).mul_(factors.view_as(probs))

    def _kinds(self, kinds_of_tokens: np.ndarray) -> np.ndarray:
        """The kinds of token in each slot, [B, slots]. A spare slot has none, and a cluster those of any rare token."""
        kinds = np.take_along_axis(kinds_of_tokens, self.tokens.cpu().numpy(), axis=1)
        if self.has_clusters:
            own_slots = self._of_source.cpu().numpy()
            rare = np.bitwise_or.reduce(kinds_of_tokens[:, self.common :], axis=1)
            kinds[:, self.common : self.head_size] = rare[:, None]
            kinds[:, self.head_size : -1] *= own_slots == self.head_size + np.arange(own_slots.shape[1])
            kinds[:, -1] = 0
        return kinds

    def _slots_of(self, tokens: Tensor) -> Tensor:
        return tokens.where(tokens < self.common, self.memory.first_position.gather(1, tokens) + self.head_size)


class Continuations(NamedTuple):
    """The best ways to continue each source's rows, best first, each [B, count]."""

    scores: Tensor
    rows: Tensor  # counted through all B * G rows
    tokens: Tensor


class NextToken:
    """One step's `probs` [B, G, slots] for [B, G, length] sequences, which are zero for what is not `allowed`."""

    def __init__(
        self, slots: Slots, features: Tensor, probs: Tensor, sequences: Tensor, allowed: Allowed | None
    ) -> None:
        self.probs = probs
        self._slots, self._features, self._sequences, self._allowed = slots, features, sequences, allowed

    def best(self, count: int, row_scores: Tensor) -> Continuations:
        """Rank continuations by their log-probability plus their row's [B, G] score so far."""
        best = Continuations(*best_slots(self.probs, row_scores, self._slots.tokens, count))
        if self._slots.has_clusters:
            for source, tokens in enumerate(best.tokens.tolist()):
                if NO_TOKEN in tokens:
                    for field, exact in zip(best, self._best_with_clusters(source, count, row_scores), strict=True):
                        field[source] = exact
        return best

    def likeliest(self) -> Tensor:
        """[B, 1], for one row a source."""
        return self.best(1, self.probs.new_zeros(len(self.probs), 1)).tokens

    def of_rows(self, rows: slice) -> "NextToken":
        """The same for some of each source's rows."""
        some = copy.copy(self)
        some.probs, some._features, some._sequences = (
            self.probs[:, rows],
            self._features[:, rows],
            self._sequences[:, rows],
        )
        return some

    def gumbel_max_sample(self) -> Tensor:
        """Sample [B, G] with fixed draws: the slot with the highest probability over an exponential variate wins.

        A slot's variate depends on the step and the row alone, so neither the batch nor its padding matters.
        """
        _, rows, width = self.probs.shape
        first = self._sequences.shape[-1] * rows * _DRAW_STRIDE
        # Each row of each step reads its own window of one long list, and of a second for a cluster's members.
        draws = _fixed_draws(1 << (first + rows * _DRAW_STRIDE + width).bit_length(), self.probs.device)
        speeds = draws[0, first:].unfold(0, width, _DRAW_STRIDE)[:rows]

        def within_cluster(shares: Tensor, rows: Tensor) -> Tensor:
            at = (
                first + _DRAW_STRIDE * rows[:, None] + torch.arange(shares.shape[1], device=rows.device)
            ) % _LEAST_DRAWS
            return (shares * draws[1, at]).argmax(dim=1)

        return self._tokens_in((self.probs * speeds).argmax(dim=-1), within_cluster)

    def sample(self, warpers: Sequence[LogitsProcessor] = ()) -> Tensor:
        """Draw a token for each row, [B, G]. Warpers and constraints need slots for the whole vocabulary."""
        probs = self.probs
        if warpers:
            scores = probs.flatten(0, 1).log()
            for warper in warpers:
                scores = warper(self._sequences.flatten(0, 1), scores)
            probs = scores.softmax(dim=-1).view_as(probs)
        return self._tokens_in(_draw(probs), lambda shares, _: _draw(shares))

    def _tokens_in(self, drawn: Tensor, within_cluster: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
        """The tokens in [B, G] slots. `within_cluster` picks from [N, M] shares, given their [N] rows."""
        tokens = self._slots.tokens.gather(1, drawn)
        sources, rows = (tokens == NO_TOKEN).nonzero(as_tuple=True)
        if len(sources):
            members, shares = self._open(sources, rows, drawn[sources, rows] - self._slots.common)
            tokens[sources, rows] = members.gather(1, within_cluster(shares.exp(), rows)[:, None])[:, 0]
        return tokens

    def _open(self, sources: Tensor, rows: Tensor, clusters: Tensor) -> tuple[Tensor, Tensor]:
        return self._slots.output.open_clusters(self._features[sources, rows], self._slots.memory, sources, clusters)

    def _best_with_clusters(self, source: int, count: int, row_scores: Tensor) -> Continuations:
        """One source's row of `best`, looking inside every cluster that could hold one of them."""
        one, in_clusters = slice(source, source + 1), slice(self._slots.common, self._slots.head_size)
        probs = self.probs[one].clone()
        cluster_scores = probs[0, :, in_clusters].log() + row_scores[source, :, None]
        probs[..., in_clusters] = 0
        known = Continuations(*(each[0] for each in best_slots(probs, row_scores[one], self._slots.tokens[one], count)))

        rows, clusters = (cluster_scores > known.scores[-1]).nonzero(as_tuple=True)
        members, shares = self._open(torch.full_like(rows, source), rows, clusters)
        scores = shares.float() + cluster_scores[rows, clusters, None]
        if self._allowed is not None:
            mask = torch.from_numpy(self._allowed.of_vocabulary(one)).to(scores.device)
            scores.masked_fill_(~mask[rows[:, None], members], -torch.inf)
        scores, order = torch.cat([known.scores, scores.flatten()]).topk(count)
        all_rows = torch.cat([known.rows, rows.repeat_interleave(members.shape[1])]) + source * probs.shape[1]
        return Continuations(scores, all_rows[order], torch.cat([known.tokens, members.flatten()])[order])


@has_kernel
def mix_by_slot(logits: Tensor, bias: Tensor, switch: Tensor, attention: Tensor, slots: Tensor, width: int) -> Tensor:
    """Eq. 13 as [B, G, width], from the head's logits and [B, head] bias, and the [B, S] slots of the source."""
    generated = (logits + bias[:, None]).softmax(dim=-1) * switch.sigmoid() + LEAST_PROBABILITY
    copied = attention * switch.neg().sigmoid()
    return F.pad(generated, (0, width - logits.shape[-1])).scatter_add_(2, slots[:, None].expand_as(copied), copied)


@has_kernel
def best_slots(probs: Tensor, row_scores: Tensor, slot_tokens: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """The fields of `Continuations`, where a cluster counts as the one token `NO_TOKEN`."""
    batch, rows, width = probs.shape
    scores, indices = (probs.log() + row_scores[..., None]).flatten(1).topk(count)
    first_rows = rows * torch.arange(batch, device=probs.device)[:, None]
    return scores, first_rows + indices // width, slot_tokens.gather(1, indices % width)


@functools.lru_cache(maxsize=8)
def _fixed_draws(count: int, device: torch.device) -> Tensor:
    """[2, at least count] reciprocals of exponential variates. NumPy promises never to change this stream."""
    variates = np.random.RandomState(0).standard_exponential((max(count, _LEAST_DRAWS), 2))
    return torch.from_numpy(1 / variates.T).float().contiguous().to(device)


def _draw(weights: Tensor) -> Tensor:
    """Sample along the last dimension with one random number a row, where `multinomial` takes one a weight."""
    cumulative = weights.cumsum(dim=-1)
    total = cumulative[..., -1:]
    return torch.searchsorted(cumulative, (1 - torch.rand_like(total)) * total)[..., 0]
