"""Words and n-grams as the scores see them, in any script."""

import string
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import islice
from statistics import fmean

import regex
from nltk.stem.porter import PorterStemmer

# These scripts put no spaces between words, so each character with its marks counts as one.
_UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = r"[\p{L}\p{N}]"
_SPACED_LETTER = rf"[{_LETTER}--[{_UNSPACED_SCRIPTS}]]"
_WORD = regex.compile(rf"{_SPACED_LETTER}[{_SPACED_LETTER}\p{{M}}]*|{_LETTER}\p{{M}}*", regex.VERSION1)
_ASCII_WORD_CHARACTERS = bytes(
    code if chr(code) in string.ascii_letters + string.digits else ord(" ") for code in range(256)
)
_MOST_CACHED_STEMS = 500_000


class _Stems(dict[str, str]):
    """Porter stems, each computed once. A plain look-up is much cheaper than a call through `functools.lru_cache`."""

    _stemmer = PorterStemmer()

    def __missing__(self, word: str) -> str:
        if len(self) >= _MOST_CACHED_STEMS:
            self.clear()
        # `rouge_score` leaves short words alone, and Porter's rules are for English only.
        stem = self[word] = self._stemmer.stem(word) if len(word) > 3 and word.isascii() else word
        return stem


_STEMS = _Stems()


def cased_words(text: str) -> list[str]:
    """Return the runs of letters and digits in `text`, with their capitals."""
    if text.isascii():  # The same words as the pattern finds, several times faster.
        return text.encode().translate(_ASCII_WORD_CHARACTERS).decode().split()
    return _WORD.findall(unicodedata.normalize("NFC", text))


def split_words(text: str, *, stem: bool = False) -> list[str]:
    """Return the lower-cased words of `text`. On ASCII text they are the tokens of `rouge_score`."""
    words = cased_words(text.casefold())
    return list(map(_STEMS.__getitem__, words)) if stem else words


def first_words(text: str, count: int) -> str:
    """Return `text` up to the end of word number `count`, or all of it if no word follows that one."""
    last_and_next = list(islice(_WORD.finditer(text), count - 1, count + 1))
    return text[: last_and_next[0].end()] if len(last_and_next) == 2 else text


def mean_word_count(texts: Sequence[str]) -> float:
    return fmean(len(cased_words(text)) for text in texts)


def ngrams(words: Sequence[str], size: int) -> Iterator[tuple[str, ...]]:
    """Yield every run of `size` consecutive words."""
    return zip(*[words[offset:] for offset in range(size)], strict=False)


def count_shared(first: Iterable[Hashable], second: Iterable[Hashable]) -> int:
    """The size of the intersection of two multisets."""
    unused = Counter(first)
    shared = 0
    for unit in filter(unused.get, second):
        unused[unit] -= 1
        shared += 1
    return shared
