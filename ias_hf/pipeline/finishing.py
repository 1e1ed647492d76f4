"""From the tokens that a search wrote to a summary fit to read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from transformers import PreTrainedTokenizerBase

from ..text.sentences import ends_with_stop, sentence_spans
from ..text.words import HALF_CHARACTER, WORD_PATTERN

_CLOSING_QUOTES = tuple("\"'’”»」』")
# A title may be a little longer than a very short text. A summary that outgrows its text by more is padded or looping.
_MOST_EXTRA_TOKENS = 16


class PreparedSource(NamedTuple):
    """What the model reads of one text."""

    text: str  # reflowed and condensed as need be, without the model's prefix
    ids: list[int]  # with the prefix and special tokens, and cut if the caller asked
    is_digest: bool = False


@dataclass(frozen=True)
class Finisher:
    """Finishes the summaries of one call. Lengths count the tokens after the start token."""

    tokenizer: PreTrainedTokenizerBase
    count_tokens: Callable[[str], int]
    end_tokens: frozenset[int]
    limit: int
    minimum: int  # the caller's own, never a model's default
    forces_end_token: bool  # BART writes one at the limit, wherever the sentence stands
    no_repeat_ngram_size: int
    whole_sentences: bool = True
    clean_up_tokenization_spaces: bool = False

    def __call__(self, sequence: list[int], source: PreparedSource) -> str:
        """The summary of `source`, from the tokens that a search wrote, the start token first."""
        end = next((at for at, token in enumerate(sequence) if at and token in self.end_tokens), None)
        tokens = sequence[1:] if end is None else sequence[1 : end + 1]
        was_cut = end is None or (self.forces_end_token and end >= self.limit)
        drops_padding = self.whole_sentences and not self.minimum
        if drops_padding and len(tokens) > len(source.ids) + _MOST_EXTRA_TOKENS:
            tokens, was_cut = tokens[: len(source.ids)], True
        summary = self._decode(tokens)
        if drops_padding and summary.startswith(f"{source.text} ") and ends_with_stop(source.text):
            return source.text  # Whatever follows a copy of the whole text is invented.
        if HALF_CHARACTER not in source.text:  # a model without a pointer can stop inside a character
            summary = summary.replace(HALF_CHARACTER, "")
        if self.whole_sentences and (was_cut or self._was_blocked(tokens)):
            whole, shorter = summary, without_fragment(summary)
            if not self.minimum or self.count_tokens(shorter) >= self.minimum:
                summary = shorter
            if was_cut and summary == whole and not ends_with_stop(summary):
                return _without_broken_word(summary, source.text).rstrip(" ,;:") + "…"
        return summary

    def _decode(self, tokens: list[int]) -> str:
        clean_up = self.clean_up_tokenization_spaces
        return self.tokenizer.decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=clean_up)

    def _was_blocked(self, tokens: list[int]) -> bool:
        """Whether the ban on repeated n-grams ruled out a token at the step where the model chose to end."""
        size, written = self.no_repeat_ngram_size - 1, tokens[:-1]
        return size > 0 and any(written[at : at + size] == written[-size:] for at in range(len(written) - size))


def without_fragment(summary: str) -> str:
    """Drop an unfinished last sentence, unless it is the only one or ends in a closing quote."""
    summary_end = len(summary.rstrip())
    # With a word after it, the splitter tells a full stop from the dot of "Mr."
    ends = [end for _, end in sentence_spans(f"{summary} The")[:-1]]
    if not ends or ends[-1] == summary_end or summary.endswith(_CLOSING_QUOTES, 0, summary_end):
        return summary
    return summary[: ends[-1]]


def _without_broken_word(summary: str, source: str) -> str:
    """Drop a last word that the source lacks, since the limit may have cut it, unless it is the only one."""
    words = list(WORD_PATTERN.finditer(summary))
    is_whole = len(words) < 2 or words[-1][0] in WORD_PATTERN.findall(source)
    return summary if is_whole else summary[: words[-1].start()]
