"""What the benchmarks share: their data, their search settings and their clock."""

import platform
import statistics
import time
from pathlib import Path

import datasets
import torch
import transformers

SOURCE_TOKENS = 400
# Every system gets these, each counted in its own tokens.
SEARCH = {"num_beams": 4, "no_repeat_ngram_size": 3, "min_new_tokens": 45, "max_new_tokens": 100}


def add_data_argument(parser):
    parser.add_argument("--articles", help="JSON Lines with `article` and `highlights`; by default the Hub's copy")


def load_articles(file, split="validation"):
    """CNN/Daily Mail articles and their highlights, as two lists."""
    datasets.disable_progress_bars()
    transformers.logging.disable_progress_bar()
    if file:
        rows = datasets.load_dataset("json", data_files=file, split="train")
    else:
        rows = datasets.load_dataset("abisee/cnn_dailymail", "3.0.0", split=split)
    return list(rows["article"]), list(rows["highlights"])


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


def describe_machine():
    cpuinfo = Path("/proc/cpuinfo")
    names = [line for line in cpuinfo.read_text().splitlines() if "model name" in line] if cpuinfo.exists() else []
    processor = names[0].partition(": ")[2] if names else platform.processor()
    versions = f"torch {torch.__version__}, transformers {transformers.__version__}"
    return f"{processor}, {torch.get_num_threads()} threads, {versions}"


def print_header(*columns):
    print()
    print_row(*columns)
    print_row(*["---"] * len(columns))


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
