"""How a tokenizer's tokens are spelt, and what part each can play in a word that is generated and not copied."""

import functools
import re
from collections.abc import Sequence

import numpy as np
from tokenizers import Tokenizer

from ..text.words import ALPHANUMERIC, FUSES, HALF_CHARACTER

# The kinds of token, as bits. A token of no kind, such as a number or a stray byte, can only be copied.
WORD = 1  # a word with its space: " said"
BARE_WORD = 2  # the same without the space, as after a bracket
SUFFIX = 4  # lower-case letters that continue a word: "icious"
PUNCTUATION = 8  # also white space, "'s", and tokens that were added to the vocabulary
FULL_STOP = 16
END = 32
SPECIAL = 64  # such as BERT's [CLS], with which its labels open
ANY_KIND = 127

_MOST_TOKENS_IN_A_CHARACTER = 8
_CONTRACTION = re.compile(r"['’](?:s|t|re|ve|m|ll|d)")
_PART_OF_A_NUMBER = re.compile(rf"[\d%$£€¥₹{HALF_CHARACTER}]")


class Spelling:
    """The text that each token adds to a summary. It is read from `decode`, so any kind of tokenizer will do."""

    def __init__(self, tokenizer: Tokenizer, vocab_size: int) -> None:
        self.tokenizer = tokenizer
        # Decoders treat a text's first token differently, so every token is decoded after another.
        self._lead = tokenizer.encode("a", add_special_tokens=False).ids
        self._lead_length = len(tokenizer.decode(self._lead, skip_special_tokens=False))
        self.texts = self._decode([[token] for token in range(vocab_size)])
        added = {token: each.special for token, each in tokenizer.get_added_tokens_decoder().items()}
        self.partial = frozenset(token for token, text in enumerate(self.texts) if HALF_CHARACTER in text)
        self.special = frozenset(token for token, is_special in added.items() if is_special)
        self._ids = {text: token for token, text in enumerate(self.texts)}
        kinds = [self._kind(text) for text in self.texts]
        # The tokens beyond the tokenizer's were added after the model got its copy of it.
        for token in (*added, *range(tokenizer.get_vocab_size(), vocab_size)):
            if token < vocab_size:
                kinds[token] = PUNCTUATION | (SPECIAL if token in self.special else WORD)
        self.kinds = np.array(kinds, dtype=np.uint8)

    def pieces(self, tokens: Sequence[int]) -> list[str]:
        """Each token's text. Where several spell one character, the last has it and the others have none."""
        pieces = [self.texts[token] for token in tokens]
        if not self.partial.isdisjoint(tokens):
            waiting: list[int] = []
            for at, token in enumerate(tokens):
                if waiting or token in self.partial:
                    waiting.append(token)
                    [text] = self._decode([waiting])
                    is_whole = not text.endswith(HALF_CHARACTER) or len(waiting) == _MOST_TOKENS_IN_A_CHARACTER
                    pieces[at], waiting = (text, []) if is_whole or at == len(tokens) - 1 else ("", waiting)
        return pieces

    def capitalized(self, token: int) -> int:
        """The token as it would open a sentence, with a space and a capital, or itself if there is no such token."""
        text = self.texts[token].lstrip(" ")
        return self._ids.get(f" {text[:1].upper()}{text[1:]}", token) if token not in self.partial else token

    def _decode(self, rows: list[list[int]]) -> list[str]:
        texts = [self.tokenizer.decode(self._lead + row, skip_special_tokens=False) for row in rows]
        return [text[self._lead_length :] for text in texts]

    def _kind(self, text: str) -> int:
        if _PART_OF_A_NUMBER.search(text):
            return 0
        if not (ALPHANUMERIC.search(text) or FUSES.match(text)) or _CONTRACTION.fullmatch(text):
            return PUNCTUATION | (FULL_STOP if text == "." else 0)
        if not FUSES.match(text):
            return WORD
        return (BARE_WORD if f" {text}" in self._ids else 0) | (SUFFIX if text.isalpha() and text.islower() else 0)


@functools.lru_cache(maxsize=4)
def spelling_of(tokenizer: Tokenizer, vocab_size: int) -> Spelling:
    """A tokenizer's `Spelling`, worked out once."""
    return Spelling(tokenizer, vocab_size)
