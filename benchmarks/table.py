"""Print the tables of docs/performance.md: ias_hf beside its peers, in one run. Use a quiet machine.

pip install ".[benchmark]"
python benchmarks/table.py --opennmt-python OPENNMT_VENV/bin/python
"""

import argparse
import json
import lzma
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import peers
import torch
from measuring import (
    SEARCH,
    SOURCE_TOKENS,
    add_data_argument,
    describe_machine,
    load_articles,
    print_header,
    print_row,
    seconds,
)
from rouge_score.rouge_scorer import RougeScorer
from training_speed import BATCH_SIZE, HAS_BF16, encode_pairs, seconds_per_step
from transformers import AutoModel, AutoTokenizer, pipeline

import ias_hf
from ias_hf.evaluation import ROUGE_KINDS, lead_sentences
from ias_hf.training.self_critical import rouge_l_reward

HERE = Path(__file__).parent
LISTED, SINGLE, TURNS = 256, 24, 4


def summarizing(articles, highlights, options):
    summarizer = pipeline("summarization", model=ias_hf.DEFAULT_MODEL, device="cpu", max_source_length=SOURCE_TOKENS)
    listed, tuning = articles[:LISTED], articles[LISTED : LISTED + 32]

    def ours(passes):
        return lambda texts: [each["summary_text"] for each in summarizer(texts, num_iterations=passes, **SEARCH)]

    def rate(summarize, texts):
        return len(texts) / seconds(lambda: summarize(texts))

    def latency(summarize, texts):
        summarize(tuning[:1])
        return 1000 * statistics.mean(seconds(lambda text=text: summarize([text])) for text in texts)

    def words(summarize):
        return round(statistics.mean(len(summary.split()) for summary in summarize(listed[:SINGLE])))

    with tempfile.TemporaryDirectory() as folder:
        t5 = {workers: peers.ctranslate2_t5(folder, workers) for workers in {1, torch.get_num_threads()}}
    setups = {
        (workers, size): lambda texts, each=each, size=size: each(texts, size)
        for workers, each in t5.items()
        for size in (2, 4, 16)
    }
    best = max(setups, key=lambda setup: rate(setups[setup], tuning))
    t5_name = f"t5-small, CTranslate2 int8 ({best[0]} workers, batches of {best[1]})"
    systems = {t5_name: setups[best], "ias-small, one pass": ours(1), "ias-small, two passes (default)": ours(None)}
    ours(None)(tuning)

    # The systems take turns, so that a machine whose speed drifts favours none. T5 does a share of the list a turn.
    rates, waits = ({name: [] for name in systems} for _ in range(2))
    for turn in range(TURNS):
        for name, summarize in systems.items():
            rates[name].append(rate(summarize, listed[turn::TURNS] if name == t5_name else listed))
            alone = (lambda texts: t5[1](texts, 1)) if name == t5_name else summarize
            waits[name].append(latency(alone, listed[turn:SINGLE:TURNS]))

    t5_rate, t5_latency = statistics.harmonic_mean(rates[t5_name]), statistics.mean(waits[t5_name])
    print_header("System", "Articles/s", "Ratio", "One article, ms", "Ratio", "Words a summary")
    for name, summarize in systems.items():
        speed, wait = statistics.harmonic_mean(rates[name]), statistics.mean(waits[name])
        ratios = f"{speed / t5_rate:.1f}x", f"{t5_latency / wait:.1f}x"
        print_row(name, f"{speed:.1f}", ratios[0], f"{wait:.0f}", ratios[1], words(summarize))
    for name, count in ((peers.T5, 8), (peers.BART, 2)):
        summarize = peers.in_transformers(name)
        speed, wait = rate(summarize, listed[:count]), 1000 / rate(summarize, listed[:1])
        print_row(
            f"{name}, transformers",
            f"{speed:.2f}",
            f"{speed / t5_rate:.2f}x",
            f"{wait:.0f}",
            f"{t5_latency / wait:.2f}x",
            "",
        )


def training(articles, highlights, options):
    large_tokenizer = ias_hf.train_tokenizer(articles + highlights, vocab_size=50_000)
    large_rows = encode_pairs(articles[:512], highlights[:512], large_tokenizer)
    theirs = None
    print_header("Training", "Pairs/s", "Ratio")
    if options.opennmt_python:
        theirs = peers.opennmt_pairs_per_second(options.opennmt_python, large_rows, 50_000, BATCH_SIZE)
        print_row("OpenNMT-py pointer-generator with coverage", f"{theirs:.1f}", "1x")

    def report(name, step):
        print_row(name, f"{BATCH_SIZE / step:.0f}", f"{BATCH_SIZE / step / theirs:.1f}x" if theirs else "")

    def report_cost(name, step, other, what):
        print_row(name, f"{BATCH_SIZE / step:.0f}", f"takes {step / other:.2f}x {what}")

    sizes = {"vocab_size": 50_000, "decoder_size": 512, "attention_size": 512, "output_size": 512}
    config = ias_hf.IASConfig.from_preset("pointer-generator-coverage", large_tokenizer, **sizes)
    tokenizer = AutoTokenizer.from_pretrained(ias_hf.DEFAULT_MODEL)
    rows = encode_pairs(articles[:1600], highlights[:1600], tokenizer)
    # OpenNMT-py batches pairs of like length, and so do we.
    for each in (large_rows, rows):
        each.sort(key=lambda row: len(row["labels"]))

    def like_lengths(pairs, steps):
        """Batches of like summary length, spread evenly from the shortest to the longest."""
        starts = torch.linspace(0, len(pairs), 2 * steps + 1)[1::2].long() - BATCH_SIZE // 2
        return [row for start in starts.tolist() for row in pairs[start : start + BATCH_SIZE]]

    def large(**settings):
        model = ias_hf.IASForConditionalGeneration(config)
        return seconds_per_step(
            model, like_lengths(large_rows, 6), large_tokenizer, 6, train_sampling_strategy="sequential", **settings
        )

    def small(passes=1, **settings):
        model = AutoModel.from_pretrained(
            ias_hf.DEFAULT_MODEL, num_iterations=passes, vary_iterations=False, dropout=0.0
        )
        return seconds_per_step(
            model, like_lengths(rows, 16), tokenizer, 16, train_sampling_strategy="sequential", **settings
        )

    precision = "bf16" if HAS_BF16 else "fp32"
    report(f"`pointer-generator-coverage` at the same sizes, {precision}", large())
    report(f"`ias-small`, one pass, {precision}", one_pass := small())
    if HAS_BF16:
        report("`pointer-generator-coverage` at the same sizes, fp32", large(bf16=False))
        report("`ias-small`, one pass, fp32", small(bf16=False))
    for passes in (2, 3):
        report_cost(f"`ias-small`, {passes} passes", small(passes), one_pass, "the one-pass step")
    reward_seconds = []

    def timed_reward(*texts):
        start = time.perf_counter()
        rewards = rouge_l_reward(*texts)
        reward_seconds.append(time.perf_counter() - start)
        return rewards

    step = small(rl_weight=0.9, reward_function=timed_reward)
    share = 2 * statistics.mean(reward_seconds) / step  # it is called for the baseline and for the sample
    report_cost("`ias-small`, self-critical", step, one_pass, f"the likelihood step; the reward is {share:.1%} of it")


def scoring(articles, highlights, options):
    predictions, references = lead_sentences(articles), highlights
    if options.outputs:
        with lzma.open(options.outputs) as lines:
            rows = [json.loads(line) for line in lines]
        predictions, references = [row["outputs"]["pointer-gen-cov"] for row in rows], [row["summary"] for row in rows]
    scorer, theirs, ours = RougeScorer(ROUGE_KINDS, use_stemmer=True), [], {}
    their_time = seconds(lambda: theirs.extend(map(scorer.score, references, predictions)))
    our_time = seconds(lambda: ours.update(ias_hf.rouge(predictions, references)))
    gap = max(abs(ours[kind] - statistics.mean(each[kind].fmeasure for each in theirs)) for kind in ours)
    print_header(f"ROUGE, {len(references):,} pairs", "Seconds", "Ratio", "Largest gap between means, of 100")
    print_row("`rouge_score`", f"{their_time:.1f}", "1x", "")
    print_row("`ias_hf.rouge`, first call", f"{our_time:.1f}", f"{their_time / our_time:.1f}x", f"{100 * gap:.3f}")


def processes(articles, highlights, options):
    def run(*arguments):
        return subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True, text=True).stdout

    commands = {
        "Importing torch and `transformers.pipeline`": ("-c", "import torch; from transformers import pipeline"),
        "`ias summarize` on one article": ("-m", "ias_hf", "summarize", HERE.parent / "examples" / "article.txt"),
    }
    print_header("Whole process", "Measured")
    for name, command in commands.items():
        run(*command)
        print_row(name, f"{seconds(lambda command=command: run(*command), repeats=3):.2f} s")
    print_row("Peak memory, training `ias` at the paper's sizes", f"{float(run(HERE / 'training_speed.py')):.1f} GB")


def main():
    # A child process inherits its parent's peak memory, and scoring must find no stem cached, so these two come first.
    sections = {section.__name__: section for section in (processes, scoring, summarizing, training)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_data_argument(parser)
    parser.add_argument("--only", nargs="+", choices=sections, default=list(sections))
    parser.add_argument("--opennmt-python", help="the Python of an environment that has OpenNMT-py 3.5.1")
    parser.add_argument("--outputs", help="See et al.'s test outputs as .jsonl.xz, to score instead of Lead-3")
    options = parser.parse_args()
    data = load_articles(options.articles)
    print(describe_machine())
    for name in options.only:
        sections[name](*data, options)


if __name__ == "__main__":
    main()
