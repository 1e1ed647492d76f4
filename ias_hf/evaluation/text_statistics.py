"""What ROUGE does not notice: length, loops, broken sentences, copying and invented names."""

import re
from collections import Counter
from collections.abc import Iterable
from statistics import fmean

from ..text.sentences import ends_with_stop, split_sentences
from .inputs import as_texts, require_same_length, require_some
from .words import cased_words, mean_word_count, ngrams, split_words

_NGRAM_SIZES = (1, 2, 3, 4)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


def summary_statistics(summaries: Iterable[str]) -> dict[str, float]:
    """Describe summaries by themselves.

    Returns:
        `words`, the mean length, and these shares from 0 to 1: `repeated_trigrams`, of word trigrams that occurred
        earlier in the same summary; `distinct`, of summaries left when those with the same words count once;
        `starts_with_capital`; `ends_sentence`; and `well_formed`, of summaries that do both.
    """
    summaries = as_texts(summaries, "summaries")
    require_some(summaries, "summaries")
    word_lists = [tuple(split_words(summary)) for summary in summaries]
    trigrams = sum(len(words[2:]) for words in word_lists)
    different_trigrams = sum(len(set(ngrams(words, 3))) for words in word_lists)
    starts_well = [_starts_with_capital(summary) for summary in summaries]
    ends_well = [ends_with_stop(summary) for summary in summaries]
    return {
        "words": mean_word_count(summaries),
        "repeated_trigrams": _share(trigrams - different_trigrams, trigrams),
        "distinct": len(set(word_lists)) / len(summaries),
        "starts_with_capital": fmean(starts_well),
        "ends_sentence": fmean(ends_well),
        "well_formed": fmean(map(all, zip(starts_well, ends_well, strict=True))),
    }


def copy_statistics(summaries: Iterable[str], sources: Iterable[str]) -> dict[str, float]:
    """Describe how much of each summary comes from its source, ignoring capitals and pooled over all pairs.

    Returns:
        Shares from 0 to 1: `copy_rate`, of words found in the source; `new_1grams` to `new_4grams`, of n-grams not
        found there; `numbers_in_source` and `names_in_source`, which are 1 when the summaries hold none.
    """
    summaries, sources = as_texts(summaries, "summaries"), as_texts(sources, "sources")
    require_same_length(summaries=summaries, sources=sources)
    require_some(summaries, "summaries")
    total: Counter[int | str] = Counter()
    new: Counter[int | str] = Counter()

    def tally(unit: int | str, in_summary: Iterable[object], in_source: Iterable[object]) -> None:
        units = list(in_summary)
        missing = set(units).difference(in_source)
        total[unit] += len(units)
        new[unit] += sum(item in missing for item in units)

    for summary, source in zip(summaries, sources, strict=True):
        summary_words, source_words = split_words(summary), split_words(source)
        for size in _NGRAM_SIZES:
            tally(size, ngrams(summary_words, size), ngrams(source_words, size))
        tally("numbers", _NUMBER.findall(summary), _NUMBER.findall(source))
        tally("names", _names(summary), source_words)
    return {
        "copy_rate": _share(total[1] - new[1], total[1]),
        **{f"new_{size}grams": _share(new[size], total[size]) for size in _NGRAM_SIZES},
        **{f"{unit}_in_source": 1 - _share(new[unit], total[unit]) for unit in ("numbers", "names")},
    }


def _starts_with_capital(summary: str) -> bool:
    """Digits and scripts without capitals pass: only a lower-case letter shows a start in mid-sentence."""
    words = cased_words(summary)
    return bool(words) and not words[0][0].islower()


def _names(summary: str) -> list[str]:
    """The words, lower-cased, whose capitals are not explained by their starting a sentence."""
    names = []
    for sentence in split_sentences(summary):
        for position, word in enumerate(cased_words(sentence)):
            unexplained = word[1:] if position == 0 else word
            if word != "I" and unexplained != unexplained.lower():
                names += split_words(word)
    return names


def _share(part: int, whole: int) -> float:
    return part / whole if whole else 0.0
