"""Mending words that a model garbled while copying their characters byte by byte."""

import difflib
import re

HALF_CHARACTER = "\N{REPLACEMENT CHARACTER}"  # What a tokenizer decodes stray bytes to.
UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uff01-\uff60"  # In Chinese and Japanese each character counts as a word.

# Whatever lies between spaces and punctuation, so that marks, joiners and skin tones stay with their character.
_WORD = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}!-/:-@\[-`{{-~«»‘’“”–—…]+")
_LEAST_SIMILARITY = 0.5


def repair_words(summary: str, source: str, pieced: set[str]) -> str:
    """Replace each garbled word by the closest word of the source, or else leave out what is broken.

    Args:
        pieced: Characters of the summary that took several tokens each. They are too rare for the model to know, so
            one that the source lacks was spliced from the bytes of others.
    """
    broken = {character for character in pieced | {HALF_CHARACTER} if character in summary and character not in source}
    if not broken and not pieced:
        return summary
    source_words = dict.fromkeys(_WORD.findall(source))

    def mended(match: re.Match[str]) -> str:
        word = match[0]
        is_foreign = 2 * sum(character in pieced for character in word) > len(word)
        if word in source_words or not (is_foreign or broken.intersection(word)):
            return word
        whole = "".join(character for character in word if character not in broken)
        closest = difflib.get_close_matches(whole, source_words, n=1, cutoff=_LEAST_SIMILARITY)
        return closest[0] if closest else whole

    result = _WORD.sub(mended, summary)
    return summary if result == summary else re.sub(" {2,}", " ", result).strip()
