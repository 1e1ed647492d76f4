"""What the benchmarks share: their data, their clock and their tables."""

import platform
import statistics
import time
from pathlib import Path

import datasets
import torch
import transformers

from ias_hf.evaluation import format_table

SOURCE_TOKENS = 400
# Every system that writes word by word gets these, each counted in its own tokens.
SEARCH = {"num_beams": 4, "no_repeat_ngram_size": 3, "min_new_tokens": 45, "max_new_tokens": 100}


def add_data_argument(parser):
    parser.add_argument("--articles", help="JSON Lines with `article` and `highlights`; by default the Hub's copy")


def load_pairs(file, split="validation"):
    """Texts and their summaries as two lists, from JSON Lines or else from CNN/Daily Mail on the Hub."""
    datasets.disable_progress_bars()
    transformers.logging.disable_progress_bar()
    if file:
        rows = datasets.load_dataset("json", data_files=str(file), split="train")[:]
    else:
        rows = datasets.load_dataset("abisee/cnn_dailymail", "3.0.0", split=split)[:]
    return (rows["article"], rows["highlights"]) if "article" in rows else (rows["text"], rows["summary"])


def texts_of(articles, words, count):
    """Different texts of that many words, made of whole articles end to end."""
    texts, at = [], 0
    for _ in range(count):
        parts, length = [], 0
        while length < words:
            parts.append(articles[at % len(articles)].split()[: words - length])
            length, at = length + len(parts[-1]), at + 1
        texts.append("\n\n".join(map(" ".join, parts)))
    return texts


def seconds(work, repeats=1):
    """The median wall time of `work()`. The caller warms it up."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def in_turns(measures, turns):
    """The median of each `measure(turn)`. They take turns, so that a machine whose speed drifts favours none."""
    rounds = [{name: measure(turn) for name, measure in measures.items()} for turn in range(turns)]
    return {name: statistics.median(each[name] for each in rounds) for name in measures}


def describe_machine():
    cpuinfo = Path("/proc/cpuinfo")
    names = [line for line in cpuinfo.read_text().splitlines() if "model name" in line] if cpuinfo.exists() else []
    processor = names[0].partition(": ")[2] if names else platform.processor()
    versions = f"torch {torch.__version__}, transformers {transformers.__version__}"
    return f"{processor}, {torch.backends.cpu.get_cpu_capability()}, {torch.get_num_threads()} threads, {versions}"


def print_table(headers, rows):
    print(f"\n{format_table([list(map(str, row)) for row in rows], headers, markdown=True)}", flush=True)
