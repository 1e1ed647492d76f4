"""Summaries that need no model, one sentence a line: the start of each text, or its most central sentences."""

import math
from collections import Counter
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ..text.document import Role, read_sentences
from .inputs import as_texts, require_positive_integer, require_some
from .words import cased_words, first_words, mean_word_count, split_words

# The settings of Erkan and Radev: the least cosine that links two sentences, and the chance of a random jump.
_LINK_THRESHOLD, _JUMP = 0.1, 0.15
_POWER_STEPS = 60  # The error shrinks by at least 1 - _JUMP a step.
_MOST_RANKED_SENTENCES = 10_000  # Memory and time grow with the square of their number.


def lead_sentences(texts: Iterable[str], count: int = 3) -> list[str]:
    """Return the first `count` sentences of each text. The default is the papers' Lead-3."""
    require_positive_integer(count, "count")
    return ["\n".join(body_sentences(text)[:count]) for text in as_texts(texts, "texts")]


def lead_words(texts: Iterable[str], count: int) -> list[str]:
    """Return the first `count` words of each text, counted as ROUGE counts them."""
    require_positive_integer(count, "count")
    return [first_words("\n".join(body_sentences(text)), count) for text in as_texts(texts, "texts")]


def lead_of_matching_length(texts: Iterable[str], summaries: Iterable[str]) -> list[str]:
    """Return as many leading words of each text as `summaries` have on average.

    The average, because the length of a text's own reference is something that no real system knows.
    """
    return lead_words(texts, matching_length(summaries))


def matching_length(summaries: Iterable[str]) -> int:
    """The mean number of words in `summaries`, rounded, and at least 1."""
    summaries = as_texts(summaries, "summaries")
    require_some(summaries, "summaries")
    return max(1, round(mean_word_count(summaries)))


def body_sentences(text: str) -> list[str]:
    """The sentences of `text` as the summarizer reads them, without headings unless there is nothing else."""
    sentences = read_sentences(text)
    return [each.text for each in sentences if each.role is not Role.HEADING] or [each.text for each in sentences]


def lexrank(texts: Iterable[str], words: int) -> list[str]:
    """Return the most central sentences of each text, in the text's order.

    Güneş Erkan and Dragomir Radev. 2004. LexRank: Graph-based Lexical Centrality as Salience in Text Summarization.
    Journal of Artificial Intelligence Research 22. Inverse document frequencies come from the text's own sentences.

    Args:
        texts: The texts to summarize, of at most 10,000 different sentences each.
        words: The length to aim at. Sentences are added, best first, while each brings the summary nearer to it.
    """
    require_positive_integer(words, "words")
    summaries = []
    for text in as_texts(texts, "texts"):
        sentences = list(dict.fromkeys(body_sentences(text)))
        chosen: list[int] = []
        length = 0
        for index in np.argsort(-_centrality(sentences).round(12), kind="stable"):
            size = len(cased_words(sentences[index]))
            if chosen and length + size / 2 >= words:
                break
            chosen.append(index)
            length += size
        summaries.append("\n".join(sentences[index] for index in sorted(chosen)))
    return summaries


def _centrality(sentences: list[str]) -> NDArray[np.float64]:
    """The PageRank of each sentence, in the graph that links those with similar TF-IDF vectors."""
    count = len(sentences)
    if count > _MOST_RANKED_SENTENCES:
        raise ValueError(f"LexRank takes at most {_MOST_RANKED_SENTENCES:,} sentences a text, not {count:,}.")
    links = (_cosines(sentences) > _LINK_THRESHOLD).astype(np.float64)
    np.fill_diagonal(links, 1)
    degrees, ranks = links.sum(axis=1), np.ones(count)
    for _ in range(_POWER_STEPS):
        ranks = _JUMP + (1 - _JUMP) * (links @ (ranks / degrees))
    return ranks


def _cosines(sentences: list[str]) -> NDArray[np.float32]:
    """The cosine of the TF-IDF vectors of each two different sentences."""
    counts = [Counter(split_words(sentence, stem=True)) for sentence in sentences]
    frequencies = Counter(word for each in counts for word in each)
    # A word of one sentence only adds to that sentence's norm, so it needs no column.
    columns = {word: at for at, word in enumerate(word for word, uses in frequencies.items() if uses > 1)}
    vectors = np.zeros((len(sentences), len(columns)), np.float32)
    for vector, each in zip(vectors, counts, strict=True):
        weights = {word: uses * math.log(len(sentences) / frequencies[word]) for word, uses in each.items()}
        norm = math.hypot(*weights.values()) or 1
        for word in weights.keys() & columns.keys():
            vector[columns[word]] = weights[word] / norm
    return vectors @ vectors.T
