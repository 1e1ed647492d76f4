"""Train the bundled checkpoint on CNN/Daily Mail: likelihood first, and then the self-critical stage.

    python examples/train_ias_small.py likelihood runs/likelihood
    python examples/train_ias_small.py self-critical runs/ias-small --start-from runs/likelihood/model

Each stage leaves a checkpoint in OUTPUT_DIR/model, and resumes when run again. The defaults suit one GPU; on a CPU try
`--batch-size 32 --steps 2000`.
"""

import argparse
import random
import re
from pathlib import Path

import datasets
import torch
from transformers import AutoModel, AutoTokenizer, set_seed

import ias_hf
from ias_hf.evaluation import lead_sentences, rouge_per_pair
from ias_hf.model.presets import ONE_PASS
from ias_hf.model.remote_code import remove_code
from ias_hf.model.vocabulary import fingerprint
from ias_hf.training.checkpoints import whole_checkpoints

MAX_SOURCE_TOKENS, MAX_SUMMARY_TOKENS = 1280, 128
SEARCH = {"num_beams": 4, "no_repeat_ngram_size": 3, "max_length": 129, "early_stopping": True}
STAGES = {
    "likelihood": {
        "max_steps": 3600,
        "per_device_train_batch_size": 384,
        "learning_rate": 5e-3,
        "coverage_start_step": 0.6,
        "iterations_start_step": 0.5,
        "train_sampling_strategy": "group_by_length",
    },
    "self-critical": {
        "max_steps": 200,
        "per_device_train_batch_size": 128,
        "learning_rate": 8e-4,
        "rl_weight": 0.98,
        "rl_num_samples": 4,
    },
}


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stage", choices=STAGES)
    parser.add_argument("output_dir", type=Path)
    parser.add_argument("--start-from", help="a checkpoint to continue; by default a new tokenizer and model")
    parser.add_argument("--train-files", nargs="+", help="JSON Lines with `article` and `highlights`, not the Hub's")
    parser.add_argument("--one-pass", action="store_true", help="a new model without gate and GRU, to compare with")
    parser.add_argument("--steps", type=int)
    parser.add_argument("--batch-size", type=int)
    parser.add_argument("--workers", type=int, default=0, help="processes that prepare data")
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def as_people_write(row, index):
    """Vary a pair towards what users paste, which the corpus lacks: short texts, paragraphs and typographic marks."""
    chance = random.Random(index)
    text, summary = row["article"], " ".join(row["highlights"].split())
    if chance.random() < 0.02:  # a text of a few sentences is summed up by its opening
        count = chance.choice([1, 1, 2, 3, 4])
        [text], [summary] = lead_sentences([text], count), lead_sentences([text], (count + 1) // 2)
        text, summary = " ".join(text.split()), " ".join(summary.split())
    elif chance.random() < 0.01:  # and a few words by themselves
        words = " ".join(chance.choice(row["highlights"].split("\n")).split()[: chance.randint(1, 8)])
        text = summary = words.rstrip(".,:") + chance.choice([".", ".", "!", ""])
    if chance.random() < 0.15:
        text = re.sub(r"(?<=[a-z]{3}\.) (?=[A-Z])", chance.choice(["\n", "\n\n"]), text)
    if chance.random() < 0.25:
        text, summary = typeset(text), typeset(summary)
    return {"text": text, "summary": summary}


def typeset(text):
    text = re.sub(r'(?<!\S)"', "“", re.sub(r"(?<!\S)'", "‘", text)).replace('"', "”").replace("'", "’")
    return re.sub(r"#(?=\d)", "£", text).replace(" -- ", " — ")


def with_full_stops(row):
    """The corpus leaves the full stop off a highlight that ends in a quotation mark."""
    return {"highlights": re.sub(r"""(?<=\w['"])$""", ".", row["highlights"], flags=re.MULTILINE)}


def load_pairs(files, workers, add_full_stops):
    source = ("json", None) if files else ("abisee/cnn_dailymail", "3.0.0")
    rows = datasets.load_dataset(*source, data_files=files, split="train", num_proc=workers)
    if add_full_stops:
        rows = rows.map(with_full_stops)
    return rows.map(as_people_write, with_indices=True, remove_columns=rows.column_names, num_proc=workers)


def tokenize(pairs, tokenizer, workers):
    def encode(batch):
        sources = tokenizer(batch["text"], truncation=True, max_length=MAX_SOURCE_TOKENS)["input_ids"]
        labels = tokenizer(batch["summary"])["input_ids"]
        # What batches are grouped by: the decoder's steps cost most, and long sources go together.
        lengths = [len(summary) + 1000 * (len(ids) > 640) for ids, summary in zip(sources, labels, strict=True)]
        return {"input_ids": sources, "labels": labels, "length": lengths}

    encoded = pairs.map(encode, batched=True, remove_columns=pairs.column_names, num_proc=workers)
    return encoded.filter(lambda length: length % 1000 <= MAX_SUMMARY_TOKENS, input_columns="length")


def new_model(pairs, one_pass):
    sample = pairs.shuffle(seed=0)[:40_000]
    # Summaries count several times over, since the shortlist should hold the words that they need.
    tokenizer = ias_hf.train_tokenizer(sample["text"] + 4 * sample["summary"])
    passes = ONE_PASS if one_pass else {}
    config = ias_hf.IASConfig.from_preset("ias-small", tokenizer=tokenizer, dropout=0.1, reflow_text=True, **passes)
    return ias_hf.IASForConditionalGeneration(config), tokenizer


def rouge_l_and_2(summaries, references):
    """The paper's reward, averaged with ROUGE-2 so that phrases stay whole."""
    scores = rouge_per_pair(summaries, references, kinds=("rouge2", "rougeLsum"))
    return (scores["rouge2"] + scores["rougeLsum"]) / 2


def export(model, tokenizer, folder):
    """Store the weights in fp16, at half the size, but have them load as fp32."""
    tokenizer.backend_tokenizer.no_truncation()
    tokenizer.save_pretrained(folder)
    model.generation_config.update(**SEARCH)
    model.text_tokenizer = None  # its copy would double the tokenizer's files
    model.half().save_pretrained(folder)
    model.config.dtype = torch.float32
    model.config.tokenizer_fingerprint = fingerprint(tokenizer)
    model.config.save_pretrained(folder)
    remove_code(folder)  # the package that bundles it is the code


def main():
    options = parse_arguments()
    set_seed(options.seed)
    pairs = load_pairs(options.train_files, options.workers or None, add_full_stops=options.stage == "self-critical")
    if options.start_from:
        model = AutoModel.from_pretrained(options.start_from)
        tokenizer = AutoTokenizer.from_pretrained(options.start_from)
    else:
        model, tokenizer = new_model(pairs, options.one_pass)

    given = {"max_steps": options.steps, "per_device_train_batch_size": options.batch_size}
    settings = STAGES[options.stage] | {name: value for name, value in given.items() if value is not None}
    args = ias_hf.IASTrainingArguments(
        options.output_dir,
        **settings,
        lr_scheduler_type="warmup_stable_decay",
        warmup_steps=0.02,
        lr_scheduler_kwargs={"num_decay_steps": settings["max_steps"] * 2 // 3, "decay_type": "linear"},
        adam_beta2=0.98,
        weight_decay=0.03,
        tf32=torch.cuda.is_available() or None,
        dataloader_num_workers=options.workers,
        dataloader_pin_memory=torch.cuda.is_available(),
        logging_steps=0.04,
        save_steps=0.1,
        save_total_limit=2,
        seed=options.seed,
    )
    trainer = ias_hf.IASTrainer(
        model=model,
        args=args,
        train_dataset=tokenize(pairs, tokenizer, options.workers or None),
        processing_class=tokenizer,
        reward_function=rouge_l_and_2,
    )
    checkpoints = whole_checkpoints(options.output_dir, args.max_steps)
    trainer.train(resume_from_checkpoint=checkpoints.get(max(checkpoints, default=0)))
    export(model, tokenizer, options.output_dir / "model")


if __name__ == "__main__":
    main()
