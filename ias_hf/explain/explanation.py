"""Tracing a summary back to its source."""

import html
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from ..extractive.passages import join_sentences
from ..pipeline.summarization import SummarizationPipeline
from ..pipeline.traces import SentenceTrace, Trace
from .attention import attribute_words
from .document import DocumentView
from .page import render_page
from .sentence_view import sentence_view
from .word_view import word_view
from .words import SourceWord, SummaryWord, split_words

_AFTER_SENTENCE = re.compile(r"…?\s*")


@dataclass(frozen=True, repr=False)
class Explanation:
    """Made by `explain`. A notebook shows it as the page.

    Attributes:
        summary: What the pipeline returns for the same text and options.
        words: The words of the summary, each with its source.
        source_words: The words that the model read.
        drafts: The summary after each pass.
        is_digest: Whether the summary was rewritten from sentences chosen from a long text.
        page: The HTML page.
    """

    summary: str
    words: list[SummaryWord]
    source_words: list[SourceWord]
    drafts: list[str]
    is_digest: bool
    page: str

    def to_html(self) -> str:
        """One page that loads nothing from elsewhere."""
        return self.page

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page to a file."""
        Path(path).write_text(self.page, encoding="utf-8", errors="replace")  # A file's name may not be Unicode.

    def __repr__(self) -> str:
        return f"Explanation({self.summary!r})"

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and script apart from the notebook's.
        frame = 'sandbox="allow-scripts" title="Explanation" style="width: 100%; height: 48rem; border: 0"'
        return f'<iframe {frame} srcdoc="{html.escape(self.to_html())}"></iframe>'


@torch.no_grad()
def explain(summarizer: SummarizationPipeline, text: str, title: str | None = None, **options: Any) -> Explanation:
    """Summarize `text` as `summarizer(text, **options)` would, and show where the summary came from.

    Args:
        summarizer: A pipeline with an IAS model. To explain rewriting, the model needs attention.
        text: One text.
        title: What the page calls the text, such as its file's name.
        options: Those of a call to the pipeline.
    """
    model = summarizer.model
    if summarizer.rewrites(**options) and not getattr(model.config, "use_attention", False):
        raise ValueError(f"An explanation needs an IAS model with attention, which {model.name_or_path} is not.")
    trace = summarizer.trace(text, **options)
    return (
        explain_sentences(trace, title)
        if isinstance(trace, SentenceTrace)
        else _explain_words(summarizer, trace, title)
    )


def explain_sentences(trace: SentenceTrace, title: str | None) -> Explanation:
    """The explanation of a summary of whole sentences, in which every word is copied."""
    source_words: list[SourceWord] = []
    first_words = []
    for sentence, nearness in zip(trace.sentences, trace.nearness, strict=True):
        first_words.append(len(source_words))
        source_words += [SourceWord(*word, nearness) for word in split_words(f"{sentence.text} ")]
    shown = _as_summarized(trace)
    words = [
        _copied(*word, first_words[index] + step)
        for index, sentence in zip(trace.chosen, shown, strict=True)
        for step, word in enumerate(split_words(sentence))
    ]
    drafts = [join_sentences([trace.sentences[index].text for index in draft]) for draft in trace.drafts[:-1]]
    document = DocumentView(trace.text)
    page = render_page(title, document, sentence_view(trace, shown, document), trace.read_until < len(trace.text))
    return Explanation(trace.summary, words, source_words, [*drafts, trace.summary], False, page)


def _as_summarized(trace: SentenceTrace) -> list[str]:
    """Each chosen sentence as the summary has it, where a limit may have cut it short, with the space after it."""
    shown, rest = [], trace.summary
    for index in trace.chosen:
        text = trace.sentences[index].text
        after = _AFTER_SENTENCE.match(rest, len(os.path.commonprefix([text, rest[: len(text)]])))
        assert after is not None
        shown.append(rest[: after.end()])
        rest = rest[after.end() :]
    return shown


def _explain_words(summarizer: SummarizationPipeline, trace: Trace, title: str | None) -> Explanation:
    tokenizer = summarizer.tokenizer.backend_tokenizer
    if trace.drafts:
        words, source_words = attribute_words(summarizer.model, tokenizer, trace)
    else:  # The text is so short that it is its own summary.
        words = [_copied(*word, at) for at, word in enumerate(split_words(trace.summary))]
        source_words = [SourceWord(word.text, word.space, 0.0) for word in words]
    drafts = [*(tokenizer.decode(draft.sequences[0].tolist()) for draft in trace.drafts[:-1]), trace.summary]
    document, is_digest = DocumentView(trace.text), trace.source.is_digest
    spans = [(document.offset(start), document.offset(end)) for start, end in trace.spans or [(0, len(trace.text))]]
    view = word_view(words, source_words, drafts, document, spans if is_digest else None)
    page = render_page(title, document, view, trace.read_until < len(trace.text))
    return Explanation(trace.summary, words, source_words, drafts, is_digest, page)


def _copied(text: str, space: str, source: int) -> SummaryWord:
    return SummaryWord(text, space, 1.0, source, {})
