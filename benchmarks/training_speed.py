"""Time optimizer steps through a trainer."""

import tempfile
import time

import torch
from measuring import SOURCE_TOKENS
from transformers import DataCollatorForSeq2Seq, PrinterCallback, TrainerCallback

import ias_hf
from ias_hf.training.fit.staged_trainer import has_fast_bf16

BATCH_SIZE, SUMMARY_TOKENS, WARM_UP_STEPS = 32, 100, 2
HAS_BF16 = has_fast_bf16(torch.device("cpu"))


def encode_pairs(articles, highlights, tokenizer):
    sources = tokenizer(articles, truncation=True, max_length=SOURCE_TOKENS)["input_ids"]
    summaries = [" ".join(each.split()) for each in highlights]
    labels = tokenizer(summaries, truncation=True, max_length=SUMMARY_TOKENS)["input_ids"]
    return [{"input_ids": source, "labels": label} for source, label in zip(sources, labels, strict=True)]


class StepClock(TrainerCallback):
    def __init__(self):
        self.ends = []

    def on_step_end(self, *args, **kwargs):
        self.ends.append(time.perf_counter())


def seconds_per_step(model, rows, tokenizer, steps, **options):
    """Options are training arguments."""
    clock = StepClock()
    with tempfile.TemporaryDirectory() as folder:
        quiet = {"use_cpu": True, "save_strategy": "no", "disable_tqdm": True, "learning_rate": 1e-4}
        sizes = {"per_device_train_batch_size": BATCH_SIZE, "max_steps": WARM_UP_STEPS + steps}
        args = ias_hf.IASTrainingArguments(folder, bf16=HAS_BF16, **quiet, **sizes, **options)
        collator = DataCollatorForSeq2Seq(tokenizer)
        trainer = ias_hf.IASTrainer(model, args, collator, rows, processing_class=tokenizer, callbacks=[clock])
        trainer.remove_callback(PrinterCallback)
        trainer.train()
    return (clock.ends[-1] - clock.ends[WARM_UP_STEPS - 1]) / steps
