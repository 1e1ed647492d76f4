"""From the tokens that a search wrote to a summary fit to read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from transformers import PreTrainedTokenizerBase

from ..text.sentences import ends_with_stop, sentence_spans
from ..text.word_repair import HALF_CHARACTER, repair_words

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
    copies: bool  # whether the model has a pointer
    whole_sentences: bool = True
    clean_up_tokenization_spaces: bool = False

    def __call__(self, sequence: list[int], source: PreparedSource) -> str:
        end = next((at for at, token in enumerate(sequence) if at and token in self.end_tokens), None)
        tokens = sequence[1:] if end is None else sequence[1 : end + 1]
        was_cut = end is None or (self.forces_end_token and end >= self.limit)
        drops_padding = self.whole_sentences and not self.minimum
        if drops_padding and len(tokens) > len(source.ids) + _MOST_EXTRA_TOKENS:
            tokens, was_cut = tokens[: len(source.ids)], True
        summary = self._decode(tokens)
        if drops_padding and summary.startswith(f"{source.text} ") and ends_with_stop(source.text):
            return source.text  # Whatever follows a copy of the whole text is invented.
        if not summary.isascii():
            summary, was_cut = self._mend(summary, tokens, source.text, was_cut)
        if self.whole_sentences and (was_cut or self._was_blocked(tokens)):
            shorter = without_fragment(summary)
            if not self.minimum or self.count_tokens(shorter) >= self.minimum:
                return shorter
        return summary

    def _decode(self, tokens: list[int]) -> str:
        clean_up = self.clean_up_tokenization_spaces
        return self.tokenizer.decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=clean_up)

    def _mend(self, summary: str, tokens: list[int], source: str, was_cut: bool) -> tuple[str, bool]:
        pieced: set[str] = set()
        if self.copies:
            singly = "".join(self.tokenizer.backend_tokenizer.decode([token]) for token in set(tokens))
            pieced = set(summary).difference(singly, HALF_CHARACTER) if HALF_CHARACTER in singly else pieced
        # A character with a byte that the source lacks was generated, not garbled in copying.
        offered = set(source.encode())
        mended = repair_words(
            summary, source, {each for each in pieced if not each.isascii() and offered >= set(each.encode())}
        )
        while mended != summary and self.count_tokens(mended) > self.limit:  # A whole word can be the longer one.
            mended, was_cut = mended.rpartition(" ")[0] or mended[:-1], True
        return mended, was_cut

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
