"""Which grain a call asks for, and what its options mean for the choice of sentences."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

from transformers import GenerationConfig, PreTrainedConfig

from ..compat import default_generation_settings
from ..generation.lengths import MAXIMUM, MINIMUM, new_tokens
from ..generation.mixin import DEFAULT_MAX_LENGTH, MOST_SEQUENCES

LENGTH_OPTIONS = ("max_words", "num_sentences", "ratio")
# Arguments of `generate` that suit both grains, and have no bearing on which sentences are chosen.
_NEUTRAL = {
    *("input_ids", "attention_mask", "labels", "token_type_ids", "tokenizer", "streamer", "return_dict_in_generate"),
    *(
        "stopping_criteria",
        "early_stopping",
        "use_cache",
        "synced_gpus",
        "pad_token_id",
        "bos_token_id",
        "transformers_version",
    ),
}


@dataclass(frozen=True)
class SentenceOptions:
    """The options of one call. Those that `GenerationConfig` has mean the same, with sentences in place of tokens.

    Attributes:
        max_words: The most words in a summary.
        num_sentences: How many sentences it has, if the text has that many to offer.
        ratio: The most words, as a share of the text's.
        min_tokens, max_tokens: Its length in tokens, without the start and end token.
        no_repeat_ngram_size: No two chosen sentences share that many words in a row.
    """

    max_words: int | None = None
    num_sentences: int | None = None
    ratio: float | None = None
    min_tokens: int | None = None
    max_tokens: int | None = None
    num_iterations: int | None = None
    num_beams: int = 1
    num_return_sequences: int = 1
    length_penalty: float = 1.0
    no_repeat_ngram_size: int = 0
    do_sample: bool = False
    temperature: float = 1.0
    top_k: int = 0
    top_p: float = 1.0

    def __post_init__(self) -> None:
        for name in ("max_words", "num_sentences", "num_beams", "num_return_sequences"):
            value = getattr(self, name)
            if value is not None and (not isinstance(value, Integral) or isinstance(value, bool) or int(value) < 1):
                raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}.")
        if self.ratio is not None and not (isinstance(self.ratio, Real) and 0 < self.ratio <= 1):
            raise ValueError(f"ratio must be above 0 and at most 1, not {self.ratio!r}.")
        if self.max_tokens is not None and self.max_tokens < 0:
            raise ValueError("max_new_tokens must be at least 1, and max_length at least 2.")
        if self.no_repeat_ngram_size < 0 or not math.isfinite(self.length_penalty):
            raise ValueError("no_repeat_ngram_size must not be negative, and length_penalty must be finite.")
        if max(self.num_beams, self.num_return_sequences) > MOST_SEQUENCES:
            raise ValueError(f"num_beams and num_return_sequences can be at most {MOST_SEQUENCES}.")


_SEARCH_OPTIONS = {field.name for field in fields(SentenceOptions)} - {"min_tokens", "max_tokens"}


def sentence_options(
    config: PreTrainedConfig, model_settings: GenerationConfig, *layers: Mapping[str, Any]
) -> SentenceOptions | None:
    """The options for choosing sentences, or None if the call is to rewrite word by word.

    Args:
        config, model_settings: The model's config and generation config.
        layers: The caller's options, from the highest rank down. They may hold `rewrite` and a `generation_config`.
    """
    # The checkpoint chose these values of its generation config for writing word by word.
    for_rewriting = getattr(config, "rewrite_settings", None) or {"max_length": DEFAULT_MAX_LENGTH}
    ranked = []
    for layer in layers:
        ranked.append({name: value for name, value in layer.items() if value is not None})
        if (settings := ranked[-1].pop("generation_config", None)) is not None:
            is_the_models = for_rewriting.items() <= vars(settings).items()
            ranked.append(_values(settings, for_rewriting if is_the_models else {}))
    ranked.append(_values(model_settings, for_rewriting))
    # The grain that a call asks for replaces the one that its pipeline was built for.
    outranked = LENGTH_OPTIONS if ranked[0].get("rewrite") else ["rewrite"] * bool(ranked[0].keys() & LENGTH_OPTIONS)
    ranked[1:] = [{name: value for name, value in layer.items() if name not in outranked} for layer in ranked[1:]]
    given = {name: value for layer in reversed(ranked) for name, value in layer.items()}
    rewrite = given.pop("rewrite", None)
    needs_sentences = [name for name in (*LENGTH_OPTIONS, "return_sources") if given.get(name, False) is not False]
    if rewrite is False:
        needs_sentences.insert(0, "rewrite=False")

    if not getattr(config, "use_sentence_pointer", False):
        if needs_sentences:
            raise ValueError(
                f"{needs_sentences[0]} needs a model that chooses sentences, and this one only writes word by word. "
                "Set its length with max_new_tokens."
            )
        return None
    needs_words = ["rewrite=True"] * bool(rewrite) + [name for name in given if _is_for_words(name, given, config)]
    if needs_words and needs_sentences:
        raise ValueError(
            f"{needs_words[0]} applies only to writing word by word, and {needs_sentences[0]} only to choosing "
            "sentences. Leave one of them out."
        )
    if needs_words and not config.can_rewrite:
        raise ValueError(
            f"{needs_words[0]} needs writing word by word, but this model learned only to choose sentences."
        )
    if needs_words or (config.rewrite and not needs_sentences):
        return None
    # The three lengths are alternatives, so a call's replaces a pipeline's.
    lengths = next((layer for layer in ranked if layer.keys() & LENGTH_OPTIONS), {})
    options = {
        name: given[name] for name in given.keys() & _SEARCH_OPTIONS if name in lengths or name not in LENGTH_OPTIONS
    }
    least, most = new_tokens(MINIMUM, *ranked), new_tokens(MAXIMUM, *ranked)
    return SentenceOptions(**options, min_tokens=least or None, max_tokens=None if most is None else most - 1)


def _values(settings: GenerationConfig, skipped: Mapping[str, Any]) -> dict[str, Any]:
    values = vars(settings).items()
    return {name: value for name, value in values if name[0] != "_" and value not in (None, skipped.get(name))}


def _is_for_words(name: str, given: Mapping[str, Any], config: PreTrainedConfig) -> bool:
    if name in _SEARCH_OPTIONS or name in _NEUTRAL or name in (*MAXIMUM, *MINIMUM, "return_sources"):
        return False
    value = given[name]
    if name in ("eos_token_id", "decoder_start_token_id"):
        return value not in (getattr(config, name), [getattr(config, name)])
    if isinstance(value, Real | str):
        return value is not False and value != default_generation_settings().get(name)
    return not (isinstance(value, list | tuple) and not value)
