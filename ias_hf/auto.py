"""The one module that a checkpoint's config names as its code, so that transformers loads all classes together."""

from .model.configuration_ias import IASConfig
from .modeling_ias import IASForConditionalGeneration
from .pipeline.summarization import SummarizationPipeline

__all__ = ["IASConfig", "IASForConditionalGeneration", "SummarizationPipeline"]
