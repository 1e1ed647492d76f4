import pytest

from ias_hf.evaluation import Interval, Verdict, format_interval, format_table, judge


def test_cells_are_aligned_and_shown_as_given():
    assert format_table([["a", "1.50"], ["long", "007"]]) == "a     1.50\nlong  007"


def test_a_markdown_table_aligns_numbers_right_and_escapes_bars():
    lines = format_table([["a|b", "1.50"]], ["", "Score"], markdown=True, numbers=True).splitlines()
    assert lines == ["|      |   Score |", "|:-----|--------:|", r"| a\|b |    1.50 |"]


@pytest.mark.parametrize(
    ("difference", "pairs", "verdict"),
    [
        (Interval(0.2, 0.1, 0.3), 20, Verdict.BETTER),
        (Interval(-0.2, -0.3, -0.1), 20, Verdict.WORSE),
        (Interval(-0.1, -0.3, 0.1), 20, Verdict.UNCLEAR),
        (Interval(0.1, 0.0, 0.3), 20, Verdict.UNCLEAR),
        (Interval(0.2, 0.1, 0.3), 19, Verdict.TOO_FEW_PAIRS),
    ],
)
def test_a_verdict_needs_enough_pairs_and_an_interval_without_zero(difference, pairs, verdict):
    assert judge(difference, pairs) is verdict


def test_intervals_are_written_in_percent():
    assert format_interval(Interval(0.012, -0.004, 0.02), signed=True) == "+1.20 [-0.40, +2.00]"
