"""Figure 4 of the IAS paper: ROUGE-L for 1, 2 and 3 passes, with and without RL. Each point is a model of its own.

    python examples/papers/ias_figure_4.py runs/news --dataset abisee/cnn_dailymail --dataset-config 3.0.0
    python examples/papers/ias_figure_4.py runs/gigaword --headlines --train-files TRAIN --test-files TEST

In the folder of Table II or III, it takes the rows for three passes from there.
"""

from experiment import Experiment
from options import make_parser
from recipes import HEADLINES, NEWS, add_compact_option, iterative
from reports import COSTS, KINDS, costs, new_plots, print_differences, print_table, score, with_intervals

from ias_hf.evaluation import bootstrap_interval

PASSES = (1, 2, 3)
LINES = {"Without RL": [iterative(k) for k in PASSES], "With RL": [iterative(k).with_rl() for k in PASSES]}


def plot_scores(scores, file):
    figure, [plot] = new_plots(("Passes, K", "ROUGE-Lsum, with 95% intervals"))
    for label, rows in LINES.items():
        intervals = [bootstrap_interval(scores[row.name]["rougeLsum"]) for row in rows]
        means, errors = [each.mean for each in intervals], [(each.high - each.low) / 2 for each in intervals]
        plot.errorbar(PASSES, means, errors, marker="o", capsize=4, label=label)
    plot.set_xticks(PASSES)
    plot.legend()
    figure.savefig(file)


def main():
    parser = make_parser(__doc__)
    add_compact_option(parser)
    parser.add_argument("--headlines", action="store_true", help="Gigaword's lengths, not CNN/Daily Mail's")
    options = parser.parse_args()
    experiment = Experiment(options, HEADLINES if options.headlines else NEWS, options.recipe)
    rows = [row for line in LINES.values() for row in line]

    scores = score(experiment.run(rows), experiment.test)
    print_table(
        [f"{len(experiment.test):,} texts", *KINDS.values(), *COSTS],
        ([f"`{row.name}`", *with_intervals(scores[row.name]), *costs(experiment.record(row))] for row in rows),
    )
    print_differences(scores, [(row.name, first.name) for first, *others in LINES.values() for row in others])
    plot_scores(scores, options.output_dir / "figure-4.png")


if __name__ == "__main__":
    main()
