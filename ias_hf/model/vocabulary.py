"""What ties a model to its tokenizer: the special tokens that it needs, and a check that the two belong together."""

import hashlib
import json
from typing import Any

from transformers import PreTrainedConfig, PreTrainedTokenizerBase


def vocabulary_settings(tokenizer: PreTrainedTokenizerBase) -> dict[str, Any]:
    """The config's fields for a new model. Gives the tokenizer the end and padding tokens that it lacks."""
    if tokenizer.eos_token is None:  # BERT
        if tokenizer.sep_token is None:
            raise ValueError("The tokenizer has no eos_token or sep_token to end a summary with.")
        tokenizer.eos_token = tokenizer.sep_token
    if tokenizer.pad_token is None:  # GPT-2
        tokenizer.pad_token = tokenizer.eos_token
    if tokenizer.eos_token_id not in tokenizer("")["input_ids"]:  # GPT-2, whose labels would never teach it to stop
        tokenizer.add_eos_token = True
    return {
        "vocab_size": len(tokenizer),
        "pad_token_id": tokenizer.pad_token_id,
        "eos_token_id": tokenizer.eos_token_id,
        "decoder_start_token_id": tokenizer.pad_token_id,
        "unk_token_id": tokenizer.unk_token_id,
        "tokenizer_fingerprint": fingerprint(tokenizer),
    }


def fingerprint(tokenizer: PreTrainedTokenizerBase) -> str:
    """A digest of which token each id means. Tokens added later leave it as it is."""
    return digest(tokenizer.convert_ids_to_tokens(list(range(tokenizer.vocab_size))))


def digest(tokens: list[str | None]) -> str:
    """The `tokenizer_fingerprint` of a vocabulary, given in the order of its ids."""
    return hashlib.sha256(json.dumps(tokens).encode()).hexdigest()[:16]


def check_tokenizer(config: PreTrainedConfig, tokenizer: PreTrainedTokenizerBase) -> None:
    """Raise a `ValueError` if an IAS model would misread this tokenizer's ids."""
    if config.tokenizer_fingerprint not in (None, fingerprint(tokenizer)):
        raise ValueError(
            "The tokenizer is not the one that this model was built for: its vocabulary does not match the config's "
            "tokenizer_fingerprint. Load both from the same checkpoint."
        )
    if len(tokenizer) > config.vocab_size:
        raise ValueError(
            f"The tokenizer has {len(tokenizer)} tokens, but the model's vocab_size is {config.vocab_size}. "
            "If you added tokens, call model.resize_token_embeddings(len(tokenizer))."
        )
    if tokenizer.eos_token_id not in (None, config.eos_token_id):
        raise ValueError(
            f"The tokenizer's eos_token_id is {tokenizer.eos_token_id}, but the model's is {config.eos_token_id}."
        )
