"""Time each interface on small and large inputs, to find where time does not grow in step with the work."""

import argparse
import itertools

import torch
from measuring import (
    SOURCE_TOKENS,
    add_data_argument,
    describe_machine,
    load_articles,
    print_header,
    print_row,
    seconds,
)
from training_speed import BATCH_SIZE, encode_pairs, seconds_per_step
from transformers import Seq2SeqTrainer, pipeline

import ias_hf
from ias_hf.model.presets import PRESETS


def texts_of(articles, words, count):
    """Different texts of exactly that many words, each starting where an article does."""
    streams = ((word for each in articles[at % 2000 :] for word in each.split()) for at in range(count))
    return [" ".join(itertools.islice(stream, words)) for stream in streams]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_argument(parser)
    articles, highlights = load_articles(parser.parse_args().articles)
    summarizer = pipeline("summarization", model=ias_hf.DEFAULT_MODEL, device="cpu")
    model, tokenizer = summarizer.model, summarizer.tokenizer
    print(describe_machine())

    print_header("Pipeline, defaults", "Seconds", "ms a text")
    summarizer(articles[-32:])
    sizes = [(30, 1), (30, 100), (30, 10_000), (400, 1), (400, 100), (4000, 1), (4000, 20), (50_000, 1), (30, 255)]
    work = {f"{count:,} x {words:,} words": texts_of(articles, words, count) for words, count in sizes}
    work["The last two together"] = work["1 x 50,000 words"] + work["255 x 30 words"]
    work["256 whole articles"] = articles[:256]
    for name, texts in work.items():
        taken = seconds(lambda texts=texts: summarizer(texts))
        print_row(name, f"{taken:.2f}", f"{1000 * taken / len(texts):.1f}")

    print_header(f"`generate`, {SOURCE_TOKENS} tokens", "One article, ms", "Batch of 32, ms an article")
    batch = tokenizer(articles[:32], truncation=True, max_length=SOURCE_TOKENS, padding=True, return_tensors="pt")
    one_beam = {"num_beams": 1, "early_stopping": False}
    searches = {
        "Greedy": one_beam,
        "4 beams": {},
        "Sampling, `top_k=50`": {**one_beam, "do_sample": True},
        "Sampling, `top_k=0`, no n-gram ban": {**one_beam, "do_sample": True, "top_k": 0, "no_repeat_ngram_size": 0},
        "4 beams, stock loop": {"repetition_penalty": 1.01},
    }

    def milliseconds(model, count, **settings):
        inputs = {name: value[:count] for name, value in batch.items()}
        model.generate(**inputs, **{**settings, "min_new_tokens": 2, "max_new_tokens": 2})
        return f"{1000 * seconds(lambda: model.generate(**inputs, **settings)) / count:.1f}"

    for name, settings in searches.items():
        print_row(name, milliseconds(model, 1, **settings), milliseconds(model, 32, **settings))

    print_header(
        "Preset, 24,000 tokens", "Parameters", "`IASTrainer`, pairs/s", "`Seq2SeqTrainer`", "4 beams, 64 steps, ms"
    )
    rows = encode_pairs(articles[:160], highlights[:160], tokenizer)
    for preset in PRESETS:
        torch.manual_seed(0)
        new = ias_hf.IASForConditionalGeneration(ias_hf.IASConfig.from_preset(preset, tokenizer))
        rates = [
            BATCH_SIZE / seconds_per_step(new, rows, tokenizer, 2, kind) for kind in (ias_hf.IASTrainer, Seq2SeqTrainer)
        ]
        searching = milliseconds(new.eval(), 8, num_beams=4, min_new_tokens=64, max_new_tokens=64)
        print_row(f"`{preset}`", f"{new.num_parameters() / 1e6:.1f}M", *(f"{rate:.0f}" for rate in rates), searching)

    print_header("`train_tokenizer`", "Seconds")
    for count in (300, 3000):
        print_row(f"{count:,} articles", f"{seconds(lambda count=count: ias_hf.train_tokenizer(articles[:count])):.1f}")


if __name__ == "__main__":
    main()
