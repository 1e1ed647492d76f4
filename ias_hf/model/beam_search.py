"""Batched beam search that finds the same summaries as transformers' own, with beams sharing their source's memory."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from .decoder import full_precision
from .memory import Memory
from .search import Rules, Stepper, Writer

# Dropping finished sources copies the memory, so it waits until this share of the batch is done.
_DROP_SHARE = 0.2


@dataclass(frozen=True)
class Beams:
    """The `GenerationConfig` fields of the same names."""

    num_beams: int
    length_penalty: float = 1.0
    early_stopping: bool | str = False
    num_return_sequences: int = 1


class _Finished:
    """One source's best finished summaries."""

    def __init__(self, beams: Beams, max_new_tokens: int) -> None:
        self._beams = beams
        self._max_new_tokens = max_new_tokens
        self.best: list[tuple[float, list[int]]] = []

    def add(self, log_prob: float, sequence: list[int]) -> None:
        self.best.append((log_prob / (len(sequence) - 1) ** self._beams.length_penalty, sequence))
        self.best.sort(key=lambda summary: -summary[0])
        del self.best[self._beams.num_beams :]

    def is_settled(self, best_running: float, length: int) -> bool:
        """Whether to give up on the running beams, the best of which has that log-probability after `length` tokens."""
        beams = self._beams
        if len(self.best) < beams.num_beams:
            return False
        if beams.early_stopping == "never" and beams.length_penalty > 0:
            length = self._max_new_tokens
        return beams.early_stopping is True or best_running / length**beams.length_penalty <= self.best[-1][0]


@torch.no_grad()
def beam_search(writer: Writer, memory: Memory, rules: Rules, beams: Beams) -> Tensor:
    """The best summaries of each source, best first, as [B * num_return_sequences, 1 + T]."""
    results = [_Finished(beams, rules.max_new_tokens) for _ in memory.ids]
    with full_precision(memory.ids):
        _search(writer, memory, rules, beams.num_beams, results)
    summaries = [sequence for result in results for _, sequence in result.best[: beams.num_return_sequences]]
    padded = pad_sequence([torch.tensor(each) for each in summaries], batch_first=True, padding_value=rules.pad_token)
    return padded.to(memory.ids.device)


def _search(writer: Writer, memory: Memory, rules: Rules, width: int, results: list[_Finished]) -> None:
    unsettled = dict(enumerate(results))  # by position in the current batch
    stepper = Stepper(writer, memory, rules)
    # All beams are alike until the first token, so the search starts with one.
    state, sequences = stepper.start(1)
    scores = torch.zeros(len(results), 1, device=sequences.device)

    for length in range(1, rules.max_new_tokens + 1):
        state, next_token = stepper.step(state, sequences)
        next_token.add(scores)
        end_scores = next_token.scores[..., rules.end_token].clone()
        next_token.scores[..., rules.end_token] = -torch.inf
        scores, rows, tokens = next_token.best(width)
        _finish_beams(unsettled, sequences, end_scores, scores, rules.end_token)

        rows = rows + sequences.shape[1] * torch.arange(len(rows), device=rows.device)[:, None]
        sequences = torch.cat([sequences.flatten(0, 1)[rows], tokens[..., None]], dim=-1)
        if length == rules.max_new_tokens:
            break
        leaders = scores[:, 0].tolist()
        unsettled = {at: result for at, result in unsettled.items() if not result.is_settled(leaders[at], length)}
        if not unsettled:
            return
        if len(unsettled) <= (1 - _DROP_SHARE) * len(rows):
            kept = rows.new_tensor(list(unsettled))
            rows, sequences, scores, memory = rows[kept], sequences[kept], scores[kept], memory.select(kept)
            unsettled, stepper = dict(enumerate(unsettled.values())), Stepper(writer, memory, rules)
        state = state.select(rows)

    for at, result in unsettled.items():
        for log_prob, sequence in zip(scores[at].tolist(), sequences[at].tolist(), strict=True):
            result.add(log_prob, sequence)


def _finish_beams(
    unsettled: dict[int, _Finished], sequences: Tensor, end_scores: Tensor, scores: Tensor, end_token: int
) -> None:
    """Record each beam whose end token is among its source's `num_beams` best continuations."""
    if not (end_scores > scores[:, -1:]).any():
        return
    cutoff = torch.cat([scores, end_scores], dim=1).topk(scores.shape[1]).values[:, -1:]
    for at, row in (end_scores >= cutoff).nonzero().tolist():
        if at in unsettled:
            unsettled[at].add(float(end_scores[at, row]), [*sequences[at, row].tolist(), end_token])
