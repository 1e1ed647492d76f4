"""The settings of every model in this package."""

import copy
import dataclasses
import difflib
import os
from collections.abc import Iterable
from typing import Any, Self

from transformers import PreTrainedConfig, PreTrainedTokenizerBase

from .presets import PRESETS
from .remote_code import CODE_SETTINGS, IS_REMOTE, travels_with_code, write_code
from .vocabulary import vocabulary_settings

FORMAT_VERSION = 2
MOST_ITERATIONS = 16

_COUNTS = (
    "vocab_size",
    "embedding_size",
    "encoder_size",
    "encoder_layers",
    "decoder_size",
    "attention_size",
    "num_iterations",
    "max_draft_length",
    "num_clusters",
    "sentence_vocab_size",
    "sentence_embedding_size",
    "sentence_encoder_size",
    "sentence_iterations",
    "summary_words",
)
_NEEDS = {
    "use_pointer": "use_attention",
    "use_coverage": "use_attention",
    "input_feeding": "use_attention",
    "use_match_bonus": "use_attention",
    "use_salience": "use_attention",
    "shortlist_size": "use_pointer",
    "compress_sentences": "use_pointer",
}
# Settings that transformers and its scripts put on any config, and that only resemble ours.
_LOOKALIKES = {"bos_token_id", "sep_token_id", "forced_bos_token_id", "forced_eos_token_id"}


class IASConfig(PreTrainedConfig):
    """Settings of `IASForConditionalGeneration`. The defaults are the IAS paper's; `docs/model.md` explains each."""

    model_type = "ias"
    keys_to_ignore_at_inference = [
        "cache",
        "label_log_probs",
        "sampled_log_probs",
        "likelihood_loss",
        "coverage_loss",
        "salience_loss",
        "num_pairs",
        "cross_attentions",
        "decoder_hidden_states",
        "encoder_hidden_states",
    ]

    vocab_size: int = 50_000
    embedding_size: int = 256
    share_embeddings: bool = True
    tie_word_embeddings: bool = False
    encoder_size: int = 256  # for each direction
    encoder_layers: int = 1
    bidirectional: bool = True
    decoder_size: int = 256
    input_feeding: bool = True
    use_attention: bool = True
    attention_size: int = 256
    output_size: int | None = None  # of O_t in Eq. 8; by default the embedding size
    use_pointer: bool = True
    use_coverage: bool = True
    coverage_loss_weight: float = 1.0
    dropout: float = 0.0

    gate_position: str | None = "embeddings"  # Eq. 14-15; "states" is Algorithm 1's reading, None the paper's K = 0
    num_iterations: int = 3
    max_draft_length: int = 100

    # Beyond the papers, and off in their presets.
    vary_iterations: bool = False
    num_sampled_drafts: int = 0
    shortlist_size: int | None = None
    num_clusters: int = 256
    use_match_bonus: bool = False
    use_source_features: bool = False
    use_salience: bool = False
    reflow_text: bool = False
    compress_sentences: bool = False  # each rewritten sentence is one source sentence with parts left out

    # The sentence grain.
    use_sentence_pointer: bool = False
    rewrite: bool = True  # the default grain: word by word, or else whole sentences
    can_rewrite: bool = True  # false where only the sentence pointer was trained
    sentence_vocab_size: int = 24_000
    sentence_embedding_size: int = 64
    sentence_encoder_size: int = 64  # for each direction
    sentence_iterations: int = 1
    summary_words: int = 90  # the default budget for a text of 700 words
    short_text_words: int = 0  # a text of up to so many words always keeps its opening sentence
    rewrite_settings: dict | None = None  # the generation config's values that were chosen for rewriting alone

    pad_token_id: int = 0
    eos_token_id: int = 1
    decoder_start_token_id: int = 0
    unk_token_id: int | None = None
    tokenizer_fingerprint: str | None = None
    is_encoder_decoder: bool = True
    format_version: int = FORMAT_VERSION

    def __post_init__(self, **kwargs: Any) -> None:
        self._check_format()
        self.format_version = FORMAT_VERSION  # format 1 lacks only fields whose defaults describe it
        self._refuse_misspellings(kwargs)
        if not IS_REMOTE:  # `pipeline` would ask to run the checkpoint's code, though ours is here
            kwargs = {name: value for name, value in kwargs.items() if name not in CODE_SETTINGS}
        super().__post_init__(**kwargs)
        self.check()

    @classmethod
    def from_dict(cls, config_dict: dict[str, Any], **kwargs: Any) -> Any:
        """Where `from_pretrained`'s overrides arrive. Stock code would drop a misspelt one silently."""
        cls._refuse_misspellings(kwargs)
        return super().from_dict(config_dict, **kwargs)

    def save_pretrained(self, save_directory: str | os.PathLike[str], push_to_hub: bool = False, **kwargs: Any) -> None:
        """Save a model's config with the code that runs it. Every way of saving or pushing a model comes by here."""
        saved = copy.copy(self)
        if travels_with_code(self.architectures):
            write_code(os.fspath(save_directory))
            saved.update({**CODE_SETTINGS, "_auto_class": None})  # stock code would name modules of its own choice
        PreTrainedConfig.save_pretrained(saved, save_directory, push_to_hub, **kwargs)

    @classmethod
    def from_preset(cls, name: str, tokenizer: PreTrainedTokenizerBase | None = None, **overrides: Any) -> Self:
        """Build a named configuration, sized for `tokenizer`. Any field can be overridden.

        A tokenizer that lacks a padding token or does not end its texts, as GPT-2's, is completed in place.
        """
        if name not in PRESETS:
            raise ValueError(f"Unknown preset {name!r}. Choose from {', '.join(PRESETS)}.")
        cls._refuse_misspellings(overrides)
        for setting in overrides.keys() - {field.name for field in dataclasses.fields(cls)}:
            raise ValueError(f"Unknown setting {setting!r}.")

        vocabulary = vocabulary_settings(tokenizer) if tokenizer is not None else {}
        settings = {**PRESETS[name], "shortlist_size": None, **vocabulary, **overrides}
        config = cls(**{"sentence_vocab_size": settings.get("vocab_size", cls.vocab_size), **settings})
        # The preset's shortlist is only a saving, so it gives way where it cannot apply.
        shortlist_size = PRESETS[name].get("shortlist_size")
        if shortlist_size and "shortlist_size" not in overrides and config.use_pointer:
            fits = config._fits_shortlist(shortlist_size, config.vocab_size)
            config.shortlist_size = shortlist_size if fits else None
        return config

    @property
    def memory_size(self) -> int:
        """H, the width of the encoder's states (Eq. 3)."""
        return self.encoder_size * (2 if self.bidirectional else 1)

    @property
    def unwritable_token_ids(self) -> list[int]:
        """Tokens that no draft or summary may hold."""
        special = (self.pad_token_id, self.decoder_start_token_id, self.unk_token_id)
        return sorted({token for token in special if token is not None and token != self.eos_token_id})

    def note_training(self, rewrite: bool) -> None:
        """Make the grain that is being trained the default. What it learns replaces the rules made for it."""
        self.rewrite, self.can_rewrite = rewrite, self.can_rewrite or rewrite
        self.compress_sentences = self.compress_sentences and not rewrite
        self.short_text_words = self.short_text_words if rewrite else 0

    def check(self) -> None:
        """Raise a `ValueError` that names the first impossible setting."""
        self._check_format()
        for field in dataclasses.fields(IASConfig):
            value = getattr(self, field.name)
            if field.name in IASConfig.__annotations__ and not _is_of_type(value, field.type):
                raise ValueError(f"{field.name} must be {getattr(field.type, '__name__', field.type)}, not {value!r}.")
        for name in _COUNTS:
            _check_count(name, getattr(self, name))
        for name, needed in _NEEDS.items():
            if getattr(self, name) and not getattr(self, needed):
                raise ValueError(f"{name} needs {needed}=True.")
        self.check_vocab_size(self.vocab_size)
        if self.gate_position not in ("embeddings", "states", None):
            raise ValueError(f"gate_position must be 'embeddings', 'states' or None, not {self.gate_position!r}.")
        self.check_iterations(self.num_iterations)
        self.check_iterations(self.sentence_iterations, for_sentences=True)
        if not self.rewrite and not self.use_sentence_pointer:
            raise ValueError("rewrite=False needs use_sentence_pointer=True.")
        if self.num_sampled_drafts != 0:
            _check_count("num_sampled_drafts", self.num_sampled_drafts)
        if self.output_size is not None:
            _check_count("output_size", self.output_size)
            if self.tie_word_embeddings and self.output_size != self.embedding_size:
                raise ValueError("tie_word_embeddings needs output_size to equal embedding_size.")
        if not 0 <= self.dropout < 1:
            raise ValueError(f"dropout must be at least 0 and below 1, not {self.dropout}.")
        if self.coverage_loss_weight < 0:
            raise ValueError(f"coverage_loss_weight must not be negative, but is {self.coverage_loss_weight}.")
        if not self.bidirectional and self.encoder_size != self.decoder_size:
            raise ValueError("A one-way encoder hands over its last state, so encoder_size must equal decoder_size.")

    def check_vocab_size(self, vocab_size: int) -> None:
        """Raise a `ValueError` unless that many tokens hold the special ones and the shortlist."""
        for name in ("pad_token_id", "eos_token_id", "decoder_start_token_id"):
            if getattr(self, name) not in range(vocab_size):
                raise ValueError(f"{name}={getattr(self, name)!r} is not an id below vocab_size={vocab_size}.")
        if self.shortlist_size is not None and not self._fits_shortlist(self.shortlist_size, vocab_size):
            raise ValueError(f"shortlist_size={self.shortlist_size} must hold the special ids and be below vocab_size.")

    def check_iterations(self, num_iterations: int, for_sentences: bool = False) -> None:
        """Raise a `ValueError` unless this model can make that many passes."""
        _check_count("num_iterations", num_iterations)
        if num_iterations > MOST_ITERATIONS:
            raise ValueError(f"num_iterations can be at most {MOST_ITERATIONS}, not {num_iterations}.")
        if num_iterations > 1 and self.gate_position is None and not for_sentences:
            raise ValueError(f"num_iterations={num_iterations} needs a gate, but gate_position is None.")

    def _fits_shortlist(self, size: int, vocab_size: int) -> bool:
        return max([self.eos_token_id, *self.unwritable_token_ids]) < size < vocab_size

    def _check_format(self) -> None:
        _check_count("format_version", self.format_version)
        if self.format_version > FORMAT_VERSION:
            raise ValueError(
                f"This checkpoint has format_version {self.format_version}, but this ias_hf reads up to "
                f"{FORMAT_VERSION}. Upgrade ias_hf."
            )

    @classmethod
    def _refuse_misspellings(cls, names: Iterable[str]) -> None:
        """Names unlike any of ours pass, since users and tools keep notes of their own in a config."""
        for name in set(names) - {field.name for field in dataclasses.fields(cls)} - _LOOKALIKES:
            for match in difflib.get_close_matches(name, IASConfig.__annotations__, n=1, cutoff=0.8):
                raise ValueError(f"Unknown setting {name!r}. Did you mean {match!r}?")


def _is_of_type(value: object, kind: Any) -> bool:
    return isinstance(value, int | float if kind is float else kind)


def _check_count(name: str, value: object) -> None:
    if not isinstance(value, int) or isinstance(value, bool) or value < 1:
        raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}.")
