"""Choosing a search's next token without computing the whole vocabulary.

Scores are kept by *slot*: one for each shortlisted token, one for each source position (a rare token uses that of its
first occurrence), and a spare that absorbs bans on tokens with no slot. A cluster is opened only when its total could
beat a token already found, so the choice is exact.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from .memory import Memory
from .output_layer import OutputLayer, Prediction

# The logarithm of zero is slow on a CPU, so empty slots hold the least normal number and real tokens a little more.
_EMPTY = torch.finfo(torch.float32).tiny


class Slots:
    """The slots of a batch of sources. With `whole`, or without a shortlist, every token has its own."""

    def __init__(self, output: OutputLayer, memory: Memory, whole: bool = False) -> None:
        self.output = output
        self.memory = memory
        self.whole = whole
        self.common = None if whole else output.shortlist_size
        self.head_weight, head_bias = output.head()
        self.head_bias = head_bias.float()
        if self.common is not None:
            closed = F.pad(output.closed_clusters(memory), (self.common, 0))
            self.head_bias = self.head_bias.masked_fill(closed, -torch.inf)[:, None]
            shortlist = torch.arange(self.common, device=memory.ids.device).expand(len(memory.ids), -1)
            self._tokens = torch.cat([shortlist, memory.ids, shortlist[:, :1]], dim=1)
        self.of_source = self.of(memory.ids)[:, None]

    def of(self, tokens: Tensor) -> Tensor:
        """The slots of [B, N] tokens."""
        if self.common is None:
            return tokens
        return tokens.where(tokens < self.common, self.memory.first_position.gather(1, tokens) + self.common)

    def tokens(self, slots: Tensor) -> Tensor:
        """The tokens in [B, N] slots."""
        return slots if self.common is None else self._tokens.gather(1, slots)


class NextToken:
    """One step's log-probabilities: `scores` [B, G, slots], and `cluster_scores` [B, G, C] for tokens with no slot."""

    def __init__(self, slots: Slots, prediction: Prediction) -> None:
        self._slots = slots
        self._features, switch, attention = prediction
        self._bans: tuple[Tensor, Tensor] | None = None
        self.cluster_scores: Tensor | None = None
        if slots.whole:
            self.scores = slots.output.log_probs(prediction, slots.memory).float()
            return
        logits = F.linear(self._features, slots.head_weight).float().add_(slots.head_bias)
        if switch is None or attention is None:
            self.scores = logits.log_softmax(dim=-1)
            return

        switch = switch.float()
        probs = logits.softmax(dim=-1).mul_(switch.sigmoid()).add_(2 * _EMPTY)
        if slots.common is not None:
            self.cluster_scores = probs[..., slots.common :].log()
            probs = F.pad(probs[..., : slots.common], (0, attention.shape[-1] + 1), value=_EMPTY)
        copied = attention.float() * switch.neg().sigmoid_()
        self.scores = probs.scatter_add_(2, slots.of_source.expand_as(copied), copied).log_()  # Eq. 13

    def suppress(self, common_tokens: Tensor) -> None:
        """Rule shortlisted tokens out for every row."""
        self.scores.index_fill_(2, common_tokens, -torch.inf)

    def ban(self, tokens: Tensor, applies: Tensor) -> None:
        """Rule out `tokens` [B, G, N] where `applies` is true."""
        self._bans = tokens, applies
        slots = self._slots.of(tokens.flatten(1)).view(tokens.shape)
        self.scores.scatter_add_(2, slots, torch.where(applies, -torch.inf, 0.0))

    def add(self, row_scores: Tensor) -> None:
        """Add each row's [B, G] score so far."""
        self.scores += row_scores[..., None]
        if self.cluster_scores is not None:
            self.cluster_scores += row_scores[..., None]

    def best(self, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """The scores, rows and tokens, each [B, count], of each source's best continuations over its G rows."""
        width = self.scores.shape[-1]
        flat = self.scores.flatten(1)
        scores, indices = flat.topk(count) if count > 1 else flat.max(dim=1, keepdim=True)
        rows, tokens = indices // width, self._slots.tokens(indices % width)
        if self.cluster_scores is not None:
            contenders = self.cluster_scores.flatten(1) > scores[:, -1:]
            if contenders.any():
                for source in contenders.any(dim=1).nonzero()[:, 0].tolist():
                    self._merge_clusters(source, contenders[source], (scores, rows, tokens))
        return scores, rows, tokens

    def sample(self) -> Tensor:
        """Draw a token for each row, [B, G]. With clusters, nothing may have been banned."""
        if self.cluster_scores is None:
            return _draw(self.scores)
        width = self.scores.shape[-1]
        drawn = _draw(torch.cat([self.scores, self.cluster_scores], dim=-1))
        tokens = self._slots.tokens(drawn.clamp(max=width - 1))
        sources, rows = (drawn >= width).nonzero(as_tuple=True)
        if len(sources):
            members, shares = self._open(sources, rows, drawn[sources, rows] - width)
            tokens[sources, rows] = members.gather(1, _draw(shares)[:, None])[:, 0]
        return tokens

    def _open(self, sources: Tensor, rows: Tensor, clusters: Tensor) -> tuple[Tensor, Tensor]:
        return self._slots.output.open_clusters(self._features[sources, rows], self._slots.memory, sources, clusters)

    def _merge_clusters(self, source: int, contenders: Tensor, best: Sequence[Tensor]) -> None:
        """Let the tokens of one source's contending clusters [G * C] into its row of `best`."""
        assert self.cluster_scores is not None
        rows, clusters = contenders.view(self.cluster_scores.shape[1:]).nonzero(as_tuple=True)
        members, shares = self._open(torch.full_like(rows, source), rows, clusters)
        scores = shares.float() + self.cluster_scores[source, rows, clusters, None]
        if self._bans is not None:
            banned = self._bans[0][source].where(self._bans[1][source], -1)[rows]
            scores.masked_fill_((members[..., None] == banned[:, None]).any(dim=-1), -torch.inf)
        found = (scores, rows[:, None].expand_as(members), members)
        merged = [torch.cat([old[source], new.flatten()]) for old, new in zip(best, found, strict=True)]
        order = merged[0].topk(best[0].shape[1]).indices
        for old, values in zip(best, merged, strict=True):
            old[source] = values[order]


def _draw(scores: Tensor) -> Tensor:
    """Sample along the last dimension of log-weights with one random number a row, where `multinomial` takes many."""
    cumulative = scores.softmax(dim=-1).cumsum(dim=-1)
    total = cumulative[..., -1:]
    return torch.searchsorted(cumulative, (1 - torch.rand_like(total)) * total)[..., 0]
