"""A stand-in for the pipeline, for tests of the command that are not about what a model writes."""

import csv
from pathlib import Path
from types import SimpleNamespace

import torch


class FirstWords:
    """Summarizes a text by its first three words, and records each batch. `before_batch` may raise."""

    model = SimpleNamespace(config=SimpleNamespace(model_type="ias", num_iterations=1), device=torch.device("cpu"))

    def __init__(self):
        self.batches = []
        self.before_batch = lambda number: None

    def rewrites(self, **options):
        return False

    def __call__(self, texts, **options):
        self.before_batch(len(self.batches))
        self.batches.append(texts)
        return [{"summary_text": " ".join(text.split()[:3])} for text in texts]


def save_csv(name, rows, **dialect):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows(rows)


def files_here():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}
