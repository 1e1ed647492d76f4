"""How long a summary is to be."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from .options import SentenceOptions

# The longest budget that the pointer is trained on, in words.
LONGEST_TRAINED = 250
# A text of `_USUAL_WORDS` gets the config's `summary_words`. Ten times the text gets twice that, up to a cap.
_USUAL_WORDS, _GROWTH, _MOST_GROWTH, _MOST_SHARE = 700, 0.3, 2.5, 0.6
# The pointer may stop once it has used this share of its budget: the default one, or one that the caller set.
_DEFAULT_FILL, _CALLERS_FILL = 0.6, 0.75
_WORDS_PER_SENTENCE, _WORDS_PER_TOKEN = 28, 0.75


class Size(NamedTuple):
    """A length in each unit that can be limited."""

    words: float
    sentences: float
    tokens: float


@dataclass(frozen=True)
class Budget:
    """The length of one summary."""

    planned: float  # the words that the pointer is told it has
    fill: float  # the words that it uses before it may stop, if good sentences are left
    soft_limit: float  # the words that it exceeds only to reach `least`
    least: Size = Size(0, 1, 0)
    most: Size = Size(math.inf, math.inf, math.inf)
    keeps_opening: bool = False  # whether the first sentence of prose comes first, if it fits

    @classmethod
    def of_words(cls, words: float, fill: float = _DEFAULT_FILL) -> "Budget":
        return cls(words, fill * words, words)

    def scaled(self, share: float) -> "Budget":
        """For a share of the text. `least` and `most` stay as they are."""
        return replace(
            self, planned=max(share * self.planned, 1), fill=share * self.fill, soft_limit=share * self.soft_limit
        )


def plan_budget(text_words: int, summary_words: int, options: SentenceOptions) -> Budget:
    """The budget for a text of `text_words`: what the options ask for, or else the config's `summary_words`, scaled."""
    max_words = min(options.max_words or math.inf, max(options.ratio * text_words, 1) if options.ratio else math.inf)
    if options.num_sentences is not None:
        budget = Budget(options.num_sentences * _WORDS_PER_SENTENCE, 0, max_words)
    elif max_words < math.inf:
        budget = Budget.of_words(max_words, _CALLERS_FILL)
    else:
        growth = min((text_words / _USUAL_WORDS) ** _GROWTH, _MOST_GROWTH)
        budget = Budget.of_words(min(summary_words * growth, _MOST_SHARE * text_words))
    least = Size(0, options.num_sentences or 1, options.min_tokens or 0)
    # A ratio is rough by nature, and no reason to cut a short text's only sentence.
    most = Size(
        options.max_words or math.inf,
        options.num_sentences or math.inf,
        math.inf if options.max_tokens is None else options.max_tokens,
    )
    planned = max(budget.planned, _WORDS_PER_TOKEN * least.tokens)
    planned = min(planned, most.words, _WORDS_PER_TOKEN * most.tokens, text_words)
    return replace(budget, planned=max(planned, 1), least=least, most=most)
