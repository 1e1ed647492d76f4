"""Take the trainer through its schedule: validate, remember the best weights, save, and say how it is going."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from itertools import chain
from typing import Any

import torch
from torch import Tensor
from transformers import TrainerCallback, TrainerControl, TrainerState

from ...data import InputError
from . import clock
from .options import FitOptions
from .report import ValidationResult, best_of
from .schedule import Schedule, Stage
from .splits import Splits
from .staged_trainer import StagedTrainer
from .validation import BEAM_SEARCHES, LEAST_ROWS, LEAST_ROWS_FOR_ROUGE, Validator

Weights = dict[str, Tensor]

# Shares of a time limit: for the loss of one validation, and for summarizing the test rows.
_LOSS_SHARE, SCORING_SHARE = 0.007, 0.05
# A check is due after half an epoch or this share of the budget, whichever comes first.
_SHARE_BETWEEN_CHECKS = 0.04
_LEAST_STEPS_BETWEEN_CHECKS = 20
# Under a time limit, training lasts this many times as long as the check before it, up to a share of the limit:
# one slow check on a busy machine must not leave overfitting unwatched.
_TRAINING_PER_CHECK, _LONGEST_WAIT = 10, 0.15
# Nothing is overfitted before it has been seen twice, so the first epoch needs few checks.
_TRAINING_PER_EARLY_CHECK = 30
_SECONDS_BETWEEN_SAVES, _TRAINING_PER_SAVE = 30, 30
_BEAM_COST = 1.5  # in checks


@dataclass
class Progress:
    """How far a run has come, across interruptions."""

    setup_seconds: float = 0.0
    validation_rows: int = 0
    seconds: float = 0.0  # since the setup
    step: int = 0
    spent: float = 0.0
    check_seconds: float = 0.0
    checks: list[dict[str, Any]] = field(default_factory=list)


class StageCallback(TrainerCallback):
    """Moves the schedule on, and saves all that a resumed run needs in order to go on exactly as an unbroken one.

    Call `begin` or `restore` before training.

    Args:
        trainer, validator, splits, options: The run's.
        save: Stores a state that `restore` accepts.
        say: Called with each line of progress.
    """

    def __init__(
        self,
        trainer: StagedTrainer,
        validator: Validator,
        splits: Splits,
        options: FitOptions,
        save: Callable[[dict[str, Any]], None],
        say: Callable[[str], object],
    ) -> None:
        self.trainer, self.validator, self.options, self._save, self._say = trainer, validator, options, save, say
        self.progress = Progress()
        self.best_weights: Weights = {}
        self._lowest_loss_weights: Weights = {}
        self._resumed: dict[str, Any] | None = None
        self._epoch_steps, self._test_rows = len(splits.train) // trainer.args.train_batch_size, len(splits.test)
        self._ticked_at = self._saved_at = self._said_at = clock.now()
        self._save_seconds = 0.0

    @property
    def checks(self) -> list[ValidationResult]:
        return [ValidationResult(**check) for check in self.progress.checks]

    @property
    def best_check(self) -> ValidationResult:
        return best_of(self.checks, self.validator.settings.rewrite)

    def begin(self, setup_seconds: float, is_pretrained: bool) -> None:
        """Fit validation to the budget, and measure a pretrained model, since fine-tuning may not improve on it."""
        schedule, validator = self.trainer.schedule, self.validator
        least = LEAST_ROWS_FOR_ROUGE if validator.is_ias or schedule.reserved else LEAST_ROWS
        validator.use_rows(max(least, validator.affordable_rows(_LOSS_SHARE * self.options.max_seconds)))
        self.progress = Progress(setup_seconds, len(validator.pairs))
        schedule.self_critical &= validator.measures_rouge  # the loss could not show what that stage gains
        if self.options.max_seconds < math.inf:
            by = "ROUGE" if validator.measures_rouge else "their loss"
            self._say(f"The time allows {len(validator.pairs):,} validation rows, which choose the checkpoint by {by}.")
        if is_pretrained:
            self._check(training_loss=None)

    def restore(self, saved: dict[str, Any]) -> None:
        """Go on from a state that was given to `save`."""
        self.progress, self.trainer.schedule = Progress(**saved["progress"]), Schedule(**saved["schedule"])
        self.best_weights, self._lowest_loss_weights = saved["best_weights"], saved["lowest_loss_weights"]
        self.load_weights(saved["weights"])
        self.validator.use_rows(self.progress.validation_rows)
        self._resumed = saved
        self._say(f"Resuming at step {self.progress.step:,}.")

    @torch.no_grad()
    def load_weights(self, weights: Weights) -> None:
        """Put remembered weights, such as `best_weights`, into the model."""
        for name, tensor in self._tensors().items():
            tensor.copy_(weights[name])

    def on_train_begin(self, args: Any, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        state.global_step = self.progress.step
        if self._resumed is not None:
            self.trainer.optimizer.load_state_dict(self._resumed["optimizer"])
            torch.set_rng_state(self._resumed["random"])
            if args.device.type == "cuda" and self._resumed["cuda_random"] is not None:
                torch.cuda.set_rng_state(self._resumed["cuda_random"], args.device)
            self._resumed = None

    def on_step_begin(self, args: Any, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        for group in self.trainer.optimizer.param_groups:
            group["lr"] = args.learning_rate * self.trainer.schedule.rate(self.progress.spent, self.progress.step)

    def on_step_end(self, args: Any, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        self.progress.step = state.global_step
        self._tick()
        control.should_log = self._check_is_due()  # the log brings the training loss to `on_log`
        if control.should_log:
            return
        self._advance()
        if self._ticked_at - self._said_at > _SECONDS_BETWEEN_SAVES:
            self._say_progress("")
        self._save_if_due(_SECONDS_BETWEEN_SAVES)

    def on_log(self, args: Any, state: TrainerState, control: TrainerControl, logs: dict[str, float], **_: Any) -> None:
        if "likelihood_loss" not in logs:  # the Trainer's closing log
            return
        salience = 0 if args.rewrite else logs["salience_loss"]  # as in `Validator.loss`
        check, schedule = self._check(logs["likelihood_loss"] + salience), self.trainer.schedule
        was_likelihood = schedule.stage == Stage.LIKELIHOOD
        if schedule.observe(self.progress.spent, check.validation_loss, check.rouge) and was_likelihood:
            self._lowest_loss_weights = self.best_weights if self.best_check == check else self._copy_weights()
        if was_likelihood and schedule.has_stalled:
            self._say("The validation loss has stopped falling, so the later stages start now, from its lowest point.")
            self.load_weights(self._lowest_loss_weights)
        self._advance()
        control.should_training_stop = schedule.stage == Stage.DONE
        self._save_if_due(0)

    def _advance(self) -> None:
        self.trainer.schedule.advance(self.progress.spent)
        if self.trainer.schedule.stage != Stage.LIKELIHOOD:
            self._lowest_loss_weights = {}

    def _tick(self) -> None:
        """Bring the time used and the share of the budget up to date."""
        progress, now, limit = self.progress, clock.now(), self.options.max_seconds
        progress.seconds, self._ticked_at = progress.seconds + now - self._ticked_at, now
        checks = 1 + self.validator.tries_beams * _BEAM_COST * len(BEAM_SEARCHES)
        scoring = progress.check_seconds * _BEAM_COST * self._test_rows / progress.validation_rows
        closing_seconds = checks * progress.check_seconds + min(scoring, SCORING_SHARE * limit) + 2 * self._save_seconds
        # However slow the setup and the scoring, training gets half of the time.
        training_seconds = max(limit - progress.setup_seconds - closing_seconds, limit / 2)
        by_steps = progress.step / (self.options.max_steps or math.inf)
        progress.spent = max(progress.spent, progress.seconds / training_seconds, by_steps)

    def _check_is_due(self) -> bool:
        progress, schedule, limit = self.progress, self.trainer.schedule, self.options.max_seconds
        stage_is_over = progress.spent >= schedule.ends_at
        if progress.spent >= 1 or (stage_is_over and schedule.stage >= Stage.PASSES):  # the rate is at its lowest
            return True
        last = progress.checks[-1] if progress.checks else {"step": 0, "seconds": 0.0, "spent": 0.0}
        wait = min(_TRAINING_PER_CHECK * progress.check_seconds, _LONGEST_WAIT * limit)
        if progress.step < self._epoch_steps:
            # The loss of a handful of rows could only pick a less trained checkpoint by chance.
            wait = _TRAINING_PER_EARLY_CHECK * progress.check_seconds if self.validator.measures_rouge else math.inf
        if limit < math.inf and progress.seconds - last["seconds"] < wait:
            return False
        is_late = progress.spent - last["spent"] >= _SHARE_BETWEEN_CHECKS
        steps_between = max(_LEAST_STEPS_BETWEEN_CHECKS, 0 if is_late else self._epoch_steps // 2)
        return stage_is_over or progress.step - last["step"] >= steps_between

    def _check(self, training_loss: float | None) -> ValidationResult:
        progress, validator, started = self.progress, self.validator, clock.now()
        if not math.isfinite(loss := validator.loss()):
            raise InputError(
                f"Training diverged at step {progress.step:,}; pass a lower --learning-rate and --overwrite"
            )
        rouge = validator.rouge(validator.settings.search) if validator.measures_rouge else None
        progress.check_seconds = clock.now() - started
        self._tick()
        check = ValidationResult(
            progress.step, progress.seconds, progress.spent, self._stage_name(), training_loss, loss, rouge
        )
        progress.checks.append(asdict(check))
        if self.best_check == check:
            self.best_weights = self._copy_weights()
        self._say_progress(f"validation loss {loss:.3f}  " + ("" if rouge is None else f"ROUGE {100 * rouge:5.2f}  "))
        return check

    def _save_if_due(self, least_seconds: float) -> None:
        """Save at the end, and otherwise only so often that a large model's saves take little of the budget."""
        started, is_done = clock.now(), self.trainer.schedule.stage == Stage.DONE
        if not is_done and started - self._saved_at < max(least_seconds, _TRAINING_PER_SAVE * self._save_seconds):
            return
        device = self.trainer.args.device
        self._save(
            {
                "settings": asdict(self.validator.settings),
                "progress": asdict(self.progress),
                "schedule": asdict(self.trainer.schedule),
                "weights": self.best_weights if is_done else self._tensors(),
                "best_weights": self.best_weights,
                "lowest_loss_weights": self._lowest_loss_weights,
                "optimizer": None if is_done else self.trainer.optimizer.state_dict(),
                "random": torch.get_rng_state(),
                "cuda_random": torch.cuda.get_rng_state(device) if device.type == "cuda" else None,
            }
        )
        self._saved_at = clock.now()
        self._save_seconds = self._saved_at - started

    def _tensors(self) -> Weights:
        """The model's state with tied weights once, where `state_dict` would repeat them."""
        model = self.trainer.model
        return {name: tensor.detach() for name, tensor in chain(model.named_parameters(), model.named_buffers())}

    def _copy_weights(self) -> Weights:
        return {name: tensor.to("cpu", copy=True) for name, tensor in self._tensors().items()}

    def _stage_name(self) -> str:
        """A model without coverage or further passes goes through those stages only to lower its learning rate."""
        config, stage = self.trainer.model.config, Stage(self.trainer.schedule.stage)
        rewrite = self.validator.settings.rewrite
        applies = {
            Stage.COVERAGE: rewrite and getattr(config, "use_coverage", False),
            Stage.PASSES: getattr(config, "num_iterations" if rewrite else "sentence_iterations", 1) > 1,
        }
        return stage.name.lower().replace("_", "-") if applies.get(stage, True) else "likelihood"

    def _say_progress(self, scores: str) -> None:
        progress, self._said_at = self.progress, self._ticked_at
        line = f"{min(progress.spent, 1):4.0%}  step {progress.step:6,}  {self._stage_name():13}  {scores}"
        if progress.step:
            line += f"up to {clock.minutes_and_seconds(progress.seconds * max(0, 1 / progress.spent - 1))} left"
        self._say(line.rstrip())
