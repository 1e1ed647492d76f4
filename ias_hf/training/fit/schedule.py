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
WARMUP_STEPS = 30
# Coverage and passes each last this share of the time for which likelihood training was of use.
_REFINING_SHARE = 0.25
# Validations in a row without progress that end a stage early.
_PATIENCE = {Stage.LIKELIHOOD: 3, Stage.SELF_CRITICAL: 8}


@dataclass
class Schedule:
    """Little data is overfitted long before the budget is spent, so validation can bring every stage forward."""

    self_critical: bool
    stage: int = Stage.LIKELIHOOD.value
    started_at: float = 0.0
    useful_until: float = 0.0  # where the validation loss was lowest
    stage_best: float = -math.inf
    checks_since_best: int = 0

    @property
    def ends_at(self) -> float:
        if self.stage == Stage.LIKELIHOOD:
            return (0.7 if self.self_critical else 1.0) / (1 + 2 * _REFINING_SHARE)
        if self.stage == Stage.SELF_CRITICAL:
            return 1.0
        return min(1.0, self.started_at + _REFINING_SHARE * self.useful_until)

    def rate(self, spent: float, step: int) -> float:
        """The learning rate as a share of its peak."""
        first, last = _RATES[Stage(self.stage)]
        through = min(1.0, (spent - self.started_at) / max(self.ends_at - self.started_at, 1e-9))
        return (first + (last - first) * through) * min(1.0, (step + 1) / WARMUP_STEPS)

    def observe(self, spent: float, loss: float, rouge: float) -> bool:
        """Take in a validation, and tell whether it is the stage's best: by loss at first, and later by ROUGE."""
        result = -loss if self.stage == Stage.LIKELIHOOD else rouge
        is_best = result > self.stage_best
        self.checks_since_best += 1
        if is_best:
            self.stage_best, self.checks_since_best = result, 0
            if self.stage == Stage.LIKELIHOOD:
                self.useful_until = spent
        return is_best

    @property
    def has_stalled(self) -> bool:
        return self.checks_since_best >= _PATIENCE.get(Stage(self.stage), math.inf)

    def advance(self, spent: float) -> None:
        """Move on if the stage is over."""
        if spent < self.ends_at and not self.has_stalled:
            return
        self.stage += 1
        if spent >= 1 or (self.stage == Stage.SELF_CRITICAL and not self.self_critical):
            self.stage = Stage.DONE.value
        self.started_at, self.stage_best, self.checks_since_best = spent, -math.inf, 0
