"""What ROUGE does not notice: length, loops, broken sentences, copying and invented names."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from statistics import fmean

from ..text.sentences import ends_with_stop, split_sentences
from .inputs import as_texts, require_same_length, require_some
from .words import cased_words, mean_word_count, ngrams, split_words

_NGRAM_SIZES = (1, 2, 3, 4)
_NUMBER = re.compile(r"\d\d*(?:[.,]\d+)*")  # Unlike "\d+", this start lets the search skip quickly.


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
    return copy_statistics_by_system([summaries], sources)[0]


def copy_statistics_by_system(systems: list[list[str]], sources: list[str]) -> list[dict[str, float]]:
    """`copy_statistics` for several lists of summaries, with each source read once."""
    tallies = [_CopyTally() for _ in systems]
    for source, *summaries in zip(sources, *systems, strict=True):
        spaced_words, numbers = f" {' '.join(split_words(source))} ", set(_NUMBER.findall(source))
        for tally, summary in zip(tallies, summaries, strict=True):
            tally.add(summary, spaced_words, numbers)
    return [tally.shares() for tally in tallies]


class _CopyTally:
    """Counts the n-grams, numbers and names of summaries, and those of them that the source lacks."""

    def __init__(self) -> None:
        self.total: Counter[int | str] = Counter()
        self.new: Counter[int | str] = Counter()

    def add(self, summary: str, source_words: str, source_numbers: set[str]) -> None:
        """`source_words` has a space before and after every word, so that finding an n-gram is one search."""
        words, sentences = split_words(summary), split_sentences(summary)
        for size in _NGRAM_SIZES:
            self.total[size] += max(0, len(words) - size + 1)
        for start, known in _unsettled_starts(sentences, source_words):
            is_new = False  # Once an n-gram is new, so are the longer ones that start with it.
            for size in range(known + 1, min(_NGRAM_SIZES[-1], len(words) - start) + 1):
                is_new = is_new or f" {' '.join(words[start : start + size])} " not in source_words
                self.new[size] += is_new
        numbers, names = _NUMBER.findall(summary), _names(sentences)
        self.total.update(numbers=len(numbers), names=len(names))
        self.new["numbers"] += sum(number not in source_numbers for number in numbers)
        self.new["names"] += sum(f" {name} " not in source_words for name in names)

    def shares(self) -> dict[str, float]:
        total, new = self.total, self.new
        return {
            "copy_rate": _share(total[1] - new[1], total[1]),
            **{f"new_{size}grams": _share(new[size], total[size]) for size in _NGRAM_SIZES},
            **{f"{unit}_in_source": 1 - _share(new[unit], total[unit]) for unit in ("numbers", "names")},
        }


def _unsettled_starts(sentences: list[str], source_words: str) -> Iterator[tuple[int, int]]:
    """The positions at which a new n-gram may start, each with the number of words known to be copied from there.

    Inside a sentence that was copied whole there are none, which saves most searches.
    """
    start = 0
    for words in map(split_words, sentences):
        end = start + len(words)
        if f" {' '.join(words)} " in source_words:
            yield from ((at, end - at) for at in range(max(start, end - _NGRAM_SIZES[-1] + 1), end))
        else:
            yield from ((at, 0) for at in range(start, end))
        start = end


def _starts_with_capital(summary: str) -> bool:
    """Digits and scripts without capitals pass: only a lower-case letter shows a start in mid-sentence."""
    words = cased_words(summary)
    return bool(words) and not words[0][0].islower()


def _names(sentences: list[str]) -> list[str]:
    """The words, lower-cased, whose capitals are not explained by their starting a sentence."""
    names = []
    for words in filter(None, map(cased_words, sentences)):
        names += [word for word in words[1:] if word != word.lower() and word != "I"]
        names += [word for word in words[:1] if word[1:] != word[1:].lower()]
    return split_words(" ".join(names))


def _share(part: int, whole: int) -> float:
    return part / whole if whole else 0.0
