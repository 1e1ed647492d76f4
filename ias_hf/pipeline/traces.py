"""What `SummarizationPipeline.trace` returns: how one summary came about, at each grain."""

from typing import NamedTuple

from ..model.outputs import Draft
from ..text.document import Sentence
from .finishing import PreparedSource


class Trace(NamedTuple):
    """A summary written word by word. `drafts` is empty if the text was blank, or so short that it came back whole."""

    source: PreparedSource
    offsets: list[tuple[int, int]]  # of each source token in `source.text`
    drafts: tuple[Draft, ...]  # one for each pass
    summary: str
    text: str  # the caller's
    spans: list[tuple[int, int]] | None  # where the sentences of a digest stand in `text`, if the pointer chose them
    read_until: int  # the offset in `text` where truncation cut it, or else its length


class SentenceTrace(NamedTuple):
    """A summary made of whole sentences."""

    text: str  # the caller's
    sentences: list[Sentence]  # those that were read
    chosen: list[int]
    nearness: list[float]  # from 0 to 1, how near each sentence came to being chosen
    drafts: list[list[int]]  # what each pass chose; the last is `chosen`
    summary: str
    read_until: int
