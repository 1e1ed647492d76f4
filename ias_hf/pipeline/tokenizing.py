"""From texts to the token ids that a model reads, safely from any number of threads and in bounded memory."""

from collections.abc import Sequence
from typing import NamedTuple

from tokenizers import Encoding, models
from transformers import PreTrainedTokenizerBase

from ..model.text_tokenizer import copy_tokenizer

# Prose has fewer characters a token than the first, and hardly any text more than the second.
_USUAL_CHARACTERS, _MOST_CHARACTERS = 5, 500
# The last tokens before a cut might differ in the whole text.
_UNSETTLED_TOKENS = 16


class _Ids(NamedTuple):
    """Stands for an `Encoding` where the tokenizer is written in Python, as ByT5's is."""

    ids: list[int]
    offsets: tuple[()] = ()


class TextEncoder:
    """A private copy of a tokenizer, which keeps truncation and padding as state that threads would share."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase) -> None:
        self.version = self.version_of(tokenizer)
        self._tokenizer, self._keeps_start = tokenizer, tokenizer.truncation_side == "right"
        self._backend = copy_tokenizer(tokenizer)
        # T5's kind of vocabulary would still find a literal "</s>" among its pieces.
        is_unigram = self._backend is not None and isinstance(self._backend.model, models.Unigram)
        self._to_break_up = [token for token in (tokenizer.eos_token, tokenizer.pad_token) if token and is_unigram]

    @staticmethod
    def version_of(tokenizer: PreTrainedTokenizerBase) -> object:
        """Changes when a copy goes out of date, as after adding tokens or setting mBART's `src_lang`."""
        shared = getattr(tokenizer, "backend_tokenizer", None)
        state = shared and (len(shared.get_added_tokens_decoder()), str(shared.post_processor))
        return id(shared), state, tokenizer.truncation_side

    def plain_ids(self, text: str) -> list[int]:
        """Without special tokens."""
        if self._backend is None:
            return self._tokenizer(text, add_special_tokens=False, split_special_tokens=True)["input_ids"]
        return self._backend.encode_batch_fast([text], add_special_tokens=False)[0].ids

    def count_tokens(self, text: str) -> int:
        return len(self.plain_ids(text))

    def encode(
        self, texts: Sequence[str], max_length: int | None = None, offsets: bool = False
    ) -> Sequence[Encoding | _Ids]:
        """With special tokens, and cut to `max_length` tokens in all. Character offsets take a little longer."""
        if self._backend is None:
            kept = [self._kept(text, _MOST_CHARACTERS * max_length) for text in texts] if max_length else texts
            cut = {"truncation": bool(max_length), "max_length": max_length, "split_special_tokens": True}
            return [_Ids(self._tokenizer(text, **cut)["input_ids"]) for text in kept]
        for token in self._to_break_up:
            texts = [text.replace(token, f"{token[0]} {token[1:]}") for text in texts]
        if max_length is None:
            encodings = self._encode(texts, offsets)
        else:
            encodings = [encoding for encoding, _ in self._encode_cut(texts, max_length, offsets)]
        return [self._backend.post_process(encoding) for encoding in encodings]

    def kept_spans(self, texts: Sequence[str], max_length: int) -> list[tuple[int, int]]:
        """The characters of each text that cutting it to `max_length` tokens keeps."""
        return [
            (start + encoding.offsets[0][0], start + encoding.offsets[-1][1]) if len(encoding) else (0, 0)
            for encoding, start in self._encode_cut(texts, max_length, offsets=True)
        ]

    def _encode_cut(self, texts: Sequence[str], max_length: int, offsets: bool) -> list[tuple[Encoding, int]]:
        """Tokenize little more than is kept. Each encoding comes with the offset that its own are counted from."""
        assert self._backend is not None
        room = max_length - self._backend.num_special_tokens_to_add(False)
        if room < 1:
            raise ValueError(f"max_source_length={max_length} leaves no room for the text.")
        count, results, pending = room + _UNSETTLED_TOKENS, {}, list(range(len(texts)))
        characters = _USUAL_CHARACTERS * count
        while pending and characters <= _MOST_CHARACTERS * count:
            pieces = [self._kept(texts[at], characters) for at in pending]
            for at, piece, encoding in zip(pending, pieces, self._encode(pieces, offsets), strict=True):
                results[at] = encoding, 0 if self._keeps_start else len(texts[at]) - len(piece)
            pending = [at for at in pending if len(texts[at]) > characters and len(results[at][0]) < count]
            characters *= 2
        for encoding, _ in results.values():
            encoding.truncate(min(room, len(encoding)), direction="right" if self._keeps_start else "left")
        return list(results.values())

    def _kept(self, text: str, characters: int) -> str:
        return text[:characters] if self._keeps_start else text[-characters:]

    def _encode(self, texts: Sequence[str], offsets: bool) -> list[Encoding]:
        assert self._backend is not None
        encode_batch = self._backend.encode_batch if offsets else self._backend.encode_batch_fast
        return encode_batch(texts, add_special_tokens=False)
