"""What a summary may write next: the rules of `copying` and the ban on repeated n-grams, for a batch of sources.

Our search and transformers' own loops both take their masks from `Constraints.allowed`.
"""

import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from transformers import LogitsProcessor

from ..model.memory import Memory
from .copying import OneSentence, Rule, State, WholeWords
from .spelling import ANY_KIND, END, FULL_STOP, PUNCTUATION, SPECIAL, WORD, Spelling

# Where a ban would break a sentence, the beam goes on, with its probability times this for each repeated n-gram.
REPEAT_WEIGHT = 0.1


@dataclass(frozen=True)
class ConstraintSettings:
    """One call's settings. Those without a comment are the generation config's."""

    spelling: Spelling | None  # without it, only the ban on repeats applies
    compress_sentences: bool  # the model config's
    no_repeat_ngram_size: int
    end_tokens: list[int]
    suppress_tokens: list[int]
    min_new_tokens: int
    max_new_tokens: int


class Allowed(NamedTuple):
    """What each of B * G rows may write next."""

    kinds_of_tokens: np.ndarray  # [B, V], as in `spelling`
    kinds: np.ndarray  # [B, G], the kinds that a row may generate
    copies: np.ndarray  # [2, N]: rows, and a token that each may write besides
    banned: np.ndarray  # [2, N']: rows, and a token that each may not write after all
    weights: np.ndarray  # [B, G], a factor for all of a row's probabilities

    def of_vocabulary(self, sources: slice = slice(0, None)) -> np.ndarray:
        """[rows of these sources, V], true at the allowed tokens."""
        mask = (self.kinds_of_tokens[sources, None] & self.kinds[sources, :, None]) != 0
        mask = mask.reshape(-1, mask.shape[-1])
        for (rows, tokens), value in ((self.copies, True), (self.banned, False)):
            rows = rows - sources.start * self.kinds.shape[1]
            is_ours = (rows >= 0) & (rows < len(mask))
            mask[rows[is_ours], tokens[is_ours]] = value
        return mask


class Constraints:
    """The rule for each source of a batch, and the state of each hypothesis under it.

    A hypothesis is kept as a string of one character a token, which is quick to hash and to search.
    """

    def __init__(self, memory: Memory, settings: ConstraintSettings) -> None:
        self._settings = settings
        sources = [ids[:length] for ids, length in zip(memory.ids.tolist(), memory.mask.sum(1).tolist(), strict=True)]
        salience = None if memory.salience is None else memory.salience.float().sigmoid().cpu().numpy()
        self._rules = [self._rule(ids, None if salience is None else salience[at]) for at, ids in enumerate(sources)]
        self._states: list[dict[str, State]] = [{} for _ in sources]

        self.kinds_of_tokens = np.full(memory.first_position.shape, WORD, dtype=np.uint8)
        if settings.spelling is not None:
            self.kinds_of_tokens[:] = settings.spelling.kinds
            for kinds, ids in zip(self.kinds_of_tokens, sources, strict=True):
                kinds[ids] &= PUNCTUATION | FULL_STOP | SPECIAL  # a piece of a source word can only be copied
            self.kinds_of_tokens[:, [token for token in settings.end_tokens if token < len(kinds)]] = END
        # The token at each position, and after all of those the same with a capital.
        self._width = max(len(rule.tokens) for rule in self._rules)
        self._tokens = np.zeros((len(sources), 2 * self._width), dtype=np.int64)
        for row, rule in zip(self._tokens, self._rules, strict=True):
            row[: len(rule.tokens)] = rule.tokens
            row[self._width :][list(rule.capitals)] = list(rule.capitals.values())

    def select(self, sources: list[int]) -> "Constraints":
        """The same for some of the sources."""
        some = copy.copy(self)
        some.kinds_of_tokens, some._tokens = self.kinds_of_tokens[sources], self._tokens[sources]
        some._rules, some._states = [self._rules[at] for at in sources], [self._states[at] for at in sources]
        return some

    def allowed(self, sequences: Tensor) -> Allowed:
        """What may follow [B, G, 1 + T] sequences."""
        batch, group, length = sequences.shape
        joined = sequences.cpu().numpy().astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
        row_bytes, copyable, kinds, banned = self._width // 4 + 1, [], [], []
        weights = np.ones(batch * group, dtype=np.float32)
        usable_kinds = ANY_KIND if length > self._settings.min_new_tokens else ANY_KIND ^ END
        for source, rule in enumerate(self._rules):
            earlier, self._states[source] = self._states[source], {}
            for row in range(source * group, (source + 1) * group):
                written = joined[row * length : (row + 1) * length]
                state, last = earlier.get(written[:-1]), ord(written[-1])
                state = rule.after(state, last) if state else _retrace(rule, written)[-1]
                if not state.copyable and not state.kinds & usable_kinds:  # the minimum outlasts the source
                    state = rule.start if rule.start.copyable else Rule.start
                self._states[source][written] = state
                for token in _repeating(written, self._settings.no_repeat_ngram_size):
                    if not rule.may_repeat(state, last, token):
                        banned.append((row, token))
                    elif rule.continues_copy(state, token):
                        weights[row] = REPEAT_WEIGHT
                positions = state.copyable | state.copyable << self._width if state.capitalizes else state.copyable
                copyable.append(positions.to_bytes(row_bytes, "little"))
                kinds.append(state.kinds)
        bits = np.unpackbits(np.frombuffer(b"".join(copyable), dtype=np.uint8), bitorder="little")
        rows, columns = np.divmod(bits.view(bool).nonzero()[0], 8 * row_bytes)
        return Allowed(
            self.kinds_of_tokens,
            kinds=np.array(kinds, dtype=np.uint8).reshape(batch, group),
            copies=np.array((rows, self._tokens[rows // group, columns])),
            banned=np.array(banned, dtype=np.int64).reshape(-1, 2).T,
            weights=weights.reshape(batch, group),
        )

    def cut_at_words(self, sequences: Tensor, pad_token: int) -> Tensor:
        """[B * n, 1 + T] sequences with padding in place of a last word that the limit left unfinished."""
        sequences, group = sequences.clone(), len(sequences) // len(self._rules)
        for row, tokens in enumerate(sequences.tolist()):
            end = next(
                (at for at, token in enumerate(tokens) if at and token in self._settings.end_tokens), len(tokens)
            )
            if end >= len(tokens) - 1:
                states = _retrace(self._rules[row // group], "".join(map(chr, tokens[:end])))
                sequences[row, 1 + max(at for at, state in enumerate(states) if state.is_whole) : end] = pad_token
        return sequences

    def _rule(self, tokens: list[int], salience: np.ndarray | None) -> Rule:
        settings = self._settings
        if settings.spelling is None:
            return Rule()
        source = settings.spelling, tokens, frozenset(settings.suppress_tokens)
        if settings.compress_sentences:
            return OneSentence(*source, salience)
        return WholeWords(*source, settings.no_repeat_ngram_size, settings.max_new_tokens)


class ConstrainedLogits(LogitsProcessor):
    """`Constraints` for transformers' own loops. A token that the caller's other options force stays allowed."""

    def __init__(self, constraints: Constraints) -> None:
        self._constraints = constraints

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:  # type: ignore[override]
        allowed = self._constraints.allowed(input_ids.unflatten(0, (len(self._constraints.kinds_of_tokens), -1)))
        masked = scores.where(torch.from_numpy(allowed.of_vocabulary()).to(scores.device), -torch.inf)
        masked += torch.from_numpy(allowed.weights).view(-1, 1).log().to(scores)
        return masked.where(masked.amax(dim=1, keepdim=True) > -torch.inf, scores)

    def log_weights(self, sequences: Tensor) -> Tensor:
        """[R, T], what this processor added to the score of each token of [R, 1 + T] sequences."""
        by_source = sequences.unflatten(0, (len(self._constraints.kinds_of_tokens), -1))
        steps = [self._constraints.allowed(by_source[..., :end]).weights for end in range(1, sequences.shape[1])]
        return torch.from_numpy(np.stack(steps, axis=-1)).flatten(0, 1).log().to(sequences.device)


def _retrace(rule: Rule, written: str) -> list[State]:
    """The state after each token, the start token first."""
    states = [rule.start]
    for token in written[1:]:
        states.append(rule.after(states[-1], ord(token)))
    return states


def _repeating(written: str, size: int) -> list[int]:
    """The tokens that would repeat an n-gram of that size."""
    tokens: list[int] = []
    if 0 < size <= len(written):
        ending, at = written[len(written) - size + 1 :], -1
        while (at := written.find(ending, at + 1, -1)) >= 0:
            tokens.append(ord(written[at + size - 1]))
    return tokens
