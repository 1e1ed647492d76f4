"""Lead baselines: the start of each text as its summary, one sentence a line."""

from collections.abc import Iterable

from ..text.sentences import split_sentences
from .inputs import as_texts, require_positive_integer, require_some
from .words import first_words, mean_word_count


def lead_sentences(texts: Iterable[str], count: int = 3) -> list[str]:
    """Return the first `count` sentences of each text. The default is the papers' Lead-3."""
    require_positive_integer(count, "count")
    return ["\n".join(split_sentences(text)[:count]) for text in as_texts(texts, "texts")]


def lead_words(texts: Iterable[str], count: int) -> list[str]:
    """Return the first `count` words of each text, counted as ROUGE counts them."""
    require_positive_integer(count, "count")
    return ["\n".join(split_sentences(first_words(text, count))) for text in as_texts(texts, "texts")]


def lead_of_matching_length(texts: Iterable[str], summaries: Iterable[str]) -> list[str]:
    """Return as many leading words of each text as `summaries` have on average.

    The average, because the length of a text's own reference is something that no real system knows.
    """
    summaries = as_texts(summaries, "summaries")
    require_some(summaries, "summaries")
    return lead_words(texts, max(1, round(mean_word_count(summaries))))
