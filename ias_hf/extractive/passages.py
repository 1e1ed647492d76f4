"""A passage is what the pointer reads at once: usually a whole text, and a part of it for a very long summary."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from ..text.document import Role, Sentence
from ..text.sentences import ends_with_stop
from .budget import Budget, Size
from .words import count_words

# The network reads no further into one sentence than this.
LONGEST_SENTENCE = 2000
# Each step looks at every word of its passage, so a longer budget than this is shared among parts of the text.
_LONGEST_BUDGET, _PART_BUDGET = 1000, 600
# A shorter sentence says too little alone, yet would often be all that fits the rest of a budget.
_LEAST_WORDS = 6
_BATCH_CHARACTERS, _BATCH_SLOTS = 150_000, 4000


class Passage(NamedTuple):
    """Sentences to choose from, in source order, and how much to choose."""

    sentences: Sequence[Sentence]
    indices: np.ndarray  # each one's place in its whole text
    sizes: np.ndarray  # [sentences, 3] in the units of `Size`
    roles: np.ndarray  # as the search treats them
    budget: Budget

    @property
    def characters(self) -> int:
        return sum(min(len(sentence.text), LONGEST_SENTENCE) + 4 for sentence in self.sentences)

    def take(self, places: np.ndarray, budget: Budget) -> "Passage":
        """Some of the sentences, with another budget."""
        sentences = [self.sentences[at] for at in places.tolist()]
        return Passage(sentences, self.indices[places], self.sizes[places], self.roles[places], budget)


def separator(sentence: str) -> str:
    """What follows a sentence inside a summary. A line break keeps one with no full stop from running on."""
    return " " if sentence[-1] == "." or ends_with_stop(sentence[-20:]) else "\n"


def join_sentences(sentences: Sequence[str]) -> str:
    return "".join(sentence + separator(sentence) for sentence in sentences if sentence)[:-1]


def sentence_sizes(sentences: Sequence[Sentence], tokenizer: Tokenizer | None = None) -> np.ndarray:
    """[sentences, 3] in the units of `Size`. Tokens are slow to count, and are 0 without a tokenizer."""
    sizes = np.zeros((len(sentences), 3), np.int64)
    sizes[:, 0], sizes[:, 1] = [count_words(sentence.text) for sentence in sentences], 1
    if tokenizer is not None:
        texts = [sentence.text[:LONGEST_SENTENCE] for sentence in sentences]
        sizes[:, 2] = [len(each) for each in tokenizer.encode_batch_fast(texts, add_special_tokens=False)]
        # Tokenizing a huge sentence takes gigabytes. No token is shorter than a byte, so bytes are a safe count.
        sizes[:, 2] += [
            len(each.text[LONGEST_SENTENCE:].encode()) + (separator(each.text) != " ") for each in sentences
        ]
    return sizes


def whole_text(sentences: Sequence[Sentence], sizes: np.ndarray, budget: Budget) -> Passage:
    """A text of at least one sentence as a passage.

    If it has no prose, its best sentences stand for prose. Beside longer ones, a very short sentence counts as a
    fragment. A sentence that the text repeats can be chosen only once.
    """
    roles: list[int] = [sentence.role for sentence in sentences]
    if roles[0] == Role.DEPENDENT:  # it has nothing to lean on in the text either
        roles[0] = Role.PROSE
    if (best := min(roles)) != Role.PROSE:
        roles = [Role.PROSE if role == best else role for role in roles]
    is_short = (sizes[:, 0] < _LEAST_WORDS).tolist()
    if any(role == Role.PROSE and not short for role, short in zip(roles, is_short, strict=True)):
        roles = [max(role, Role.FRAGMENT) if short else role for role, short in zip(roles, is_short, strict=True)]
    if len({sentence.text for sentence in sentences}) < len(sentences):
        seen = set()
        for at, sentence in enumerate(sentences):
            if sentence.text in seen:
                roles[at] = Role.BOILERPLATE
            elif roles[at] < Role.BOILERPLATE:
                seen.add(sentence.text)
    return Passage(sentences, np.arange(len(sentences)), sizes, np.array(roles), budget)


def share_budget(passage: Passage) -> list[Passage]:
    """Parts of the passage with a share of its budget each, so that time stays linear however long the summary."""
    budget = passage.budget
    if budget.planned <= _LONGEST_BUDGET:
        return [passage]
    usable = np.flatnonzero(passage.roles < Role.BOILERPLATE)
    count = min(math.ceil(budget.planned / _PART_BUDGET), len(usable), int(min(budget.most.sentences, 1e9)))
    if count == 1:
        return [passage]
    starts = usable[np.arange(count) * len(usable) // count]
    starts[0] = 0
    sizes = np.add.reduceat(passage.sizes * (passage.roles < Role.BOILERPLATE)[:, None], starts)
    shares = sizes.cumsum(axis=0) / np.maximum(sizes.sum(axis=0), 1)  # [count, 3], up to each part's end

    def divided(total: Size) -> list[Size]:
        """Whole numbers that add up to the total."""
        parts = np.diff(np.round(shares * np.nan_to_num(total, posinf=0)), axis=0, prepend=0)
        return [Size(*row) for row in np.where(np.isinf(total), np.inf, parts).tolist()]

    # No part must give a sentence unless the caller counts them.
    least = budget.least if budget.least.sentences > 1 else budget.least._replace(sentences=0)
    budgets = [
        replace(budget.scaled(share), least=part_least, most=part_most)
        for share, part_least, part_most in zip(
            np.diff(shares[:, 0], prepend=0), divided(least), divided(budget.most), strict=True
        )
    ]
    return list(map(passage.take, np.split(np.arange(len(passage.roles)), starts[1:]), budgets))


def batches(passages: Sequence[Passage], most: int | None = None) -> Iterator[list[int]]:
    """Group the passages' places into batches of like length, whose words fit in the processor's cache."""
    batch: list[int] = []
    characters = 0
    for at in sorted(range(len(passages)), key=lambda at: len(passages[at].sentences)):
        slots = (len(batch) + 1) * len(passages[at].sentences)
        if batch and (len(batch) == most or characters >= _BATCH_CHARACTERS or slots > _BATCH_SLOTS):
            yield batch
            batch, characters = [], 0
        batch.append(at)
        characters += passages[at].characters
    if batch:
        yield batch
