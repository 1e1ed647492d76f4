"""Tracing a summary back to its source."""

import html
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..pipeline.summarization import SummarizationPipeline, Trace
from .page import render_page
from .words import SourceWord, SummaryWord, align, decode_with_offsets, split_words, word_membership

_FAINTEST_ATTENTION = 0.01


@dataclass(frozen=True, repr=False)
class Explanation:
    """Made by `explain`. A notebook shows it as the page."""

    summary: str
    words: list[SummaryWord]
    source_words: list[SourceWord]
    drafts: list[str]  # one for each pass; the last is the summary
    is_digest: bool  # whether the source is the digest of a long text

    def to_html(self) -> str:
        """One page that loads nothing from elsewhere."""
        return render_page(self.words, self.source_words, self.drafts, self.is_digest)

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(self.to_html(), encoding="utf-8")

    def __repr__(self) -> str:
        return f"Explanation({self.summary!r})"

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and script apart from the notebook's.
        frame = 'sandbox="allow-scripts" title="Explanation" style="width: 100%; height: 48rem; border: 0"'
        return f'<iframe {frame} srcdoc="{html.escape(self.to_html())}"></iframe>'


@torch.no_grad()
def explain(summarizer: SummarizationPipeline, text: str, **options: Any) -> Explanation:
    """Summarize `text` as `summarizer(text, **options)` would, and say where each word came from."""
    model = summarizer.model
    if not getattr(model.config, "use_attention", False):
        raise ValueError(f"An explanation needs an IAS model with attention, which {model.name_or_path} is not.")
    trace = summarizer.trace(text, **options)
    if not trace.drafts:
        return Explanation("", [], [], [], False)
    tokenizer = summarizer.tokenizer.backend_tokenizer
    source = trace.source.text[: max(end for _, end in trace.offsets)]  # without what truncation left unread
    in_source = word_membership(source, trace.offsets)
    in_source /= in_source.sum(dim=0).clamp(min=1)  # A token of several words shares its attention among them.

    written, offsets = decode_with_offsets(tokenizer, trace.drafts[-1].sequences[0, 1:].tolist())
    shown = split_words(trace.summary)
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
    drafts = [tokenizer.decode(draft.sequences[0].tolist()) for draft in trace.drafts[:-1]]
    return Explanation(trace.summary, words, source_words, [*drafts, trace.summary], trace.source.is_digest)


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
