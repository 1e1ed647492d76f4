"""Which sentences a search may choose next, and when it may stop."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ..text.document import Role
from .documents import Documents
from .overlap import Occurrences
from .passages import Passage

# What speaks against a sentence, from least to most. Only a summary that must grow takes one with any fault.
_TOO_LONG, _NOT_OPENING, _DANGLING, _FRAGMENT, _NEVER = 1, 2, 4, 8, 16


class Limits:
    """The rules of one batch's searches, as tensors.

    Args:
        documents, passages: The batch, as the network reads it and with its budgets.
        no_repeat_ngram_size: If above 0, no two chosen sentences share that many words in a row.
    """

    def __init__(self, documents: Documents, passages: Sequence[Passage], no_repeat_ngram_size: int = 0) -> None:
        budgets = [passage.budget for passage in passages]
        tensor, padded = documents.tensor, np.zeros((*documents.mask.shape, 3), np.float32)
        padded[documents.mask] = np.concatenate([passage.sizes for passage in passages])
        self.sizes = tensor(padded)  # [B, S, 3]
        rows = [(each.planned, each.fill, each.soft_limit, *each.least, *each.most) for each in budgets]
        columns = tensor(np.array(rows, np.float32))[:, None].split([1, 1, 1, 3, 3], dim=-1)
        self.planned, self._fill, self._soft_limit, self._least, self._most = columns  # [B, 1, 1 or 3]

        roles = documents.grid(np.concatenate([passage.roles for passage in passages]))
        faults = np.array([0, 0, _FRAGMENT, _NEVER, _NEVER], np.int16)[roles]
        self._faults = tensor(np.where(documents.mask, faults, _NEVER))[:, None]  # [B, 1, S]
        self._is_dependent = tensor(roles == Role.DEPENDENT)[:, None]
        opening = (roles == Role.PROSE).argmax(axis=1)[:, None]
        keeps_opening = np.array([each.keeps_opening for each in budgets])[:, None]
        self._waits = tensor(keeps_opening & (np.arange(roles.shape[1]) != opening))[:, None]  # for a first choice
        self._repeated = None
        if no_repeat_ngram_size:
            size = min(no_repeat_ngram_size, int(documents.lengths.max()) + 1)
            self._repeated = Occurrences(documents, [documents.ngrams(size)])

    def allowed(self, chosen: Tensor, spent: Tensor) -> Tensor:
        """[B, G, S + 1]: the sentences that may follow `chosen` [B, G, S], of size `spent` [B, G, 3], and stopping."""
        after = spent[:, :, None] + self.sizes[:, None]  # [B, G, S, 3]
        is_out = chosen | (after > self._most[:, None]).any(dim=-1)
        if self._repeated is not None:
            is_out |= self._repeated.totals(self._repeated.uses(chosen) * self._repeated.is_whole[:, None])[0] > 0
        dangles = self._is_dependent & ~F.pad(chosen, (1, -1))
        faults = self._faults + _DANGLING * dangles + _TOO_LONG * (after[..., 0] > self._soft_limit) + _NEVER * is_out
        faults += _NOT_OPENING * (self._waits & (spent[..., 1:2] == 0))
        must_grow = (spent < self._least).any(dim=-1, keepdim=True)
        sentences = faults <= faults.amin(dim=-1, keepdim=True).clamp(max=_NEVER - 1) * must_grow
        may_stop = ~(must_grow | (spent[..., :1] < self._fill)) | ~sentences.any(dim=-1, keepdim=True)
        return torch.cat([sentences, may_stop], dim=-1)
