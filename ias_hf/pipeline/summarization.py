"""The `summarization` pipeline, with the arguments and results that it had in transformers 4."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import GenerationConfig, Pipeline

from ..compat import PipelineSettings, let_evaluate_take_pipelines
from ..extractive.mixin import stream
from ..extractive.options import LENGTH_OPTIONS, SentenceOptions, sentence_options
from ..extractive.passages import join_sentences
from ..extractive.selection import Selection
from ..text.document import Sentence, read_sentences
from .batching import SizedIterator, as_text, batches, pad, windows
from .finishing import Finisher, PreparedSource
from .planning import Plan, end_tokens, plan_call, task_defaults
from .sources import SourceReader
from .tokenizing import TextEncoder
from .traces import SentenceTrace, Trace

Results = list[dict[str, Any]]

# The summary of a part of a long text only points at sentences, for which a short greedy search is enough.
_PART_SEARCH = {
    "max_length": 64,
    "num_beams": 1,
    "num_return_sequences": 1,
    "do_sample": False,
    "length_penalty": 1.0,
    "early_stopping": False,
}
_SPACE_MARKS = "Ġ▁"  # how byte-level and SentencePiece vocabularies write a space
# The pointer is very sure of itself. This root of its probabilities spreads the runners-up out.
_NEARNESS_POWER = 0.25


def default_device() -> torch.device:
    """CUDA if there is one, and else the CPU. transformers would pick Apple's GPU, on which nothing here is tested."""
    return torch.device("cuda", 0) if torch.cuda.is_available() else torch.device("cpu")


class _Call(NamedTuple):
    """One call's options over the pipeline's, by the stage that they belong to."""

    before: dict[str, Any]
    during: dict[str, Any]  # for `generate`
    after: dict[str, Any]
    sentences: SentenceOptions | None  # None when it writes word by word


class SummarizationPipeline(Pipeline):
    """Summarizes a text, or many, with IAS or any other encoder-decoder model.

    A string gives `[{"summary_text": ...}]`, a list gives a list of such dicts, and a dataset or generator gives an
    iterator of one-dict lists. Options are those of `generate`, and:

    Args:
        rewrite: True writes word by word, and False chooses whole sentences. By default, as the model was trained.
        max_words, num_sentences, ratio: The length of a summary made of sentences. `ratio` is of the text's words.
        return_sources: Add `sentences`, and `sources` with each one's start and end in the text.
        truncation: Cut each text to one read, or to the tokenizer's `model_max_length` if that is less. By default a
            long text is read to its end.
        max_source_length: Cut each text to this many tokens.
        batch_size: The most texts in a batch. By default batches fill a budget.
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
    _cached_encoder: TextEncoder | None = None

    def __init__(self, model: Any, *args: Any, framework: str | None = None, **kwargs: Any) -> None:
        if framework not in (None, "pt"):
            raise ValueError(f'framework must be "pt", since transformers 5 has no other, not {framework!r}.')
        if kwargs.get("device") is None and getattr(model, "hf_device_map", None) is None:
            kwargs["device"] = default_device() if model.device.type == "cpu" else model.device
        super().__init__(model, *args, **kwargs)
        if not model.config.is_encoder_decoder:
            raise ValueError(f"Summarization needs an encoder-decoder model, not {type(model).__name__}.")
        if model.config.model_type == "ias":
            model.set_tokenizer(self.tokenizer)
        model.eval()
        self.settings = PipelineSettings(self)
        let_evaluate_take_pipelines()
        self.prefix, self.task_settings = task_defaults(model.config)

    def __call__(
        self, inputs: Any = ..., *, batch_size: int | None = None, num_workers: int | None = None, **kwargs: Any
    ) -> Any:
        """Summarize `inputs`, which LangChain calls `text_inputs`. `num_workers` changes nothing."""
        inputs = kwargs.pop("text_inputs", None) if inputs is ... else inputs
        batch_size = self._batch_size if batch_size is None else batch_size
        if batch_size is not None and batch_size < 1:
            raise ValueError(f"batch_size must be at least 1, not {batch_size}.")
        call = self._call(kwargs)

        if isinstance(inputs, str):
            return next(self._summarize(windows([inputs]), batch_size, call))
        if isinstance(inputs, torch.utils.data.Dataset) and isinstance(inputs, Sized):
            # Its `__getitem__` need never raise, so only its length says where it ends.
            items = inputs if isinstance(inputs, Iterable) else map(inputs.__getitem__, range(len(inputs)))
            return SizedIterator(self._summarize(windows(items), batch_size, call), len(inputs))
        if isinstance(inputs, Iterator | torch.utils.data.Dataset):
            return self._summarize(windows(iter(inputs), batch_size or 1, batch_size), batch_size, call)
        if isinstance(inputs, Mapping | bytes) or not isinstance(inputs, Iterable):
            raise TypeError(f"Expected a string, or a list or dataset of strings, not {type(inputs).__name__}.")
        results = self._summarize(windows(inputs), batch_size, call)
        return [summaries[0] if len(summaries) == 1 else summaries for summaries in results]

    def rewrites(self, **options: Any) -> bool:
        """Whether a call with these options writes word by word, as against choosing sentences."""
        return self._call(options).sentences is None

    def trace(self, text: str, **options: Any) -> Trace | SentenceTrace:
        """Summarize one text as a call would, and keep what an IAS model read and did in every pass."""
        call, text = self._call(options), as_text(text, 0)
        reader = self._reader(**call.before)
        [(_, read_until)] = reader.kept_spans([text])
        if call.sentences is not None:
            [(sentences, [summary, *_], passes, peak_probs)] = self._select([text], None, call)
            nearness, summary_text = (peak_probs**_NEARNESS_POWER).tolist(), _text_of(summary)
            return SentenceTrace(text, sentences, passes[-1], nearness, passes, summary_text, read_until)

        plan, [source] = plan_call(self, call.during, call.after), reader.read([text])
        spans = reader.digest_spans(text) if source.is_digest else None
        if reader.stays_whole(source, plan.finish):
            return Trace(source, [], (), source.text, text, spans, read_until)
        inputs = self._ensure_tensor_on_device(pad([source.ids], self.tokenizer.pad_token_id), self.device)
        output = self.model.generate(**inputs, **self._for_generate(plan, plan.is_short(source)), output_drafts=True)
        [encoding] = self.text_encoder.encode([self.prefix + source.text], len(source.ids), offsets=True)
        offsets = [(start - len(self.prefix), end - len(self.prefix)) for start, end in encoding.offsets]
        summary_text = plan.finish(output.sequences[0].tolist(), source)
        return Trace(source, offsets, output.drafts, summary_text, text, spans, read_until)

    @property
    def text_encoder(self) -> TextEncoder:
        encoder = self._cached_encoder
        if encoder is None or encoder.version != TextEncoder.version_of(self.tokenizer):
            encoder = self._cached_encoder = TextEncoder(self.tokenizer)
        return encoder

    def _call(self, kwargs: dict[str, Any]) -> _Call:
        kwargs.pop("batch_size", None)
        own = (self._preprocess_params, self._forward_params, self._postprocess_params)
        given = self._sanitize_parameters(**kwargs)
        before, during, after = ({**old, **new} for old, new in zip(own, given, strict=True))
        built_with = {} if "generation_config" in kwargs else self.settings.built_with
        asks = {
            "return_sources": after.get("return_sources"),
            "whole_sentences=False": after.get("whole_sentences") is False or None,
        }
        layers = given[1], {**built_with, **self._forward_params}, asks
        sentences = sentence_options(self.model.config, self.model.generation_config, *layers)
        during = {name: value for name, value in during.items() if name not in ("rewrite", *LENGTH_OPTIONS)}
        return _Call(before, during, after, sentences)

    def _sanitize_parameters(
        self,
        truncation: Any = None,
        max_source_length: int | None = None,
        whole_sentences: bool | None = None,
        return_sources: bool | None = None,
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
            "return_sources": return_sources,
            "return_tensors": return_tensors,
            "clean_up_tokenization_spaces": clean_up_tokenization_spaces,
        }
        return _given(before), generate_kwargs, _given(after)

    def _end_tokens_with(self, stop_sequence: str) -> list[int]:
        """The model's end token, and the first token of `stop_sequence` with and without a space before it."""
        pieces = self.tokenizer.convert_ids_to_tokens(self.text_encoder.plain_ids(stop_sequence))
        first = next((piece for piece in pieces if piece.strip(_SPACE_MARKS)), None)
        if first is None:
            raise ValueError(f"stop_sequence={stop_sequence!r} holds no token to stop at.")
        known = self.tokenizer.convert_tokens_to_ids([first, first.lstrip(_SPACE_MARKS)])
        own = end_tokens(self.model, vars(self.model.generation_config))
        return sorted({*own, *known} - {None, self.tokenizer.unk_token_id})

    def _summarize(self, texts: Iterable[list[str]], batch_size: int | None, call: _Call) -> Iterator[Results]:
        """Each text's summaries, in the order of the texts, which come a window at a time."""
        if call.sentences is None:
            plan, row = plan_call(self, call.during, call.after), 0
            for window in texts:
                yield from self._rewrite(window, row, batch_size, call, plan)
                row += len(window)
        else:
            for window in texts:
                for selection in self._select(window, batch_size, call):
                    if (streamer := call.during.get("streamer")) is not None:
                        self.model.as_sequences(selection.summaries, streamer=streamer)
                    yield [self._sentence_result(summary, call) for summary in selection.summaries]

    def _select(self, texts: list[str], batch_size: int | None, call: _Call) -> list[Selection]:
        documents = self._reader(**call.before).sentences(texts) if call.before else list(map(read_sentences, texts))
        selections = self.model.selector(call.sentences, batch_size)(documents)
        return [self.model.until_stopped(each, call.during.get("stopping_criteria")) for each in selections]

    def _sentence_result(self, summary: list[Sentence], call: _Call) -> dict[str, Any]:
        if call.after.get("return_tensors"):
            result = {"summary_token_ids": self.model.as_sequences([summary])[0, : None if summary else 0].cpu()}
        else:
            result = {"summary_text": _text_of(summary)}
        if call.after.get("return_sources"):
            result["sources"] = [(sentence.start, sentence.end) for sentence in summary]
            result["sentences"] = [sentence.text for sentence in summary]
        return result

    def _rewrite(self, texts: list[str], row: int, batch_size: int | None, call: _Call, plan: Plan) -> list[Results]:
        reader = self._reader(**call.before, batch_size=batch_size)
        sources, finish = reader.read(texts, row), None if call.after.get("return_tensors") else plan.finish
        whole = {at for at, each in enumerate(sources) if reader.stays_whole(each, plan.finish)}
        results = {at: [self._as_it_is(sources[at], finish) for _ in range(plan.summaries_per_text)] for at in whole}
        for at in sorted(whole) if (streamer := call.during.get("streamer")) is not None else ():
            stream(self._as_it_is(sources[at], None)["summary_token_ids"][None], streamer)
        for is_short in plan.options:
            lengths = {
                at: len(each.ids)
                for at, each in enumerate(sources)
                if at not in whole and plan.is_short(each) == is_short
            }
            for batch in batches(lengths, self.model, batch_size):
                inputs = pad([sources[at].ids for at in batch], self.tokenizer.pad_token_id)
                sequences = self.forward(inputs, **self._for_generate(plan, is_short))
                for at, rows in zip(batch, sequences.split(plan.summaries_per_text), strict=True):
                    results[at] = self.postprocess(rows, sources[at], finish)
        return [results[at] for at in range(len(sources))]

    def _as_it_is(self, source: PreparedSource, finish: Finisher | None) -> dict[str, Any]:
        if finish is not None:
            return {"summary_text": source.text}
        ids = [self.model.config.decoder_start_token_id, *source.ids] if source.text else []
        return {"summary_token_ids": torch.tensor(ids, dtype=torch.long)}

    def _for_generate(self, plan: Plan, is_short: bool) -> dict[str, Any]:
        has_grains = getattr(self.model.config, "use_sentence_pointer", False)
        return {**plan.options[is_short], "rewrite": True} if has_grains else plan.options[is_short]

    def _reader(
        self, truncation: Any = False, max_source_length: int | None = None, batch_size: int | None = None
    ) -> SourceReader:
        def summarize_parts(parts: Iterable[str], length: int) -> Iterator[str]:
            call = _Call({"max_source_length": length}, _PART_SEARCH, {}, None)
            return (result["summary_text"] for [result] in self._summarize(windows(parts), batch_size, call))

        if max_source_length is None and truncation and getattr(truncation, "value", truncation) != "do_not_truncate":
            max_source_length = min(self.tokenizer.model_max_length, SourceReader.read_length(self.model.config))
        return SourceReader(self.model, self.text_encoder, self.prefix, max_source_length, summarize_parts)

    def preprocess(self, texts: Sequence[str], **options: Any) -> list[PreparedSource]:
        """What the word-by-word decoder reads of each text."""
        return self._reader(**options).read(texts)

    def _forward(self, model_inputs: dict[str, Tensor], **generate_kwargs: Any) -> Tensor:
        output = self.model.generate(**model_inputs, **generate_kwargs)
        return output if isinstance(output, Tensor) else output.sequences

    def postprocess(self, sequences: Tensor, source: PreparedSource, finish: Finisher | None) -> Results:
        """The results for one text, from its [num_return_sequences, length] tokens. Without `finish`, as tokens."""
        if finish is not None:
            return [{"summary_text": finish(ids, source)} for ids in sequences.tolist()]
        # Without the padding that only a longer summary in the batch needed.
        used = [at for at, column in enumerate(sequences.T) if (column != self.tokenizer.pad_token_id).any()]
        return [{"summary_token_ids": ids.clone()} for ids in sequences[:, : max(used, default=-1) + 1]]

    def get_inference_context(self) -> Any:
        return torch.inference_mode


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _text_of(summary: list[Sentence]) -> str:
    return join_sentences([sentence.text for sentence in summary])
