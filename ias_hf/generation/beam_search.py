"""Batched beam search that finds the same summaries as transformers' own, with beams sharing their source's memory."""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..model.decoder import full_precision, select_rows
from ..model.memory import Memory
from .next_token import Continuations
from .search import DecoderModules, SearchConfig, Stepper

# Dropping finished sources copies the memory, so it waits until this share of the batch is done.
_DROP_SHARE = 0.3


@dataclass(frozen=True)
class Beams:
    """The `GenerationConfig` fields of the same names."""

    num_beams: int
    length_penalty: float = 1.0
    early_stopping: bool | str = False


class _Finished:
    """One source's best finished summaries."""

    def __init__(self, beams: Beams, max_new_tokens: int) -> None:
        self._beams = beams
        self._max_new_tokens = max_new_tokens
        self.best: list[tuple[float, float, list[int]]] = []  # score, mean log-probability, tokens

    def add(self, log_prob: float, sequence: list[int]) -> None:
        if log_prob == -math.inf:  # a filler, where the constraints left fewer choices than beams
            return
        length = len(sequence) - 1
        self.best.append((log_prob / length**self._beams.length_penalty, log_prob / length, sequence))
        self.best.sort(key=lambda summary: -summary[0])
        del self.best[self._beams.num_beams :]

    def filled(self) -> list[tuple[float, float, list[int]]]:
        """One summary for each beam. If the constraints allowed fewer, the last is repeated."""
        if not self.best:
            raise ValueError("The generation settings, such as suppress_tokens, leave no token to write.")
        return self.best + self.best[-1:] * (self._beams.num_beams - len(self.best))

    def is_settled(self, best_running: float, length: int) -> bool:
        """Whether to give up on the running beams, the best of which has that log-probability after `length` tokens."""
        beams = self._beams
        if len(self.best) < beams.num_beams:
            return best_running == -math.inf
        if beams.early_stopping == "never" and beams.length_penalty > 0:
            length = self._max_new_tokens
        return beams.early_stopping is True or best_running / length**beams.length_penalty <= self.best[-1][0]


@torch.no_grad()
def beam_search(modules: DecoderModules, memory: Memory, search: SearchConfig, beams: Beams) -> tuple[Tensor, Tensor]:
    """Each source's beams, best first, as [B * num_beams, 1 + T], and the mean log-probability of their tokens."""
    results = [_Finished(beams, search.max_new_tokens) for _ in memory.ids]
    with full_precision(memory.ids):
        _search(modules, memory, search, beams.num_beams, results)
    _, log_probs, summaries = zip(*(summary for result in results for summary in result.filled()), strict=True)
    padded = pad_sequence([torch.tensor(each) for each in summaries], batch_first=True, padding_value=search.pad_token)
    return padded.to(memory.ids.device), torch.tensor(log_probs, device=memory.ids.device)


def _search(
    modules: DecoderModules, memory: Memory, search: SearchConfig, width: int, results: list[_Finished]
) -> None:
    unsettled = dict(enumerate(results))  # by position in the current batch
    stepper = Stepper(modules, memory, search)
    # All beams are alike until the first token, so the search starts with one.
    state, sequences = stepper.start(1)
    scores = torch.zeros(len(results), 1, dtype=torch.float32, device=sequences.device)

    for length in range(1, search.max_new_tokens + 1):
        state, next_token = stepper.step(state, sequences)
        best = next_token.best(width, scores)
        if _finish_beams(unsettled, sequences, best, search.end_token):
            next_token.probs[..., search.end_token] = 0
            best = next_token.best(width, scores)
        scores, rows, tokens = best
        sequences = torch.cat([select_rows(sequences, rows), tokens.unsqueeze(2)], dim=-1)
        if length == search.max_new_tokens:
            break
        running = scores.tolist()
        unsettled = {at: result for at, result in unsettled.items() if not result.is_settled(running[at][0], length)}
        if not unsettled:
            return
        if len(unsettled) <= (1 - _DROP_SHARE) * len(rows):
            kept = rows.new_tensor(list(unsettled))
            rows, sequences, scores, memory = rows[kept], sequences[kept], scores[kept], memory.select(kept)
            search = replace(search, constraints=search.constraints and search.constraints.select(list(unsettled)))
            unsettled, stepper = dict(enumerate(unsettled.values())), Stepper(modules, memory, search)
        state = state.select(rows)

    for at, result in unsettled.items():
        for log_prob, sequence in zip(scores[at].tolist(), sequences[at].tolist(), strict=True):
            result.add(log_prob, sequence)


def _finish_beams(unsettled: dict[int, _Finished], sequences: Tensor, best: Continuations, end_token: int) -> bool:
    """Record the continuations that end a summary, and say whether there were any."""
    tokens = best.tokens.tolist()
    ending = [at for at in unsettled if end_token in tokens[at]]
    if ending:
        scores, prefixes = best.scores[ending].tolist(), select_rows(sequences, best.rows[ending]).tolist()
        for at, source_scores, source_prefixes in zip(ending, scores, prefixes, strict=True):
            for token, score, prefix in zip(tokens[at], source_scores, source_prefixes, strict=True):
                if token == end_token:
                    unsettled[at].add(score, [*prefix, end_token])
    return bool(ending)
