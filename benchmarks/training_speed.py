"""Time optimizer steps through a trainer. Run as a script, it prints the peak memory of training the `ias` preset."""

import resource
import sys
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


def seconds_per_step(model, rows, tokenizer, steps, trainer_class=ias_hf.IASTrainer, bf16=HAS_BF16, **options):
    """Options are training arguments, or `reward_function`."""
    clock, reward = StepClock(), {name: options.pop(name) for name in options.keys() & {"reward_function"}}
    with tempfile.TemporaryDirectory() as folder:
        quiet = {"use_cpu": True, "save_strategy": "no", "disable_tqdm": True, "learning_rate": 1e-4}
        sizes = {"per_device_train_batch_size": BATCH_SIZE, "max_steps": WARM_UP_STEPS + steps}
        args = ias_hf.IASTrainingArguments(folder, bf16=bf16, **quiet, **sizes, **options)
        collator = DataCollatorForSeq2Seq(tokenizer)
        trainer = trainer_class(model, args, collator, rows, processing_class=tokenizer, callbacks=[clock], **reward)
        trainer.remove_callback(PrinterCallback)
        trainer.train()
    return (clock.ends[-1] - clock.ends[WARM_UP_STEPS - 1]) / steps


def peak_gigabytes_training_ias():
    model = ias_hf.IASForConditionalGeneration(ias_hf.IASConfig.from_preset("ias"))
    ids = torch.randint(2, model.config.vocab_size, (BATCH_SIZE, SOURCE_TOKENS)).tolist()
    rows = [{"input_ids": row, "labels": [*row[: SUMMARY_TOKENS - 1], model.config.eos_token_id]} for row in ids]
    seconds_per_step(model, rows, ias_hf.train_tokenizer(["only pads"], vocab_size=300), steps=3)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


if __name__ == "__main__":
    print(peak_gigabytes_training_ias())
