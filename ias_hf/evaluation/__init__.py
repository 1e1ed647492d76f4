"""Scores for summaries. Importing this package loads neither `evaluate` nor `datasets`."""

from pathlib import Path

from .baselines import lead_of_matching_length, lead_sentences, lead_words, lexrank
from .bleu_scores import bleu
from .bootstrap import Comparison, Interval, bootstrap_interval, paired_bootstrap
from .report import score_systems
from .report_text import ROUGE_NAMES, format_report
from .rouge_scores import ROUGE_KINDS, rouge, rouge_per_pair, rouge_signature
from .tables import format_table
from .text_statistics import copy_statistics, summary_statistics
from .trainer_metrics import rouge_metrics
from .verdicts import Verdict, format_interval, judge

# The path to give to `evaluate.load`.
ROUGE_MODULE = str(Path(__file__).with_name("ias_rouge.py"))

__all__ = [
    "ROUGE_KINDS",
    "ROUGE_MODULE",
    "ROUGE_NAMES",
    "Comparison",
    "Interval",
    "Verdict",
    "bleu",
    "bootstrap_interval",
    "copy_statistics",
    "format_interval",
    "format_report",
    "format_table",
    "judge",
    "lead_of_matching_length",
    "lead_sentences",
    "lead_words",
    "lexrank",
    "paired_bootstrap",
    "rouge",
    "rouge_metrics",
    "rouge_per_pair",
    "rouge_signature",
    "score_systems",
    "summary_statistics",
]
