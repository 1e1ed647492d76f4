"""The settings of every model in this package."""

import dataclasses
import difflib
from typing import Any, Self

from transformers import PreTrainedConfig, PreTrainedTokenizerBase

from .presets import PRESETS

FORMAT_VERSION = 1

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
)
_NEEDS = {
    "use_pointer": "use_attention",
    "use_coverage": "use_attention",
    "input_feeding": "use_attention",
    "use_match_bonus": "use_attention",
    "use_salience": "use_attention",
    "shortlist_size": "use_pointer",
}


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
    use_pointer: bool = True
    use_coverage: bool = True
    coverage_loss_weight: float = 1.0
    dropout: float = 0.0

    gate_position: str | None = "embeddings"  # Eq. 14-15; "states" is Algorithm 1's reading, None the paper's K = 0
    num_iterations: int = 3
    max_draft_length: int = 100

    # Beyond the papers, and off in their presets.
    vary_iterations: bool = False
    shortlist_size: int | None = None
    num_clusters: int = 256
    use_match_bonus: bool = False
    use_source_features: bool = False
    use_salience: bool = False
    reflow_text: bool = False

    pad_token_id: int = 0
    eos_token_id: int = 1
    decoder_start_token_id: int = 0
    unk_token_id: int | None = None
    is_encoder_decoder: bool = True
    format_version: int = FORMAT_VERSION

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        self.check()

    @classmethod
    def from_preset(cls, name: str, tokenizer: PreTrainedTokenizerBase | None = None, **overrides: Any) -> Self:
        """Build a named configuration, sized for `tokenizer`. Any field can be overridden."""
        if name not in PRESETS:
            raise ValueError(f"Unknown preset {name!r}. Choose from {', '.join(PRESETS)}.")
        known = [field.name for field in dataclasses.fields(cls)]
        for setting in overrides.keys() - known:
            hint = "".join(f" Did you mean {match!r}?" for match in difflib.get_close_matches(setting, known, n=1))
            raise ValueError(f"Unknown setting {setting!r}.{hint}")

        vocabulary = _vocabulary_settings(tokenizer) if tokenizer is not None else {}
        config = cls(**{**PRESETS[name], "shortlist_size": None, **vocabulary, **overrides})
        # The preset's shortlist is only a saving, so it gives way where it cannot apply.
        shortlist_size = PRESETS[name].get("shortlist_size")
        if shortlist_size and "shortlist_size" not in overrides and config.use_pointer:
            config.shortlist_size = shortlist_size if config._fits_shortlist(shortlist_size) else None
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

    def check(self) -> None:
        """Raise a `ValueError` that names the first impossible setting."""
        if self.format_version > FORMAT_VERSION:
            raise ValueError(
                f"This checkpoint has format_version {self.format_version}, but this ias_hf reads up to "
                f"{FORMAT_VERSION}. Upgrade ias_hf."
            )
        for name in _COUNTS:
            _check_count(name, getattr(self, name))
        for name, needed in _NEEDS.items():
            if getattr(self, name) and not getattr(self, needed):
                raise ValueError(f"{name} needs {needed}=True.")
        for name in ("pad_token_id", "eos_token_id", "decoder_start_token_id"):
            if getattr(self, name) not in range(self.vocab_size):
                raise ValueError(f"{name}={getattr(self, name)!r} is not an id below vocab_size={self.vocab_size}.")
        if self.gate_position not in ("embeddings", "states", None):
            raise ValueError(f"gate_position must be 'embeddings', 'states' or None, not {self.gate_position!r}.")
        self.check_iterations(self.num_iterations)
        if not 0 <= self.dropout < 1:
            raise ValueError(f"dropout must be at least 0 and below 1, not {self.dropout}.")
        if self.coverage_loss_weight < 0:
            raise ValueError(f"coverage_loss_weight must not be negative, but is {self.coverage_loss_weight}.")
        if not self.bidirectional and self.encoder_size != self.decoder_size:
            raise ValueError("A one-way encoder hands over its last state, so encoder_size must equal decoder_size.")
        if self.shortlist_size is not None and not self._fits_shortlist(self.shortlist_size):
            raise ValueError(f"shortlist_size={self.shortlist_size} must hold the special ids and be below vocab_size.")

    def check_iterations(self, num_iterations: int) -> None:
        """Raise a `ValueError` unless this model can make that many passes."""
        _check_count("num_iterations", num_iterations)
        if num_iterations > 1 and self.gate_position is None:
            raise ValueError(f"num_iterations={num_iterations} needs a gate, but gate_position is None.")

    def _fits_shortlist(self, size: int) -> bool:
        return max([self.eos_token_id, *self.unwritable_token_ids]) < size < self.vocab_size


def _check_count(name: str, value: object) -> None:
    if not isinstance(value, int) or isinstance(value, bool) or value < 1:
        raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}.")


def _vocabulary_settings(tokenizer: PreTrainedTokenizerBase) -> dict[str, Any]:
    def first_of(*tokens: int | None) -> int | None:
        return next((token for token in tokens if token is not None), None)

    end = first_of(tokenizer.eos_token_id, tokenizer.sep_token_id)
    if end is None:
        raise ValueError("The tokenizer has no eos_token or sep_token to end a summary with.")
    pad = first_of(tokenizer.pad_token_id, end)
    return {
        "vocab_size": len(tokenizer),
        "pad_token_id": pad,
        "eos_token_id": end,
        "decoder_start_token_id": pad,
        "unk_token_id": tokenizer.unk_token_id,
    }
