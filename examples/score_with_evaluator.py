"""Score a model with the `evaluate` library's evaluator and our offline ROUGE. The evaluator needs scipy.

python examples/score_with_evaluator.py pairs.csv [--model runs/tuned]
"""

import argparse

import datasets
import evaluate

import ias_hf
from ias_hf.data import open_table, read_pairs
from ias_hf.evaluation import ROUGE_MODULE

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("table")
parser.add_argument("--model", default=ias_hf.DEFAULT_MODEL)
options = parser.parse_args()

pairs, _ = read_pairs(open_table(options.table))
data = datasets.Dataset.from_list([{"text": pair.text, "label": pair.summary} for pair in pairs])
print(evaluate.evaluator("summarization").compute(options.model, data, metric=evaluate.load(ROUGE_MODULE)))
