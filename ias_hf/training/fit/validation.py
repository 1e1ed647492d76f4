"""Judge the model on held-out pairs, through the pipeline that its users will call."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import torch

from ...data import Pair
from ...evaluation import rouge_per_pair
from ...model.output_layer import IGNORED_LABEL
from ...modeling_ias import IASForConditionalGeneration
from ...pipeline.summarization import SummarizationPipeline
from .batches import PairEncoder, like_lengths
from .settings import Settings

KINDS = ("rouge1", "rouge2", "rougeLsum")
# Tried on the chosen checkpoint. Greedy search is the cheapest, so it serves during training and wins a tie.
SEARCH_VARIANTS: tuple[dict[str, Any], ...] = (
    {"num_beams": 1},
    {"num_beams": 4, "early_stopping": True, "length_penalty": 1.0},
    {"num_beams": 4, "early_stopping": True, "length_penalty": 2.0},
)


class Validator:
    """Measures the model's current weights."""

    def __init__(
        self, model: IASForConditionalGeneration, encoder: PairEncoder, pairs: Sequence[Pair], settings: Settings
    ) -> None:
        self.model, self.pairs, self.settings = model, pairs, settings
        self._pipeline = SummarizationPipeline(model=model, tokenizer=encoder.tokenizer, device=model.device)
        self._batches = [encoder.pad(batch) for batch in like_lengths(encoder.encode(pairs), settings.batch_size)]
        # Kernels compile on first use, which would make the first check seem to cost far more than the others.
        self.summarize(pairs[:2], self._while_choosing(settings.search))

    @torch.no_grad()
    def loss(self) -> float:
        """The negative log-likelihood of a summary token."""
        self.model.eval()
        tokens = sum(int((batch["labels"] != IGNORED_LABEL).sum()) for batch in self._batches)
        options = {"num_iterations": 1, "num_items_in_batch": tokens, "output_logits": False}
        batches = ({name: ids.to(self.model.device) for name, ids in batch.items()} for batch in self._batches)
        return sum(float(self.model(**batch, **options).likelihood_loss) for batch in batches)

    def rouge(self, search: dict[str, Any]) -> float:
        """The mean of ROUGE-1, ROUGE-2 and ROUGE-Lsum."""
        summaries = self.summarize(self.pairs, self._while_choosing(search))
        scores = rouge_per_pair(summaries, [pair.references for pair in self.pairs], kinds=KINDS)
        return fmean(values.mean() for values in scores.values())

    def best_search(self) -> dict[str, Any]:
        return max(({**self.settings.search, **variant} for variant in SEARCH_VARIANTS), key=self.rouge)

    def summarize(self, pairs: Sequence[Pair], search: dict[str, Any]) -> list[str]:
        self.model.eval()
        return [result["summary_text"] for result in self._pipeline([pair.text for pair in pairs], **search)]

    def _while_choosing(self, search: dict[str, Any]) -> dict[str, Any]:
        """Texts are cut as in training, which bounds the cost of a check."""
        return {**search, "max_source_length": self.settings.max_source_length}
