"""Print the table of docs/own-model.md: `ias train` beside t5-small in a plain loop, at equal processor time.

    python benchmarks/own_data.py runs/own-data REVIEWS SCITLDR SAMSUM --seconds 90

Each corpus is a folder with a `train.*` and a `test.*` table. Everything runs on one thread, and is timed by the
processor's clock, so other work on the machine matters little. Finished rows are kept, and a second run goes on.
"""

import argparse
import json
import os
import random
import time
from functools import partial
from pathlib import Path

import torch
import transformers
from measuring import describe_machine
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, pipeline

from ias_hf import fit
from ias_hf.data import open_table, read_pairs
from ias_hf.evaluation import ROUGE_NAMES, format_interval, format_table, paired_bootstrap, rouge_per_pair
from ias_hf.training.fit import clock

T5, KINDS = "google-t5/t5-small", ("rouge1", "rouge2", "rougeLsum")
PLAIN = "t5-small, plain loop"
SOURCE_TOKENS, SUMMARY_TOKENS = 256, 128


def with_ias_train(table, folder, seconds, **options):
    """Train, and return a function from texts to summaries with a note on the run."""
    report = fit(table, folder, overwrite=True, device="cpu", max_minutes=seconds / 60, say=print, **options)
    summarizer = pipeline("summarization", model=str(folder), device="cpu")
    note = f"{'rewrites' if report.settings['rewrite'] else 'sentences'}, {report.best_step} steps"

    def summarize(texts):
        return [result["summary_text"] for result in summarizer(texts, max_source_length=report.scored_tokens)]

    return summarize, note


def with_plain_loop(table, folder, seconds):
    """What a user would write: AdamW at 0.001 on shuffled batches of 8 until the time is up, then greedy search."""
    pairs, _ = read_pairs(open_table(table))
    deadline, steps = time.process_time() + seconds, 0
    transformers.set_seed(0)
    tokenizer, model = AutoTokenizer.from_pretrained(T5), AutoModelForSeq2SeqLM.from_pretrained(T5).train()
    encode = partial(tokenizer, truncation=True, padding=True, return_tensors="pt")
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)

    def sources(texts):
        return encode([f"summarize: {text}" for text in texts], max_length=SOURCE_TOKENS)

    while time.process_time() < deadline:
        batch = random.sample(pairs, 8)
        targets = encode([pair.summary for pair in batch], max_length=SUMMARY_TOKENS)
        labels = targets.input_ids.masked_fill(targets.attention_mask == 0, -100)
        model(**sources([pair.text for pair in batch]), labels=labels).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        steps += 1

    def summarize(texts):
        order, summaries = sorted(texts, key=len), {}
        for batch in (order[start : start + 16] for start in range(0, len(order), 16)):
            ids = model.eval().generate(**sources(batch), max_new_tokens=SUMMARY_TOKENS, no_repeat_ngram_size=3)
            summaries.update(zip(batch, tokenizer.batch_decode(ids, skip_special_tokens=True), strict=True))
        return [summaries[text] for text in texts]

    return summarize, f"rewrites, {steps} steps"


SYSTEMS = {
    "default": ("`ias train`", with_ias_train),
    "t5": (f"`--model {T5}`", partial(with_ias_train, model=T5)),
    "plain": (PLAIN, with_plain_loop),
}


def measure(system, corpus, pairs, options):
    """One system's summaries of the pairs' texts and what they cost, from disk if they are there."""
    name = f"{corpus.name}-{system}-{options.seconds}s"
    file = options.output_dir / f"{name}-{options.split}-{len(pairs)}.json"
    if not file.exists():
        started = time.process_time()
        summarize, note = SYSTEMS[system][1](next(corpus.glob("train.*")), options.output_dir / name, options.seconds)
        trained = time.process_time()
        summaries = summarize([pair.text for pair in pairs])
        costs = {
            "training_seconds": trained - started,
            "texts_per_second": len(pairs) / (time.process_time() - trained),
        }
        file.write_text(json.dumps({"summaries": summaries, "note": note, **costs}))
    return json.loads(file.read_text())


def rows_for(corpus, options):
    pairs = read_pairs(open_table(next(corpus.glob(f"{options.split}.*"))))[0][: options.texts]
    results = {system: measure(system, corpus, pairs, options) for system in options.systems}
    references = [pair.references for pair in pairs]
    scores = {name: rouge_per_pair(each["summaries"], references, kinds=KINDS) for name, each in results.items()}
    for system, result in results.items():
        margin = ""
        if system != "plain" and "plain" in scores:
            difference = paired_bootstrap(scores[system]["rouge1"], scores["plain"]["rouge1"]).difference
            margin = format_interval(difference, signed=True)
        yield [
            f"{corpus.name}, {len(pairs)} texts" if system == options.systems[0] else "",
            SYSTEMS[system][0],
            *(f"{100 * scores[system][kind].mean():.1f}" for kind in KINDS),
            margin,
            f"{result['texts_per_second']:.1f}",
            f"{result['training_seconds']:.0f} s, {result['note']}",
        ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("output_dir", type=Path, help="gets the models and their summaries")
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--seconds", type=int, default=90, help="of processor time for each training run")
    parser.add_argument("--texts", type=int, default=150, help="how many of the first test texts to score")
    parser.add_argument("--split", default="test", help="`validation` while choosing settings")
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    options = parser.parse_args()
    options.output_dir.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    os.environ["RAYON_NUM_THREADS"] = "1"
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    clock.now = time.process_time

    rows = [row for corpus in options.corpora for row in rows_for(corpus, options)]
    headers = ["Corpus", "System", *(ROUGE_NAMES[kind] for kind in KINDS), "ROUGE-1 less the loop's", "Texts/s", "Run"]
    print(describe_machine(), format_table(rows, headers, markdown=True), sep="\n\n")


if __name__ == "__main__":
    main()
