"""What a user may choose about a run. Everything else is derived from the data."""

import math
from dataclasses import dataclass

from ...data import InputError
from ...model.presets import PRESETS

DEFAULT_MINUTES = 10
DEFAULT_PRESET = "ias-small"


@dataclass(frozen=True)
class FitOptions:
    """Each field is the `ias train` option of the same name. A run resumes only while all are unchanged."""

    preset: str | None = None
    model: str | None = None
    max_minutes: float | None = None
    max_steps: int | None = None
    seed: int = 0
    batch_size: int | None = None
    learning_rate: float | None = None
    dropout: float | None = None
    max_source_length: int | None = None
    rl_weight: float = 0.95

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
    return "--" + field.replace("_", "-")
