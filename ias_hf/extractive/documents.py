"""A batch of documents as the arrays that the sentence encoder reads."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ..text.document import Role, Sentence
from .ngrams import NgramGroups, group_ngrams, ngram_hashes
from .passages import LONGEST_SENTENCE
from .words import Lexicon

WORD_FEATURES, SENTENCE_FEATURES = 16, 17


class Documents:
    """The words of B documents end to end, and their sentences in a padded [B, S] grid of *slots*.

    Args:
        documents: Each one's sentences; at least one.
        lexicon: Spells the words.
        device: Where `tensor` puts its results.
    """

    def __init__(self, documents: Sequence[Sequence[Sentence]], lexicon: Lexicon, device: torch.device) -> None:
        self.device = device
        self._flat = [sentence for document in documents for sentence in document]
        self.counts = np.array([len(document) for document in documents])  # [B] sentences
        self.mask = np.arange(self.counts.max()) < self.counts[:, None]  # [B, S]
        self.words = lexicon.encode([sentence.text[:LONGEST_SENTENCE] for sentence in self._flat])

        self.is_word = self.words.stem != 0
        boundaries = np.flatnonzero(~self.is_word)
        spans = np.diff(boundaries)
        spans[-1] += 1  # the closing boundary belongs to the last sentence
        self.slot = np.repeat(np.flatnonzero(self.mask), spans)  # [N]
        sizes = self.grid(spans).ravel()
        self.slot_starts = np.cumsum(sizes) - sizes  # [B * S], the position of each sentence's boundary
        self.lengths = self.grid(np.diff(boundaries) - 1)  # [B, S] words
        self.document_starts = self.slot_starts[:: self.mask.shape[1]]  # [B]
        self.unigrams, self.bigrams = self.ngrams(1), self.ngrams(2)

    def ngrams(self, size: int) -> NgramGroups:
        return group_ngrams(ngram_hashes(self.words.stem, size), self.document_starts)

    def grid(self, values: Sequence[int] | np.ndarray) -> np.ndarray:
        """[B, S] from one integer for each sentence, with 0 at padding."""
        padded = np.zeros(self.mask.shape, np.int64)
        padded[self.mask] = values
        return padded

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    @cached_property
    def roles(self) -> np.ndarray:
        """[B, S]"""
        return self.grid([sentence.role for sentence in self._flat])

    def word_features(self) -> np.ndarray:
        """[N, WORD_FEATURES]: where each word stands, and how it and its phrases recur. Zero at boundaries."""
        document, index = np.divmod(self.slot, self.mask.shape[1])
        place = np.arange(len(index)) - self.slot_starts[self.slot]
        unigrams = self.unigrams
        first, last = (unigrams.positions[at] for at in (unigrams.starts, unigrams.starts + unigrams.sizes - 1))
        # Counts at first; their logarithms are taken together.
        features = np.empty((WORD_FEATURES, len(index)), np.float32)
        features[0], features[1], features[2] = index, place, index[first][unigrams.group]
        for row, ngrams in zip((3, 5, 7), (unigrams, self.bigrams, self.ngrams(3)), strict=True):
            is_whole = ngrams.hashes != 0
            features[row] = ((ngrams.sizes - 1) * is_whole)[ngrams.group]
            features[row + 1] = ngrams.rank * is_whole[ngrams.group]
        document_words = self.lengths.sum(axis=1).astype(np.float32)[document]
        features[9], features[10] = features[3] * 300 / document_words, document_words / 300
        np.log1p(np.minimum(features[:11], 400), out=features[:11])
        features[:3] *= 0.5
        features[11] = ((index[last] - index[first]) / self.counts[document[first]])[unigrams.group]  # its reach
        features[12], features[13], features[14] = features[4] == 0, features[3] == 0, features[5] == 0
        features[15] = features[2] == 0  # it is in the opening sentence
        features *= self.is_word
        return features.T

    def sentence_features(self) -> np.ndarray:
        """[B, S, SENTENCE_FEATURES]: each sentence's position, length, place in its paragraph and role."""
        index, counts = np.arange(self.mask.shape[1]), self.counts[:, None]
        paragraphs = self.grid([sentence.paragraph for sentence in self._flat])
        from_end = np.maximum(counts - 1 - index, 0)
        opens = np.diff(paragraphs, axis=1, prepend=-1) != 0
        closes = (np.diff(paragraphs, axis=1, append=-1) != 0) | (from_end == 0)
        features = [
            *(np.log1p(np.minimum(each, 400)) / 2 for each in (index, from_end, counts, self.lengths)),
            *(1 / (1 + each) for each in (index, from_end)),
            index / counts,
            np.minimum(self.lengths, 80) / 25,
            index < 3,
            opens,
            closes,
            opens & closes,
            *(self.roles == role for role in Role),
        ]
        return np.stack(np.broadcast_arrays(*features), axis=-1, dtype=np.float32) * self.mask[..., None]
