"""The Summa paper's experiment: titles for Amazon food reviews, with and without attention, and `ias-small` too.

python examples/papers/summa_reviews.py runs/reviews --train-files TRAIN --validation-files VALID --test-files TEST
"""

from experiment import Experiment
from options import make_parser
from recipes import REVIEWS, SUMMA_PAPER, Row
from reports import COSTS, KINDS, costs, curve, new_plots, print_table, score, with_intervals

from ias_hf.evaluation import bleu, lead_of_matching_length

ROWS = [Row(preset, preset) for preset in ("summa", "summa-attention", "ias-small")]


def plot_training(records, file):
    figure, (losses, accuracies) = new_plots(("Step", "Loss"), ("Step", "Validation accuracy, without padding"))
    for at, (name, record) in enumerate(records.items()):
        losses.plot(*curve(record, "likelihood_loss"), f"C{at}:", label=f"{name}, training")
        losses.plot(*curve(record, "eval_loss"), f"C{at}.-", label=f"{name}, validation")
        accuracies.plot(*curve(record, "eval_accuracy"), f"C{at}.-", label=name)
    losses.legend(fontsize="small")
    accuracies.legend()
    figure.savefig(file)


def main():
    options = make_parser(__doc__).parse_args()
    experiment = Experiment(options, REVIEWS, SUMMA_PAPER)
    test, summaries = experiment.test, experiment.run(ROWS)
    records = {row.name: experiment.record(row) for row in ROWS}
    lead = lead_of_matching_length([pair.text for pair in test], [pair.summary for pair in experiment.train])
    summaries = {"lead": lead} | summaries

    def bleu_cell(name):
        scores = bleu(summaries[name], [pair.references for pair in test])
        return " / ".join(f"{100 * each:.1f}" for each in scores.values())

    trained = {"lead": [""] * 4}
    for row, record in zip(ROWS, records.values(), strict=True):
        trained[row.name] = [f"{100 * experiment.accuracy(row):.1f}", f"{record['kept_step']:,}", *costs(record)]
    scores = score(summaries, test)
    print_table(
        [f"{len(test):,} reviews", *KINDS.values(), "BLEU-1 to 4", "Accuracy", "Step kept", *COSTS],
        ([f"`{name}`", *with_intervals(each), bleu_cell(name), *trained[name]] for name, each in scores.items()),
    )
    plot_training(records, options.output_dir / "summa-curves.png")


if __name__ == "__main__":
    main()
