"""Split text whose line breaks all end sentences, such as a summary. For pasted text, see `read_sentences`."""

import re

from .boundaries import ends_with_stop, find_spans

__all__ = ["ends_with_stop", "sentence_spans", "split_sentences"]

_LINE = re.compile(r"\S[^\n\r\v\f\x85\u2028\u2029]*")


def split_sentences(text: str) -> list[str]:
    """Return the sentences of `text`, without the space around them. A line break always ends a sentence."""
    return [text[start:end] for start, end in sentence_spans(text)]


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Return the start and end offset of each sentence. Only white space lies outside the spans."""
    return [
        span
        for line in _LINE.finditer(text)
        for span in find_spans(text, line.start(), line.start() + len(line[0].rstrip()))
    ]
