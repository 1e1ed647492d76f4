"""Let sampled drafts help choose among the last pass's finished beams.

A greedy draft tells the model nothing that it did not know. Sampled drafts estimate what a reference summary would
hold, so a beam that overlaps them is a better guess (minimum Bayes risk decoding; Shankar Kumar and William Byrne,
"Minimum Bayes-Risk Decoding for Statistical Machine Translation", HLT-NAACL 2004).
"""

import torch
from torch import Tensor

from ..model.attention import NO_TOKEN
from .ending import after_end


def choose_beams(beams: Tensor, log_probs: Tensor, drafts: Tensor, end_tokens: list[int], count: int) -> Tensor:
    """Which of B * n beams [B * n, 1 + T] to return: the best `count` of each source, flat and best first.

    A beam's merit is its mean unigram plus bigram F1 with `drafts` [B, N, 1 + T'], plus its mean log-probability
    [B * n], which keeps one stray draft from promoting an unlikely beam.
    """
    beams = beams.reshape(len(drafts), -1, beams.shape[-1])
    ours, theirs = _words(beams, end_tokens), _words(drafts, end_tokens)
    was_cut = theirs[..., -1] != NO_TOKEN
    agreement = _f1(ours, theirs, was_cut) + _f1(_bigrams(ours), _bigrams(theirs), was_cut)  # [B, n, N]
    merit = agreement.mean(dim=2) + log_probs.view(beams.shape[:2])
    order = merit.argsort(dim=1, descending=True, stable=True)[:, :count]
    return (order + beams.shape[1] * torch.arange(len(order), device=order.device)[:, None]).flatten()


def _words(sequences: Tensor, end_tokens: list[int]) -> Tensor:
    """The tokens between start and end, and `NO_TOKEN` from the end on."""
    return sequences[..., 1:].masked_fill(after_end(sequences, end_tokens, inclusive=True), NO_TOKEN)


def _bigrams(words: Tensor) -> Tensor:
    return ((words[..., :-1] << 32) + words[..., 1:]).masked_fill(words[..., 1:] == NO_TOKEN, NO_TOKEN)


def _f1(ours: Tensor, theirs: Tensor, was_cut: Tensor) -> Tensor:
    """[B, n, N] from n-grams [B, n, T] and [B, N, T']. The k-th use of an n-gram counts if the draft has k too."""
    ordered = ours.sort(dim=-1).values
    earlier_uses = torch.arange(ours.shape[-1], device=ours.device) - torch.searchsorted(ordered, ordered)
    wanted = ordered.flatten(1)[:, None].expand(-1, theirs.shape[1], -1).contiguous()
    offered = theirs.sort(dim=-1).values
    uses_in_draft = torch.searchsorted(offered, wanted, right=True) - torch.searchsorted(offered, wanted)
    uses_in_draft = uses_in_draft.view(*theirs.shape[:2], *ours.shape[1:]).transpose(1, 2)  # [B, n, N, T]
    shared = ((earlier_uses[:, :, None] < uses_in_draft) & (ordered != NO_TOKEN)[:, :, None]).sum(dim=-1)
    our_sizes, their_sizes = (ours != NO_TOKEN).sum(dim=-1)[:, :, None], (theirs != NO_TOKEN).sum(dim=-1)[:, None]
    # A draft that its limit cut short says nothing against a longer summary.
    sizes = torch.where(was_cut[:, None], our_sizes.minimum(their_sizes), our_sizes) + their_sizes
    return 2 * shared / sizes.clamp(min=1)
