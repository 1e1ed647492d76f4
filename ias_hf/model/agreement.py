"""Let sampled drafts choose among the last pass's finished beams.

A greedy draft tells the model nothing that it did not know. Sampled drafts estimate what a reference summary would
hold, so the beam that overlaps them most is the best guess (minimum Bayes risk decoding).
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from transformers import GenerationConfig

from .attention import NO_TOKEN


def choose_beams(search: Callable[[int], Any], drafts: Tensor | None, config: GenerationConfig, draft_end: int) -> Any:
    """The beams to return. `search(count)` gives each source's best `count`, as a tensor or as stock output."""
    if drafts is None:
        return search(config.num_return_sequences)
    found = search(config.num_beams)
    sequences = found if isinstance(found, Tensor) else found.sequences
    ends = [draft_end, *torch.as_tensor(config.eos_token_id).flatten().tolist()]
    chosen = rank_by_agreement(sequences, drafts, ends, config.num_return_sequences)
    longest = int((_words(sequences[chosen], config.eos_token_id) != NO_TOKEN).sum(dim=1).max()) + 2  # start and end
    kept = sequences[chosen, :longest]
    if isinstance(found, Tensor):
        return kept
    found.sequences = kept
    found.beam_indices = found.beam_indices[chosen, : found.beam_indices.shape[1] - sequences.shape[1] + kept.shape[1]]
    if found.sequences_scores is not None:
        found.sequences_scores = found.sequences_scores[chosen]
    return found


def rank_by_agreement(summaries: Tensor, drafts: Tensor, end_tokens: int | list[int], count: int) -> Tensor:
    """Which of B * n summaries [B * n, 1 + T] to return: the best `count` of each source, flat and best first.

    `drafts` [B, N, 1 + T'] are compared by unigram plus bigram F1. A tie keeps the search's order.
    """
    summaries = summaries.reshape(len(drafts), -1, summaries.shape[-1])
    ours, theirs = _words(summaries, end_tokens), _words(drafts, end_tokens)
    agreement = _f1(ours, theirs) + _f1(_bigrams(ours), _bigrams(theirs))  # [B, n, N]
    order = agreement.sum(dim=2).argsort(dim=1, descending=True, stable=True)[:, :count]
    return (order + summaries.shape[1] * torch.arange(len(order), device=order.device)[:, None]).flatten()


def _words(sequences: Tensor, end_tokens: int | list[int]) -> Tensor:
    """The tokens between start and end, and `NO_TOKEN` from the end on."""
    tokens = sequences[..., 1:]
    return tokens.masked_fill(torch.isin(tokens, tokens.new_tensor(end_tokens)).cumsum(dim=-1) > 0, NO_TOKEN)


def _bigrams(words: Tensor) -> Tensor:
    return ((words[..., :-1] << 32) + words[..., 1:]).masked_fill(words[..., 1:] == NO_TOKEN, NO_TOKEN)


def _f1(ours: Tensor, theirs: Tensor) -> Tensor:
    """[B, n, N] from n-grams [B, n, T] and [B, N, T']. The k-th use of an n-gram counts if the draft has k too."""
    ordered = ours.sort(dim=-1).values
    earlier_uses = torch.arange(ours.shape[-1], device=ours.device) - torch.searchsorted(ordered, ordered)
    wanted = ordered.flatten(1)[:, None].expand(-1, theirs.shape[1], -1).contiguous()
    offered = theirs.sort(dim=-1).values
    uses_in_draft = torch.searchsorted(offered, wanted, right=True) - torch.searchsorted(offered, wanted)
    uses_in_draft = uses_in_draft.view(*theirs.shape[:2], *ours.shape[1:]).transpose(1, 2)  # [B, n, N, T]
    shared = ((earlier_uses[:, :, None] < uses_in_draft) & (ordered != NO_TOKEN)[:, :, None]).sum(dim=-1)
    sizes = (ours != NO_TOKEN).sum(dim=-1)[:, :, None] + (theirs != NO_TOKEN).sum(dim=-1)[:, None]
    return 2 * shared / sizes.clamp(min=1)
