"""The sentence pointer: Algorithm 1 with a decoder whose attention (Eq. 4) is its output (Vinyals et al., 2015)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..model.configuration_ias import IASConfig
from ..model.decoder import full_precision
from ..model.iteration import IterativeUnit, SelectiveGate
from ..model.source import masked_mean
from .budget import LONGEST_TRAINED
from .documents import Documents
from .encoder import Encoded, SentenceEncoder
from .limits import Limits
from .overlap import ExpectedOverlap, with_sample

_COVERAGE_FEATURES, _PROGRESS_FEATURES = 10, 4
# A summary written by a person is about this share of the budget.
_REFERENCE_SHARE = 0.65
# What a rise in expected F1 adds to a score before training has changed it.
_GAIN_SCALE = 100.0


class SentencePointer(nn.Module):
    """The weights of the sentence grain. `Pointing` runs its decoder."""

    def __init__(self, config: IASConfig) -> None:
        super().__init__()
        size = config.sentence_encoder_size
        memory_size, attention_size = 2 * size, max(size // 2, 1)
        self.encoder = SentenceEncoder(config)
        self.gate = SelectiveGate(memory_size)
        self.iterative_unit = IterativeUnit(memory_size + size, memory_size)
        self.decoder = nn.LSTMCell(memory_size + _PROGRESS_FEATURES, size)
        self.key = nn.Linear(memory_size, attention_size)  # W_h, b_attn
        self.query = nn.Linear(size, attention_size, bias=False)  # W_s
        self.coverage = nn.Linear(_COVERAGE_FEATURES, attention_size, bias=False)  # w_c
        self.vector = nn.Linear(attention_size, 1, bias=False)  # v
        self.stop = nn.Linear(size, 2)  # the score of stopping, and the weight of the expected gain

    def forward(self, documents: Documents, limits: Limits, num_iterations: int) -> tuple["Pointing", list["Choices"]]:
        """Algorithm 1 up to the last pass's reading: the decoder ready for that pass, and the drafts before it."""
        with full_precision(limits.sizes):  # these products are too small to gain from autocast
            encoded = self.encoder(documents)
            # Salience was learned from short summaries. What a longer budget adds is taken to be typical of the text.
            surplus = np.maximum(limits.planned.flatten().cpu().numpy() - LONGEST_TRAINED, 0)
            salience = with_sample(encoded.salience, documents, surplus) if surplus.any() else encoded.salience
            overlap, mask = ExpectedOverlap(encoded.occurrences, salience), documents.tensor(documents.mask)
            if encoded.salience.isnan().any():
                raise ValueError(
                    "The model's probabilities are NaN: its weights are damaged, or its training diverged."
                )
            pointing = Pointing(self, encoded, encoded.states, mask, overlap, limits, torch.zeros_like(mask))
            comprehension, drafts = torch.zeros_like(pointing.document), []  # C_0
            for _ in range(num_iterations - 1):
                with torch.no_grad():
                    drafts.append(pointing.decode(1, greedy))
                comprehension = self.iterative_unit(pointing.document, drafts[-1].mean_state[:, 0], comprehension)
                states = self.gate(encoded.states, comprehension)  # Eq. 14-16
                pointing = Pointing(self, encoded, states, mask, overlap, limits, drafts[-1].chosen[:, 0])
        return pointing, drafts


class PointerState(NamedTuple):
    """What a step hands to the next, each [B, G, width]."""

    hidden: Tensor
    cell: Tensor
    last: Tensor  # the state of the sentence just chosen; at first, the document's
    chosen: Tensor  # [B, G, S]
    spent: Tensor  # [B, G, 3], in the units of `Size`
    hits: Tensor  # [B, G, 1], expected so far
    is_done: Tensor  # [B, G, 1]


class Choices(NamedTuple):
    """G finished choices for each document."""

    chosen: Tensor  # [B, G, S]
    log_probs: Tensor  # [B, G], summed over steps
    mean_state: Tensor  # [B, G, D], S_k of Eq. 16
    peak_probs: Tensor  # [B, G, S], each sentence's highest probability at any step


def greedy(log_probs: Tensor, _: PointerState) -> Tensor:
    """The likeliest action of each row."""
    return log_probs.argmax(dim=-1)


class Pointing:
    """The decoder at work on one pass's reading. An *action* is a sentence's index, or S to stop."""

    def __init__(
        self,
        pointer: SentencePointer,
        encoded: Encoded,
        states: Tensor,
        mask: Tensor,
        overlap: ExpectedOverlap,
        limits: Limits,
        draft: Tensor,
    ) -> None:
        self.encoded, self.limits, self.document = encoded, limits, masked_mean(states, mask)  # A_k
        self._pointer, self._states, self._overlap, self._draft = pointer, states, overlap, draft[:, None]
        self._keys = pointer.key(states)[:, None]
        self._words = limits.sizes[:, None, :, 0].clamp(min=1)  # [B, 1, S]
        # Beyond the budgets that it was trained on, the network gives way to the expected gain.
        self._trust = (LONGEST_TRAINED / limits.planned).clamp(max=1) ** 2
        self._rows = torch.arange(len(states), device=states.device)[:, None]

    def start(self, rows: int) -> PointerState:
        batch, length, _ = self._states.shape
        hidden = self._states.new_zeros(batch, rows, self._pointer.decoder.hidden_size)
        spent = self.limits.sizes.new_zeros(batch, rows, 3)
        chosen, hits = spent.new_zeros(batch, rows, length, dtype=torch.bool), spent[..., :1]
        return PointerState(hidden, hidden, self.document[:, None].expand(-1, rows, -1), chosen, spent, hits, hits > 0)

    def step(self, state: PointerState, is_first: bool) -> tuple[PointerState, Tensor, Tensor]:
        """The new state, each action's log-probability [B, G, S + 1] and each sentence's expected hits [B, G, S]."""
        pointer, planned, used, dtype = self._pointer, self.limits.planned, state.spent[..., :1], state.hidden.dtype
        total = used + _REFERENCE_SHARE * planned  # the denominator of F1
        f1 = state.hits / total
        progress = [
            (used / planned).clamp(max=2),
            4 * f1,
            (planned / 90).log().clamp(-2, 1.5).expand_as(used),
            used > 0,
        ]
        inputs = torch.cat([state.last, torch.cat(progress, dim=-1).to(dtype)], dim=-1).flatten(0, 1)
        carried = pointer.decoder(inputs, (state.hidden.flatten(0, 1), state.cell.flatten(0, 1)))  # Eq. 6
        hidden, cell = (each.view_as(state.hidden) for each in carried)

        alone = self._overlap.alone
        gains = alone.expand(-1, -1, hidden.shape[1], -1) if is_first else self._overlap.gains(state.chosen)
        hits = gains[0] + gains[1]
        # Scaled by the budget, so that a sentence matters as much to a long summary as to a short one.
        rise = ((state.hits + hits) / (total + self._words) - f1) * (_GAIN_SCALE * (total / 90).clamp(min=1))
        coverage = torch.stack(
            [
                *(8 * gains / self._words),
                *(8 * (alone - gains) / self._words),  # what the chosen sentences already say
                (rise / 4).clamp(-4, 4),
                ((planned - used - self._words) / 30).clamp(-1, 3),
                (self._words / 25).clamp(max=4).expand_as(hits),
                F.pad(state.chosen, (1, -1)),
                F.pad(state.chosen, (-1, 1)),
                self._draft.expand_as(hits),
            ],
            dim=-1,
        ).to(dtype)
        inner = pointer.coverage(coverage).add_(self._keys).add_(pointer.query(hidden)[:, :, None]).tanh_()  # Eq. 4
        stop, weight = pointer.stop(hidden).float().chunk(2, dim=-1)
        scores = torch.cat([self._trust * pointer.vector(inner)[..., 0] + F.softplus(weight) * rise, stop], dim=-1)
        allowed = self.limits.allowed(state.chosen, state.spent)
        allowed[..., :-1] &= ~state.is_done
        allowed[..., -1:] |= state.is_done
        # With NaN gone the best action is always an allowed one, so every search ends.
        log_probs = scores.nan_to_num().masked_fill(~allowed, -torch.inf).log_softmax(dim=-1)
        return state._replace(hidden=hidden, cell=cell), log_probs, hits

    def advance(self, state: PointerState, actions: Tensor, hits: Tensor) -> PointerState:
        """Take [B, G] actions. `hits` is `step`'s."""
        length = state.chosen.shape[-1]
        goes_on, at = (actions < length)[..., None], actions.clamp(max=length - 1)
        return state._replace(
            last=self._states[self._rows, at],
            chosen=state.chosen | (actions[..., None] == torch.arange(length, device=at.device)),
            spent=state.spent + self.limits.sizes[self._rows, at] * goes_on,
            hits=state.hits + hits.gather(2, at[..., None]) * goes_on,
            is_done=~goes_on,
        )

    def decode(self, rows: int, choose: Callable[[Tensor, PointerState], Tensor]) -> Choices:
        """Run `rows` rows of each document to their end. `choose` gives [B, G] actions for their log-probabilities."""
        state = self.start(rows)
        taken, hidden_states, running, peak = [], [], [], None
        with full_precision(state.spent):
            while not state.is_done.all():
                state, log_probs, hits = self.step(state, is_first=peak is None)
                actions = choose(log_probs.detach(), state)
                taken.append(log_probs.gather(2, actions[..., None]))
                hidden_states.append(state.hidden)
                running.append(~state.is_done)
                peak = log_probs.detach() if peak is None else peak.maximum(log_probs.detach())
                state = self.advance(state, actions, hits)
            hidden, mask = torch.stack(hidden_states, dim=2).flatten(0, 1), torch.cat(running, dim=2).flatten(0, 1)
            mean_state = masked_mean(hidden, mask).view_as(state.hidden)
        assert peak is not None
        return Choices(state.chosen, torch.cat(taken, dim=2).sum(dim=2), mean_state, peak[..., :-1].exp())
