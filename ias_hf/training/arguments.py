"""The settings of `IASTrainer`."""

import os
from dataclasses import dataclass, field

import torch
from transformers import Seq2SeqTrainingArguments

_START = "A whole number counts optimizer steps; a number between 0 and 1 is a share of the run."


@dataclass
class IASTrainingArguments(Seq2SeqTrainingArguments):
    """`Seq2SeqTrainingArguments`, the weight of the self-critical loss, and when each stage of training starts."""

    rewrite: bool = field(
        default=True, metadata={"help": "Train the word-by-word decoder, or else the sentence pointer."}
    )
    rl_weight: float = field(default=0.0, metadata={"help": "Lambda of Eq. 18, from 0 (likelihood alone) to 1."})
    rl_start_step: float = field(default=0, metadata={"help": f"When the self-critical loss starts. {_START}"})
    rl_num_samples: int = field(default=1, metadata={"help": "Summaries sampled for each source in Eq. 17."})
    rl_max_new_tokens: int = field(default=100, metadata={"help": "The longest sampled or baseline summary."})
    coverage_start_step: float = field(default=0, metadata={"help": f"When the coverage loss starts. {_START}"})
    iterations_start_step: float = field(default=0, metadata={"help": f"When further passes start. {_START}"})

    def __post_init__(self) -> None:
        if not 0 <= self.rl_weight <= 1:
            raise ValueError(f"rl_weight must be between 0 and 1, not {self.rl_weight}.")
        for name in ("rl_num_samples", "rl_max_new_tokens"):
            if getattr(self, name) < 1:
                raise ValueError(f"{name} must be at least 1, not {getattr(self, name)}.")
        for name in ("rl_start_step", "coverage_start_step", "iterations_start_step"):
            if getattr(self, name) < 0:
                raise ValueError(f"{name} must not be negative, but is {getattr(self, name)}.")
        if int(os.environ.get("WORLD_SIZE", 1)) > 1 and not torch.accelerator.is_available():
            self.use_cpu = True  # or else each process would train a model of its own
        super().__post_init__()
