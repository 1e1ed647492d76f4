"""An `IASTrainer` whose stages follow a `Schedule`, and whose batches and stopping are decided outside it."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from transformers import PreTrainedModel, PreTrainedTokenizerBase, PrinterCallback

from ..arguments import IASTrainingArguments
from ..trainer import IASTrainer
from .batches import Batch
from .options import DEFAULT_RL_WEIGHT, FitOptions
from .schedule import Schedule, Stage
from .settings import Settings

_STAGES = {"coverage": Stage.COVERAGE, "iterations": Stage.PASSES, "rl": Stage.SELF_CRITICAL}
# The self-critical stage's share of the budget: when choosing sentences, where it pays, and when the user asks for it.
_SENTENCE_SHARE, _ASKED_SHARE = 0.5, 0.3


class _OneDeviceArguments(IASTrainingArguments):
    @property
    def n_gpu(self) -> int:
        return min(super().n_gpu, 1)  # the Trainer would spread each batch over every GPU


class StagedTrainer(IASTrainer):
    """Trains on a stream of ready batches until a callback stops it.

    Args:
        model, tokenizer: What to train.
        settings, options: What was derived from the data, and what the user chose.
        scratch: A folder for the Trainer, which saves nothing there.
        device: The CPU or CUDA.
    """

    def __init__(
        self,
        model: PreTrainedModel,
        tokenizer: PreTrainedTokenizerBase,
        settings: Settings,
        options: FitOptions,
        scratch: Path,
        device: torch.device,
    ) -> None:
        args = _OneDeviceArguments(
            str(scratch),
            rewrite=settings.rewrite,
            max_steps=sys.maxsize,
            per_device_train_batch_size=settings.batch_size,
            learning_rate=settings.learning_rate,
            lr_scheduler_type="constant",
            adam_beta2=0.98,
            weight_decay=0.05,
            rl_weight=DEFAULT_RL_WEIGHT if options.rl_weight is None else options.rl_weight,
            rl_num_samples=4 if settings.rewrite else 6,
            rl_max_new_tokens=settings.max_summary_length,
            use_cpu=device.type == "cpu",
            bf16=has_fast_bf16(device),
            seed=options.seed,
            logging_strategy="no",
            save_strategy="no",
            disable_tqdm=True,
            report_to="none",
        )
        super().__init__(model, args, processing_class=tokenizer)
        self.remove_callback(PrinterCallback)
        share = _SENTENCE_SHARE if not settings.rewrite else _ASKED_SHARE if options.rl_weight else 0.0
        self.schedule = Schedule(self_critical=args.rl_weight > 0, reserved=share if args.rl_weight else 0.0)

    def has_started(self, stage: str) -> bool:
        return self.schedule.stage >= _STAGES[stage]

    def train_on(self, batches: Iterator[Batch]) -> None:
        """Train until a callback stops it."""
        self._batches = batches
        self.train()

    def get_train_dataloader(self) -> Any:
        return self._batches


def has_fast_bf16(device: torch.device) -> bool:
    """Whether the processor multiplies bf16 itself. Emulating it is far slower than fp32."""
    capabilities = torch.cpu.get_capabilities()
    return device.type == "cpu" and any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
