"""How much a choice of sentences shares with a summary: with a known one (ROUGE), or with a predicted one.

Both count n-grams as ROUGE does: the k-th use of an n-gram is a hit if the summary uses it at least k times.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from .documents import Documents
from .ngrams import NgramGroups, ngram_hashes
from .words import Lexicon

# People who sum up a text keep its words more often than its pairs of words.
_BIGRAMS_KEPT = 0.4


class Occurrences:
    """Which sentences hold which n-grams, for K sizes of n-gram: a sparse matrix that multiplies either way."""

    def __init__(self, documents: Documents, sizes: Sequence[NgramGroups]) -> None:
        self._shape = (len(sizes), *documents.mask.shape)
        count, slot = len(documents.slot), documents.slot
        first_groups = np.cumsum([0, *(len(each.starts) for each in sizes)])

        def joined(arrays: Sequence[np.ndarray]) -> Tensor:
            return documents.tensor(np.concatenate(arrays))

        self.group = joined([each.group + first for each, first in zip(sizes, first_groups, strict=False)])  # [K * N]
        self.repeats = joined([_repeats_in_sentence(each, slot) for each in sizes])  # [K * N]
        self.is_whole = joined([each.hashes != 0 for each in sizes])  # [U]
        self._spans = documents.tensor(np.diff(documents.slot_starts, append=count))  # [B * S] positions in a slot
        self._slot_starts = joined([documents.slot_starts + k * count for k in range(len(sizes))])

    def uses(self, chosen: Tensor) -> Tensor:
        """[U, G]: how often each row's `chosen` [B, G, S] sentences use each n-gram."""
        rows = chosen.shape[1]
        slots, row = chosen.mT.flatten(0, 1).nonzero().unbind(1)
        # Few sentences are chosen, so visit only their positions.
        spans = self._spans[slots]
        owner = torch.repeat_interleave(spans)
        positions = (self._slot_starts[slots] + spans - spans.cumsum(0))[owner] + torch.arange(
            len(owner), device=row.device
        )
        cells = (self.group.view(self._shape[0], -1).index_select(1, positions) * rows + row[owner]).flatten()
        uses = self.repeats.new_zeros(len(self.is_whole) * rows)
        return uses.index_add_(0, cells, uses.new_ones(len(cells))).view(-1, rows)

    def totals(self, values: Tensor, weights: Tensor | None = None) -> Tensor:
        """[K, B, G, S]: the sum of `values` [U, G] over each sentence's n-grams, times `weights` [K * N]."""
        sums = F.embedding_bag(self.group, values, self._slot_starts, mode="sum", per_sample_weights=weights)
        return sums.view(*self._shape, -1).mT


def _repeats_in_sentence(ngrams: NgramGroups, slot: np.ndarray) -> np.ndarray:
    """[N]: how often each position's n-gram has already stood in its own sentence."""
    order = np.arange(len(slot))
    is_first = np.diff(slot[ngrams.positions], prepend=-1) != 0
    is_first[ngrams.starts] = True
    repeats = np.empty(len(slot), np.float32)
    repeats[ngrams.positions] = order - np.maximum.accumulate(order * is_first)
    return repeats


def with_sample(salience: Tensor, documents: Documents, sample_words: np.ndarray) -> Tensor:
    """The salience [U, 2] of a summary that also holds [B] words drawn at random from its text.

    The odds p / (1 - p) = q / (1 - q) are an n-gram's expected count, to which the sample adds its share of the uses.
    """
    shares, expected = sample_words / documents.lengths.sum(axis=1), []
    for ngrams, kept in ((documents.unigrams, 1), (documents.bigrams, _BIGRAMS_KEPT)):
        owners = documents.slot[ngrams.positions[ngrams.starts]] // documents.mask.shape[1]
        expected.append(kept * shares[owners] * ngrams.sizes)
    return salience.logaddexp(documents.tensor(np.concatenate(expected)).log().to(salience.dtype)[:, None])


class ExpectedOverlap:
    """The hits that sentences can expect, if a summary uses an n-gram k times or more with probability p q^(k-1).

    This is the sentence grain's coverage: a sentence gains less as the chosen ones come to hold its words.

    Args:
        occurrences: Of unigrams and bigrams.
        salience: [U, 2], the logits of p and q.
    """

    def __init__(self, occurrences: Occurrences, salience: Tensor) -> None:
        self._occurrences, salience = occurrences, salience.detach().float()
        self._log_q = F.logsigmoid(salience[:, 1:])  # [U, 1]
        p, group = salience[:, 0].sigmoid() * occurrences.is_whole, occurrences.group
        self._weights = (
            p.index_select(0, group) * (self._log_q[:, 0].index_select(0, group) * occurrences.repeats).exp()
        )
        self.alone = occurrences.totals(torch.ones_like(self._log_q), self._weights)  # [2, B, 1, S]

    def gains(self, chosen: Tensor) -> Tensor:
        """[2, B, G, S]: the unigram and bigram hits that each sentence would add to `chosen` [B, G, S]."""
        return self._occurrences.totals(self._occurrences.uses(chosen).mul_(self._log_q).exp_(), self._weights)


class ReferenceOverlap:
    """The hits of sentences in known summaries, which give the oracle, the reward and the salience targets."""

    def __init__(self, documents: Documents, occurrences: Occurrences, summaries: Sequence[str], lexicon: Lexicon):
        self._occurrences, self._lengths = occurrences, documents.tensor(documents.lengths).float()
        stems = [lexicon.encode([summary]).stem for summary in summaries]
        self.lengths = documents.tensor(np.array([len(each) - 2 for each in stems])).float()  # [B] words
        counts, owners = [], []
        for size, ngrams in enumerate((documents.unigrams, documents.bigrams), start=1):
            bounds = np.searchsorted(ngrams.starts, documents.document_starts[1:])
            for row, hashes in enumerate(np.split(ngrams.hashes, bounds)):
                wanted = np.sort(ngram_hashes(stems[row], size))
                counts.append((wanted.searchsorted(hashes, "right") - wanted.searchsorted(hashes)) * (hashes != 0))
                owners.append(np.full(len(hashes), row))
        self.counts = documents.tensor(np.concatenate(counts)).float()  # [U], each n-gram's uses in its summary
        self.owners = documents.tensor(np.concatenate(owners))  # [U], its document
        self._slots = documents.tensor(np.tile(documents.slot, 2))

    def reward(self, chosen: Tensor) -> Tensor:
        """[B, G]: about the mean of ROUGE-1 and ROUGE-2 F1 for `chosen` [B, G, S]."""
        hits, words = self._totals(self._occurrences.uses(chosen), chosen)
        return hits / words

    def rewards_after(self, chosen: Tensor) -> Tensor:
        """[B, 1, S + 1]: the `reward` of `chosen` [B, 1, S] with each sentence added, and last with none."""
        uses, group = self._occurrences.uses(chosen), self._occurrences.group
        is_hit = (self.counts - uses[:, 0]).index_select(0, group) > self._occurrences.repeats
        gains = torch.zeros_like(self._lengths).view(-1).index_add_(0, self._slots, is_hit.float())
        hits, words = self._totals(uses, chosen)
        return ((hits + F.pad(gains.view_as(self._lengths), (0, 1))) / (words + F.pad(self._lengths, (0, 1))))[:, None]

    def _totals(self, uses: Tensor, chosen: Tensor) -> tuple[Tensor, Tensor]:
        hits = uses.new_zeros(chosen.shape[:2]).index_add_(0, self.owners, uses.minimum(self.counts[:, None]))
        return hits, ((chosen * self._lengths[:, None]).sum(dim=-1) + self.lengths[:, None]).clamp(min=1)
