"""Print the tables of docs/results.md: the bundled checkpoint on CNN/Daily Mail, through the pipeline."""

import argparse
import re
import textwrap

from measuring import SOURCE_TOKENS, add_data_argument, load_articles, print_header, print_row
from transformers import pipeline

import ias_hf
from ias_hf.evaluation import copy_statistics, lead_sentences, paired_bootstrap, rouge_per_pair, summary_statistics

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
    parser.add_argument("tables", choices=["scores", "passes", "pasted"])
    parser.add_argument("--split", default="validation", help="of the Hub's dataset")
    parser.add_argument("--limit", type=int, help="use the first so many articles")
    parser.add_argument("--one-pass-model", help="for `passes`: a model trained for as long without gate and GRU")
    options = parser.parse_args()
    articles, references = (each[: options.limit] for each in load_articles(options.articles, options.split))
    summarizer = pipeline("summarization", model=ias_hf.DEFAULT_MODEL)

    def summarize(texts=articles, system=summarizer, **settings):
        return [result["summary_text"] for result in system(texts, **settings)]

    def report(name, summaries, baseline=None):
        scores = rouge_per_pair(summaries, references, kinds=KINDS)
        cells = [f"{100 * scores[kind].mean():.2f}" for kind in KINDS]
        for at, kind in enumerate(KINDS if baseline else ()):
            mean, low, high = (100 * each for each in paired_bootstrap(scores[kind], baseline[kind])[0])
            cells[at] += f" ({mean:+.2f}, {low:+.2f} to {high:+.2f})"
        print_row(name, *cells)
        return scores

    print_header(f"{len(articles):,} articles", "ROUGE-1", "ROUGE-2", "ROUGE-Lsum")
    if options.tables == "scores":
        lead = report("Lead-3", lead_sentences(articles))
        report("`ias-small`", summaries := summarize(), lead)
        report(f"`ias-small`, first {SOURCE_TOKENS} tokens", summarize(max_source_length=SOURCE_TOKENS), lead)
        print_header("Statistic", "`ias-small`", "References")
        ours, theirs = (summary_statistics(each) | copy_statistics(each, articles) for each in (summaries, references))
        for name in ours:
            print_row(f"`{name}`", f"{ours[name]:.4g}", f"{theirs[name]:.4g}")
    elif options.tables == "passes":
        one_pass = report("One pass", summarize(num_iterations=1))
        report("Two passes (default)", default := summarize(), one_pass)
        report("Three passes", summarize(num_iterations=3), one_pass)
        summarizer.model.config.num_sampled_drafts = 0
        report("Two passes, gate and GRU alone", summarize(), one_pass)
        if options.one_pass_model:
            print_header(f"{len(articles):,} articles", "ROUGE-1", "ROUGE-2", "ROUGE-Lsum")
            other = pipeline("summarization", model=options.one_pass_model)
            report("Two passes (default)", default, report("A one-pass model", summarize(system=other)))
    else:
        clean = report("Clean", summarize())
        for name, paste in PASTED.items():
            report(name, summarize([paste(article) for article in articles]), clean)


if __name__ == "__main__":
    main()
