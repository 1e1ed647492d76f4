"""Print the tables of docs/results.md: the bundled checkpoint on CNN/Daily Mail, through the pipeline."""

import argparse
import re
import statistics
import textwrap

from measuring import add_data_argument, load_pairs, print_table
from transformers import pipeline

import ias_hf
from ias_hf.evaluation import lead_sentences, paired_bootstrap, rouge_per_pair

KINDS = ("rouge1", "rouge2", "rougeLsum")


def paragraphs(article):
    return re.split(r"(?<=[a-z]{3}\.) (?=[A-Z])", article)


def curly(text):
    return re.sub(r'(?<!\S)"', "“", re.sub(r"(?<!\S)'", "‘", text)).replace('"', "”").replace("'", "’")


def with_headline(article):
    """The corpus has no headlines, so the article's first eight words stand in for one."""
    return f"{' '.join(article.split()[:8]).rstrip('.,:')}\n\n{article}"


PASTED = {
    "Paragraphs": lambda article: "\n\n".join(paragraphs(article)),
    "Hard-wrapped, CRLF": lambda text: "\n\n".join(map(textwrap.fill, paragraphs(text))).replace("\n", "\r\n"),
    "Curly quotes": curly,
    "A headline on top": with_headline,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_argument(parser)
    parser.add_argument("table", choices=["scores", "passes", "pasted"])
    parser.add_argument("--split", default="validation", help="of the Hub's dataset")
    parser.add_argument("--limit", type=int, help="use the first so many articles")
    parser.add_argument("--model", default=ias_hf.DEFAULT_MODEL)
    parser.add_argument(
        "--rewrite", action="store_true", help="measure the word-by-word decoder, or in `scores` add it"
    )
    options = parser.parse_args()
    articles, references = (each[: options.limit] for each in load_pairs(options.articles, options.split))
    summarizer = pipeline("summarization", model=options.model)

    def summarize(texts=articles, rewrite=options.rewrite, **settings):
        return [result["summary_text"] for result in summarizer(texts, rewrite=rewrite, **settings)]

    if options.table == "scores":
        systems = {"Lead-3": lead_sentences(articles), "`ias-small`": summarize(rewrite=False)}
        systems |= {"`ias-small`, `rewrite=True`": summarize()} if options.rewrite else {}
    elif options.table == "passes":
        systems = {f"`num_iterations={passes}`": summarize(num_iterations=passes) for passes in (1, 2, 3)}
        systems["`num_iterations=1, num_beams=1`"] = summarize(num_iterations=1, num_beams=1)
    else:
        systems = {name: summarize(list(map(paste, articles))) for name, paste in {"Clean": str, **PASTED}.items()}
    print_scores(systems, references)


def print_scores(systems, references):
    """Each system's ROUGE, with its difference from the first's and the 95% interval of that."""
    rows, baseline = [], None
    for name, summaries in systems.items():
        scores = rouge_per_pair(summaries, references, kinds=KINDS)
        cells = [f"{100 * scores[kind].mean():.2f}" for kind in KINDS]
        for at, kind in enumerate(KINDS if baseline else ()):
            mean, low, high = (100 * each for each in paired_bootstrap(scores[kind], baseline[kind])[0])
            cells[at] += f" ({mean:+.2f}, {low:+.2f} to {high:+.2f})"
        rows.append([name, *cells, f"{statistics.fmean(len(summary.split()) for summary in summaries):.1f}"])
        baseline = baseline or scores
    print_table([f"{len(references):,} articles", "ROUGE-1", "ROUGE-2", "ROUGE-Lsum", "Words"], rows)


if __name__ == "__main__":
    main()
