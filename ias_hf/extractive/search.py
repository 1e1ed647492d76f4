"""Greedy search, sampling and beam search over sentences."""

import torch
from torch import Tensor
from transformers import LogitsProcessorList, TemperatureLogitsWarper, TopKLogitsWarper, TopPLogitsWarper

from ..model.decoder import full_precision
from .options import SentenceOptions
from .pointer import PointerState, Pointing, greedy


def search(pointing: Pointing, options: SentenceOptions) -> tuple[Tensor, Tensor]:
    """Each document's choices [B, num_return_sequences, S], best first, and its sentences' peak probability [B, S]."""
    count = options.num_return_sequences
    width = max(options.num_beams, count)
    if width > 1 and not options.do_sample:
        chosen, peak_probs = _beam_search(pointing, width, options.length_penalty)
        return chosen[:, :count], peak_probs
    if not options.do_sample:
        choices = pointing.decode(1, greedy)
        return choices.chosen, choices.peak_probs[:, 0]

    warpers = LogitsProcessorList([TemperatureLogitsWarper(float(options.temperature))])
    warpers += [TopKLogitsWarper(options.top_k)] if options.top_k else []
    warpers += [TopPLogitsWarper(options.top_p)] if options.top_p < 1 else []

    def sample(log_probs: Tensor, _: PointerState) -> Tensor:
        return warpers(None, log_probs.flatten(0, 1)).softmax(dim=-1).multinomial(1).view(log_probs.shape[:2])

    choices = pointing.decode(width, sample)
    if options.num_beams == 1:
        return choices.chosen, choices.peak_probs[:, 0]
    # With beams too, the likeliest of that many samples are returned.
    words = (choices.chosen * pointing.limits.sizes[:, None, :, 0]).sum(dim=-1)
    best = _penalized(choices.log_probs, words, options.length_penalty).topk(count).indices
    return choices.chosen.take_along_dim(best[..., None], dim=1), choices.peak_probs[:, 0]


def _beam_search(pointing: Pointing, width: int, length_penalty: float) -> tuple[Tensor, Tensor]:
    """Beams are sets of sentences, so of two orders of one set only the likelier is kept."""
    state, peak_probs = pointing.start(1), None
    scores = state.hits.new_zeros(len(state.hits), 1)  # [B, G], -inf where a document has fewer sets than beams
    with full_precision(scores):
        while not state.is_done.all():
            state, log_probs, hits = pointing.step(state, is_first=peak_probs is None)
            best_probs = log_probs[:, 0, :-1].exp()
            peak_probs = best_probs if peak_probs is None else peak_probs.maximum(best_probs)
            totals = (scores[..., None] + log_probs).flatten(1)
            scores, flat = totals.topk(min(2 * width, totals.shape[1]))  # twice as many, since some are doubles
            # A candidate that is ruled out becomes a copy of the best, and so a double.
            flat = flat.where(scores.isfinite(), flat[:, :1])
            rows, actions = flat // log_probs.shape[-1], flat % log_probs.shape[-1]
            state = pointing.advance(_select(state, rows), actions, hits.take_along_dim(rows[..., None], dim=1))
            members = torch.cat([state.chosen, state.is_done], dim=-1).float() * 2 - 1
            is_double = (members @ members.mT == members.shape[-1]).tril(-1).any(dim=-1)
            scores, kept = scores.masked_fill(is_double, -torch.inf).sort(descending=True, stable=True)
            scores, state = scores[:, :width], _select(state, kept[:, :width])
    ranked, order = _penalized(scores, state.spent[..., 0], length_penalty).sort(descending=True, stable=True)
    order = order.where(ranked.isfinite(), order[:, :1])
    order = torch.cat([order, order[:, :1].expand(-1, width - order.shape[1])], dim=1)
    assert peak_probs is not None
    return _select(state, order).chosen, peak_probs


def _penalized(log_probs: Tensor, words: Tensor, length_penalty: float) -> Tensor:
    """Ranks as `log_probs / words ** length_penalty` does, without overflowing."""
    return length_penalty * words.clamp(min=1).log() - log_probs.neg().clamp(min=1e-30).log()


def _select(state: PointerState, rows: Tensor) -> PointerState:
    return PointerState._make(field.take_along_dim(rows[..., None], dim=1) for field in state)
