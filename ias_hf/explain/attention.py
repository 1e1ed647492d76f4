"""Which source words each word of a rewritten summary was copied from or attended to."""

from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor

from ..pipeline.traces import Trace
from .words import SourceWord, SummaryWord, align, decode_with_offsets, split_words, word_membership

_FAINTEST_ATTENTION = 0.01


def attribute_words(model: Any, tokenizer: Tokenizer, trace: Trace) -> tuple[list[SummaryWord], list[SourceWord]]:
    """The words of the summary and of its source, with the last pass's attention summed from tokens to words."""
    source = trace.source.text[: max(end for _, end in trace.offsets)]  # without what truncation left unread
    in_source = word_membership(source, trace.offsets)
    in_source /= in_source.sum(dim=0).clamp(min=1)  # A token of several words shares its attention among them.

    written, offsets = decode_with_offsets(tokenizer, trace.drafts[-1].sequences[0, 1:].tolist())
    shown = split_words(trace.summary)
    if not written.strip():  # A limit cut even the first word, and left only an ellipsis.
        source_words = [SourceWord(*word, 0.0) for word in split_words(source)]
        return [SummaryWord(*word, 0.0, None, {}) for word in shown], source_words
    in_summary = word_membership(written, offsets)[
        align([word for word, _ in shown], [word for word, _ in split_words(written)])
    ]
    # Tokens count by their length, so that a generated comma does not decide for a copied word.
    in_summary *= torch.tensor([end - start for start, end in offsets])
    in_summary /= in_summary.sum(dim=1, keepdim=True)

    attention, copied = (in_summary @ each @ in_source.T for each in _attention_and_copying(model, trace))
    words = [_summary_word(*word, *rows) for word, *rows in zip(shown, attention, copied, strict=True)]
    totals = attention.sum(dim=0).tolist()
    source_words = [SourceWord(*word, total) for word, total in zip(split_words(source), totals, strict=True)]
    return words, source_words


def _attention_and_copying(model: Any, trace: Trace) -> tuple[Tensor, Tensor]:
    """Two [T, S]: each step's attention, and the share of its token's probability copied from each position."""
    sequences, attention, copy_probabilities = trace.drafts[-1]
    assert attention is not None
    attention = attention[0].float()
    if copy_probabilities is None:
        return attention.cpu(), torch.zeros(attention.shape)
    source, tokens = sequences.new_tensor([trace.source.ids]), sequences[:1, 1:]
    mask = torch.ones_like(source)
    log_probs = model(
        source, mask, labels=tokens, num_iterations=len(trace.drafts), output_logits=False
    ).label_log_probs
    copied = attention * source.eq(tokens.T) * copy_probabilities[:1].T
    return attention.cpu(), (copied.log() - log_probs.T).exp().float().cpu()


def _summary_word(text: str, space: str, attention: Tensor, copied: Tensor) -> SummaryWord:
    visible = {at: weight for at, weight in enumerate(attention.tolist()) if weight >= _FAINTEST_ATTENTION}
    word = SummaryWord(text, space, min(float(copied.sum()), 1.0), None, visible)
    return word._replace(source=int((copied if word.is_copied else attention).argmax())) if len(attention) else word
