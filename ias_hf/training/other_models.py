"""Make any encoder-decoder model, such as T5 or BART, give `IASTrainer` what an IAS model gives it."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import GenerationConfig, PreTrainedModel

from ..generation.ending import after_end
from ..model.output_layer import IGNORED_LABEL
from ..model.outputs import IASOutput
from .self_critical import Rollout


@torch.no_grad()
def roll_out(
    model: PreTrainedModel, input_ids: Tensor, attention_mask: Tensor | None, num_samples: int, max_new_tokens: int
) -> Rollout:
    """Write the greedy baseline, and samples from the whole distribution. Call it inside `without_dropout`.

    Args:
        model: An encoder-decoder. Its own search settings are set aside.
        input_ids, attention_mask: [B, S] sources.
        num_samples: Summaries to sample for each source.
        max_new_tokens: The longest summary.
    """
    own_settings, plain = model.generation_config, _special_tokens_only(model)
    # `generate` fills whatever a call leaves unset from the model's settings: beams, forced tokens, penalties.
    model.generation_config = plain
    try:
        options = {"input_ids": input_ids, "attention_mask": attention_mask, "max_new_tokens": max_new_tokens}
        greedy = model.generate(**options)
        sampled = model.generate(**options, do_sample=True, top_k=0, num_return_sequences=num_samples)
    finally:
        model.generation_config = own_settings
    return Rollout(_as_labels(greedy, plain.eos_token_id), _as_labels(sampled, plain.eos_token_id), drafts=[])


def forward(
    wrapped: nn.Module,
    model: PreTrainedModel,
    inputs: dict[str, Any],
    output_logits: bool,
    num_items_in_batch: Tensor | None = None,
    samples: Tensor | None = None,
) -> IASOutput:
    """The likelihood loss, and the log-probabilities of any samples.

    Args:
        wrapped: What to call: `model` itself, or the trainer's distributed wrapper around it.
        model: The encoder-decoder.
        inputs: A batch with `labels`.
        output_logits: Whether to return the logits too.
        num_items_in_batch: The number of label tokens to divide by. By default, this batch's.
        samples: [B * n, T], n summaries of each source from `roll_out`.
    """
    labels = inputs["labels"]
    logits = wrapped(**inputs).logits
    count = (labels != IGNORED_LABEL).sum().clamp(min=1) if num_items_in_batch is None else num_items_in_batch
    loss = -_log_probs(logits, labels).sum() / count
    return IASOutput(
        loss=loss,
        logits=logits if output_logits else None,
        likelihood_loss=loss,
        sampled_log_probs=None if samples is None else _score(wrapped, model, inputs, samples),
    )


def _score(wrapped: nn.Module, model: PreTrainedModel, inputs: dict[str, Any], samples: Tensor) -> Tensor:
    per_source = len(samples) // len(inputs["input_ids"])
    names = inputs.keys() & {"input_ids", "attention_mask"}
    sources = {name: inputs[name].repeat_interleave(per_source, dim=0) for name in names}
    # Shifted here, since some models start labels from another token than they start generating from.
    start = _special_tokens_only(model).decoder_start_token_id
    written = F.pad(samples.clamp(min=0), (1, -1), value=start)
    return _log_probs(wrapped(**sources, decoder_input_ids=written).logits, samples)


def _log_probs(logits: Tensor, labels: Tensor) -> Tensor:
    return -F.cross_entropy(logits.float().flatten(0, 1), labels.flatten(), reduction="none").view_as(labels)


def _special_tokens_only(model: PreTrainedModel) -> GenerationConfig:
    own = model.generation_config
    start = own.bos_token_id if own.decoder_start_token_id is None else own.decoder_start_token_id
    return GenerationConfig(decoder_start_token_id=start, eos_token_id=own.eos_token_id, pad_token_id=own.pad_token_id)


def _as_labels(sequences: Tensor, end_tokens: int | list[int]) -> Tensor:
    return sequences[:, 1:].masked_fill(after_end(sequences, end_tokens), IGNORED_LABEL)
