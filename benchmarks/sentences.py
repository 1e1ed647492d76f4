"""Accuracy and speed of the sentence splitter beside pySBD: python benchmarks/sentences.py [--errors]

A case is right only if all its sentences are. pySBD is told each case's language, and ours is not.
"""

import argparse
import time
from collections import defaultdict
from functools import cache
from itertools import accumulate
from pathlib import Path

import pysbd

from ias_hf.data import open_table, read_pairs
from ias_hf.evaluation import format_table
from ias_hf.text.document import read_sentences

CASES = Path(__file__).with_name("sentence_cases")
REPEATS = 3


@cache
def segmenter(language):
    return pysbd.Segmenter(language=language, clean=False)


SPLITTERS = {
    "ias_hf": lambda text, language: [text[each.start : each.end] for each in read_sentences(text)],
    "pySBD": lambda text, language: segmenter(language).segment(text),
}


def read_cases(path):
    """The cases of a file by group, each as its language, text and sentences."""
    groups = defaultdict(list)
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            language = line.strip("[]")
        elif not line.startswith("#"):
            text = line.replace(" ¦ ", " ").replace("¦", "")
            groups["English" if language == "en" else "other languages"].append((language, text, line.split("¦")))
    return groups


def boundaries(sentences):
    """Where sentences end, counted in characters other than white space."""
    return set(list(accumulate(len("".join(sentence.split())) for sentence in sentences))[:-1])


def accuracy(name, cases, show_errors):
    right = false = missed = 0
    for language, text, sentences in cases:
        split = SPLITTERS[name](text, language)
        found, expected = boundaries(split), boundaries(sentences)
        right += found == expected
        false += len(found - expected)
        missed += len(expected - found)
        if show_errors and found != expected:
            print(f"{name}: {split}")
    return [f"{right} of {len(cases)}", str(false), str(missed)]


def milliseconds_per_300_words(name, texts):
    """Processor time, at the best of a few runs."""
    seconds = []
    for _ in range(REPEATS):
        start = time.process_time()
        for text in texts:
            SPLITTERS[name](text, "en")
        seconds.append(time.process_time() - start)
    return 1000 * min(seconds) * 300 / sum(len(text.split()) for text in texts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--errors", action="store_true", help="print each wrong split")
    parser.add_argument("--articles", metavar="F", help="a table of English texts and summaries, to time the first 100")
    options = parser.parse_args()
    rows = [
        [f"{path.stem.replace('_', ' ')}, {group}", name, *accuracy(name, cases, options.errors)]
        for path in sorted(CASES.glob("*.txt"))
        for group, cases in read_cases(path).items()
        for name in SPLITTERS
    ]
    print(format_table(rows, ["Cases", "Splitter", "Right", "False splits", "Missed splits"], markdown=True))
    if options.articles:
        texts = [pair.text for pair in read_pairs(open_table(options.articles))[0][:100]]
        for name in SPLITTERS:
            print(f"{name}: {milliseconds_per_300_words(name, texts):.3f} ms for 300 words")


if __name__ == "__main__":
    main()
