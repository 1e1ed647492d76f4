"""What a user may choose about a run. Everything else is derived from the data."""

import math
from dataclasses import dataclass

from ...data import InputError
from ...model.presets import PRESETS

DEFAULT_MINUTES = 10
DEFAULT_PRESET = "ias-small"
DEFAULT_RL_WEIGHT = 0.95


@dataclass(frozen=True)
class FitOptions:
    """Each field is the `ias train` option of the same name. A run resumes only while all are unchanged.

    Attributes:
        preset: Start a new model of this architecture.
        model: Fine-tune this encoder-decoder: a folder, a Hub name or "ias-small". With neither, the bundled model is
            fine-tuned if it knows the language, and otherwise a new one is started.
        teacher: A summarization model that writes the summaries, so that the table needs only texts.
        rewrite: True trains writing word by word, and False choosing sentences. By default the pairs decide.
        max_minutes, max_steps: The budget. Steps alone make a run repeatable by its `seed`.
        batch_size, learning_rate, dropout, max_source_length: By default they suit the data and the model.
        rl_weight: The weight of the self-critical loss. Above 0 it keeps a share of the budget for that stage, and 0
            skips it. By default the stage runs where it pays.
    """

    preset: str | None = None
    model: str | None = None
    teacher: str | None = None
    rewrite: bool | None = None
    max_minutes: float | None = None
    max_steps: int | None = None
    seed: int = 0
    batch_size: int | None = None
    learning_rate: float | None = None
    dropout: float | None = None
    max_source_length: int | None = None
    rl_weight: float | None = None

    def __post_init__(self) -> None:
        if self.preset is not None and self.model is not None:
            raise InputError("--preset starts a new model and --model fine-tunes one; pass only one of them")
        if self.preset not in (None, *PRESETS):
            raise InputError(f"--preset must be one of {', '.join(PRESETS)}, not {self.preset!r}")
        for name in ("max_minutes", "max_steps", "batch_size", "learning_rate", "max_source_length"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise InputError(f"{option_name(name)} must be a number above 0, not {value}")
        for name, limit in (("dropout", 1), ("rl_weight", 1), ("seed", 2**32)):
            if (value := getattr(self, name)) is not None and not 0 <= value < limit:
                raise InputError(f"{option_name(name)} must be at least 0 and below {limit}, not {value}")

    @property
    def max_seconds(self) -> float:
        """With `max_steps` alone there is no time limit, since the clock must not steer a repeatable run."""
        return 60 * (self.max_minutes or (math.inf if self.max_steps else DEFAULT_MINUTES))


def option_name(field: str) -> str:
    """The command-line option for a field of `FitOptions`."""
    return "--" + field.replace("_", "-")
