"""Summarize text files with the bundled model, or with any other.

python examples/summarize.py article.txt [--model google-t5/t5-small]
"""

import argparse
from pathlib import Path

from transformers import pipeline

import ias_hf

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("files", nargs="+", type=Path)
parser.add_argument("--model", default=ias_hf.DEFAULT_MODEL)
options = parser.parse_args()

summarizer = pipeline("summarization", model=options.model)
for result in summarizer([file.read_text(encoding="utf-8") for file in options.files]):
    print(result["summary_text"])
