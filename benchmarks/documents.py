"""Print the table of docs/results.md for documents that are not news: the pipeline beside lead and LexRank.

    python benchmarks/documents.py KIND/test.jsonl.xz ...

Each file is JSON Lines with `text` and `summary`, and is named after its folder. Texts are read whole. Every system
aims at the mean length of the kind's own summaries; each baseline gets, text by text, the length that ours came to.
"""

import argparse
from pathlib import Path
from statistics import fmean

from measuring import load_pairs, print_table
from transformers import pipeline

import ias_hf
from ias_hf.evaluation import lexrank, paired_bootstrap, rouge_per_pair
from ias_hf.text.document import read_sentences

# A summary fills about this share of `max_words`.
USUAL_FILL = 0.87


def lead(text, words):
    """The opening whole sentences that come nearest to `words`."""
    kept, length = [], 0
    for sentence in read_sentences(text):
        size = len(sentence.text.split())
        if kept and abs(length + size - words) > abs(length - words):
            break
        kept.append(sentence.text)
        length += size
    return " ".join(kept)


def mean_words(texts):
    return fmean(len(text.split()) for text in texts)


def compare(summarizer, texts, references, default_length):
    length = {} if default_length else {"max_words": round(mean_words(references) / USUAL_FILL)}
    ours = [result["summary_text"] for result in summarizer(texts, **length)]
    lengths = [max(len(summary.split()), 1) for summary in ours]
    central = [lexrank([text], words)[0] for text, words in zip(texts, lengths, strict=True)]
    systems = [list(map(lead, texts, lengths)), central, ours]
    scores = [100 * rouge_per_pair(each, references, kinds=("rouge1",))["rouge1"] for each in systems]
    mean, low, high = paired_bootstrap(scores[2], max(scores[:2], key=fmean)).difference
    words = " / ".join(f"{mean_words(each):.0f}" for each in systems)
    return mean, [
        len(texts),
        words,
        *(f"{fmean(each):.1f}" for each in scores),
        f"{mean:+.1f} ({low:+.1f} to {high:+.1f})",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--model", default=ias_hf.DEFAULT_MODEL)
    parser.add_argument("--default-length", action="store_true", help="let ours choose its length, as with no options")
    options = parser.parse_args()
    summarizer = pipeline("summarization", model=options.model)
    results = {
        file.parent.name: compare(summarizer, *load_pairs(file), options.default_length) for file in options.files
    }
    headers = ["Kind", "Texts", "Words", "Lead", "LexRank", "Ours", "Over the better baseline"]
    print_table(headers, [[kind, *cells] for kind, (_, cells) in results.items()])
    print(f"Mean margin: {fmean(margin for margin, _ in results.values()):+.2f}")


if __name__ == "__main__":
    main()
