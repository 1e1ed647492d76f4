"""Iterative Abstractive Summarization for transformers. Importing registers the Auto classes and the pipeline."""

import importlib
from typing import TYPE_CHECKING, Any

from .model.configuration_ias import IASConfig
from .modeling_ias import IASForConditionalGeneration
from .pipeline.summarization import SummarizationPipeline
from .registration import DEFAULT_MODEL, register

if TYPE_CHECKING:
    from .evaluation import rouge
    from .training.arguments import IASTrainingArguments
    from .training.fit import fit
    from .training.tokenizer import train_tokenizer
    from .training.trainer import IASTrainer

__all__ = [
    "DEFAULT_MODEL",
    "IASConfig",
    "IASForConditionalGeneration",
    "IASTrainer",
    "IASTrainingArguments",
    "SummarizationPipeline",
    "fit",
    "rouge",
    "train_tokenizer",
]

# Loaded on first use, so that summarizing pays for neither training nor evaluation.
_LAZY_NAMES = {
    "IASTrainer": ".training.trainer",
    "IASTrainingArguments": ".training.arguments",
    "fit": ".training.fit",
    "rouge": ".evaluation",
    "train_tokenizer": ".training.tokenizer",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY_NAMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY_NAMES[name], __name__), name)


register()
