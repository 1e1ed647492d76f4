"""Train the lossless byte-level BPE whose pieces the pointer copies."""

import itertools
import json
from collections.abc import Iterable

import numpy as np
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers
from transformers import PreTrainedTokenizerFast

_PAD, _END = "<pad>", "</s>"
_SPECIAL_TOKENS = [_PAD, _END]
_SMALLEST_VOCABULARY = len(_SPECIAL_TOKENS) + 256
# Enough text to rank tokens by frequency.
_RANKING_TEXTS = 20_000
# No token crosses these matches: a word, a number or punctuation with the space before it, a contraction, or space.
# Numbers are cut after four digits, so that no account or telephone number becomes a token of its own.
_WORD_PATTERN = r" ?[\p{L}\p{M}]+| ?\p{N}{1,4}|['’](?:s|t|re|ve|m|ll|d)\b| ?[^\s\p{L}\p{M}\p{N}]+|\s+(?!\S)|\s+"


def train_tokenizer(texts: Iterable[str], vocab_size: int = 24_000) -> PreTrainedTokenizerFast:
    """Learn a cased tokenizer of at most `vocab_size` tokens that decodes any text back exactly.

    Ids run from the commonest token to the rarest, so that a model's shortlist holds the commonest. Give it summaries
    as well as their sources.
    """
    if isinstance(texts, str):
        raise TypeError("texts must be a collection of strings, not one string.")
    if vocab_size < _SMALLEST_VOCABULARY:
        raise ValueError(f"vocab_size must be at least {_SMALLEST_VOCABULARY} to hold every byte, not {vocab_size}.")
    tokenizer = _untrained()
    trainer = trainers.BpeTrainer(
        vocab_size=vocab_size,
        special_tokens=_SPECIAL_TOKENS,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    sample: list[str] = []
    tokenizer.train_from_iterator(_sampling_into(sample, texts), trainer)
    if not sample:
        raise ValueError("There are no texts to train a tokenizer on.")
    tokenizer.model = _ranked_by_frequency(tokenizer, sample)
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        pad_token=_PAD,
        eos_token=_END,
        split_special_tokens=True,  # a literal "</s>" in a text is text
        clean_up_tokenization_spaces=False,
        model_input_names=["input_ids", "attention_mask"],
    )


def _untrained() -> Tokenizer:
    tokenizer = Tokenizer(models.BPE())
    # A space at the start of each line gives a word the same pieces there as elsewhere, so it can be copied there.
    tokenizer.normalizer = normalizers.Sequence([normalizers.Replace("\n", "\n "), normalizers.Prepend(" ")])
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(_WORD_PATTERN), behavior="isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    tokenizer.decoder = decoders.Sequence([decoders.ByteLevel(), decoders.Replace("\n ", "\n"), decoders.Strip(" ", 1)])
    tokenizer.post_processor = processors.TemplateProcessing(
        single=f"$A {_END}", special_tokens=[(_END, _SPECIAL_TOKENS.index(_END))]
    )
    return tokenizer


def _sampling_into(sample: list[str], texts: Iterable[str]) -> Iterable[str]:
    """Pass the texts on, keeping an evenly spaced sample of them."""
    stride = 1
    for index, text in enumerate(texts):
        if index % stride == 0:
            sample.append(text)
        if len(sample) == _RANKING_TEXTS:
            del sample[1::2]
            stride *= 2
        yield text


def _ranked_by_frequency(tokenizer: Tokenizer, texts: list[str]) -> models.BPE:
    ids = itertools.chain.from_iterable(encoding.ids for encoding in tokenizer.encode_batch_fast(texts))
    counts = np.bincount(np.fromiter(ids, dtype=np.int64), minlength=tokenizer.get_vocab_size())
    learned = json.loads(tokenizer.to_str())["model"]
    vocab = learned["vocab"]
    ranked = sorted(vocab.keys() - _SPECIAL_TOKENS, key=lambda token: (-counts[vocab[token]], vocab[token]))
    ranks = {token: rank for rank, token in enumerate(_SPECIAL_TOKENS + ranked)}
    return models.BPE(ranks, [tuple(pair) for pair in learned["merges"]])
