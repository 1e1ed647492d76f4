"""`ias_hf.rouge` as an `evaluate` module: `evaluate.load(ias_hf.evaluation.ROUGE_MODULE)`."""

from collections.abc import Iterable
from typing import Any

import datasets
import evaluate

# `evaluate.load` runs a copy of this file from its cache, so these imports are absolute.
from ias_hf.evaluation.inputs import References, as_pairs
from ias_hf.evaluation.rouge_scores import Measure, rouge


class IASRouge(evaluate.Metric):
    """ROUGE for any script, with the values of `rouge_score` on ASCII text. It needs no network."""

    def _info(self) -> evaluate.MetricInfo:
        text = datasets.Value("string")
        return evaluate.MetricInfo(
            description=IASRouge.__doc__,
            citation="Chin-Yew Lin. 2004. ROUGE: A Package for Automatic Evaluation of Summaries.",
            inputs_description=rouge.__doc__,
            features=datasets.Features({"predictions": text, "references": datasets.Sequence(text)}),
        )

    def add_batch(self, *, predictions: Iterable[str], references: References) -> None:
        """Store pairs for the next `compute`."""
        # Left to itself, `evaluate` casts every row to the type of the first, which cuts a text into its letters.
        predictions, references = as_pairs(predictions, references)
        super().add_batch(predictions=predictions, references=references)

    def add(self, *, prediction: Any = None, reference: Any = None, **columns: Any) -> None:
        """Store one pair for the next `compute`."""
        # `evaluate.combine` passes a single pair under the plural names.
        self.add_batch(
            predictions=[columns.get("predictions", prediction)], references=[columns.get("references", reference)]
        )

    def _compute(
        self,
        predictions: list[str],
        references: References,
        measure: Measure = "f1",
        stem: bool = True,
        use_stemmer: bool | None = None,
    ) -> dict[str, float]:
        # `use_stemmer` is what scripts written for the Hub's ROUGE module call `stem`.
        return rouge(predictions, references, measure=measure, stem=stem if use_stemmer is None else use_stemmer)
