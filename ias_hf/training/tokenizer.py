"""Train the lossless byte-level BPE whose pieces the pointer copies."""

import itertools
import json
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers
from transformers import PreTrainedTokenizerFast

_PAD, _END = "<pad>", "</s>"
_SPECIAL_TOKENS = [_PAD, _END]
_SMALLEST_VOCABULARY = len(_SPECIAL_TOKENS) + 256
# Enough texts to rank tokens by frequency.
_RANKING_TEXTS = 20_000
# No token crosses these matches: a word, a number or punctuation with the space before it, a contraction, or space.
# Numbers are cut after four digits, so that no account or telephone number becomes a token of its own.
_WORD_PATTERN = r" ?[\p{L}\p{M}]+| ?\p{N}{1,4}|['’](?:s|t|re|ve|m|ll|d)\b| ?[^\s\p{L}\p{M}\p{N}]+|\s+(?!\S)|\s+"


def train_tokenizer(texts: Iterable[str], vocab_size: int = 24_000, min_texts: int = 10) -> PreTrainedTokenizerFast:
    """Learn a cased tokenizer that decodes any text back exactly.

    Ids run from the commonest token to the rarest, so that a model's shortlist holds the commonest.

    Args:
        texts: What to learn from: summaries as well as their sources.
        vocab_size: The most tokens that it may have.
        min_texts: A token must occur in this many different texts, so that the vocabulary does not give away a name
            or an address from a few of them. Of more than 20,000 texts, an evenly spaced sample is counted.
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
    tokenizer.model = _final_model(tokenizer, sample, min_texts)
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


def _final_model(tokenizer: Tokenizer, texts: list[str], min_texts: int) -> models.BPE:
    """The learned BPE without the tokens that too few texts hold, and with ids in order of frequency."""
    rows = {text: encoding.ids for text, encoding in zip(texts, tokenizer.encode_batch_fast(texts), strict=True)}
    ids = itertools.chain.from_iterable(rows[text] for text in texts)
    counts = np.bincount(np.fromiter(ids, dtype=np.int64), minlength=tokenizer.get_vocab_size())
    learned = json.loads(tokenizer.to_str())["model"]
    vocab, merges = learned["vocab"], [tuple(pair) for pair in learned["merges"]]
    texts_with = _count_texts(rows.values(), [(vocab[a], vocab[b], vocab[a + b]) for a, b in merges])
    rare = {left + right for left, right in merges if texts_with[vocab[left + right]] < min_texts}
    ranked = sorted(vocab.keys() - rare - set(_SPECIAL_TOKENS), key=lambda token: (-counts[vocab[token]], vocab[token]))
    ranks = {token: rank for rank, token in enumerate(_SPECIAL_TOKENS + ranked)}
    return models.BPE(ranks, [(left, right) for left, right in merges if rare.isdisjoint((left, right, left + right))])


def _count_texts(rows: Iterable[list[int]], merges: list[tuple[int, int, int]]) -> Counter[int]:
    """For each merged token, the number of rows that hold it, by itself or as a part of a longer token."""
    parts: dict[int, set[int]] = defaultdict(set)
    for left, right, merged in merges:
        parts[merged] |= parts[left] | parts[right] | {merged}
    counts: Counter[int] = Counter()
    for ids in rows:
        counts.update(set().union(*(parts[token] for token in set(ids))))
    return counts
