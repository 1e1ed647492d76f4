"""Steer the trainer along the schedule: validate, remember the best weights, save, and say how it is going."""

import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

import torch
from torch import Tensor
from transformers import TrainerCallback, TrainerControl, TrainerState

from ...data import InputError
from .options import FitOptions
from .report import ValidationResult, clock_time
from .schedule import Schedule, Stage
from .splits import Splits
from .staged_trainer import StagedTrainer
from .validation import SEARCH_VARIANTS, Validator

Weights = dict[str, Tensor]

# A check is due after half an epoch or this share of the budget, whichever comes first.
_SHARE_BETWEEN_CHECKS = 0.04
_LEAST_STEPS_BETWEEN_CHECKS = 20
# Under a time limit, training lasts this many times as long as the check before it, up to a share of the limit:
# one slow check on a busy machine must not leave overfitting unwatched.
_TRAINING_PER_CHECK, _LONGEST_WAIT = 10, 0.15
_SECONDS_BETWEEN_SAVES = 30


@dataclass
class Progress:
    """How far a run has come, across interruptions."""

    setup_seconds: float
    seconds: float = 0.0  # since the setup
    step: int = 0
    spent: float = 0.0
    check_seconds: float = 0.0
    checks: list[dict[str, Any]] = field(default_factory=list)


class StageCallback(TrainerCallback):
    """Holds everything that a resumed run needs in order to go on exactly as an unbroken one would."""

    def __init__(
        self,
        trainer: StagedTrainer,
        validator: Validator,
        splits: Splits,
        options: FitOptions,
        setup_seconds: float,
        save: Callable[[dict[str, Any]], None],
        say: Callable[[str], object],
    ) -> None:
        self.trainer, self.validator, self.options, self._save, self._say = trainer, validator, options, save, say
        self.progress = Progress(setup_seconds)
        self.schedule = Schedule(self_critical=options.rl_weight > 0)
        self.best_weights: Weights = {}
        self._lowest_loss_weights: Weights = {}
        self._resumed: dict[str, Any] | None = None
        self._steps_between_checks = max(
            _LEAST_STEPS_BETWEEN_CHECKS, len(splits.train) // trainer.args.train_batch_size // 2
        )
        self._closing_checks = len(SEARCH_VARIANTS) + len(splits.test) / len(splits.validation)
        self._ticked_at = self._saved_at = time.monotonic()

    @property
    def checks(self) -> list[ValidationResult]:
        return [ValidationResult(**check) for check in self.progress.checks]

    @property
    def best_check(self) -> ValidationResult:
        return max(reversed(self.checks), key=lambda check: check.rouge)  # of equals, the most trained

    def restore(self, saved: dict[str, Any]) -> None:
        self.progress, self.schedule = Progress(**saved["progress"]), Schedule(**saved["schedule"])
        self.best_weights, self._lowest_loss_weights = saved["best_weights"], saved["lowest_loss_weights"]
        self.trainer.model.load_state_dict(saved["weights"])
        self._resumed = saved
        self._say(f"Resuming at step {self.progress.step:,}.")

    def on_train_begin(self, args: Any, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        state.global_step = self.progress.step
        if self._resumed is not None:
            self.trainer.optimizer.load_state_dict(self._resumed["optimizer"])
            torch.set_rng_state(self._resumed["random"])
            if args.device.type == "cuda" and self._resumed["cuda_random"] is not None:
                torch.cuda.set_rng_state(self._resumed["cuda_random"], args.device)
            self._resumed = None
        elif self.options.model is not None:  # fine-tuning may not improve on its starting point
            self._check(training_loss=None)

    def on_step_begin(self, args: Any, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        args.coverage_start_step, args.iterations_start_step, args.rl_start_step = (
            0 if self.schedule.stage >= stage else math.inf
            for stage in (Stage.COVERAGE, Stage.PASSES, Stage.SELF_CRITICAL)
        )
        for group in self.trainer.optimizer.param_groups:
            group["lr"] = args.learning_rate * self.schedule.rate(self.progress.spent, self.progress.step)

    def on_step_end(self, args: Any, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        self.progress.step = state.global_step
        self._tick()
        control.should_log = self._check_is_due()  # the log brings the training loss to `on_log`
        if not control.should_log and time.monotonic() - self._saved_at > _SECONDS_BETWEEN_SAVES:
            self._say(f"{self._position()}  {self._time_left()}")
            self._save_state()

    def on_log(self, args: Any, state: TrainerState, control: TrainerControl, logs: dict[str, float], **_: Any) -> None:
        if "likelihood_loss" not in logs:  # the Trainer's closing log
            return
        check, schedule = self._check(logs["likelihood_loss"]), self.schedule
        was_likelihood = schedule.stage == Stage.LIKELIHOOD
        if schedule.observe(self.progress.spent, check.validation_loss, check.rouge) and was_likelihood:
            self._lowest_loss_weights = self._copy_weights()
        if was_likelihood and schedule.has_stalled:
            self._say("The validation loss has stopped falling, so the later stages start now, from its lowest point.")
            self.trainer.model.load_state_dict(self._lowest_loss_weights)
        schedule.advance(self.progress.spent)
        if schedule.stage != Stage.LIKELIHOOD:
            self._lowest_loss_weights = {}
        control.should_training_stop = schedule.stage == Stage.DONE
        self._save_state()

    def _tick(self) -> None:
        progress, now = self.progress, time.monotonic()
        progress.seconds, self._ticked_at = progress.seconds + now - self._ticked_at, now
        closing_seconds = self._closing_checks * progress.check_seconds
        # However slow the setup and the scoring, training gets half of the time.
        limit = self.options.max_seconds
        training_seconds = max(limit - progress.setup_seconds - closing_seconds, limit / 2)
        by_steps = progress.step / (self.options.max_steps or math.inf)
        progress.spent = max(progress.spent, progress.seconds / training_seconds, by_steps)

    def _check_is_due(self) -> bool:
        progress = self.progress
        if progress.spent >= self.schedule.ends_at:
            return True
        last = progress.checks[-1] if progress.checks else {"step": 0, "seconds": 0.0, "spent": 0.0}
        steps = progress.step - last["step"]
        wait = min(_TRAINING_PER_CHECK * progress.check_seconds, _LONGEST_WAIT * self.options.max_seconds)
        if self.options.max_seconds < math.inf and progress.seconds - last["seconds"] < wait:
            return False
        is_late = progress.spent - last["spent"] >= _SHARE_BETWEEN_CHECKS
        return steps >= (_LEAST_STEPS_BETWEEN_CHECKS if is_late else self._steps_between_checks)

    def _check(self, training_loss: float | None) -> ValidationResult:
        progress, started = self.progress, time.monotonic()
        if not math.isfinite(loss := self.validator.loss()):
            raise InputError(
                f"Training diverged at step {progress.step:,}; pass a lower --learning-rate and --overwrite"
            )
        rouge = self.validator.rouge(self.validator.settings.search)
        progress.check_seconds = time.monotonic() - started
        self._tick()
        check = ValidationResult(
            progress.step, progress.seconds, progress.spent, self._stage_name(), training_loss, loss, rouge
        )
        progress.checks.append(asdict(check))
        if self.best_check == check:
            self.best_weights = self._copy_weights()
        self._say(f"{self._position()}  validation loss {loss:.3f}  ROUGE {100 * rouge:5.2f}  {self._time_left()}")
        return check

    def _save_state(self) -> None:
        device = self.trainer.args.device
        self._save(
            {
                "progress": asdict(self.progress),
                "schedule": asdict(self.schedule),
                "weights": self.trainer.model.state_dict(),
                "best_weights": self.best_weights,
                "lowest_loss_weights": self._lowest_loss_weights,
                "optimizer": self.trainer.optimizer.state_dict(),
                "random": torch.get_rng_state(),
                "cuda_random": torch.cuda.get_rng_state(device) if device.type == "cuda" else None,
            }
        )
        self._saved_at = time.monotonic()

    def _copy_weights(self) -> Weights:
        return {name: weight.to("cpu", copy=True) for name, weight in self.trainer.model.state_dict().items()}

    def _stage_name(self) -> str:
        """A model without coverage or further passes goes through those stages only to lower its learning rate."""
        config, stage = self.trainer.model.config, Stage(self.schedule.stage)
        applies = {Stage.COVERAGE: config.use_coverage, Stage.PASSES: config.num_iterations > 1}.get(stage, True)
        return stage.name.lower().replace("_", "-") if applies else "likelihood"

    def _position(self) -> str:
        return f"{min(self.progress.spent, 1):4.0%}  step {self.progress.step:6,}  {self._stage_name():13}"

    def _time_left(self) -> str:
        progress = self.progress
        if not progress.spent:
            return ""
        return f"up to {clock_time(progress.seconds * max(0, 1 / progress.spent - 1))} left"
