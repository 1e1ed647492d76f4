"""Whether a table's summaries are better served by choosing whole sentences or by rewriting word by word."""

import random
import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from ...data import Pair
from ...extractive.words import count_words, word_ends
from ...text.sentences import split_sentences

_MEASURED_PAIRS, _MEASURED_CHARACTERS = 200, 20_000
# A summary of less than this share of a sentence is a title.
_TITLE_SHARE = 0.6
# Of a longer text, a small model's rewriting only copies sentences, and sometimes joins them wrongly.
_MOST_WORDS_TO_REWRITE = 250
# Summaries of chats take about a fifth of their word pairs from the text, and those of news half.
_LEAST_SHARED_BIGRAMS = 0.3


class Grain(NamedTuple):
    """How a model is to write, and a clause that says why."""

    rewrite: bool
    reason: str

    def describe(self) -> str:
        return f"Training it to {'rewrite word by word' if self.rewrite else 'choose sentences'}: {self.reason}."


def choose_grain(pairs: Sequence[Pair]) -> Grain:
    """Decide from the lengths of a sample of `pairs`, and from how much of their wording the summaries copy."""
    sample = random.Random(0).sample(pairs, min(len(pairs), _MEASURED_PAIRS))
    texts, summaries = [pair.text[:_MEASURED_CHARACTERS] for pair in sample], [pair.summary for pair in sample]
    summary_words, text_words = median(map(count_words, summaries)), median(map(count_words, texts))
    sentence_words = median(count_words(sentence) for text in texts for sentence in split_sentences(text) or [text])
    if summary_words < _TITLE_SHARE * sentence_words:
        return Grain(True, f"a summary has about {summary_words:.0f} words, and a sentence {sentence_words:.0f}")
    if text_words > _MOST_WORDS_TO_REWRITE:
        return Grain(False, f"a text has about {text_words:,.0f} words, too many for a small model to rewrite well")

    bigrams = list(map(_bigrams, summaries))
    shared = sum(len(each & _bigrams(text)) for each, text in zip(bigrams, texts, strict=True))
    share = shared / max(sum(map(len, bigrams)), 1)
    if share < _LEAST_SHARED_BIGRAMS:
        return Grain(True, f"the texts are short, and hold only {share:.0%} of their summaries' word pairs")
    return Grain(False, f"the summaries are sentences, and {share:.0%} of their word pairs are in the texts")


def _bigrams(text: str) -> set[tuple[str, str]]:
    words = (re.sub(r"\W", "", text[start:end]).casefold() for start, end in pairwise([0, *word_ends(text)]))
    return set(pairwise(filter(None, words)))
