"""From sentences to one integer for each word, which says what it matches and how it is spelt."""

import re
import zlib
from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

# Chinese, Japanese and Thai put no space between words, so each character counts as one.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
LAST_PIECES, FORMS = 2048, 256

_UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")
_BOUNDARY = "\x1b"  # stands before each sentence, and after the last
_CORE = re.compile(r"\w(?:.*\w)?")
_SUFFIX = re.compile(r"(?<=\w{3})(?:ies|ied|ings?|ed|es|ly|(?<!s)s|[ey])$")
_OPENING_MARKS = {**dict.fromkeys("\"'‘“«„", 1), **dict.fromkeys("([", 2)}
_CLOSING_MARKS = {",": 1, ".": 2, "-": 3, ":": 4, ";": 4, "?": 5, "!": 5, **dict.fromkeys("\"'’”»", 6)}
_STEM_LENGTH, _LONGEST_WORD, _MOST_CACHED_WORDS = 8, 40, 200_000


class Words(NamedTuple):
    """The words of several sentences end to end, with a boundary before each sentence and after the last. All [N]."""

    stem: np.ndarray  # a hash, the same for words that ROUGE would match, and 0 at a boundary
    first_piece: np.ndarray  # a token id
    last_piece: np.ndarray  # below `LAST_PIECES`, and 0 for a word of one token
    form: np.ndarray  # below `FORMS`: capitals, digits and the punctuation around it


class Lexicon(dict[str, int]):
    """Packs each word's fields of `Words` into one integer, once. A look-up is ten times quicker than tokenizing."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer

    def encode(self, sentences: Sequence[str]) -> Words:
        """The words of all the sentences, which may belong to several documents."""
        words = f" {_BOUNDARY} ".join(["", *map(_spaced, sentences), ""]).split()
        codes = np.fromiter(map(self.get, words, repeat(-1)), np.int64, len(words))
        if len(places := np.flatnonzero(codes < 0)):
            unknown = [_shortened(words[at]) for at in places.tolist()]
            learned = self._learn(list(set(unknown) - {_BOUNDARY}))
            codes[places] = list(map(learned.__getitem__, unknown))
        return Words(codes >> 39, codes >> 19 & 0xFFFFF, codes >> 8 & 0x7FF, codes & 0xFF)

    def _learn(self, words: list[str]) -> dict[str, int]:
        parts = list(map(_parts, words))
        # Many a new word is a known one with other punctuation around it.
        learned = {core: self.get(core, -1) for _, core, _ in parts}
        new = [core for core, code in learned.items() if code < 0]
        for core, encoding in zip(new, self.tokenizer.encode_batch_fast(new, add_special_tokens=False), strict=True):
            learned[core] = _pack(core, encoding.ids or [0])
        for word, (opening, core, closing) in zip(words, parts, strict=True):
            marks = 8 * _OPENING_MARKS.get(opening[0], 3) if opening else 0
            learned[word] = learned[core] | marks | (_CLOSING_MARKS.get(closing[-1], 7) if closing else 0)
        learned[_BOUNDARY] = 0
        if len(self) >= _MOST_CACHED_WORDS:
            self.clear()
        self.update(learned)
        return learned


def _shortened(word: str) -> str:
    return word if len(word) <= _LONGEST_WORD else word[: _LONGEST_WORD - 3] + word[-3:]


def _parts(word: str) -> tuple[str, str, str]:
    """The punctuation before a word, the word itself, and the punctuation after it."""
    if word.isalnum():
        return "", word, ""
    core = _CORE.search(word)
    return (word[: core.start()], core[0], word[core.end() :]) if core else (word, word, "")


def _pack(core: str, pieces: list[int]) -> int:
    last_piece = 1 + pieces[-1] % (LAST_PIECES - 1) if len(pieces) > 1 else 0
    case = 3 if core[0].isdigit() else 2 if core[1:].isupper() else int(core[0].isupper())
    form = 128 * (len(pieces) > 2) + 32 * case
    stem = 1 + zlib.crc32(_SUFFIX.sub("", core.casefold())[:_STEM_LENGTH].encode()) % 0xFFFFFF
    return stem << 39 | pieces[0] << 19 | last_piece << 8 | form


def count_words(sentence: str) -> int:
    """The length that `max_words` limits: runs between spaces, and single characters of an unspaced script."""
    if not sentence.isascii() and _UNSPACED_CHARACTER.search(sentence):
        return len(word_ends(sentence))
    return sentence.count(" ") + 1


def word_ends(sentence: str) -> list[int]:
    """The offset after each word."""
    return [word.end() for word in re.finditer(rf"[{UNSPACED}][^\w\s]*|[^\s{UNSPACED}]+", sentence)]


def _spaced(sentence: str) -> str:
    """Cut "Ann's 22-year-old" where ROUGE does."""
    if not sentence.isascii():
        sentence = _UNSPACED_CHARACTER.sub(r" \g<0> ", sentence.replace("’", "'"))
    return sentence.replace("-", "- ").replace("'s ", " s ").replace(_BOUNDARY, "?")
