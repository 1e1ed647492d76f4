"""The model and tokenizer that a run starts from: the bundled ones, a user's choice, or new ones sized for the data."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer
from transformers import (
    AutoConfig,
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    PreTrainedConfig,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)

from ...data import InputError, Pair
from ...data.errors import reading
from ...data.pairs import text_key
from ...model.configuration_ias import IASConfig
from ...model.presets import PRESETS
from ...modeling_ias import IASForConditionalGeneration
from ...pipeline.language import is_foreign
from ...registration import DEFAULT_MODEL, model_source
from ..tokenizer import train_tokenizer
from .grain import Grain, choose_grain
from .options import DEFAULT_PRESET, FitOptions

# The tokenizer learns from a sample, so that a large corpus or a small budget leaves time for the model.
_TOKENIZER_CHARACTERS, _TOKENIZER_CHARACTERS_PER_SECOND = 8_000_000, 25_000
_CHARACTERS_PER_TEXT = 5000
# A token must occur often for its embedding to be learned, so little text gets a small vocabulary.
_CHARACTERS_PER_VOCABULARY_ENTRY = 500
_SMALLEST_VOCABULARY = 1000
_PLENTY_OF_PAIRS = 50_000
# The language is judged on groups of pairs, since one may be too short to tell.
_LANGUAGE_GROUPS, _PAIRS_PER_GROUP, _CHARACTERS_PER_SIDE, _TOLERATED_FOREIGN_SHARE = 50, 4, 250, 0.2
# What T5, BART and their relatives call the dropout between layers.
_DROPOUT_NAMES = ("dropout", "dropout_rate", "hidden_dropout_prob")
_MODEL_REMEDY = "give --model the folder or Hub name of an encoder-decoder model, such as google-t5/t5-small"


class StartingPoint(NamedTuple):
    """What a run trains, and why."""

    model: PreTrainedModel
    tokenizer: PreTrainedTokenizerBase
    source: str | None  # the checkpoint, or None for a new model
    reason: str
    grain: Grain


def starting_point(pairs: Sequence[Pair], options: FitOptions) -> StartingPoint:
    """Load or build the model that the options ask for, or else the one that suits the training `pairs`."""
    if options.model is not None:
        return _load(model_source(options.model), f"Starting from {options.model}.", pairs, options)
    if options.preset is not None:
        return _build(options.preset, f"Starting a new {options.preset} model, as --preset asks.", pairs, options)
    if _foreign_share(pairs) > _TOLERATED_FOREIGN_SHARE:
        reason = "Starting a new model, since the bundled one does not know the language of these pairs."
        return _build(DEFAULT_PRESET, reason, pairs, options)
    reason = "Starting from the bundled model, which knows the language of these pairs (--preset starts a new one)."
    return _load(DEFAULT_MODEL, reason, pairs, options)


def _foreign_share(pairs: Sequence[Pair]) -> float:
    """How much of the data the bundled tokenizer would have to spell out."""
    tokenizer = Tokenizer.from_file(str(Path(DEFAULT_MODEL, "tokenizer.json")))
    chance, foreign = random.Random(0), 0
    for _ in range(_LANGUAGE_GROUPS):
        group = chance.choices(pairs, k=_PAIRS_PER_GROUP)
        text = " ".join(side[:_CHARACTERS_PER_SIDE] for pair in group for side in (pair.text, pair.summary))
        foreign += is_foreign(text, lambda words: len(tokenizer.encode(words, add_special_tokens=False)))
    return foreign / _LANGUAGE_GROUPS


def _load(source: str, reason: str, pairs: Sequence[Pair], options: FitOptions) -> StartingPoint:
    with reading(source, _MODEL_REMEDY):
        config = AutoConfig.from_pretrained(source, trust_remote_code=False)
        if not config.is_encoder_decoder:
            raise InputError(
                f"{source}: is a {config.model_type} model, which has no decoder or no encoder; {_MODEL_REMEDY}"
            )
        has_pointer = getattr(config, "use_sentence_pointer", False)
        if options.rewrite is False and not has_pointer:
            raise InputError(f"{source}: cannot choose sentences; leave out --no-rewrite, or pass --preset ias-small")
        _set_dropout(config, pairs, options)
        model = AutoModelForSeq2SeqLM.from_pretrained(source, config=config, dtype="float32", trust_remote_code=False)
        tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    if not isinstance(config, IASConfig):
        # A Transformer's embeddings are a large share of each step's cost, and fine-tuning has little to teach them.
        model.get_input_embeddings().requires_grad_(False)
    return StartingPoint(model, tokenizer, source, reason, _grain(pairs, options, has_pointer))


def _build(preset: str, reason: str, pairs: Sequence[Pair], options: FitOptions) -> StartingPoint:
    grain = _grain(pairs, options, has_pointer=preset == DEFAULT_PRESET)  # the papers' models only rewrite
    tokenizer = _tokenizer_for(pairs, PRESETS[preset].get("vocab_size", IASConfig.vocab_size), options.max_seconds)
    config = IASConfig.from_preset(
        preset, tokenizer=tokenizer, reflow_text=True, use_sentence_pointer=not grain.rewrite, rewrite=grain.rewrite
    )
    if not grain.rewrite:
        config.can_rewrite = False  # its word decoder stays untrained
    _set_dropout(config, pairs, options)
    return StartingPoint(IASForConditionalGeneration(config), tokenizer, None, reason, grain)


def _grain(pairs: Sequence[Pair], options: FitOptions, has_pointer: bool) -> Grain:
    if options.rewrite is not None:
        return Grain(options.rewrite, f"--{'' if options.rewrite else 'no-'}rewrite asks for that")
    return choose_grain(pairs) if has_pointer else Grain(True, "this model has no other way to write")


def _set_dropout(config: PreTrainedConfig, pairs: Sequence[Pair], options: FitOptions) -> None:
    # In minutes a Transformer sees few pairs twice, and on a CPU its dropout is slow.
    usual = 0.0 if not isinstance(config, IASConfig) else 0.1 if len(pairs) >= _PLENTY_OF_PAIRS else 0.3
    for part in (config, getattr(config, "encoder", None), getattr(config, "decoder", None)):
        for name in _DROPOUT_NAMES:
            if hasattr(part, name):
                setattr(part, name, usual if options.dropout is None else float(options.dropout))


def _tokenizer_for(pairs: Sequence[Pair], largest_vocabulary: int, seconds: float) -> PreTrainedTokenizerBase:
    characters = sum(min(len(pair.text), _CHARACTERS_PER_TEXT) + len(pair.summary) for pair in pairs)
    affordable = min(_TOKENIZER_CHARACTERS, _TOKENIZER_CHARACTERS_PER_SECOND * seconds)
    sample = random.Random(0).sample(pairs, min(len(pairs), int(len(pairs) * affordable / characters) + 1))
    # A text and all its summaries make one string, so that a name in both counts once towards becoming a token.
    # Summaries are repeated, since the model's shortlist should hold the words that they need.
    by_text: dict[bytes, list[str]] = {}
    for pair in sample:
        by_text.setdefault(text_key(pair.text), [pair.text[:_CHARACTERS_PER_TEXT]]).extend(4 * [pair.summary])
    size = np.clip(characters // _CHARACTERS_PER_VOCABULARY_ENTRY, _SMALLEST_VOCABULARY, largest_vocabulary)
    return train_tokenizer([" ".join(parts) for parts in by_text.values()], vocab_size=int(size))
