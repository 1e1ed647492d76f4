"""Whether a text is in a language that a tokenizer, and so its model, has learned."""

import re
from collections.abc import Callable

from ..extractive.words import UNSPACED

_SAMPLE_CHARACTERS, _LEAST_WORDS = 2000, 10
# English prose has about 1.1 tokens for each lower-case word, a biology paper 1.4, and German or French over 2.
_MOST_TOKENS_PER_WORD = 1.8
# A character of an unspaced script counts as a word. Capitalized words are left out, since names are rare anywhere.
_WORD = re.compile(rf"[{UNSPACED}]|(?<!\S)[^\W\d_]+(?=[\s.,;:!?]|$)")


def is_foreign(text: str, count_tokens: Callable[[str], int]) -> bool:
    """Whether the tokenizer must spell out the text's ordinary words. A few words are too few to tell, and pass."""
    words = [word for word in _WORD.findall(text[:_SAMPLE_CHARACTERS]) if not word[0].isupper()]
    return len(set(words)) >= _LEAST_WORDS and count_tokens(" ".join(words)) > _MOST_TOKENS_PER_WORD * len(words)
