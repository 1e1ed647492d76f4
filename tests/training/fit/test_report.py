import pytest

from ias_hf.data import Pair
from ias_hf.training.fit.curves import plot_curves
from ias_hf.training.fit.report import FitReport, Sample, ValidationResult, best_of, score
from ias_hf.training.fit.splits import Splits

TRAIN = [Pair("unused", [summary], 0) for summary in ("printer jam", "please help", "please help")]
SPLITS = Splits(TRAIN, [], [Pair("printer broke down today", ["printer jam"], row) for row in range(40)])


def test_baselines_come_from_the_training_summaries():
    scores = score(["printer jam"] * 40, SPLITS)
    assert scores.by_system["lead"] == {"rouge1": 0.5, "rouge2": 0, "rougeLsum": 0.5, "words": 2}  # "printer broke"
    assert scores.by_system["commonest"]["rouge1"] == 0
    assert scores.margins["lead"].mean == pytest.approx(1 - 1 / 3)


@pytest.mark.parametrize(
    ("summaries", "verdict"),
    [
        (["printer jam"] * 40, "beats the first words"),
        (["nothing"] * 40, "LOSES to the first words"),
        (["printer jam"] * 14 + ["nothing"] * 26, "is not clearly better than the first words"),
    ],
)
def test_the_verdict_is_plain(summaries, verdict):
    said = score(summaries, SPLITS).verdict()
    assert verdict in said
    assert ("More pairs" in said) != verdict.startswith("beats")


def test_few_rows_get_no_verdict():
    said = score(["printer jam"] * 5, SPLITS._replace(test=SPLITS.test[:5])).verdict()
    assert "too few rows" in said and "beats" not in said


def test_samples_cannot_steer_a_terminal():
    sample, checks = Sample("a\x1b[2Jb", "c\x9b2Jd", "e\x07f"), [ValidationResult(1, 0, 1, "likelihood", 1, 1, 0.2)]
    printed = str(FitReport(score(["printer jam"] * 40, SPLITS), [sample], checks, 1, 3, 1.0, {}, 1.0))
    assert printed.replace("\n", "").isprintable() and "a\\u001b[2Jb" in printed


@pytest.mark.parametrize("rouge", [0.25, None])
def test_the_curves_show_what_was_measured(rouge):
    checks = [ValidationResult(step, 0, 0, "likelihood", step or None, 8 - step, rouge) for step in range(3)]
    drawn = [[line.get_xydata().tolist() for line in plot.lines] for plot in plot_curves(checks, 1).axes]
    kept = [[1, 0], [1, 1]]
    assert drawn[0] == [[[1, 1], [2, 2]], [[0, 8], [1, 7], [2, 6]], kept]
    assert drawn[1:] == ([[[[0, 25], [1, 25], [2, 25]], kept]] if rouge else [])


@pytest.mark.parametrize(("rewrite", "later_loss", "kept"), [(True, 5, 1), (True, 11, 0), (False, 5, 0)])
def test_a_rewriter_that_has_learned_the_pairs_is_not_dropped_for_the_starting_model(rewrite, later_loss, kept):
    course = [(10, 0.07), (later_loss, 0.06), (later_loss, 0.05)]
    checks = [ValidationResult(step, 0, 0, "likelihood", None, *scores) for step, scores in enumerate(course)]
    assert best_of(checks, rewrite).step == kept
