"""An `IASTrainer` whose batches, learning rate and stopping are all decided outside it."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from transformers import PreTrainedTokenizerBase, PrinterCallback

from ...modeling_ias import IASForConditionalGeneration
from ..arguments import IASTrainingArguments
from ..trainer import IASTrainer
from .batches import Batch
from .settings import Settings


class StagedTrainer(IASTrainer):
    """Trains on a stream of ready batches until a callback stops it."""

    def __init__(
        self,
        model: IASForConditionalGeneration,
        tokenizer: PreTrainedTokenizerBase,
        settings: Settings,
        rl_weight: float,
        seed: int,
        scratch: Path,
        device: torch.device,
    ) -> None:
        args = IASTrainingArguments(
            str(scratch),
            max_steps=sys.maxsize,
            per_device_train_batch_size=settings.batch_size,
            learning_rate=settings.learning_rate,
            lr_scheduler_type="constant",
            adam_beta2=0.98,
            weight_decay=0.05,
            rl_weight=rl_weight,
            rl_num_samples=4,
            rl_max_new_tokens=settings.max_summary_length,
            use_cpu=device.type == "cpu",
            bf16=has_fast_bf16(device),
            seed=seed,
            logging_strategy="no",
            save_strategy="no",
            disable_tqdm=True,
            report_to="none",
        )
        args._n_gpu = min(args.n_gpu, 1)  # the Trainer would spread each batch over every GPU
        super().__init__(model, args, processing_class=tokenizer)
        self.remove_callback(PrinterCallback)

    def train_on(self, batches: Iterator[Batch]) -> None:
        self._batches = batches
        self.train()

    def get_train_dataloader(self) -> Any:
        return self._batches


def has_fast_bf16(device: torch.device) -> bool:
    """Whether the processor multiplies bf16 itself. Emulating it is far slower than fp32."""
    capabilities = torch.cpu.get_capabilities()
    return device.type == "cpu" and any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
