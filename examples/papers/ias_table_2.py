"""Table II and Figure 3 of the IAS paper: its model and its baselines on CNN/Daily Mail, and their loss curves.

python examples/papers/ias_table_2.py runs/news --dataset abisee/cnn_dailymail --dataset-config 3.0.0
"""

import re

from experiment import Experiment
from options import make_parser
from recipes import NEWS, Row, add_compact_option, iterative
from reports import COSTS, KINDS, costs, curve, new_plots, print_differences, print_table, score, with_intervals
from sumy.nlp.stemmers import Stemmer
from sumy.parsers.plaintext import PlaintextParser
from sumy.summarizers.text_rank import TextRankSummarizer
from sumy.utils import get_stop_words

from ias_hf.evaluation import lead_sentences
from ias_hf.text.sentences import split_sentences

# A plain model, the same with IAS, and that with RL.
FAMILIES = [
    (Row(preset, preset), ias := iterative(3, coverage), ias.with_rl())
    for preset, coverage in (("pointer-generator", False), ("pointer-generator-coverage", True))
]
ROWS = [Row("seq2seq-attention", "seq2seq-attention"), *(row for family in FAMILIES for row in family)]


class SumyTokenizer:
    """sumy's own would download a model, and split sentences otherwise than Lead-3 does."""

    to_sentences = staticmethod(split_sentences)
    to_words = staticmethod(re.compile(r"[^\W\d_]+").findall)


def text_rank(texts):
    """The three best sentences of each text."""
    summarizer = TextRankSummarizer(Stemmer("english"))
    summarizer.stop_words = get_stop_words("english")
    documents = (PlaintextParser(text, SumyTokenizer).document for text in texts)
    return ["\n".join(map(str, summarizer(document, 3))) for document in documents]


def plot_losses(records, file):
    figure, [plot] = new_plots(("Step", "Training loss (Eq. 11)"))
    for name, record in records.items():
        plot.plot(*curve(record, "likelihood_loss"), "--" if "-k" in name else "-", label=name)
    plot.legend()
    figure.savefig(file)


def main():
    parser = make_parser(__doc__)
    add_compact_option(parser)
    options = parser.parse_args()
    experiment = Experiment(options, NEWS, options.recipe)
    summaries = experiment.run(ROWS)
    baselines = {"lead-3": lead_sentences, "textrank": text_rank}
    extracts = {name: experiment.predictions(name, experiment.test, each) for name, each in baselines.items()}

    scores = score(extracts | summaries, experiment.test)
    spent = {name: ["", ""] for name in baselines} | {row.name: costs(experiment.record(row)) for row in ROWS}
    print_table(
        [f"{len(experiment.test):,} articles", *KINDS.values(), *COSTS],
        ([f"`{name}`", *with_intervals(each), *spent[name]] for name, each in scores.items()),
    )
    print_differences(scores, [(family[at + 1].name, family[at].name) for family in FAMILIES for at in (0, 1)])
    likelihood_rows = {row.name: experiment.record(row) for row in ROWS if not row.self_critical}
    plot_losses(likelihood_rows, options.output_dir / "figure-3.png")


if __name__ == "__main__":
    main()
