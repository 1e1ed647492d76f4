"""The model and tokenizer that a run starts from: new ones sized for the data, or a checkpoint to fine-tune."""

import random
from collections.abc import Sequence

import numpy as np
from transformers import AutoConfig, AutoTokenizer, PreTrainedTokenizerBase

from ...data import InputError, Pair
from ...data.errors import reading
from ...data.pairs import text_key
from ...model.configuration_ias import IASConfig
from ...model.presets import PRESETS
from ...modeling_ias import IASForConditionalGeneration
from ...registration import model_source
from ..tokenizer import train_tokenizer
from .options import DEFAULT_PRESET, FitOptions

# The tokenizer learns from a sample, so that a large corpus leaves time for the model.
_TOKENIZER_CHARACTERS = 8_000_000
_CHARACTERS_PER_TEXT = 5000
# A token must occur often for its embedding to be learned, so little text gets a small vocabulary.
_CHARACTERS_PER_VOCABULARY_ENTRY = 500
_SMALLEST_VOCABULARY = 1000
_PLENTY_OF_PAIRS = 50_000


def starting_point(
    pairs: Sequence[Pair], options: FitOptions
) -> tuple[IASForConditionalGeneration, PreTrainedTokenizerBase]:
    usual_dropout = 0.1 if len(pairs) >= _PLENTY_OF_PAIRS else 0.3
    dropout = usual_dropout if options.dropout is None else options.dropout
    if options.model is not None:
        return _load(model_source(options.model), dropout)
    preset = options.preset or DEFAULT_PRESET
    tokenizer = _tokenizer_for(pairs, PRESETS[preset].get("vocab_size", IASConfig.vocab_size))
    config = IASConfig.from_preset(preset, tokenizer=tokenizer, dropout=dropout, reflow_text=True)
    return IASForConditionalGeneration(config), tokenizer


def _load(name: str, dropout: float) -> tuple[IASForConditionalGeneration, PreTrainedTokenizerBase]:
    with reading(name, "give --model the folder or Hub name of an IAS model"):
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        if not isinstance(config, IASConfig):
            raise InputError(f"{name}: is a {config.model_type} model, and --model fine-tunes only IAS models")
        config.dropout = dropout
        model = IASForConditionalGeneration.from_pretrained(name, config=config, dtype="float32")
        return model, AutoTokenizer.from_pretrained(name, trust_remote_code=False)


def _tokenizer_for(pairs: Sequence[Pair], largest_vocabulary: int) -> PreTrainedTokenizerBase:
    characters = sum(min(len(pair.text), _CHARACTERS_PER_TEXT) + len(pair.summary) for pair in pairs)
    sample = random.Random(0).sample(pairs, min(len(pairs), len(pairs) * _TOKENIZER_CHARACTERS // characters + 1))
    # A text and all its summaries make one string, so that a name in both counts once towards becoming a token.
    # Summaries are repeated, since the model's shortlist should hold the words that they need.
    by_text: dict[bytes, list[str]] = {}
    for pair in sample:
        by_text.setdefault(text_key(pair.text), [pair.text[:_CHARACTERS_PER_TEXT]]).extend(4 * [pair.summary])
    texts = [" ".join(parts) for parts in by_text.values()]
    size = np.clip(characters // _CHARACTERS_PER_VOCABULARY_ENTRY, _SMALLEST_VOCABULARY, largest_vocabulary)
    return train_tokenizer(texts, vocab_size=int(size))
