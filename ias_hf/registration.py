"""Make transformers aware of this package."""

from pathlib import Path

from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, pipelines

from . import kernels
from .model.configuration_ias import IASConfig
from .modeling_ias import IASForConditionalGeneration
from .pipeline.summarization import SummarizationPipeline

DEFAULT_MODEL = str(Path(__file__).parent / "checkpoints" / "ias-small")
_TASK = "summarization"


def model_source(name: str) -> str:
    """What to load for a user's `--model`: `ias-small` is the bundled model, unless a folder has that name."""
    return DEFAULT_MODEL if name == Path(DEFAULT_MODEL).name and not Path(name).exists() else name


def register() -> None:
    """Register the Auto classes, the pipeline and the compiled kernels. Safe to call twice."""
    AutoConfig.register(IASConfig.model_type, IASConfig, exist_ok=True)
    for auto_class in (AutoModel, AutoModelForSeq2SeqLM):
        auto_class.register(IASConfig, IASForConditionalGeneration, exist_ok=True)

    # transformers 5 checks this list of removed tasks before it looks at the registry.
    getattr(pipelines, "REMOVED_TASKS", {}).pop(_TASK, None)
    pipelines.PIPELINE_REGISTRY.supported_tasks[_TASK] = {
        "impl": SummarizationPipeline,
        "pt": (AutoModelForSeq2SeqLM,),
        "default": {"model": (DEFAULT_MODEL, "main")},
        "type": "text",
    }
    kernels.enable()
