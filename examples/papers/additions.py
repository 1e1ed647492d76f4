"""What each of `ias-small`'s additions to the paper is worth: one pass with them all, without each, and with none.

    python examples/papers/additions.py runs/additions --train-files TRAIN --test-files VALIDATION --pairs 24000

This guides the design, so give it validation articles to score.
"""

from experiment import Experiment
from options import make_parser
from recipes import NEWS, Recipe, Row
from reports import COSTS, KINDS, costs, curve, differences, print_table, score, with_intervals

from ias_hf.model.presets import ONE_PASS

ADDITIONS = {"match-bonus": "use_match_bonus", "source-features": "use_source_features", "salience": "use_salience"}
ROWS = [
    Row("all", "ias-small"),
    *(Row(f"no-{name}", "ias-small", {setting: False}) for name, setting in ADDITIONS.items()),
    Row("none", "ias-small", dict.fromkeys(ADDITIONS.values(), False)),
]
RECIPE = Recipe(epochs=1, batch_size=32, learning_rate=4e-3, decays=True, config=ONE_PASS)
CORPUS = NEWS._replace(search=NEWS.search | {"no_repeat_ngram_size": 3})


def main():
    experiment = Experiment(make_parser(__doc__).parse_args(), CORPUS, RECIPE)
    scores = score(experiment.run(ROWS), experiment.test)

    def cells(row):
        rouge = with_intervals(scores["all"]) if row.name == "all" else differences(scores[row.name], scores["all"])
        record = experiment.record(row)
        _, losses = curve(record, "likelihood_loss")
        late_losses = losses[len(losses) * 4 // 5 :]
        return [f"`{row.name}`", *rouge, f"{sum(late_losses) / len(late_losses):.3f}", *costs(record)]

    print_table([f"{len(experiment.test):,} articles", *KINDS.values(), "Late loss", *COSTS], map(cells, ROWS))


if __name__ == "__main__":
    main()
