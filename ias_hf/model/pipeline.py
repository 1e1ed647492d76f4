"""The `summarization` pipeline, with the arguments and results that it had in transformers 4."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor
from transformers import GenerationConfig, Pipeline

from .reflow import reflow

# Texts are sorted by length within a window, so a stream needs bounded memory.
_WINDOW = 1024
# Source tokens in a batch, padding included. On a CPU, a batch whose memory stays in the cache is fastest.
_TOKEN_BUDGET = {"cpu": 26_000}
_ACCELERATOR_TOKEN_BUDGET = 250_000
# A short text still takes a decoder row for each beam.
_LEAST_TOKENS_PER_TEXT = 128


class SummarizationPipeline(Pipeline):
    """Summarizes a text, or many, with IAS or any other encoder-decoder model.

    A string gives `[{"summary_text": ...}]`, a list gives a list of such dicts, and a dataset or generator gives an
    iterator of one-dict lists. Options are those of `generate`, and:

        truncation: Cut each text to the tokenizer's `model_max_length`. Off by default.
        max_source_length: Cut each text to this many tokens.
        batch_size: The most texts in a batch. By default batches fill a token budget.
        return_tensors: Give `summary_token_ids` instead of `summary_text`.
        stop_sequence: End a summary at the first token of this text.
        clean_up_tokenization_spaces: Passed to the tokenizer's `decode`.
    """

    _pipeline_calls_generate = True
    _load_tokenizer = True
    _load_processor = False
    _load_image_processor = False
    _load_video_processor = False
    _load_feature_extractor = False
    _default_generation_config = GenerationConfig(max_new_tokens=256, num_beams=4)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not self.model.config.is_encoder_decoder:
            raise ValueError(f"Summarization needs an encoder-decoder model, not {type(self.model).__name__}.")
        self.model.eval()
        # T5 keeps its prefix and search settings here, where transformers 5 no longer looks.
        task_settings = dict((getattr(self.model.config, "task_specific_params", None) or {}).get("summarization", {}))
        self.prefix = task_settings.pop("prefix", getattr(self.model.config, "prefix", None)) or ""
        self._task_settings = task_settings
        self._backend_copy: tuple[object, Tokenizer] | None = None

    def __call__(
        self, inputs: Any, batch_size: int | None = None, num_workers: int | None = None, **kwargs: Any
    ) -> Any:
        """`num_workers` changes nothing: the tokenizer is parallel by itself."""
        batch_size = self._batch_size if batch_size is None else batch_size
        if batch_size is not None and batch_size < 1:
            raise ValueError(f"batch_size must be at least 1, not {batch_size}.")
        defaults = (self._preprocess_params, self._forward_params, self._postprocess_params)
        options = [{**old, **new} for old, new in zip(defaults, self._sanitize_parameters(**kwargs), strict=True)]

        if isinstance(inputs, str):
            return next(self._summarize([inputs], batch_size, *options))
        is_dataset = isinstance(inputs, torch.utils.data.Dataset)
        if isinstance(inputs, Mapping | bytes) or not (is_dataset or isinstance(inputs, Iterable)):
            raise TypeError(f"Expected a string, or a list or dataset of strings, not {type(inputs).__name__}.")
        results = self._summarize(inputs, batch_size, *options)
        if is_dataset or isinstance(inputs, Iterator):
            return results
        return [summaries[0] if len(summaries) == 1 else summaries for summaries in results]

    def _sanitize_parameters(
        self,
        truncation: Any = None,
        max_source_length: int | None = None,
        return_tensors: bool | None = None,
        return_text: bool | None = None,
        return_type: Any = None,
        clean_up_tokenization_spaces: bool | None = None,
        stop_sequence: str | None = None,
        **generate_kwargs: Any,
    ) -> tuple[dict[str, Any], ...]:
        if return_type is not None:  # in transformers 4, an enum of TENSORS and TEXT
            return_tensors = str(getattr(return_type, "name", return_type)).upper() == "TENSORS"
        if stop_sequence is not None:
            generate_kwargs["eos_token_id"] = self._backend().encode(stop_sequence, add_special_tokens=False).ids[0]
        before = {"truncation": truncation, "max_source_length": max_source_length}
        after = {"return_tensors": return_tensors, "clean_up_tokenization_spaces": clean_up_tokenization_spaces}
        return _given(before), generate_kwargs, _given(after)

    def _summarize(
        self,
        texts: Iterable[Any],
        batch_size: int | None,
        before: dict[str, Any],
        during: dict[str, Any],
        after: dict[str, Any],
    ) -> Iterator[list[dict[str, Any]]]:
        """Each text's summaries, in the order of the texts."""
        during = self._generation_options(during)
        per_text = {**self._get_set_generation_params(during)}.get("num_return_sequences") or 1
        budget = _TOKEN_BUDGET.get(self.device.type, _ACCELERATOR_TOKEN_BUDGET)
        checked = itertools.starmap(_as_text, enumerate(texts))
        while window := list(itertools.islice(checked, _WINDOW)):
            filled = [at for at, text in enumerate(window) if text.strip()]
            sources = dict(zip(filled, self.preprocess([window[at] for at in filled], **before), strict=True))
            written: dict[int, Tensor] = {}
            for batch in _batches({at: len(ids) for at, ids in sources.items()}, budget, batch_size):
                sequences = self.forward(self._pad([sources[at] for at in batch]), **during)
                written.update(zip(batch, sequences.split(per_text), strict=True))
            nothing = torch.zeros(per_text, 0, dtype=torch.long)
            yield from (self.postprocess(written.get(at, nothing), **after) for at in range(len(window)))

    def preprocess(
        self, texts: Sequence[str], truncation: Any = False, max_source_length: int | None = None
    ) -> list[list[int]]:
        """Token ids for each text."""
        if getattr(self.model.config, "reflow_text", False):
            texts = [reflow(text) for text in texts]
        backend = self._backend()
        encodings = backend.encode_batch_fast([self.prefix + text for text in texts], add_special_tokens=False)
        if max_source_length is None and truncation and getattr(truncation, "value", truncation) != "do_not_truncate":
            max_source_length = self.tokenizer.model_max_length
        if max_source_length is not None:
            room = max_source_length - backend.num_special_tokens_to_add(False)
            if room < 1:
                raise ValueError(f"max_source_length={max_source_length} leaves no room for the text.")
            for encoding in encodings:
                encoding.truncate(min(room, len(encoding)), direction=self.tokenizer.truncation_side)
        return [backend.post_process(encoding).ids for encoding in encodings]

    def _forward(self, model_inputs: dict[str, Tensor], **generate_kwargs: Any) -> Tensor:
        output = self.model.generate(**model_inputs, **generate_kwargs)
        return output if isinstance(output, Tensor) else output.sequences

    def postprocess(
        self, sequences: Tensor, return_tensors: bool = False, clean_up_tokenization_spaces: bool = False
    ) -> list[dict[str, Any]]:
        """The results for one text, from its [num_return_sequences, length] tokens."""
        if return_tensors:
            # Without the padding that only a longer summary in the batch needed.
            used = [at for at, column in enumerate(sequences.T) if (column != self.tokenizer.pad_token_id).any()]
            return [{"summary_token_ids": ids.clone()} for ids in sequences[:, : max(used, default=-1) + 1]]
        options = {"skip_special_tokens": True, "clean_up_tokenization_spaces": clean_up_tokenization_spaces}
        return [{"summary_text": self.tokenizer.decode(ids, **options)} for ids in sequences.tolist()]

    def get_inference_context(self) -> Any:
        return torch.inference_mode

    def _generation_options(self, given: dict[str, Any]) -> dict[str, Any]:
        """The call's options over the pipeline's, over the model's settings for this task, over the defaults."""
        merged: dict[str, Any] = {}
        for layer in (
            ({}, given) if "generation_config" in given else (self._task_settings, self._generate_kwargs, given)
        ):
            for pair in ({"max_length", "max_new_tokens"}, {"min_length", "min_new_tokens"}):
                if pair & layer.keys():  # two ways to count one limit
                    merged = {name: value for name, value in merged.items() if name not in pair}
            merged.update(layer)
        # Only the defaults are wanted from here: the pipeline's own options are already in.
        outranked = self._generate_kwargs.keys() - merged.keys()
        return {name: value for name, value in self._prepare_generate_kwargs(merged).items() if name not in outranked}

    def _pad(self, sources: Sequence[list[int]]) -> dict[str, Tensor]:
        lengths = np.array([len(ids) for ids in sources])
        mask = np.arange(lengths.max()) < lengths[:, None]
        input_ids = np.full(mask.shape, self.tokenizer.pad_token_id or 0, dtype=np.int64)
        input_ids[mask] = np.concatenate(sources)
        return {"input_ids": torch.from_numpy(input_ids), "attention_mask": torch.from_numpy(mask).long()}

    def _backend(self) -> Tokenizer:
        """A private copy: a tokenizer keeps truncation and padding as state, which threads would share."""
        shared = self.tokenizer.backend_tokenizer
        version = (id(shared), len(shared.get_added_tokens_decoder()), self.tokenizer.split_special_tokens)
        cached = self._backend_copy
        if cached is None or cached[0] != version:
            backend = Tokenizer.from_str(shared.to_str())
            backend.no_truncation()
            backend.no_padding()
            backend.encode_special_tokens = self.tokenizer.split_special_tokens
            cached = self._backend_copy = version, backend
        return cached[1]


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _as_text(row: int, item: Any) -> str:
    if isinstance(item, str):
        return item
    if item is None or (isinstance(item, float) and np.isnan(item)):  # how tables mark a missing cell
        return ""
    raise TypeError(f"Row {row} is a {type(item).__name__}, not a string.")


def _batches(lengths: dict[int, int], budget: int, most_texts: int | None) -> Iterator[list[int]]:
    """Group the keys of `lengths`, longest first, so that no batch pads a text to much more than its length."""
    batch: list[int] = []
    for key in sorted(lengths, key=lengths.__getitem__, reverse=True):
        if batch:
            width = max(lengths[batch[0]], _LEAST_TOKENS_PER_TEXT)
            is_full = len(batch) == most_texts if most_texts else (len(batch) + 1) * width > budget
            if is_full or 3 * max(lengths[key], _LEAST_TOKENS_PER_TEXT) < width:
                yield batch
                batch = []
        batch.append(key)
    if batch:
        yield batch
