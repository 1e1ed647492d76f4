from xml.etree import ElementTree

import pytest

from ias_hf.data import Pair
from ias_hf.training.fit.curves import curves_svg
from ias_hf.training.fit.report import ValidationResult, score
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


def test_few_rows_come_with_a_warning():
    assert "only 5 rows" in score(["printer jam"] * 5, SPLITS._replace(test=SPLITS.test[:5])).verdict()


def test_a_falling_loss_is_drawn_falling_and_a_flat_curve_flat():
    checks = [
        ValidationResult(step, 0, 0, "likelihood", 9 - step if step else None, 8 - step, 0.2) for step in range(4)
    ]
    lines = ElementTree.fromstring(curves_svg(checks, 2)).findall("{*}polyline")
    training, validation, rouge = ([float(xy.split(",")[1]) for xy in line.get("points").split()] for line in lines)
    assert len(training) == 3 and validation == sorted(set(validation)) and len(set(rouge)) == 1
