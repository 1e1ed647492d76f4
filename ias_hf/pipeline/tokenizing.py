"""From texts to the token ids that a model reads, safely from any number of threads."""

from collections.abc import Callable, Sequence
from typing import Any

from tokenizers import Encoding, Tokenizer, models
from transformers import PreTrainedTokenizerBase

# Prose has fewer characters a token than this. The last tokens before a cut might differ in the whole text.
_CHARACTERS_PER_TOKEN, _UNSETTLED_TOKENS = 5, 16


class TextEncoder:
    """A private copy of a tokenizer, which keeps truncation and padding as state that threads would share."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase) -> None:
        self.version = self.version_of(tokenizer)
        self._truncation_side = tokenizer.truncation_side
        self._backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self._backend.no_truncation()
        self._backend.no_padding()
        self._backend.encode_special_tokens = True  # a literal "</s>" in a text is text
        # T5's kind of vocabulary would still find that token among its pieces.
        is_unigram = isinstance(self._backend.model, models.Unigram)
        self._to_break_up = [token for token in (tokenizer.eos_token, tokenizer.pad_token) if token and is_unigram]

    @staticmethod
    def version_of(tokenizer: PreTrainedTokenizerBase) -> object:
        """Changes when a copy goes out of date."""
        shared = tokenizer.backend_tokenizer
        return id(shared), len(shared.get_added_tokens_decoder()), tokenizer.truncation_side

    def plain_ids(self, text: str) -> list[int]:
        """Without special tokens."""
        return self._backend.encode_batch_fast([text], add_special_tokens=False)[0].ids

    def count_tokens(self, text: str) -> int:
        return len(self.plain_ids(text))

    def encode(self, texts: Sequence[str], max_length: int | None = None, offsets: bool = False) -> list[Encoding]:
        """With special tokens, and cut to `max_length` tokens in all. Character offsets take a little longer."""
        for token in self._to_break_up:
            texts = [text.replace(token, f"{token[0]} {token[1:]}") for text in texts]
        encode_batch = self._backend.encode_batch if offsets else self._backend.encode_batch_fast
        if max_length is None:
            encodings = encode_batch(texts, add_special_tokens=False)
        else:
            room = max_length - self._backend.num_special_tokens_to_add(False)
            if room < 1:
                raise ValueError(f"max_source_length={max_length} leaves no room for the text.")
            encodings = self._encode_enough(encode_batch, texts, room + _UNSETTLED_TOKENS)
            for encoding in encodings:
                encoding.truncate(min(room, len(encoding)), direction=self._truncation_side)
        return [self._backend.post_process(encoding) for encoding in encodings]

    def _encode_enough(self, encode_batch: Callable[..., Any], texts: Sequence[str], count: int) -> list[Encoding]:
        """Encode each text's opening words if they make `count` tokens, and all of it otherwise."""
        ends = [
            text.find(" ", _CHARACTERS_PER_TOKEN * count) if self._truncation_side == "right" else -1 for text in texts
        ]
        openings = [text if end < 0 else text[:end] for text, end in zip(texts, ends, strict=True)]
        encodings = encode_batch(openings, add_special_tokens=False)
        too_short = [at for at, end in enumerate(ends) if end >= 0 and len(encodings[at]) < count]
        wholes = encode_batch([texts[at] for at in too_short], add_special_tokens=False)
        for at, whole in zip(too_short, wholes, strict=True):
            encodings[at] = whole
        return encodings
