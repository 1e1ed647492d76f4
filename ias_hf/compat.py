"""Every use of a private name of torch or transformers, with what happens when it is missing."""

import sys
from typing import Any

import torch
import transformers
from torch import Tensor
from transformers import GenerationConfig, GenerationMixin, Pipeline

_TESTED_TRANSFORMERS = "5.27"
_GENERATION_HOOKS = (
    "_beam_search",
    "_prepare_cache_for_generation",
    "_prepare_generated_length",
    "_prepare_generation_config",
    "_supports_default_dynamic_cache",
)


def cpu_lstm_runs_in(dtype: torch.dtype) -> bool:
    """Whether oneDNN has an LSTM in this reduced precision for this processor. Without the check, assume not."""
    name = {torch.bfloat16: "bf16", torch.float16: "fp16"}.get(dtype)
    check = getattr(torch.ops.mkldnn, f"_is_mkldnn_{name}_supported", None)
    return check is not None and check()


# Without these two operations, products take `F.linear`.
HAS_ONEDNN_LINEAR = (
    torch.backends.mkldnn.is_available()
    and torch.backends.mkl.is_available()
    and all(hasattr(torch.ops.mkldnn, name) for name in ("_linear_pointwise", "_reorder_linear_weight"))
)


def onednn_linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """`F.linear` in oneDNN, for a contiguous or packed weight."""
    return torch.ops.mkldnn._linear_pointwise.default(inputs, weight, bias, "none", [], "")


def onednn_packed(weight: Tensor, rows: int) -> Tensor:
    """A weight in the layout that oneDNN multiplies fastest with about that many rows."""
    return torch.ops.mkldnn._reorder_linear_weight(weight, rows)


def has_hooks(module: torch.nn.Module) -> bool:
    """Whether calling the module would run a hook of its own. If torch no longer says, assume so."""
    kinds = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")
    return any(getattr(module, kind, True) for kind in kinds)


def backward_pass_id() -> int | None:
    """A number that tells the running backward pass from others, or None if torch no longer says."""
    return getattr(torch._C, "_current_graph_task_id", lambda: None)()


def default_generation_settings() -> dict[str, Any]:
    """What `generate` takes for unset options. Without the list, every call takes the stock loop."""
    return getattr(GenerationConfig, "_get_default_generation_params", dict)()


def check_generation_hooks() -> None:
    """Raise an `ImportError` unless transformers still has the methods that `IASGenerationMixin` overrides."""
    for name in _GENERATION_HOOKS:
        if not hasattr(GenerationMixin, name):
            raise ImportError(
                f"transformers {transformers.__version__} has no GenerationMixin.{name}, which an IAS model needs in "
                f"order to generate. Install transformers {_TESTED_TRANSFORMERS}, or upgrade ias_hf."
            )


class PipelineSettings:
    """The generation options that a `Pipeline` was built with, and how it merges them with the model's."""

    def __init__(self, pipeline: Pipeline) -> None:
        try:
            self.built_with: dict[str, Any] = pipeline._generate_kwargs
            self.with_defaults = pipeline._prepare_generate_kwargs  # (options, **overrides) to `generate`'s options
            self.over_the_models = pipeline._get_set_generation_params  # options to every setting that is in force
        except AttributeError as error:
            raise ImportError(
                f"The summarization pipeline needs transformers 5.24 or later and is tested up to "
                f"{_TESTED_TRANSFORMERS}, but this is {transformers.__version__}."
            ) from error


def let_evaluate_take_pipelines() -> None:
    """evaluate's `evaluator` asks whether a pipeline is a `TFPreTrainedModel`, a class that transformers 5 dropped."""
    vars(sys.modules["transformers"]).setdefault("TFPreTrainedModel", type("TFPreTrainedModel", (), {}))
