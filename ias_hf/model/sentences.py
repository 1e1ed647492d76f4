"""The documented import path of the sentence splitter, which lives in `ias_hf.text.sentences`."""

from ..text.sentences import sentence_spans, split_sentences

__all__ = ["sentence_spans", "split_sentences"]
