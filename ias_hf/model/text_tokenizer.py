"""The model's own copy of its tokenizer. `generate` is given only ids, but must find words and sentences in them."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer
from transformers import PreTrainedConfig, PreTrainedTokenizerBase
from transformers.utils import cached_file

from .vocabulary import digest

# The copy has a name of its own, so that saving or pushing a model never replaces the user's tokenizer.
COPY_NAME = "tokenizer_ias.json"
_HUB_OPTIONS = ("cache_dir", "force_download", "proxies", "token", "revision", "local_files_only", "subfolder")


def copy_tokenizer(tokenizer: PreTrainedTokenizerBase) -> Tokenizer | None:
    """A copy that neither truncates nor pads, or None for a tokenizer written in Python."""
    backend = getattr(tokenizer, "backend_tokenizer", None)
    return None if backend is None else _plain(Tokenizer.from_str(backend.to_str()))


def load_tokenizer(source: Any, config: PreTrainedConfig, options: Mapping[str, Any]) -> Tokenizer | None:
    """The tokenizer in a checkpoint, if it has one that belongs to the model. `options` are `from_pretrained`'s."""
    hub_options = {name: options[name] for name in _HUB_OPTIONS if options.get(name) is not None}
    for name in ("tokenizer.json", COPY_NAME) if source is not None else ():
        try:
            file = cached_file(source, name, **hub_options)
        except OSError:
            continue
        tokenizer = Tokenizer.from_file(file)
        tokens = list(map(tokenizer.id_to_token, range(tokenizer.get_vocab_size(with_added_tokens=False))))
        if config.tokenizer_fingerprint in (None, digest(tokens)) and len(tokens) <= config.vocab_size:
            return _plain(tokenizer)
    return None


def save_tokenizer(tokenizer: Tokenizer, folder: str | os.PathLike[str]) -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    Path(folder, COPY_NAME).write_text(tokenizer.to_str(), encoding="utf-8")


def _plain(tokenizer: Tokenizer) -> Tokenizer:
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True  # a literal "</s>" in a text is text
    return tokenizer
