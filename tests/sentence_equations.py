"""The sentence grain as docs/model.md states it: one document, sentence and word at a time, in plain probabilities.

It reads the model's weights by name, and takes from the package only the sentences and how their words are spelt.
"""

from collections import Counter
from math import log, log1p

import torch
from equations import Transcription
from torch import relu, sigmoid, softmax, tanh

from ias_hf.text.document import Role

STOP = -1


def ngrams(stems):
    """A sentence's unigrams and its bigrams."""
    return [(stem,) for stem in stems], list(zip(stems, stems[1:], strict=False))


class SentenceTranscription(Transcription):
    """Of one document, which must have prose and no sentence twice."""

    def __init__(self, model, sentences, budget):
        self.config, self.lexicon, self.sentences, self.budget = model.config, model.lexicon, sentences, budget
        self.weights = dict(model.sentence_pointer.named_parameters())
        self.words = [self.spelt(sentence.text) for sentence in sentences]
        self.stems = [[word[0] for word in words] for words in self.words]
        self.lengths = [len(sentence.text.split()) for sentence in sentences]
        self.states, self.salience = self.encode_document()

    def spelt(self, text):
        return list(zip(*(field[1:-1].tolist() for field in self.lexicon.encode([text])), strict=True))

    def zeros(self, size):
        return torch.zeros(size)

    def word_features(self, i, j):
        everywhere = [(a, b) for a, stems in enumerate(self.stems) for b in range(len(stems))]
        recurrences = []
        for size in (1, 2, 3):
            phrase = self.stems[i][j : j + size]
            same = [(a, b) for a, b in everywhere if len(phrase) == size and self.stems[a][b : b + size] == phrase]
            recurrences += [max(len(same) - 1, 0), sum(place < (i, j) for place in same)]
        mentions = [a for a, b in everywhere if self.stems[a][b] == self.stems[i][j]]
        return torch.tensor(
            [
                *(log1p(count) / 2 for count in (i, j + 1, mentions[0])),
                *map(log1p, (*recurrences, recurrences[0] * 300 / len(everywhere), len(everywhere) / 300)),
                (mentions[-1] - mentions[0]) / len(self.stems),
                *(recurrences[1] == 0, recurrences[0] == 0, recurrences[2] == 0, mentions[0] == 0),
            ]
        )

    def sentence_features(self, i):
        count, length, paragraphs = len(self.stems), len(self.stems[i]), [each.paragraph for each in self.sentences]
        opens, closes = paragraphs[i] not in paragraphs[:i], paragraphs[i] not in paragraphs[i + 1 :]
        return torch.tensor(
            [
                *(log1p(each) / 2 for each in (i, count - 1 - i, count, length)),
                *(1 / (1 + i), 1 / (count - i), i / count, length / 25, i < 3, opens, closes, opens and closes),
                *(self.sentences[i].role == role for role in Role),
            ]
        )

    def encode_document(self):
        tables = [self.weights[f"encoder.{name}.weight"] for name in ("first_piece", "last_piece", "form")]
        boundary, local = sum(table[0] for table in tables), {}
        for i, words in enumerate(self.words):
            embedded = [
                sum(table[at] for table, at in zip(tables, word[1:], strict=True))
                + self.affine("encoder.word_features", self.word_features(i, j))
                for j, word in enumerate(words)
            ]
            padded = [boundary, *embedded, boundary]
            for j, word in enumerate(embedded):
                local[i, j] = word + relu(self.affine("encoder.convolution", torch.cat(padded[j : j + 3])))
        words = {}
        for (i, j), word in local.items():
            mentions = [each for (a, b), each in local.items() if self.stems[a][b] == self.stems[i][j]]
            everywhere = self.affine("encoder.all_mentions", sum(mentions) / len(mentions))
            words[i, j] = relu(self.affine("encoder.mention", word) + everywhere)

        inputs = []
        for i, stems in enumerate(self.stems):
            mean = sum(words[i, j] for j in range(len(stems))) / len(stems)
            inputs.append(
                relu(self.affine("encoder.sentence", torch.cat([mean, words[i, 0], self.sentence_features(i)])))
            )
        ahead = self.lstm("encoder.left_to_right", inputs)[0]  # Eq. 1
        behind = self.lstm("encoder.right_to_left", inputs[::-1])[0][::-1]  # Eq. 2
        states = [x + torch.cat([a, b]) for x, a, b in zip(inputs, ahead, behind, strict=True)]  # Eq. 3

        odds = Counter()
        for (i, j), word in words.items():
            inner = self.affine("encoder.salience_of_word", word) + self.affine(
                "encoder.salience_of_sentence", states[i]
            )
            logits = self.affine("encoder.salience", relu(inner)) - 3
            for size in (1, 2):
                if len(phrase := tuple(self.stems[i][j : j + size])) == size:
                    odds[phrase] = odds[phrase] + logits[2 * size - 2 : 2 * size].exp()
        return states, {phrase: each / (1 + each) for phrase, each in odds.items()}  # p and q

    def counts(self, chosen, size):
        return Counter(phrase for i in chosen for phrase in ngrams(self.stems[i])[size - 1])

    def expected_hits(self, chosen, size):
        probabilities = (
            (*self.salience[phrase].tolist(), count) for phrase, count in self.counts(chosen, size).items()
        )
        return sum(p * q**k for p, q, count in probabilities for k in range(count))

    def reward(self, chosen, summary):
        stems = [word[0] for word in self.spelt(summary)]
        hits = sum((self.counts(chosen, size) & Counter(ngrams(stems)[size - 1])).total() for size in (1, 2))
        return hits / (sum(len(self.stems[i]) for i in chosen) + len(stems))

    def allowed(self, chosen):
        used = sum(self.lengths[i] for i in chosen)
        sentences = [
            i
            for i, sentence in enumerate(self.sentences)
            if sentence.role == Role.PROSE or (sentence.role == Role.DEPENDENT and i - 1 in chosen)
            if i not in chosen and self.lengths[i] >= 6 and used + self.lengths[i] <= self.budget
        ]
        return sentences + [STOP] * (used >= 0.6 * self.budget or not sentences)

    def point(self, h, draft, choose):
        """The actions that `choose` takes, their probabilities, and the decoder's states."""
        s = cell = self.zeros(self.config.sentence_encoder_size)
        last, chosen, probabilities, states = sum(h) / len(h), [], [], []
        while STOP not in chosen:
            used, hits = sum(self.lengths[i] for i in chosen), sum(self.expected_hits(chosen, size) for size in (1, 2))
            total = used + 0.65 * self.budget
            x = torch.cat(
                [last, torch.tensor([used / self.budget, 4 * hits / total, max(log(self.budget / 90), -2), used > 0])]
            )
            w = {kind: self.weights[f"decoder.{kind}"] for kind in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")}
            i, f, g, o = (w["weight_ih"] @ x + w["bias_ih"] + w["weight_hh"] @ s + w["bias_hh"]).chunk(4)
            cell = sigmoid(f) * cell + sigmoid(i) * tanh(g)
            s = sigmoid(o) * tanh(cell)  # Eq. 6
            stop, weight = self.affine("stop", s)
            scores = dict.fromkeys(self.allowed(chosen), stop)
            for i in scores.keys() - {STOP}:
                gains = [self.expected_hits([*chosen, i], size) - self.expected_hits(chosen, size) for size in (1, 2)]
                said = [self.expected_hits([i], size) - gains[size - 1] for size in (1, 2)]
                length = self.lengths[i]
                rise = 100 * max(total / 90, 1) * ((hits + sum(gains)) / (total + length) - hits / total)
                coverage = [8 * each / length for each in (*gains, *said)]
                coverage += [min(max(rise / 4, -4), 4), (self.budget - used - length) / 30, length / 25]
                coverage += [i - 1 in chosen, i + 1 in chosen, i in draft]
                inner = (
                    self.affine("key", h[i]) + self.affine("query", s) + self.affine("coverage", torch.tensor(coverage))
                )
                scores[i] = self.affine("vector", tanh(inner))[0] + weight.exp().log1p() * rise  # Eq. 4
            p = dict(zip(scores, softmax(torch.stack(list(scores.values())), 0), strict=True))
            action = choose(chosen, p)
            chosen, probabilities, states, last = (
                [*chosen, action],
                [*probabilities, p[action]],
                [*states, s],
                h[action],
            )
        return chosen[:-1], probabilities, states

    def passes(self, count, choose):
        """Algorithm 1: `point`'s result in the last pass."""
        h, draft, comprehension = self.states, [], self.zeros(len(self.states[0]))
        for _ in range(count - 1):
            draft, _, states = self.point(h, draft, likeliest)
            comprehension = self.iterate(sum(h) / len(h), (sum(states) / len(states)).detach(), comprehension)  # Eq. 16
            h = [self.gate(state, comprehension) for state in self.states]  # Eq. 14-15
        return self.point(h, draft, choose)

    def losses(self, summary, passes):
        """The likelihood loss of the greedy oracle (Eq. 11), and the salience loss."""

        def oracle(chosen, p):
            return max(p, key=lambda action: self.reward(chosen + [action] * (action != STOP), summary))

        stems = [word[0] for word in self.spelt(summary)]
        counts, salience = Counter(phrase for each in ngrams(stems) for phrase in each), 0
        for phrase, (p, q) in self.salience.items():
            salience = salience - (p * q ** (counts[phrase] - 1) * (1 - q) if counts[phrase] else 1 - p).log()
        return -sum(p.log() for p in self.passes(passes, oracle)[1]), 20 * salience / max(len(stems), 30)


def likeliest(_, p):
    return max(p, key=p.get)
