"""The sentence encoder: a convolution over words, and a Bi-LSTM over sentences (Eq. 1-3 at the sentence grain)."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..model.configuration_ias import IASConfig
from ..model.encoder import read_both_ways
from ..model.layers import LSTM
from .documents import SENTENCE_FEATURES, WORD_FEATURES, Documents
from .overlap import Occurrences
from .words import FORMS, LAST_PIECES

# Most n-grams are in no summary, so their logits start low.
_SALIENCE_OFFSET = -3.0


class Encoded(NamedTuple):
    """What the encoder makes of a batch of documents."""

    states: Tensor  # [B, S, H]
    salience: Tensor  # [U, 2], the logits that a summary uses an n-gram at all, and once more after any use
    occurrences: Occurrences  # of those n-grams: unigrams, and then bigrams


class SentenceEncoder(nn.Module):
    """Reads documents in time linear in their length. No word is padded, and none sees another document."""

    def __init__(self, config: IASConfig) -> None:
        super().__init__()
        width, size = config.sentence_embedding_size, config.sentence_encoder_size
        self.first_piece = nn.Embedding(config.sentence_vocab_size, width)
        self.last_piece = nn.Embedding(LAST_PIECES, width)
        self.form = nn.Embedding(FORMS, width)
        self.word_features = nn.Linear(WORD_FEATURES, width, bias=False)
        self.convolution = nn.Linear(3 * width, width)
        self.mention = nn.Linear(width, width)
        self.all_mentions = nn.Linear(width, width, bias=False)
        self.sentence = nn.Linear(2 * width + SENTENCE_FEATURES, 2 * size)
        self.left_to_right = LSTM(2 * size, size, batch_first=True)
        self.right_to_left = LSTM(2 * size, size, batch_first=True)
        self.salience_of_word = nn.Linear(width, width, bias=False)
        self.salience_of_sentence = nn.Linear(2 * size, width)
        self.salience = nn.Linear(width, 4)

    def forward(self, documents: Documents) -> Encoded:
        words, slot = self._read_words(documents), documents.tensor(documents.slot)
        states = self._read_sentences(words, documents)
        context = F.embedding(slot, self.salience_of_sentence(states).flatten(0, 1))
        mentions = self.salience(torch.addmm(context, words, self.salience_of_word.weight.T).relu_()).float()
        # An n-gram's odds are the sum of its mentions' odds. [N, 4] holds two logits for each of two sizes.
        odds = (torch.cat(mentions.chunk(2, dim=1)) + _SALIENCE_OFFSET).clamp(-30, 30).exp()
        occurrences = Occurrences(documents, (documents.unigrams, documents.bigrams))
        size = len(occurrences.is_whole)
        summed = [each.new_zeros(size).index_add_(0, occurrences.group, each) for each in odds.unbind(1)]
        return Encoded(states, torch.stack(summed, dim=1).log(), occurrences)

    def _read_words(self, documents: Documents) -> Tensor:
        """[N, E]: each word with its neighbours, and with the mean of all its mentions in the document."""
        tensor, unigrams = documents.tensor, documents.unigrams
        # Tokens added to the tokenizer since training have no row of their own.
        embedded = self.first_piece(tensor(documents.words.first_piece % self.first_piece.num_embeddings))
        embedded += self.last_piece(tensor(documents.words.last_piece))
        embedded += self.form(tensor(documents.words.form))
        embedded.addmm_(tensor(documents.word_features()).to(embedded.dtype), self.word_features.weight.T)
        # A convolution of width 3, as three products that copy nothing.
        before, own, after = self.convolution.weight.T.chunk(3)
        words = torch.addmm(self.convolution.bias, embedded, own)
        words[1:].addmm_(embedded[:-1], before)
        words[:-1].addmm_(embedded[1:], after)
        words = words.relu_() + embedded
        means = F.embedding_bag(tensor(unigrams.positions), words, tensor(unigrams.starts), mode="mean")
        return self.mention(words).add_(F.embedding(tensor(unigrams.group), self.all_mentions(means))).relu_()

    def _read_sentences(self, words: Tensor, documents: Documents) -> Tensor:
        """[B, S, H] from each sentence's mean word, first word and features."""
        tensor, (batch, length), lengths = documents.tensor, documents.mask.shape, documents.lengths.ravel()
        means = F.embedding_bag(tensor(np.flatnonzero(documents.is_word)), words, tensor(lengths.cumsum() - lengths))
        firsts = F.embedding(tensor(np.minimum(documents.slot_starts + 1, len(words) - 1)), words)
        features = tensor(documents.sentence_features()).flatten(0, 1).to(words.dtype)
        inputs = self.sentence(torch.cat([means, firsts, features], dim=1)).relu().view(batch, length, -1)
        both_ways = read_both_ways(self.left_to_right, self.right_to_left, inputs, tensor(documents.counts))
        return inputs + torch.cat(both_ways, dim=-1)
