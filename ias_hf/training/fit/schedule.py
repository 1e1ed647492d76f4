"""The stages of a run, laid out over its budget. `spent` is the share of the time or steps used, from 0 to 1."""

import math
from dataclasses import dataclass
from enum import IntEnum


class Stage(IntEnum):
    """Each stage adds to those before it."""

    LIKELIHOOD = 0
    COVERAGE = 1
    PASSES = 2
    SELF_CRITICAL = 3
    DONE = 4


# The learning rate at the start and end of each stage, as a share of its peak.
_RATES = {
    Stage.LIKELIHOOD: (1.0, 1.0),
    Stage.COVERAGE: (1.0, 0.4),
    Stage.PASSES: (0.4, 0.02),
    Stage.SELF_CRITICAL: (0.2, 0.02),
}
# The rate rises over this many steps, or over this share of the budget if that comes first.
WARMUP_STEPS, _WARMUP_SHARE = 30, 0.05
# Coverage and passes each last this share of the time for which likelihood training was of use.
_REFINING_SHARE = 0.25
# Validations in a row without progress that end a stage. One that was given a share of its own has longer.
_PATIENCE, _RESERVED_PATIENCE = 3, 8
_LEAST_LEFTOVER = 0.1


@dataclass
class Schedule:
    """Where a run stands among its stages. Little data is overfitted early, so validation can bring them forward.

    Attributes:
        self_critical: Whether there may be a self-critical stage.
        reserved: The share of the budget kept for it. With none, it gets only what the other stages cannot use.
    """

    self_critical: bool
    reserved: float = 0.0
    stage: int = Stage.LIKELIHOOD.value
    started_at: float = 0.0
    useful_until: float = 0.0  # where the validation loss stopped falling
    lowest_loss: float = math.inf
    best_rouge: float = -math.inf
    checks_since_best: int = 0

    @property
    def ends_at(self) -> float:
        """When the present stage ends, unless it stalls."""
        if self.stage == Stage.LIKELIHOOD:
            return (1 - self.reserved) / (1 + 2 * _REFINING_SHARE)
        if self.stage == Stage.SELF_CRITICAL:
            return 1.0
        return min(1.0, self.started_at + _REFINING_SHARE * self.useful_until)

    def rate(self, spent: float, step: int) -> float:
        """The learning rate as a share of its peak."""
        first, last = _RATES[Stage(self.stage)]
        through = min(1.0, (spent - self.started_at) / max(self.ends_at - self.started_at, 1e-9))
        return (first + (last - first) * through) * min(1.0, max((step + 1) / WARMUP_STEPS, spent / _WARMUP_SHARE))

    def observe(self, spent: float, loss: float, rouge: float | None) -> bool:
        """Take in a validation, and tell whether it is the best yet: by loss in the first stage, and then by ROUGE."""
        is_highest = rouge is not None and rouge > self.best_rouge
        if rouge is not None and is_highest:
            self.best_rouge = rouge
        is_best = loss < self.lowest_loss if self.stage == Stage.LIKELIHOOD else is_highest
        self.checks_since_best = 0 if is_best else self.checks_since_best + 1
        if is_best and self.stage == Stage.LIKELIHOOD:
            self.lowest_loss, self.useful_until = loss, spent
        return is_best

    @property
    def has_stalled(self) -> bool:
        """Whether validation shows that more of this stage would be wasted."""
        if self.stage == Stage.SELF_CRITICAL:
            return self.checks_since_best >= (_RESERVED_PATIENCE if self.reserved else _PATIENCE)
        return self.stage == Stage.LIKELIHOOD and self.checks_since_best >= _PATIENCE

    def advance(self, spent: float) -> None:
        """Move on if the stage is over."""
        if spent < self.ends_at and not self.has_stalled:
            return
        if self.stage == Stage.LIKELIHOOD and not self.has_stalled:
            self.useful_until = spent
        self.stage += 1
        has_room = self.reserved > 0 or 1 - spent >= _LEAST_LEFTOVER
        if spent >= 1 or (self.stage == Stage.SELF_CRITICAL and not (self.self_critical and has_room)):
            self.stage = Stage.DONE.value
        self.started_at, self.checks_since_best = spent, 0
