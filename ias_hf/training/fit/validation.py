"""Judge the model on held-out pairs, through the pipeline that its users will call."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import torch
from transformers import PreTrainedModel

from ...data import Pair
from ...evaluation import rouge_per_pair
from ...model.configuration_ias import IASConfig
from ...model.output_layer import IGNORED_LABEL
from ...pipeline.summarization import SummarizationPipeline
from .. import other_models
from . import clock
from .batches import Batch, PairEncoder, like_lengths
from .settings import Settings

KINDS = ("rouge1", "rouge2", "rougeLsum")
# Tried on the chosen checkpoint. Greedy search is the cheapest, so it serves during training and wins a tie.
BEAM_SEARCHES: tuple[dict[str, Any], ...] = (
    {"num_beams": 4, "early_stopping": True, "length_penalty": 1.0},
    {"num_beams": 4, "early_stopping": True, "length_penalty": 2.0},
)
# On fewer rows ROUGE is mostly noise, and the loss is the better guide.
LEAST_ROWS_FOR_ROUGE = 50
LEAST_ROWS = 8


class Validator:
    """Measures the model's current weights.

    Args:
        model: The model in training.
        encoder: Gives pairs the ids that training does.
        pairs: The validation pairs, in an order whose every start is a fair sample.
        settings: The run's.
    """

    def __init__(self, model: PreTrainedModel, encoder: PairEncoder, pairs: Sequence[Pair], settings: Settings) -> None:
        self.model, self.settings, self._encoder, self._all_pairs = model, settings, encoder, pairs
        self.is_ias = isinstance(model.config, IASConfig)
        self.pairs: Sequence[Pair] = ()
        self._batches: list[Batch] = []
        self._pipeline = SummarizationPipeline(model=model, tokenizer=encoder.tokenizer, device=model.device)
        if self.is_ias:  # kernels load on first use, which would make the first check seem to cost far more
            self.summarize(pairs[:2], self._cut(settings.search))

    def affordable_rows(self, seconds: float) -> int:
        """How many validation rows the loss can be computed on in that time, from timing a few."""
        pairs, done, started = self._all_pairs, 0, clock.now()
        if seconds == math.inf:
            return len(pairs)
        while done < len(pairs):
            more = pairs[done : max(2, 4 * done)]
            self._loss(self._as_batches(more))
            done += len(more)
            if (elapsed := clock.now() - started) > seconds / 2:
                return int(done * seconds / elapsed)
        return done

    def use_rows(self, count: int) -> None:
        """Validate on the first `count` rows from now on."""
        self.pairs = self._all_pairs[:count]
        self._batches = self._as_batches(self.pairs)

    @property
    def measures_rouge(self) -> bool:
        """False when the model is too slow for its budget to write enough summaries at each check."""
        return len(self.pairs) >= min(LEAST_ROWS_FOR_ROUGE, len(self._all_pairs))

    @property
    def tries_beams(self) -> bool:
        return self.settings.rewrite and self.measures_rouge

    def loss(self) -> float:
        """The negative log-likelihood of a summary token, or the sentence pointer's whole supervised loss."""
        return self._loss(self._batches)

    def rouge(self, search: dict[str, Any]) -> float:
        """The mean of ROUGE-1, ROUGE-2 and ROUGE-Lsum under those options of `generate`."""
        summaries = self.summarize(self.pairs, self._cut(search))
        scores = rouge_per_pair(summaries, [pair.references for pair in self.pairs], kinds=KINDS)
        return fmean(values.mean() for values in scores.values())

    def best_search(self, greedy_rouge: float | None) -> dict[str, Any]:
        """The options of `generate` that score best, given the score of greedy search."""
        greedy = self.settings.search
        if greedy_rouge is None or not self.tries_beams:
            return greedy
        beams = [{**greedy, **each} for each in BEAM_SEARCHES]
        return max([(greedy_rouge, greedy), *((self.rouge(each), each) for each in beams)], key=lambda each: each[0])[1]

    def summarize_within(self, seconds: float, pairs: Sequence[Pair], search: dict[str, Any]) -> list[str]:
        """Summaries of as many of the first `pairs` as that time allows. Only IAS can afford to read whole texts."""
        search = search if self.is_ias else self._cut(search)
        summaries: list[str] = []
        started, count = clock.now(), len(pairs) if seconds == math.inf else LEAST_ROWS
        while more := pairs[len(summaries) : count]:
            summaries += self.summarize(more, search)
            affordable = len(summaries) * seconds / max(clock.now() - started, 1e-9)
            count = int(min(affordable, 8 * len(summaries))) if affordable > 1.2 * len(summaries) else 0
        return summaries

    def summarize(self, pairs: Sequence[Pair], search: dict[str, Any]) -> list[str]:
        """The summaries of the pairs' texts under those options of the pipeline."""
        self.model.eval()
        return [result["summary_text"] for result in self._pipeline([pair.text for pair in pairs], **search)]

    def _as_batches(self, pairs: Sequence[Pair]) -> list[Batch]:
        return list(map(self._encoder.pad, like_lengths(self._encoder.encode(pairs), self.settings.batch_size)))

    @torch.no_grad()
    def _loss(self, batches: list[Batch]) -> float:
        self.model.eval()
        total, weights = 0.0, 0
        for on_cpu in batches:
            batch = {name: ids.to(self.model.device) for name, ids in on_cpu.items()}
            if not self.is_ias:
                output = other_models.forward(self.model, self.model, batch, output_logits=False)
            else:
                output = self.model(**batch, rewrite=self.settings.rewrite, num_iterations=1, output_logits=False)
            labels = batch["labels"]
            weight = int((labels != IGNORED_LABEL).sum()) if self.settings.rewrite else len(labels)
            total, weights = (
                total + weight * float(output["likelihood_loss" if self.settings.rewrite else "loss"]),
                weights + weight,
            )
        return total / weights

    def _cut(self, search: dict[str, Any]) -> dict[str, Any]:
        """Texts are cut as in training, which bounds the cost of a check."""
        return {**search, "max_source_length": self.settings.max_source_length}
