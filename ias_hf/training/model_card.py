"""The model card that `IASTrainer` writes: Hub metadata, usage, results and settings, and no local path."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from huggingface_hub import EvalResult, ModelCard, ModelCardData
from transformers import Trainer

from ..model.remote_code import travels_with_code

Names = str | Sequence[str] | None

_TASK = "summarization"
_REPOSITORY_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_TIMINGS = ("runtime", "_per_second", "_time")
_SHOWN_ARGUMENTS = ("learning_rate", "lr_scheduler_type", "warmup_steps", "weight_decay", "rl_weight", "seed")
# Whatever could start markup, a link or a new line. An underscore inside a word cannot.
_MARKUP = re.compile(r"[^\w .,()/-]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.")
# The metadata is not Markdown, but most viewers show it as if it were.
_METADATA_BRACKETS = str.maketrans("<>[]", "()()")
_SAMPLE_TEXT = "The council opened a new bridge on Monday. It took two years to build and replaces a ferry."


@dataclass
class CardDetails:
    """What a card says that the trainer does not know. The first nine are as in `Trainer.create_model_card`."""

    language: Names = None
    license: str | None = None
    tags: Names = None
    model_name: str | None = None
    finetuned_from: str | None = None
    tasks: Names = None  # always summarization
    dataset_tags: Names = None  # names on the Hub
    dataset: Names = None  # names for people; of a file, only the last part is shown
    dataset_args: Names = None  # each dataset's configuration
    metrics: Mapping[str, float] | None = None  # by default, the latest evaluation's
    settings: Mapping[str, Any] | None = None  # by default, the trainer's arguments
    notes: str = ""  # Markdown for the end of the card


def model_card(trainer: Trainer, details: CardDetails) -> ModelCard:
    """Describe the trainer's model as it is now.

    Args:
        trainer: An `IASTrainer`, for the model, its settings and its latest evaluation.
        details: Names, licence and notes. Names are written as plain text, whatever characters they hold.
    """
    name = _last_part(details.model_name or trainer.hub_model_id or Path(trainer.args.output_dir).resolve())
    base_model = details.finetuned_from or trainer.model.config.name_or_path
    hub_datasets = [tag for tag in _listed(details.dataset_tags) if _is_on_hub(tag)]
    datasets = [_last_part(each) for each in _listed(details.dataset)] or hub_datasets
    metrics = _latest_metrics(trainer.state.log_history) if details.metrics is None else details.metrics
    scores = {key: round(float(value), 4) for key, value in metrics.items() if math.isfinite(value)}
    scored_on = {
        "dataset_type": next(iter(hub_datasets), "custom"),
        "dataset_name": next(iter(datasets), "The author's own pairs").translate(_METADATA_BRACKETS),
        "dataset_config": next(iter(_listed(details.dataset_args)), None),
    }
    results = [
        EvalResult(_TASK, metric_type=key, metric_value=value, **scored_on)  # type: ignore[arg-type]
        for key, value in scores.items()
    ]
    metadata = ModelCardData(
        model_name=name.translate(_METADATA_BRACKETS),
        library_name="transformers",
        pipeline_tag=_TASK,
        tags=sorted({_TASK, "generated_from_trainer", *_listed(details.tags)}),
        language=_listed(details.language) or None,
        license=details.license,
        base_model=base_model if _is_on_hub(base_model) else None,
        datasets=hub_datasets or None,
        eval_results=results or None,
    )
    origin = f"fine-tuned from {model_name_in_card(base_model)}" if base_model else "trained"
    sections = [
        f"---\n{metadata.to_yaml()}\n---",
        f"# {_escaped(name)}",
        f"A summarizer of {trainer.model.num_parameters():,} parameters, {origin} with `ias_hf`"
        + (f" on {', '.join(map(_escaped, datasets))}." if datasets else "."),
        _usage(trainer),
        _table("Results", "Metric", scores),
        _table("Training", "Setting", details.settings or _settings(trainer)),
        details.notes,
    ]
    return ModelCard("\n\n".join(filter(None, sections)) + "\n")


def model_name_in_card(source: str) -> str:
    """Markdown for a model's Hub name, or for the last part of its path."""
    name = source if _is_on_hub(source) else _last_part(source)
    return f"`{name}`" if _REPOSITORY_NAME.fullmatch(name) else _escaped(name)


def _escaped(text: str) -> str:
    """Markdown that shows `text` as it is."""
    return _MARKUP.sub(lambda found: f"&#{ord(found[0])};", text)


def _usage(trainer: Trainer) -> str:
    source = trainer.hub_model_id or trainer.args.hub_model_id
    lines = ["## Use", ""] if source else ["## Use", "", "In this folder:", ""]
    lines += [
        "```python",
        "import ias_hf",
        "from transformers import pipeline",
        "",
        f'summarizer = pipeline("{_TASK}", model="{source or "."}")',
        f'text = "{_SAMPLE_TEXT}"',
        'print(summarizer(text)[0]["summary_text"])',
        "```",
    ]
    if travels_with_code([type(trainer.model).__name__]):
        lines += ["", "Without `ias_hf`, leave out its import and pass `trust_remote_code=True` to `pipeline`."]
    return "\n".join(lines)


def _latest_metrics(log_history: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    evaluations = [logs for logs in log_history if any(key.startswith("eval_") for key in logs)]
    latest = evaluations[-1] if evaluations else {}
    return {
        key.removeprefix("eval_"): value
        for key, value in latest.items()
        if key.startswith("eval_") and not key.endswith(_TIMINGS) and isinstance(value, int | float)
    }


def _settings(trainer: Trainer) -> dict[str, Any]:
    args = trainer.args
    given = {name: getattr(args, name) for name in _SHOWN_ARGUMENTS}
    return {
        "steps": trainer.state.global_step,
        "pairs in a step": args.train_batch_size * args.gradient_accumulation_steps * args.world_size,
        **{name: getattr(value, "value", value) for name, value in given.items()},
    }


def _table(title: str, heading: str, values: Mapping[str, Any]) -> str:
    rows = [f"| {name} | {value} |" for name, value in values.items()]
    return "\n".join([f"## {title}", "", f"| {heading} | Value |", "|---|---|", *rows]) if rows else ""


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def _is_on_hub(name: str) -> bool:
    return bool(_REPOSITORY_NAME.fullmatch(name)) and not Path(name).exists()


def _last_part(path: str | Path) -> str:
    return PureWindowsPath(path).name  # splits at either kind of slash
