"""Scores for summaries. Importing this package loads neither `evaluate` nor `datasets`."""

from .rouge_scores import ROUGE_KINDS, rouge, rouge_per_pair

__all__ = ["ROUGE_KINDS", "rouge", "rouge_per_pair"]
