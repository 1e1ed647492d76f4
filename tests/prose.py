"""Texts whose sentences are known."""

import random
from pathlib import Path

ARTICLE = (Path(__file__).parents[1] / "examples" / "article.txt").read_text(encoding="utf-8")
KEY_PASSAGE = " ".join(ARTICLE.split("\n\n")[1:4])


def filler(count):
    """Dull sentences of 12 words, all different."""
    chance = random.Random(0)
    choices = ["clerk porter cleaner driver", "checked counted moved dusted", "boxes shelves chairs lamps"]
    sentence = "The {} {} the {} in room {} as usual that day."
    return [sentence.format(*(chance.choice(each.split()) for each in choices), at) for at in range(count)]


def summary(summarizer, text, **options):
    return summarizer(text, **options)[0]["summary_text"]


def chosen(summarizer, text, **options):
    return summarizer(text, return_sources=True, **options)[0]["sentences"]
