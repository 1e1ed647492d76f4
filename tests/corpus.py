"""A made-up task that a small model learns in seconds: say who met whom."""

import random
import string

from ias_hf import IASConfig, IASForConditionalGeneration, IASTrainingArguments, train_tokenizer

PLACES = ["market", "station", "harbour", "library", "bridge"]


def meetings(count, seed=0):
    chance = random.Random(seed)

    def name():
        return "".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 5))).capitalize()

    pairs = []
    for _ in range(count):
        first, second = name(), name()
        ending = chance.choice(["", " It rained."])
        pairs.append((f"At the {chance.choice(PLACES)}, {first} met {second}.{ending}", f"{first} met {second}."))
    return pairs


def tokenizer_for(pairs, vocab_size=330):
    return train_tokenizer([text for pair in pairs for text in pair], vocab_size=vocab_size)


def encoded(pairs, tokenizer):
    return [dict(tokenizer(text, text_target=summary)) for text, summary in pairs]


def small_model(tokenizer, preset="ias-small", **overrides):
    sizes = {"embedding_size": 24, "encoder_size": 32, "decoder_size": 32, "attention_size": 16, "max_draft_length": 8}
    if preset == "ias-small":
        sizes.update(shortlist_size=16, num_clusters=8)
    return IASForConditionalGeneration(IASConfig.from_preset(preset, tokenizer=tokenizer, **{**sizes, **overrides}))


def arguments(folder, kind=IASTrainingArguments, **settings):
    quiet = {"use_cpu": True, "disable_tqdm": True, "save_strategy": "no", "learning_rate": 1e-2}
    return kind(folder, **{**quiet, **settings})
