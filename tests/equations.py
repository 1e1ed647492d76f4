"""The papers' equations, with the choices in docs/model.md: a pair and a position at a time, in plain probabilities.

It reads the model's weights by name and shares no code with it.
"""

import math

import torch
from torch import sigmoid, softmax, tanh


class Transcription:
    def __init__(self, model):
        self.config = model.config
        self.weights = dict(model.named_parameters(remove_duplicate=False))

    def affine(self, name, x):
        return self.weights[f"{name}.weight"] @ x + self.weights.get(f"{name}.bias", 0)

    def zeros(self, size):
        return self.weights["embeddings.weight"].new_zeros(size)

    def lstm(self, name, inputs):
        w = {kind: self.weights[f"{name}.{kind}_l0"] for kind in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")}
        h = cell = self.zeros(w["weight_hh"].shape[1])
        states = []
        for x in inputs:
            i, f, g, o = (w["weight_ih"] @ x + w["bias_ih"] + w["weight_hh"] @ h + w["bias_hh"]).chunk(4)
            cell = sigmoid(f) * cell + sigmoid(i) * tanh(g)
            h = sigmoid(o) * tanh(cell)
            states.append(h)
        return states, cell

    def embed(self, source):
        words = [self.weights["embeddings.weight"][token] for token in source]
        if self.config.use_source_features:
            for i, token in enumerate(source):
                count = sum(source.count(token) >= edge for edge in (2, 3, 4, 6, 9, 14, 24))
                words[i] = words[i] + self.weights["source_features.position.weight"][min(math.isqrt(i), 31)]
                words[i] = (
                    words[i] + self.weights["source_features.count.weight"][2 * count + (token not in source[:i])]
                )
        return words

    def encode(self, h):
        for layer in range(self.config.encoder_layers):
            ahead, cell = self.lstm(f"encoder.left_to_right.{layer}", h)  # Eq. 1
            if not self.config.bidirectional:
                h, start = ahead, (ahead[-1], cell)
                continue
            behind = self.lstm(f"encoder.right_to_left.{layer}", h[::-1])[0][::-1]  # Eq. 2
            h = [torch.cat(pair) for pair in zip(ahead, behind, strict=True)]  # Eq. 3
            s, cell = self.affine("encoder.bridge", torch.cat([ahead[-1], behind[0]])).chunk(2)
            start = tanh(s), cell
        return h, start

    def gate(self, x, comprehension):
        g = sigmoid(
            self.affine("gate.from_comprehension", comprehension) + self.affine("gate.from_source", x)
        )  # Eq. 14
        return g * comprehension + (1 - g) * x  # Eq. 15

    def iterate(self, document, draft, previous):
        x = self.affine("iterative_unit.merge", torch.cat([document, draft]))  # Eq. 16
        x_r, x_z, x_n = (self.gru("weight_ih") @ x + self.gru("bias_ih")).chunk(3)
        h_r, h_z, h_n = (self.gru("weight_hh") @ previous + self.gru("bias_hh")).chunk(3)
        z = sigmoid(x_z + h_z)
        return (1 - z) * tanh(x_n + sigmoid(x_r + h_r) * h_n) + z * previous

    def gru(self, kind):
        return self.weights[f"iterative_unit.gru.{kind}"]

    def attend(self, source, h, s, coverage, written):
        scores = []
        for i in range(len(source)):
            inner = self.affine("decoder.attention.key", h[i]) + self.affine("decoder.attention.query", s)
            if self.config.use_coverage:
                inner = inner + self.affine("decoder.attention.coverage", coverage[i : i + 1])
            score = self.affine("decoder.attention.vector", tanh(inner))[0]
            if self.config.use_salience:
                score = score + sigmoid(self.affine("decoder.attention.salience", h[i])[0]).log()
            matched = [n for n in (1, 2) if n <= min(i, len(written)) and source[i - n : i] == written[-n:]]
            if self.config.use_match_bonus and matched:
                score = score + self.affine("decoder.attention.match_bonus", s)[max(matched) - 1]
            scores.append(score)
        return softmax(torch.stack(scores), 0)  # Eq. 4

    def vocabulary(self, source, o):
        logits = self.affine("output.vocabulary", o)
        common, count = self.config.shortlist_size, self.config.num_clusters
        if common is None:
            return softmax(logits, 0)  # Eq. 9
        clusters = {c: [w for w in range(common + c, len(logits), count) if w not in source] for c in range(count)}
        clusters = {c: members for c, members in clusters.items() if members}
        head = softmax(torch.cat([logits[:common], self.affine("output.clusters", o)[list(clusters)]]), 0)
        p = [*head[:common], *self.zeros(len(logits) - common)]
        for total, members in zip(head[common:], clusters.values(), strict=True):
            for w, share in zip(members, softmax(logits[members], 0), strict=True):
                p[w] = total * share
        return torch.stack(p)

    def decode(self, source, h, start, labels=None):
        """Each step's (distribution, state, coverage loss): along `labels`, or else along the model's own draft."""
        config = self.config
        table = self.weights["embeddings.weight" if config.share_embeddings else "summary_embeddings.weight"]
        (s, cell), c, coverage = start, self.zeros(len(h[0])), self.zeros(len(source))
        written, steps = [config.decoder_start_token_id], []
        for t in range(config.max_draft_length if labels is None else len(labels)):
            x = table[written[-1]]
            i, f, o, g = self.affine("decoder.gates", torch.cat([x, c, s] if config.input_feeding else [x, s])).chunk(4)
            cell = sigmoid(f) * cell + sigmoid(i) * tanh(g)
            s = seen = sigmoid(o) * tanh(cell)  # Eq. 6
            overlap = 0
            if config.use_attention:
                a = self.attend(source, h, s, coverage, written)
                c = sum(a[i] * h[i] for i in range(len(source)))  # Eq. 5
                seen, overlap, coverage = torch.cat([s, c]), torch.minimum(a, coverage).sum(), coverage + a
            p = self.vocabulary(source, self.affine("output.combine", seen))  # Eq. 7-9
            if config.use_pointer:
                p_gen = sigmoid(self.affine("output.switch", torch.cat([s, c, x])))  # Eq. 12
                copied = [sum((a[i] for i, x_i in enumerate(source) if x_i == w), 0 * a[0]) for w in range(len(p))]
                p = p_gen * p + (1 - p_gen) * torch.stack(copied)  # Eq. 13
            steps.append((p, s, overlap))
            likeliest = max((w for w in range(len(p)) if w != config.pad_token_id), key=p.tolist().__getitem__)
            written.append(likeliest if labels is None else labels[t])
            if labels is None and likeliest == config.eos_token_id:
                break
        return steps

    def last_pass(self, source, labels):
        """Algorithm 1."""
        config, words = self.config, self.embed(source)
        comprehension = self.zeros(
            config.embedding_size if config.gate_position == "embeddings" else config.memory_size
        )
        for k in range(1, config.num_iterations + 1):
            gated = [self.gate(w, comprehension) for w in words] if config.gate_position == "embeddings" else words
            h, start = self.encode(gated)
            if config.gate_position == "states":
                h = [self.gate(state, comprehension) for state in h]
            if k < config.num_iterations:
                draft = [s.detach() for _, s, _ in self.decode(source, h, start)]
                comprehension = self.iterate(sum(h) / len(h), sum(draft) / len(draft), comprehension)
        return h, self.decode(source, h, start, labels)

    def salience_loss(self, source, labels, h):
        phrases = [labels[t : t + 2] for t in range(len(labels) - 1)]
        total = 0
        for i in range(len(source)):
            copied = source[i : i + 2] in phrases or (i > 0 and source[i - 1 : i + 1] in phrases)
            p = sigmoid(self.affine("decoder.attention.salience", h[i])[0])
            total = total - (p if copied else 1 - p).log()
        return total / len(source)

    def loss(self, sources, summaries):
        """The supervised loss, and each pair's [T, V] log-probabilities."""
        total, log_probs = 0, []
        for source, labels in zip(sources, summaries, strict=True):
            h, steps = self.last_pass(source, labels)
            log_probs.append(torch.stack([p.log() for p, _, _ in steps]))
            for label, (p, _, overlap) in zip(labels, steps, strict=True):
                total = total - p[label].log()  # Eq. 11
                total = total + self.config.use_coverage * self.config.coverage_loss_weight * overlap
            if self.config.use_salience:
                total = total + len(labels) * self.salience_loss(source, labels, h)
        return total / sum(map(len, summaries)), log_probs

    def self_critical_loss(self, source, sample, greedy_reward, sample_reward):
        """Eq. 17, before its division by length."""
        _, steps = self.last_pass(source, sample)
        return (greedy_reward - sample_reward) * sum(p[y].log() for y, (p, _, _) in zip(sample, steps, strict=True))
