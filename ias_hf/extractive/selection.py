"""From texts to their chosen sentences: what the pipeline, the command and `generate` all call."""

import bisect
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer

from ..model.configuration_ias import IASConfig
from ..text.document import Sentence
from .budget import Budget, Size, plan_budget
from .documents import Documents
from .limits import Limits
from .options import SentenceOptions
from .passages import Passage, batches, sentence_sizes, separator, share_budget, whole_text
from .pointer import SentencePointer
from .search import search
from .words import Lexicon, word_ends

ELLIPSIS = "…"
# About 100,000 words. A longer passage is first thinned in stretches of this size, which bounds memory.
_LONGEST_READ = 600_000
# A "sentence" of this many times the usual summary's words is a text with no sentence ends, whatever its last mark.
_ENDLESS = 10
# A run without spaces counts as a word for every so many characters, when deciding where to cut it.
_CHARACTERS_PER_WORD = 16
_ONE_SENTENCE = Budget(30, 0, math.inf, most=Size(math.inf, 1, math.inf))


class Selection(NamedTuple):
    """What was chosen from one text."""

    sentences: list[Sentence]  # all of the text's
    summaries: list[list[Sentence]]  # `num_return_sequences` of them; a sentence that was cut ends in an ellipsis
    passes: list[list[int]]  # the indices that each pass chose; the last is the first summary's
    peak_probs: np.ndarray  # each sentence's highest probability at any step


class _Chosen(NamedTuple):
    """The result for one passage, by place in it."""

    rows: np.ndarray  # [drafts + num_return_sequences, sentences], true where chosen
    peak_probs: np.ndarray


class Selector(NamedTuple):
    """Chooses sentences under one call's options."""

    pointer: SentencePointer
    lexicon: Lexicon
    config: IASConfig
    num_iterations: int
    options: SentenceOptions
    batch_size: int | None = None

    @torch.inference_mode()
    def __call__(self, documents: Sequence[Sequence[Sentence]]) -> list[Selection]:
        """A selection from each text's sentences, which depends on no other text."""
        wholes = [self.passage(sentences) for sentences in documents if sentences]
        parts = [list(map(self._thinned, share_budget(whole))) for whole in wholes]
        results = iter(self._choose([part for each in parts for part in each]))
        selections = (
            self._selection(whole, each, [next(results) for _ in each])
            for whole, each in zip(wholes, parts, strict=True)
        )
        nothing = Selection([], [[]] * self.options.num_return_sequences, [[]] * self.num_iterations, np.zeros(0))
        return [next(selections) if sentences else nothing for sentences in documents]

    def passage(self, sentences: Sequence[Sentence]) -> Passage:
        """A whole text with its budget."""
        options = self.options
        counts_tokens = options.min_tokens is not None or options.max_tokens is not None
        sizes = sentence_sizes(sentences, self.lexicon.tokenizer if counts_tokens else None)
        words = int(sizes[:, 0].sum())
        budget = plan_budget(words, self.config.summary_words, options)
        if words <= self.config.short_text_words:  # shorter than what the pointer learned from
            budget = replace(budget, keeps_opening=True)
        return whole_text(sentences, sizes, budget)

    def _thinned(self, passage: Passage) -> Passage:
        """The passage itself, or if that is too long for one read, what each stretch of it would choose."""
        if passage.sentences[-1].end - passage.sentences[0].start <= _LONGEST_READ:
            return passage
        count = min(math.ceil(passage.characters / _LONGEST_READ), len(passage.sentences))
        if count == 1:
            return passage
        stretches = np.array_split(np.arange(len(passage.sentences)), count)
        results = self._choose([passage.take(places, passage.budget) for places in stretches])
        kept = np.concatenate([places[each.rows.any(axis=0)] for places, each in zip(stretches, results, strict=True)])
        return passage.take(kept if len(kept) else stretches[0], passage.budget)

    def _choose(self, passages: Sequence[Passage]) -> list[_Chosen]:
        results: dict[int, _Chosen] = {}
        for places in batches(passages, self.batch_size):
            results.update(zip(places, self._choose_in_batch([passages[at] for at in places]), strict=True))
        return [results[at] for at in range(len(passages))]

    def _choose_in_batch(self, passages: Sequence[Passage]) -> list[_Chosen]:
        documents = Documents([each.sentences for each in passages], self.lexicon, self.pointer.key.weight.device)
        limits = Limits(documents, passages, self.options.no_repeat_ngram_size)
        pointing, drafts = self.pointer(documents, limits, self.num_iterations)
        chosen, peak_probs = search(pointing, self.options)
        rows, peaks = (
            torch.cat([*(each.chosen for each in drafts), chosen], dim=1).cpu().numpy(),
            peak_probs.cpu().numpy(),
        )
        return [_Chosen(rows[at, :, :count], peaks[at, :count]) for at, count in enumerate(documents.counts.tolist())]

    def _selection(self, whole: Passage, parts: list[Passage], results: list[_Chosen]) -> Selection:
        rows = np.zeros((len(results[0].rows), len(whole.sentences)), bool)
        peak_probs = np.zeros(len(whole.sentences))
        for part, result in zip(parts, results, strict=True):
            rows[:, part.indices], peak_probs[part.indices] = result
        indices = [row.nonzero()[0].tolist() for row in rows]
        if not all(indices):  # nothing fitted: take the best sentence, to cut it
            one = self._replace(options=SentenceOptions(), num_iterations=1)
            passage = one._thinned(whole._replace(budget=_ONE_SENTENCE))
            best = passage.indices[one._choose([passage])[0].rows[0]].tolist()
            indices = [each or best for each in indices]
        summaries = [[self._fitted(whole, at) for at in each] for each in indices[self.num_iterations - 1 :]]
        return Selection(list(whole.sentences), summaries, indices[: self.num_iterations], peak_probs)

    def _fitted(self, whole: Passage, at: int) -> Sentence:
        """The sentence itself, unless it breaks a hard limit alone or has no end."""
        sentence, (words, _, tokens), most = whole.sentences[at], whole.sizes[at].tolist(), whole.budget.most
        usual = max(self.config.summary_words, whole.budget.planned, whole.budget.least.tokens)
        length = max(words, len(sentence.text) / _CHARACTERS_PER_WORD)
        has_no_ends = len(whole.sentences) == 1 and separator(sentence.text) != " " and sentence.text[-1] not in ";:"
        if length > usual * (1 if has_no_ends else _ENDLESS):
            most = most._replace(words=min(most.words, usual))
        elif words <= most.words and tokens <= most.tokens:
            return sentence
        return sentence._replace(text=_cut(sentence.text, most, self.lexicon.tokenizer))


def _cut(text: str, most: Size, tokenizer: Tokenizer) -> str:
    """As many whole words as fit, and an ellipsis. Only a word far longer than the whole limit is itself cut."""
    opening = text[: int(max(min(most.words, most.tokens), 16) * _CHARACTERS_PER_WORD)]
    ends = word_ends(opening)
    if len(opening) < len(text) and len(ends) > 1:
        ends.pop()
    cuts = [0, *ends[: int(min(most.words, len(ends)))]]

    def cut_at(end: int) -> str:
        return text if end == len(text) else text[:end].rstrip(",;:") + ELLIPSIS

    def tokens(end: int) -> int:
        return len(tokenizer.encode(cut_at(end), add_special_tokens=False))

    fitting = bisect.bisect_right(cuts, most.tokens, key=tokens)
    return cut_at(cuts[fitting - 1]) if fitting else ""
