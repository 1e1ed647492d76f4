"""Print the tables of docs/performance.md: ias_hf beside its peers, in one run. Use a quiet machine.

pip install ".[benchmark]"
python benchmarks/table.py
"""

import argparse
import itertools
import json
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import peers
import torch
from measuring import (
    SOURCE_TOKENS,
    add_data_argument,
    describe_machine,
    in_turns,
    load_pairs,
    print_table,
    seconds,
    texts_of,
)
from rouge_score.rouge_scorer import RougeScorer
from training_speed import BATCH_SIZE, HAS_BF16, encode_pairs, seconds_per_step
from transformers import AutoModel, AutoTokenizer, pipeline

import ias_hf
from ias_hf.evaluation import ROUGE_KINDS, lead_sentences

LISTED, SINGLE, TURNS, TABLE_ROWS = 256, 24, 4, 100_000
# Runs the command, and prints the seconds that it took after its imports, and its peak memory in kB (Linux).
TIMED_COMMAND = """
import sys, time, pathlib, ias_hf.cli.summarize
start = time.perf_counter()
assert ias_hf.cli.main(sys.argv[1:]) == 0
print(time.perf_counter() - start, pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""


def load_summarizer():
    return pipeline("summarization", model=ias_hf.DEFAULT_MODEL, device="cpu")


def cut(articles):
    """Each article's first 400 tokens, as text. Every system gets these same texts."""
    spans = load_summarizer().text_encoder.kept_spans(articles, SOURCE_TOKENS)
    return [article[:end] for article, (_, end) in zip(articles, spans, strict=True)]


def our_systems(warm_up):
    """The systems, and a function that makes ours forget the timed texts' words, which it keeps in a cache."""
    summarizer = load_summarizer()

    def summarize(texts, **options):
        return [each["summary_text"] for each in summarizer(texts, **options)]

    def forget():
        summarizer.model.lexicon.clear()
        summarize(warm_up)

    rewrite = partial(summarize, rewrite=True)
    systems = {
        "`ias-small`": summarize,
        "`ias-small`, `num_beams=1`": partial(summarize, num_beams=1),
        "`ias-small`, `rewrite=True`": rewrite,
    }
    return {**systems, "The same, one pass": partial(rewrite, num_iterations=1)}, forget


def t5_systems(tuning):
    """For four beams and for one: CTranslate2 at its best setting for a list, and with all threads on one text."""
    with tempfile.TemporaryDirectory() as folder:
        t5 = {workers: peers.ctranslate2_t5(folder, workers) for workers in {1, torch.get_num_threads()}}
    for beams in (4, 1):
        setups = {
            (workers, size): partial(t5[workers], batch_size=size, beams=beams) for workers in t5 for size in (2, 8)
        }
        best = min(setups, key=lambda setup, setups=setups: seconds(partial(setups[setup], tuning)))
        name = f"t5-small, CTranslate2 int8, {beams} beam{'s' * (beams > 1)} (workers {best[0]}, batch {best[1]})"
        yield name, setups[best], partial(t5[1], beams=beams)


def summarizing(articles, highlights):
    texts = cut(articles[: 2 * LISTED])
    listed, others = texts[:LISTED], texts[LISTED:]
    ours, forget = our_systems(others)
    # Each system for a list, for one text, and the number of turns over which it goes through the list once.
    systems = {name: (for_list, for_one, TURNS) for name, for_list, for_one in t5_systems(others[:16])}
    systems |= {name: (each, each, 1) for name, each in {"sumy's TextRank": peers.text_rank(), **ours}.items()}
    written = {name: [""] * LISTED for name in systems}

    def rate(name, turn):
        summarize, _, turns = systems[name]
        share = slice(turn % turns, None, turns)
        forget()
        taken = seconds(lambda: written[name].__setitem__(share, summarize(listed[share])))
        return len(listed[share]) / taken

    def latency(name, turn):
        forget()
        return 1000 * statistics.mean(seconds(partial(systems[name][1], [text])) for text in listed[turn:SINGLE:TURNS])

    for for_list, for_one, turns in systems.values():
        for_list(others[: 32 // turns**2]), for_one(others[:1])
    rates, waits = (in_turns({name: partial(measure, name) for name in systems}, TURNS) for measure in (rate, latency))
    baseline = next(iter(systems))

    def row(name, speed, wait):
        ratios = (
            f"{ratio:.3g}x" if ratio < 100 else f"{ratio:.0f}x"
            for ratio in (speed / rates[baseline], waits[baseline] / wait)
        )
        return [name, f"{speed:.3g}" if speed < 100 else f"{speed:.0f}", next(ratios), f"{wait:.1f}", next(ratios)]

    rows = []
    for name in systems:
        scores = ias_hf.rouge(written[name], highlights[:LISTED])
        rouge = " / ".join(f"{100 * scores[kind]:.1f}" for kind in ("rouge1", "rouge2", "rougeLsum"))
        rows.append([*row(name, rates[name], waits[name]), rouge])
    bart = peers.in_transformers(peers.BART)
    speed, wait = 4 / seconds(lambda: bart(listed[:4])), 1000 * seconds(lambda: bart(listed[:1]))
    rows.append([*row("bart-large-cnn, transformers", speed, wait), ""])
    print_table(["System", "Articles/s", "Ratio", "One article, ms", "Ratio", "ROUGE-1 / 2 / Lsum"], rows)


def large_inputs(articles, highlights):
    texts = cut(articles)
    ours, forget = our_systems(texts[-LISTED:])
    summarize = ours["`ias-small`"]

    def words_a_second(texts, _turn):
        forget()
        return sum(len(text.split()) for text in texts) / seconds(lambda: summarize(texts))

    work = {"1,024 articles": texts[:1024], "80 documents of 4,000 words": texts_of(articles, 4000, 80)}
    rates = in_turns({name: partial(words_a_second, each) for name, each in work.items()}, 5)
    rows = [[name, f"{rate:,.0f} words/s", f"{rate / rates['1,024 articles']:.2f}x"] for name, rate in rates.items()]

    table_texts = list(itertools.islice(itertools.cycle(texts), TABLE_ROWS))
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "articles.jsonl")
        table.write_text("".join(json.dumps({"text": text}) + "\n" for text in table_texts))
        before = seconds(lambda: summarize(table_texts[:10_000]))
        command = [sys.executable, "-c", TIMED_COMMAND, "summarize", table, "--output", Path(folder, "out.jsonl")]
        taken, kilobytes = map(float, subprocess.run(command, check=True, capture_output=True).stdout.split())
        listed = 20_000 / (before + seconds(lambda: summarize(table_texts[:10_000])))
    rows.append(["The pipeline on a list of 10,000", f"{listed:,.0f} articles/s", "1.00x"])
    measured = f"{TABLE_ROWS / taken:,.0f} articles/s, {kilobytes / 2**20:.2f} GB"
    rows.append([f"`ias summarize` on a table of {TABLE_ROWS:,}", measured, f"{TABLE_ROWS / taken / listed:.2f}x"])
    print_table(["Work", "Measured", "Ratio"], rows)


def training(articles, highlights):
    tokenizer = AutoTokenizer.from_pretrained(ias_hf.DEFAULT_MODEL)
    pairs, steps = encode_pairs(articles[:1600], highlights[:1600], tokenizer), 6
    # Batches of like summary length, spread from the shortest to the longest, as `ias train` makes them.
    pairs.sort(key=lambda pair: len(pair["labels"]))
    starts = torch.linspace(0, len(pairs), 2 * steps + 1)[1::2].long() - BATCH_SIZE // 2
    pairs = [pair for start in starts.tolist() for pair in pairs[start : start + BATCH_SIZE]]

    def pairs_a_second(_turn, passes=1, **settings):
        model = AutoModel.from_pretrained(
            ias_hf.DEFAULT_MODEL, num_iterations=passes, vary_iterations=False, dropout=0.0
        )
        return BATCH_SIZE / seconds_per_step(
            model, pairs, tokenizer, steps, train_sampling_strategy="sequential", **settings
        )

    kinds = {
        "Word by word, one pass": {},
        "Word by word, two passes": {"passes": 2},
        "Word by word, self-critical with one sample": {"rl_weight": 0.9},
        "Sentences": {"rewrite": False},
        "Sentences, self-critical with six samples": {"rewrite": False, "rl_weight": 0.9, "rl_num_samples": 6},
    }
    rates = in_turns({name: partial(pairs_a_second, **settings) for name, settings in kinds.items()}, 3)
    rows = [[name, f"{rate:.0f}", f"{rate / rates['Word by word, one pass']:.2f}x"] for name, rate in rates.items()]
    print_table([f"Training `ias-small`, {'bf16' if HAS_BF16 else 'fp32'}", "Pairs/s", "Ratio"], rows)


def scoring(articles, highlights):
    predictions, scorer, theirs, ours = lead_sentences(articles), RougeScorer(ROUGE_KINDS, use_stemmer=True), [], {}
    their_time = seconds(lambda: theirs.extend(map(scorer.score, highlights, predictions)))
    our_time = seconds(lambda: ours.update(ias_hf.rouge(predictions, highlights)))
    gap = max(abs(ours[kind] - statistics.mean(each[kind].fmeasure for each in theirs)) for kind in ours)
    rows = [
        ["`rouge_score`", f"{their_time:.1f}", "1x", ""],
        ["`ias_hf.rouge`, first call", f"{our_time:.2f}", f"{their_time / our_time:.1f}x", f"{100 * gap:.3f}"],
    ]
    print_table([f"ROUGE, {len(highlights):,} pairs", "Seconds", "Ratio", "Largest gap between means, of 100"], rows)


def main():
    # Scoring must find no stem cached, so it comes first.
    sections = {section.__name__: section for section in (scoring, summarizing, large_inputs, training)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_data_argument(parser)
    parser.add_argument("--only", nargs="+", choices=sections, default=list(sections))
    options = parser.parse_args()
    pairs = load_pairs(options.articles)
    print(describe_machine())
    for name in options.only:
        sections[name](*pairs)


if __name__ == "__main__":
    main()
