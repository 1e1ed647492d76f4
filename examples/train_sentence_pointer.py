"""Train the bundled checkpoint's sentence pointer, on one CPU core. The word-by-word decoder is left as it is.

    python examples/train_sentence_pointer.py runs/pointer --news NEWS.jsonl ... --documents KIND.jsonl ...

Files are JSON Lines, compressed or not, with `article` and `highlights` or with `text` and `summary`. The result is in
OUTPUT_DIR/model, and the same command resumes. model_cards/ias-small.md lists the files behind the bundled weights.
"""

import argparse
import random
import re
from pathlib import Path

import datasets
import torch
from train_ias_small import SEARCH, export, typeset
from transformers import AutoModel, AutoTokenizer, set_seed

import ias_hf
from ias_hf.pipeline.batching import pad
from ias_hf.training.checkpoints import whole_checkpoints

BATCH_CHARACTERS, MOST_PAIRS = 90_000, 48
# Users give whole articles, so those count for more at the end.
LAST_SHARE_OF_CUT = 0.35
SENTENCE_END = re.compile(r"(?<=[a-z]{3}\.) (?=[A-Z])")


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("output_dir", type=Path)
    files = {"nargs": "+", "default": [], "metavar": "F"}
    parser.add_argument("--news", **files, help="whole news articles")
    parser.add_argument("--cut-news", **files, help="articles that lack their end")
    parser.add_argument("--documents", **files, help="texts whose own abstract or lead was taken out as the summary")
    parser.add_argument("--others", **files, help="any other pairs")
    parser.add_argument("--start-from", default=ias_hf.DEFAULT_MODEL, help="the rewriter to add a new pointer to")
    parser.add_argument("--rounds", type=int, default=3, help="how often to go through the pairs")
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def read_pairs(file):
    rows = datasets.load_dataset("json", data_files=file, split="train")
    columns = ("article", "highlights") if "article" in rows.column_names else ("text", "summary")
    return list(zip(*(rows[:][name] for name in columns), strict=True))


def as_people_have_it(text, summary, has_own_abstract, chance):
    """Vary a pair, so that neither the layout nor the lack of an abstract tells the corpora apart."""
    summary = " ".join(summary.split())
    if has_own_abstract and chance.random() < 0.25:  # a real paper or article still has it
        text = f"{summary}\n\n{text}"
    if "\n" not in text and chance.random() < 0.3:
        share = chance.choice([0.4, 0.7, 1.0])
        text = SENTENCE_END.sub(lambda _: "\n\n" if chance.random() < share else " ", text)
    elif "\n\n" in text and chance.random() < 0.15:
        text = re.sub(r"(?<=\.)\n\n", " ", text)
    return (typeset(text), typeset(summary)) if chance.random() < 0.1 else (text, summary)


def batches_of(pairs, chance):
    """Batches of like length and about equal work."""
    batches, characters = [[]], 0
    for pair in sorted(pairs, key=lambda pair: len(pair[0]) * chance.uniform(1, 1.3)):
        if characters > BATCH_CHARACTERS or len(batches[-1]) == MOST_PAIRS:
            batches.append([])
            characters = 0
        batches[-1].append(pair)
        characters += len(pair[0])
    return batches


def schedule(options):
    """Every batch of the run in order. A batch holds one kind of text, since the kinds' summaries differ in length."""
    chance, run = random.Random(options.seed), []
    kinds = [("news", options.news), ("cut", options.cut_news)]
    kinds += [("documents", [file]) for file in options.documents] + [("others", [file]) for file in options.others]
    corpora = [(kind, [pair for file in files for pair in read_pairs(file)]) for kind, files in kinds if files]
    for number in range(1, options.rounds + 1):
        batches = [
            {"pairs": batch, "has_own_abstract": kind == "documents", "seed": chance.random()}
            for kind, pairs in corpora
            for batch in batches_of(pairs, chance)
            if kind != "cut" or number < options.rounds or chance.random() < LAST_SHARE_OF_CUT
        ]
        run += chance.sample(batches, len(batches))
    return run


def collator(tokenizer):
    def collate(items):
        [batch] = items
        chance = random.Random(batch["seed"])
        pairs = [as_people_have_it(*pair, batch["has_own_abstract"], chance) for pair in batch["pairs"]]
        sources, summaries = (
            pad([each.ids for each in tokenizer.backend_tokenizer.encode_batch_fast(texts)], padding)
            for texts, padding in zip(zip(*pairs, strict=True), (tokenizer.pad_token_id, -100), strict=True)
        )
        return {**sources, "labels": summaries["input_ids"]}

    return collate


def with_new_pointer(rewriter):
    """The pointer's word embeddings start as the principal components of the rewriter's."""
    config = rewriter.config
    config.update({"use_sentence_pointer": True, "sentence_vocab_size": config.vocab_size, "sentence_iterations": 2})
    model = ias_hf.IASForConditionalGeneration(config)
    weights = {name: value for name, value in rewriter.state_dict().items() if "sentence_pointer" not in name}
    table, width = weights["embeddings.weight"], config.sentence_embedding_size
    directions, strengths, _ = torch.linalg.svd(table - table.mean(dim=0), full_matrices=False)
    components = directions[:, :width] * strengths[:width].sqrt()
    weights["sentence_pointer.encoder.first_piece.weight"] = 0.3 * components / components.std()
    model.load_state_dict(weights, strict=False)
    model.generation_config = rewriter.generation_config
    return model


def main():
    options = parse_arguments()
    set_seed(options.seed)
    tokenizer = AutoTokenizer.from_pretrained(options.start_from)
    model, batches = with_new_pointer(AutoModel.from_pretrained(options.start_from)), schedule(options)
    args = ias_hf.IASTrainingArguments(
        options.output_dir,
        rewrite=False,
        max_steps=len(batches),
        per_device_train_batch_size=1,  # one ready batch
        train_sampling_strategy="sequential",
        remove_unused_columns=False,
        learning_rate=3e-3,
        lr_scheduler_type="warmup_stable_decay",
        warmup_steps=30,
        lr_scheduler_kwargs={"num_decay_steps": len(batches) * 3 // 4, "decay_type": "linear"},
        adam_beta2=0.98,
        weight_decay=0.05,
        rl_weight=0.9,
        rl_num_samples=6,
        rl_start_step=0.6,
        iterations_start_step=0.8,
        dataloader_pin_memory=False,
        logging_steps=0.02,
        save_steps=0.04,
        save_total_limit=2,
        seed=options.seed,
    )
    trainer = ias_hf.IASTrainer(
        model, args, train_dataset=batches, data_collator=collator(tokenizer), processing_class=tokenizer
    )
    checkpoints = whole_checkpoints(options.output_dir, args.max_steps)
    trainer.train(resume_from_checkpoint=checkpoints.get(max(checkpoints, default=0)))
    for_rewriting = {name: value for name, value in SEARCH.items() if name != "num_beams"}  # beams help both grains
    model.config.update(
        {
            "rewrite_settings": for_rewriting,
            "sentence_iterations": 1,
            "compress_sentences": True,
            "short_text_words": 100,
        }
    )
    export(model, tokenizer, options.output_dir / "model")


if __name__ == "__main__":
    main()
