"""Time each interface on small and large inputs, to find where time does not grow in step with the work."""

import argparse
import contextlib
import io
import json
import tempfile
from functools import partial
from pathlib import Path

from measuring import SOURCE_TOKENS, add_data_argument, describe_machine, load_pairs, print_table, seconds, texts_of
from transformers import pipeline

import ias_hf
from ias_hf.cli import main as command


def sweep_pipeline(summarizer, articles):
    sizes = [(30, 1), (30, 100_000), (400, 1), (400, 100), (4000, 1), (50_000, 1), (500_000, 1)]
    rows = []
    for words, count in sizes:
        texts, row = texts_of(articles, words, count), [f"{count:,} x {words:,} words"]
        for options in ({}, {"ratio": 0.2}, {"max_length": 130, "min_length": 30}, {"rewrite": True}):
            row.append(f"{seconds(partial(summarizer, texts, **options), repeats=3 if words * count < 1e5 else 1):.3f}")
        rows.append(row)
    print_table(
        ["Pipeline, seconds", "Defaults", "`ratio=0.2`", "`max_length=130, min_length=30`", "`rewrite=True`"], rows
    )


def sweep_generate(summarizer, articles):
    cut = {"truncation": True, "max_length": SOURCE_TOKENS, "padding": True, "return_tensors": "pt"}
    batch, one_beam = (
        summarizer.tokenizer(articles[:32], **cut),
        {"rewrite": True, "num_beams": 1, "early_stopping": False},
    )
    searches = {
        "Sentences": {},
        "Sentences, one beam": {"num_beams": 1},
        "Sentences, two passes": {"num_iterations": 2},
        "Rewriting, greedy": one_beam,
        "Rewriting, 4 beams": {"rewrite": True},
        "Rewriting, sampling with `top_k=50`": {**one_beam, "do_sample": True},
        "Rewriting, 4 beams in the stock loop": {"repetition_penalty": 1.01},
    }

    def milliseconds(count, settings):
        generate = partial(summarizer.model.generate, **{name: ids[:count] for name, ids in batch.items()}, **settings)
        generate(max_new_tokens=3)
        return f"{1000 * seconds(generate, repeats=3 if count == 1 else 1) / count:.1f}"

    rows = [[name, milliseconds(1, settings), milliseconds(32, settings)] for name, settings in searches.items()]
    print_table([f"`generate`, {SOURCE_TOKENS} tokens", "One article, ms", "Batch of 32, ms an article"], rows)


def sweep_commands(articles, highlights):
    def timed(*arguments):
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            statuses = []
            taken = seconds(lambda: statuses.append(command(list(map(str, arguments)))))
        assert statuses == [0], arguments
        return f"{taken:.2f}"

    with tempfile.TemporaryDirectory() as folder:
        table, book = Path(folder, "pairs.jsonl"), Path(folder, "book.txt")
        pairs = [{"text": text, "summary": summary} for text, summary in zip(articles, highlights, strict=True)]
        table.write_text("".join(json.dumps(pair) + "\n" for pair in pairs))
        book.write_text(texts_of(articles, 500_000, 1)[0])
        timed("evaluate", "--test-file", table, "--limit", 30)
        rows = [
            ["`ias summarize`, a text of 500,000 words", timed("summarize", book)],
            [
                f"`ias summarize`, {len(pairs):,} whole articles",
                timed("summarize", table, "--output", Path(folder, "out.csv")),
            ],
            ["`ias evaluate`, the same", timed("evaluate", "--test-file", table)],
            [
                "`ias train --max-minutes 0.5`, the same",
                timed("train", "--train-file", table, "--output-dir", Path(folder, "model"), "--max-minutes", 0.5),
            ],
        ]
    print_table(["Command, start-up left out", "Seconds"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_argument(parser)
    articles, highlights = load_pairs(parser.parse_args().articles)
    summarizer = pipeline("summarization", model=ias_hf.DEFAULT_MODEL, device="cpu")
    print(describe_machine())
    for rewrite in (False, True):
        summarizer(articles[-32:], rewrite=rewrite)
    sweep_pipeline(summarizer, articles)
    sweep_generate(summarizer, articles)
    sweep_commands(articles, highlights)


if __name__ == "__main__":
    main()
