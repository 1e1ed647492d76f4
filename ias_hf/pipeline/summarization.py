"""The `summarization` pipeline, with the arguments and results that it had in transformers 4."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import GenerationConfig, Pipeline

from ..model.outputs import Draft
from ..text.reflow import reflow
from .batching import as_text, batches, pad, windows
from .finishing import Finisher, PreparedSource
from .long_texts import condense
from .tokenizing import TextEncoder

# The tokens of one read, for IAS and for a Transformer with no table of positions, and of each part of a longer text.
_IAS_READ_LENGTH, _READ_LENGTH, _PART_LENGTH = 4096, 2048, 1024
# A text with more characters than this for each token of a read is long, and tokenizing it whole would waste memory.
_MOST_CHARACTERS_PER_TOKEN = 16
# The summary of a part only points at sentences, for which a short greedy search is enough.
_PART_SEARCH = {
    "max_length": 64,
    "num_beams": 1,
    "num_return_sequences": 1,
    "do_sample": False,
    "length_penalty": 1.0,
    "early_stopping": False,
}
_SPACE_MARKS = "Ġ▁"  # how byte-level and SentencePiece vocabularies write a space
# Each limit can be given in two ways: with the start token, or without.
_MAXIMUM, _MINIMUM = ("max_length", "max_new_tokens"), ("min_length", "min_new_tokens")


class Trace(NamedTuple):
    """How one summary came about."""

    source: PreparedSource
    offsets: list[tuple[int, int]]  # of each source token in `source.text`
    drafts: tuple[Draft, ...]  # one for each pass
    summary: str


class _Plan(NamedTuple):
    """How one call writes and finishes its summaries."""

    options: dict[bool, dict[str, Any]]  # for `generate`, by whether the source is short
    default_minimum: int
    summaries_per_text: int
    finish: Finisher

    def is_short(self, source: PreparedSource) -> bool:
        """Whether the model's own minimum length would force it to pad the summary out."""
        return len(source.ids) < 2 * self.default_minimum


class SummarizationPipeline(Pipeline):
    """Summarizes a text, or many, with IAS or any other encoder-decoder model.

    A string gives `[{"summary_text": ...}]`, a list gives a list of such dicts, and a dataset or generator gives an
    iterator of one-dict lists. Options are those of `generate`, and:

        truncation: Cut each text to one read, or to the tokenizer's `model_max_length` if that is less. By default a
            long text is read to its end, in parts.
        max_source_length: Cut each text to this many tokens.
        batch_size: The most texts in a batch. By default batches fill a token budget.
        whole_sentences: Drop a last sentence that a limit or a ban left unfinished, and padding. On by default.
        return_tensors: Give `summary_token_ids`, just as the search wrote them, instead of `summary_text`.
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
        if self.model.config.model_type == "ias":
            self.model.set_tokenizer(self.tokenizer)
        self.model.eval()
        # T5 keeps its prefix and search settings here, where transformers 5 no longer looks.
        task_settings = dict((getattr(self.model.config, "task_specific_params", None) or {}).get("summarization", {}))
        self.prefix = task_settings.pop("prefix", getattr(self.model.config, "prefix", None)) or ""
        self._task_settings = task_settings
        self._cached_encoder: TextEncoder | None = None

    def __call__(
        self, inputs: Any, *, batch_size: int | None = None, num_workers: int | None = None, **kwargs: Any
    ) -> Any:
        """`num_workers` changes nothing: the tokenizer is parallel by itself."""
        batch_size = self._batch_size if batch_size is None else batch_size
        if batch_size is not None and batch_size < 1:
            raise ValueError(f"batch_size must be at least 1, not {batch_size}.")
        options = self._options(kwargs)

        if isinstance(inputs, str):
            return next(self._summarize([inputs], batch_size, *options))
        is_dataset = isinstance(inputs, torch.utils.data.Dataset)
        if isinstance(inputs, Mapping | bytes) or not (is_dataset or isinstance(inputs, Iterable)):
            raise TypeError(f"Expected a string, or a list or dataset of strings, not {type(inputs).__name__}.")
        results = self._summarize(inputs, batch_size, *options)
        if is_dataset or isinstance(inputs, Iterator):
            return results
        return [summaries[0] if len(summaries) == 1 else summaries for summaries in results]

    def trace(self, text: str, **kwargs: Any) -> Trace:
        """Summarize one text as a call would, and keep what an IAS model read and did in every pass."""
        before, during, after = self._options(kwargs)
        [source] = self.preprocess([as_text(text, 0)], **before)
        if not source.text:
            return Trace(source, [], (), "")
        plan = self._plan(during, after)
        inputs = self._ensure_tensor_on_device(pad([source.ids], self.tokenizer.pad_token_id), self.device)
        output = self.model.generate(**inputs, **plan.options[plan.is_short(source)], output_drafts=True)
        [encoding] = self._encoder().encode([self.prefix + source.text], len(source.ids), offsets=True)
        offsets = [(start - len(self.prefix), end - len(self.prefix)) for start, end in encoding.offsets]
        return Trace(source, offsets, output.drafts, plan.finish(output.sequences[0].tolist(), source))

    def _options(self, kwargs: dict[str, Any]) -> list[dict[str, Any]]:
        defaults = (self._preprocess_params, self._forward_params, self._postprocess_params)
        return [{**old, **new} for old, new in zip(defaults, self._sanitize_parameters(**kwargs), strict=True)]

    def _sanitize_parameters(
        self,
        truncation: Any = None,
        max_source_length: int | None = None,
        whole_sentences: bool | None = None,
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
            generate_kwargs["eos_token_id"] = self._end_tokens_with(stop_sequence)
        before = {"truncation": truncation, "max_source_length": max_source_length}
        after = {
            "whole_sentences": whole_sentences,
            "return_tensors": return_tensors,
            "clean_up_tokenization_spaces": clean_up_tokenization_spaces,
        }
        return _given(before), generate_kwargs, _given(after)

    def _end_tokens_with(self, stop_sequence: str) -> list[int]:
        """The model's end token, and the first token of `stop_sequence` with and without a space before it."""
        pieces = self.tokenizer.convert_ids_to_tokens(self._encoder().plain_ids(stop_sequence))
        first = next((piece for piece in pieces if piece.strip(_SPACE_MARKS)), None)
        if first is None:
            raise ValueError(f"stop_sequence={stop_sequence!r} holds no token to stop at.")
        known = map(self.tokenizer.backend_tokenizer.token_to_id, {first, first.lstrip(_SPACE_MARKS)})
        return sorted({self.model.config.eos_token_id, *known} - {None})

    def _summarize(
        self,
        texts: Iterable[Any],
        batch_size: int | None,
        before: dict[str, Any],
        during: dict[str, Any],
        after: dict[str, Any],
    ) -> Iterator[list[dict[str, Any]]]:
        """Each text's summaries, in the order of the texts."""
        plan = self._plan(during, after)
        finish = None if after.get("return_tensors") else plan.finish
        nothing = torch.zeros(plan.summaries_per_text, 0, dtype=torch.long)
        for window in windows(texts):
            sources = self.preprocess(window, batch_size=batch_size, **before)
            written: dict[int, Tensor] = {}
            for is_short, options in plan.options.items():
                lengths = {
                    at: len(each.ids)
                    for at, each in enumerate(sources)
                    if each.text and plan.is_short(each) == is_short
                }
                for batch in batches(lengths, self.model, batch_size):
                    inputs = pad([sources[at].ids for at in batch], self.tokenizer.pad_token_id)
                    sequences = self.forward(inputs, **options)
                    written.update(zip(batch, sequences.split(plan.summaries_per_text), strict=True))
            yield from (self.postprocess(written.get(at, nothing), each, finish) for at, each in enumerate(sources))

    def preprocess(
        self,
        texts: Sequence[str],
        truncation: Any = False,
        max_source_length: int | None = None,
        batch_size: int | None = None,
    ) -> list[PreparedSource]:
        """What the model reads of each text: all of it, a digest of all of it, or as much as the caller allows."""
        config = self.model.config
        if getattr(config, "reflow_text", False):
            texts = [reflow(text) for text in texts]
        positions = getattr(config, "max_encoder_position_embeddings", getattr(config, "max_position_embeddings", None))
        read_length = positions or (_IAS_READ_LENGTH if config.model_type == "ias" else _READ_LENGTH)
        if max_source_length is None and truncation and getattr(truncation, "value", truncation) != "do_not_truncate":
            max_source_length = min(self.tokenizer.model_max_length, read_length)
        if max_source_length is not None:
            return self._read(texts, min(max_source_length, positions or max_source_length))

        most_characters = _MOST_CHARACTERS_PER_TOKEN * read_length
        sources = self._read([text if len(text) <= most_characters else "" for text in texts])
        long = [
            at for at, text in enumerate(texts) if len(text) > most_characters or len(sources[at].ids) > read_length
        ]
        if long:
            digests = self._read(self._condense([texts[at] for at in long], read_length, batch_size), read_length)
            for at, digest in zip(long, digests, strict=True):
                sources[at] = digest._replace(is_digest=True)
        return sources

    def _read(self, texts: Sequence[str], max_length: int | None = None) -> list[PreparedSource]:
        encodings = self._encoder().encode([self.prefix + text for text in texts], max_length)
        return [PreparedSource(text, encoding.ids) for text, encoding in zip(texts, encodings, strict=True)]

    def _condense(self, texts: list[str], read_length: int, batch_size: int | None) -> list[str]:
        def summarize(parts: Iterable[str]) -> Iterator[str]:
            results = self._summarize(parts, batch_size, {"max_source_length": read_length}, _PART_SEARCH, {})
            return (result["summary_text"] for [result] in results)

        # The last quarter is room for the prefix, and for sentences that take more tokens joined than apart.
        length = min(_PART_LENGTH, read_length * 3 // 4)
        return list(condense(texts, length, self._encoder().count_tokens, summarize))

    def _forward(self, model_inputs: dict[str, Tensor], **generate_kwargs: Any) -> Tensor:
        output = self.model.generate(**model_inputs, **generate_kwargs)
        return output if isinstance(output, Tensor) else output.sequences

    def postprocess(self, sequences: Tensor, source: PreparedSource, finish: Finisher | None) -> list[dict[str, Any]]:
        """The results for one text, from its [num_return_sequences, length] tokens. Without `finish`, as tokens."""
        if finish is not None:
            return [{"summary_text": finish(ids, source)} for ids in sequences.tolist()]
        # Without the padding that only a longer summary in the batch needed.
        used = [at for at, column in enumerate(sequences.T) if (column != self.tokenizer.pad_token_id).any()]
        return [{"summary_token_ids": ids.clone()} for ids in sequences[:, : max(used, default=-1) + 1]]

    def get_inference_context(self) -> Any:
        return torch.inference_mode

    def _plan(self, given: dict[str, Any], after: dict[str, Any]) -> _Plan:
        options = self._generation_options(given)
        settings = self._get_set_generation_params(options)
        callers = (given, vars(given["generation_config"]) if given.get("generation_config") else self._generate_kwargs)
        minimum, limit = _new_tokens(_MINIMUM, *callers), _new_tokens(_MAXIMUM, *callers, options, settings) or 0
        default_minimum = (_new_tokens(_MINIMUM, options, settings) or 0) if minimum is None else 0
        # Of two lengths that conflict, a default gives way to the caller's.
        if minimum and minimum >= limit and _new_tokens(_MAXIMUM, *callers) is None:
            limit += minimum
            options = self._generation_options(given, **_lengths(_MAXIMUM, limit, settings))
        when_short = self._generation_options(given, **_lengths(_MINIMUM, 0, settings)) if default_minimum else options
        by_shortness = {True: when_short, False: when_short if default_minimum >= limit > 0 else options}

        end_tokens = settings.get("eos_token_id", self.model.config.eos_token_id)
        finish = Finisher(
            tokenizer=self.tokenizer,
            count_tokens=self._encoder().count_tokens,
            end_tokens=frozenset(torch.as_tensor([] if end_tokens is None else end_tokens).flatten().tolist()),
            limit=limit,
            minimum=minimum or 0,
            forces_end_token=settings.get("forced_eos_token_id") is not None,
            no_repeat_ngram_size=settings.get("no_repeat_ngram_size") or 0,
            copies=getattr(self.model.config, "use_pointer", False),
            **{name: value for name, value in after.items() if name != "return_tensors"},
        )
        return _Plan(by_shortness, default_minimum, settings.get("num_return_sequences") or 1, finish)

    def _generation_options(self, given: dict[str, Any], **overrides: Any) -> dict[str, Any]:
        """The call's options over the pipeline's, over the model's settings for this task, over the defaults."""
        merged: dict[str, Any] = {}
        for layer in (
            ({}, given) if "generation_config" in given else (self._task_settings, self._generate_kwargs, given)
        ):
            for pair in (_MAXIMUM, _MINIMUM):
                if layer.keys() & pair:
                    merged = {name: value for name, value in merged.items() if name not in pair}
            merged.update(layer)
        # Only the defaults are wanted from here: the pipeline's own options are already in.
        outranked = self._generate_kwargs.keys() - merged.keys()
        options = self._prepare_generate_kwargs(merged, **overrides)
        return {name: value for name, value in options.items() if name not in outranked}

    def _encoder(self) -> TextEncoder:
        encoder = self._cached_encoder
        if encoder is None or encoder.version != TextEncoder.version_of(self.tokenizer):
            encoder = self._cached_encoder = TextEncoder(self.tokenizer)
        return encoder


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _new_tokens(names: tuple[str, str], *layers: Mapping[str, Any]) -> int | None:
    """The length that the first of the layers to have one sets, not counting the start token."""
    with_start, without_start = names
    for layer in layers:
        if layer.get(without_start) is not None:
            return layer[without_start]
        if layer.get(with_start) is not None:
            return max(layer[with_start] - 1, 0)
    return None


def _lengths(names: tuple[str, str], new_tokens: int, settings: Mapping[str, Any]) -> dict[str, int]:
    """Options that replace a length in the way that `settings` count it, since `generate` warns of a mix."""
    return {name: value for name, value in zip(names, (new_tokens + 1, new_tokens), strict=True) if settings.get(name)}
