"""The options that one call gives to `generate` when it writes word by word, and how its summaries are finished."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from transformers import Pipeline, PreTrainedConfig

from ..generation.lengths import MAXIMUM, MINIMUM, new_tokens
from .finishing import Finisher, PreparedSource


class TaskDefaults(NamedTuple):
    """What a model's config holds for summarization."""

    prefix: str  # goes before each text, such as T5's "summarize: "
    settings: dict[str, Any]  # for `generate`


def task_defaults(config: PreTrainedConfig) -> TaskDefaults:
    """T5 keeps its prefix and search settings in `task_specific_params`, where transformers 5 no longer looks."""
    settings = dict((getattr(config, "task_specific_params", None) or {}).get("summarization", {}))
    prefix = settings.pop("prefix", getattr(config, "prefix", None)) or ""
    return TaskDefaults(prefix, settings)


class Plan(NamedTuple):
    """How one call writes and finishes its summaries."""

    options: dict[bool, dict[str, Any]]  # for `generate`, by whether the source is short
    default_minimum: int
    summaries_per_text: int
    finish: Finisher

    def is_short(self, source: PreparedSource) -> bool:
        """Whether the model's own minimum length would force it to pad the summary out."""
        return len(source.ids) < 2 * self.default_minimum


def plan_call(pipeline: Pipeline, given: dict[str, Any], after: dict[str, Any]) -> Plan:
    """Settle a call's `given` options for `generate`, and those for `after` it, against the pipeline's and model's."""
    if given.get("streamer") is not None:  # beams cannot be streamed, so a default of several gives way
        given = {"num_beams": 1, **given}
    options = _generation_options(pipeline, given)
    settings = pipeline.settings.over_the_models(options)
    callers = (
        given,
        vars(given["generation_config"]) if given.get("generation_config") else pipeline.settings.built_with,
    )
    minimum, limit = new_tokens(MINIMUM, *callers), new_tokens(MAXIMUM, *callers, options, settings) or 0
    default_minimum = (new_tokens(MINIMUM, options, settings) or 0) if minimum is None else 0
    # Of two lengths that conflict, a default gives way to the caller's.
    if minimum and minimum >= limit and new_tokens(MAXIMUM, *callers) is None:
        limit += minimum
        options = _generation_options(pipeline, given, **_lengths(MAXIMUM, limit, settings))
    when_short = _generation_options(pipeline, given, **_lengths(MINIMUM, 0, settings)) if default_minimum else options
    by_shortness = {True: when_short, False: when_short if default_minimum >= limit > 0 else options}

    finish = Finisher(
        tokenizer=pipeline.tokenizer,
        count_tokens=pipeline.text_encoder.count_tokens,
        end_tokens=frozenset(end_tokens(pipeline.model, settings)),
        limit=limit,
        minimum=minimum or 0,
        forces_end_token=settings.get("forced_eos_token_id") is not None,
        no_repeat_ngram_size=settings.get("no_repeat_ngram_size") or 0,
        **{name: value for name, value in after.items() if name not in ("return_tensors", "return_sources")},
    )
    return Plan(by_shortness, default_minimum, settings.get("num_return_sequences") or 1, finish)


def end_tokens(model: Any, settings: Mapping[str, Any]) -> list[int]:
    """The tokens that end a summary under these generation settings."""
    tokens = settings.get("eos_token_id")
    tokens = getattr(model.config, "eos_token_id", None) if tokens is None else tokens
    return [] if tokens is None else torch.as_tensor(tokens).flatten().tolist()


def _generation_options(pipeline: Pipeline, given: dict[str, Any], **overrides: Any) -> dict[str, Any]:
    """The call's options over the pipeline's, over the model's settings for this task, over the defaults."""
    merged: dict[str, Any] = {}
    for layer in (
        (given,) if "generation_config" in given else (pipeline.task_settings, pipeline.settings.built_with, given)
    ):
        for pair in (MAXIMUM, MINIMUM):
            if layer.keys() & pair:
                merged = {name: value for name, value in merged.items() if name not in pair}
        merged.update(layer)
    # Only the defaults are wanted from here: the pipeline's own options are already in.
    outranked = pipeline.settings.built_with.keys() - merged.keys()
    options = pipeline.settings.with_defaults(merged, **overrides)
    return {name: value for name, value in options.items() if name not in outranked}


def _lengths(names: tuple[str, str], tokens: int, settings: Mapping[str, Any]) -> dict[str, int]:
    """Options that replace a length in the way that `settings` count it, since `generate` warns of a mix."""
    return {name: value for name, value in zip(names, (tokens + 1, tokens), strict=True) if settings.get(name)}
