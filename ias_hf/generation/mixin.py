"""`generate`: the draft passes, and then the last pass through our search or transformers' own."""

import copy
from typing import Any

import torch
from torch import Tensor
from transformers import (
    GenerationConfig,
    GenerationMixin,
    LogitsProcessorList,
    StoppingCriteriaList,
    TemperatureLogitsWarper,
    TopKLogitsWarper,
    TopPLogitsWarper,
)

from ..compat import check_generation_hooks, default_generation_settings
from ..model.memory import Memory
from ..model.output_layer import IGNORED_LABEL
from ..model.outputs import DecoderCache, Draft, IASGenerateOutput
from .beam_search import Beams, beam_search
from .constraints import ConstrainedLogits, Constraints, ConstraintSettings
from .cpu_parallel import run_on_cores
from .ending import after_end
from .lengths import MAXIMUM, MINIMUM, new_tokens, winning_setting
from .mbr import choose_beams
from .search import Sampling, SearchConfig, decode
from .spelling import spelling_of

DEFAULT_MAX_LENGTH = 256
MOST_SEQUENCES = 64  # beams, or returned sequences, for one source

# Our search honours these. Any other setting that is not at its default sends the call to the stock loop.
_FAST_SETTINGS = {
    *("max_length", "max_new_tokens", "min_length", "min_new_tokens", "no_repeat_ngram_size", "suppress_tokens"),
    *("num_beams", "length_penalty", "early_stopping", "num_return_sequences"),
    *("do_sample", "temperature", "top_k", "top_p"),
    *("pad_token_id", "bos_token_id", "eos_token_id", "decoder_start_token_id", "use_cache", "transformers_version"),
}


class IASGenerationMixin(GenerationMixin):
    """The generating half of `IASForConditionalGeneration`."""

    @torch.no_grad()
    def generate(
        self,
        inputs: Tensor | None = None,
        generation_config: GenerationConfig | None = None,
        *args: Any,
        num_iterations: int | None = None,
        output_drafts: bool = False,
        **kwargs: Any,
    ) -> Any:
        """Summarize, with every option of `GenerationMixin.generate` and two more.

        A pointer model that knows its tokenizer copies only whole words; `docs/rewriting.md` gives the rules.

        Args:
            inputs: The sources' token ids, [B, S], which may also be passed as `input_ids`.
            generation_config: Settings to use in place of the model's own. Keyword arguments override either.
            num_iterations: K, the number of passes. All but the last write drafts.
            output_drafts: Return an `IASGenerateOutput` whose `drafts` describe every pass, the last included.
        """
        check_generation_hooks()
        for unused in ("labels", "token_type_ids"):  # passed along by Seq2SeqTrainer and by BERT's tokenizer
            kwargs.pop(unused, None)
        input_ids = kwargs.pop("input_ids", None) if inputs is None else inputs
        attention_mask, memory = kwargs.pop("attention_mask", None), kwargs.pop("encoder_outputs", None)
        config, other_options = self._prepare_generation_config(generation_config, **kwargs)
        for name in ("num_beams", "num_return_sequences"):
            if getattr(config, name) > MOST_SEQUENCES:
                raise ValueError(f"{name} can be at most {MOST_SEQUENCES}, not {getattr(config, name)}.")

        for_beams = _drafts_may_choose(config)
        is_fast = not args and not any(map(_is_given, other_options.values())) and self._fits_fast_search(config)
        if is_fast and memory is None and input_ids is not None and not (output_drafts or config.do_sample):

            def summarize(ids: Tensor, mask: Tensor | None) -> Tensor:
                return self._fast_search(self.encode(ids, mask, num_iterations, for_beams=for_beams)[0], config)

            return run_on_cores(summarize, input_ids, attention_mask, config.pad_token_id)

        earlier_passes = []
        if memory is None:
            memory, earlier_passes = self.encode(input_ids, attention_mask, num_iterations, for_beams=for_beams)
        elif num_iterations is not None:
            raise ValueError("encoder_outputs already holds the last pass's reading, so num_iterations cannot apply.")

        if not is_fast:
            result = self._stock_search(input_ids, memory, config, generation_config, args, kwargs)
        else:
            result = self._fast_search(memory, config)
        if not output_drafts:
            return result

        fields = {"sequences": result} if isinstance(result, Tensor) else dict(result)
        passes = [(each.memory, each.draft.sequences, [self.config.eos_token_id]) for each in earlier_passes]
        passes.append((memory, fields["sequences"], _end_tokens(config)))
        return IASGenerateOutput(**fields, drafts=tuple(self._describe(*each) for each in passes))

    def _fits_fast_search(self, config: GenerationConfig) -> bool:
        defaults = default_generation_settings()
        for name, value in vars(config).items():
            if _is_given(value) and name not in _FAST_SETTINGS and name[0] != "_" and value != defaults.get(name):
                return False
        special = [config.eos_token_id, config.pad_token_id, config.decoder_start_token_id, *config.suppress_tokens]
        common = self.config.shortlist_size or self.config.vocab_size
        return (
            all(isinstance(token, int) and 0 <= token < common for token in special)
            and not (config.do_sample and config.num_beams > 1)
            and config.num_beams < common - len(special)
        )

    def _constraints(self, memory: Memory, config: GenerationConfig) -> Constraints | None:
        spelling = None
        if self.config.use_pointer and self.text_tokenizer is not None:
            spelling = spelling_of(self.text_tokenizer, self.config.vocab_size)
        elif not config.no_repeat_ngram_size:
            return None
        settings = ConstraintSettings(
            spelling,
            self.config.compress_sentences,
            no_repeat_ngram_size=config.no_repeat_ngram_size or 0,
            end_tokens=_end_tokens(config),
            suppress_tokens=config.suppress_tokens,
            min_new_tokens=new_tokens(MINIMUM, vars(config)) or 0,
            max_new_tokens=new_tokens(MAXIMUM, vars(config)) or 0,
        )
        return Constraints(memory, settings)

    def _stock_search(
        self,
        input_ids: Tensor | None,
        memory: Memory,
        config: GenerationConfig,
        given_config: GenerationConfig | None,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> Any:
        """transformers' own `generate` with the caller's arguments, and our constraints in place of its n-gram ban."""
        processors = list((args[0] if args else kwargs.pop("logits_processor", None)) or ())
        if constraints := self._constraints(memory, config):
            processors.append(ConstrainedLogits(constraints))
            if given_config is None or "no_repeat_ngram_size" in kwargs:
                kwargs["no_repeat_ngram_size"] = 0
            else:
                given_config = copy.copy(given_config)
                given_config.no_repeat_ngram_size = 0
        result = super().generate(
            memory.ids if input_ids is None else input_ids,
            given_config,
            LogitsProcessorList(processors),
            *args[1:],
            encoder_outputs=memory.for_one_search(),
            **kwargs,
        )
        if constraints is None:
            return result
        if isinstance(result, Tensor):
            return constraints.cut_at_words(result, config.pad_token_id)
        result.sequences = constraints.cut_at_words(result.sequences, config.pad_token_id)
        return result

    def _fast_search(self, memory: Memory, config: GenerationConfig) -> Tensor:
        max_new_tokens, constraints = new_tokens(MAXIMUM, vars(config)) or 0, self._constraints(memory, config)
        if max_new_tokens < 1 or config.num_beams < 1:
            raise ValueError(f"max_length={config.max_length} with num_beams={config.num_beams} can write nothing.")
        search = SearchConfig(
            start_token=config.decoder_start_token_id,
            end_token=config.eos_token_id,
            pad_token=config.pad_token_id,
            suppressed_tokens=tuple(config.suppress_tokens),
            max_new_tokens=max_new_tokens,
            min_new_tokens=new_tokens(MINIMUM, vars(config)) or 0,
            constraints=constraints,
        )
        if config.num_beams == 1:
            sampling = _sampling(config) if config.do_sample else None
            sequences = decode(self.decoder_modules, memory, search, sampling).sequences
        else:
            beams = Beams(config.num_beams, config.length_penalty, config.early_stopping)
            found = beam_search(self.decoder_modules, memory, search, beams)
            sequences = self._chosen(*found, memory.sampled_drafts, config)[0]
        return sequences if constraints is None else constraints.cut_at_words(sequences, config.pad_token_id)

    def _beam_search(self, *args: Any, generation_config: GenerationConfig, **kwargs: Any) -> Any:
        """The stock beam search, with the same last choice among its beams as ours."""
        memory = kwargs["encoder_outputs"]  # repeated for each beam
        if memory.sampled_drafts is None or not _drafts_may_choose(generation_config):
            return super()._beam_search(*args, generation_config=generation_config, **kwargs)
        every_beam = copy.copy(generation_config)
        every_beam.num_return_sequences, every_beam.return_dict_in_generate = generation_config.num_beams, True
        found = super()._beam_search(*args, generation_config=every_beam, **kwargs)

        # It gives scores only together with every step's whole distribution, so work them out again.
        is_padding = after_end(found.sequences, _end_tokens(generation_config))
        log_probs = self._score(memory, found.sequences[:, 1:].masked_fill(is_padding, IGNORED_LABEL))
        for processor in kwargs["logits_processor"]:
            if isinstance(processor, ConstrainedLogits):
                log_probs += processor.log_weights(found.sequences).masked_fill(is_padding, 0)
        means, drafts = log_probs.sum(dim=1) / (~is_padding).sum(dim=1), memory.sampled_drafts[:: every_beam.num_beams]
        found.sequences, rows = self._chosen(found.sequences, means, drafts, generation_config)
        found.beam_indices = found.beam_indices[rows, : int((found.beam_indices[rows] >= 0).sum(dim=1).max())]
        if found.sequences_scores is not None:
            found.sequences_scores = found.sequences_scores[rows]
        return found if generation_config.return_dict_in_generate else found.sequences

    def _chosen(
        self, beams: Tensor, log_probs: Tensor, drafts: Tensor | None, config: GenerationConfig
    ) -> tuple[Tensor, Tensor]:
        """The sequences to return out of all B * num_beams, and their rows."""
        count, ends = config.num_return_sequences, _end_tokens(config)
        if drafts is None or not _drafts_may_choose(config):
            rows = torch.arange(len(beams), device=beams.device).view(-1, config.num_beams)[:, :count].flatten()
        else:
            rows = choose_beams(beams, log_probs, drafts, [*ends, self.config.eos_token_id], count)
        return beams[rows, : 1 + int((~after_end(beams[rows], ends)).sum(dim=1).max())], rows

    def _describe(self, memory: Memory, sequences: Tensor, end_tokens: list[int]) -> Draft:
        """Retrace a pass, which spares the search from keeping every beam's attention."""
        _, steps = self.teacher_force(memory, sequences[:, :-1])
        if steps.attention is None:
            return Draft(sequences, None, None)
        ended = after_end(sequences, end_tokens)
        attention = memory.in_caller_order(steps.attention).view(*ended.shape, -1).masked_fill(ended[..., None], 0)
        switch = self.output(steps).switch
        copy_probabilities = None if switch is None else switch.neg().sigmoid().view(ended.shape).masked_fill(ended, 0)
        return Draft(sequences, attention, copy_probabilities)

    def _prepare_generation_config(
        self, generation_config: GenerationConfig | None, **kwargs: Any
    ) -> tuple[GenerationConfig, dict[str, Any]]:
        # To stock `generate`, None means "not given" for some settings and overrides the model's value for others.
        kwargs = {name: value for name, value in kwargs.items() if value is not None or name in ("top_k", "top_p")}
        config, model_kwargs = super()._prepare_generation_config(generation_config, **kwargs)
        # A length given in the call outranks the model's, in whichever of the two ways each is counted.
        layers = (kwargs, vars(generation_config) if generation_config else {}, vars(self.generation_config))
        for limit in (MAXIMUM, MINIMUM):
            vars(config).update(winning_setting(limit, *layers, {"max_new_tokens": DEFAULT_MAX_LENGTH - 1}))
        for name in ("pad_token_id", "eos_token_id", "decoder_start_token_id"):
            if getattr(config, name) is None:
                setattr(config, name, getattr(self.config, name))
        if len(ends := _end_tokens(config)) == 1:  # the Trainer turns one into a list
            config.eos_token_id = ends[0]
        config.suppress_tokens = sorted({*(config.suppress_tokens or ()), *self.config.unwritable_token_ids})
        return config, model_kwargs

    def _prepare_generated_length(self, generation_config: GenerationConfig, **kwargs: Any) -> GenerationConfig:
        # Which length counts is settled above, so there is no conflict to warn of.
        kwargs.update(has_default_max_length=generation_config.max_new_tokens is not None, has_default_min_length=True)
        return super()._prepare_generated_length(generation_config=generation_config, **kwargs)

    @classmethod
    def _supports_default_dynamic_cache(cls) -> bool:
        return False

    def _prepare_cache_for_generation(
        self, generation_config: GenerationConfig, model_kwargs: dict[str, Any], *args: Any, **kwargs: Any
    ) -> None:
        super()._prepare_cache_for_generation(generation_config, model_kwargs, *args, **kwargs)
        if generation_config.use_cache and model_kwargs.get("cache") is None:
            model_kwargs["cache"] = DecoderCache()

    def prepare_inputs_for_generation(
        self,
        input_ids: Tensor,
        encoder_outputs: Memory,
        cache: DecoderCache | None = None,
        use_cache: bool = True,
        decoder_attention_mask: Tensor | None = None,
        output_attentions: bool = False,
        output_hidden_states: bool = False,
        **_loop_details: Any,
    ) -> dict[str, Any]:
        """The arguments of `forward` for one step of a stock loop."""
        return {
            "decoder_input_ids": input_ids[:, cache.get_seq_length() if cache is not None else 0 :],
            "decoder_attention_mask": decoder_attention_mask,
            "encoder_outputs": encoder_outputs,
            "cache": cache,
            "use_cache": use_cache,
            "output_attentions": output_attentions,
            "output_hidden_states": output_hidden_states,
        }


def _drafts_may_choose(config: GenerationConfig) -> bool:
    """A length penalty says how the caller wants beams ranked, and drafts would overrule it."""
    return config.num_beams > 1 and not config.do_sample and config.length_penalty == 1


def _end_tokens(config: GenerationConfig) -> list[int]:
    return torch.as_tensor(config.eos_token_id).flatten().tolist()


def _is_given(option: object) -> bool:
    is_empty = type(option) in (list, LogitsProcessorList, StoppingCriteriaList) and not option
    return not (option is None or option is False or is_empty)


def _sampling(config: GenerationConfig) -> Sampling:
    warpers = []
    if config.temperature != 1.0:
        warpers.append(TemperatureLogitsWarper(config.temperature))
    if config.top_k:
        warpers.append(TopKLogitsWarper(config.top_k))
    if config.top_p is not None and config.top_p < 1.0:
        warpers.append(TopPLogitsWarper(config.top_p))
    return Sampling(config.num_return_sequences, tuple(warpers))
