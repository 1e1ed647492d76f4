import pytest

from ias_hf.training.fit.schedule import Schedule, Stage


def walk(schedule, loss, rouge=lambda spent: spent):
    """The stage and learning rate after each of up to 200 evenly spaced checks."""
    course = []
    while schedule.stage != Stage.DONE:
        spent = (len(course) + 1) / 200
        course.append((schedule.stage, schedule.rate(spent, step=1000)))
        schedule.observe(spent, loss(spent), rouge(spent))
        schedule.advance(spent)
    return course


def share_of(stage, course):
    return sum(each == stage for each, _ in course) / 200


@pytest.mark.parametrize("self_critical", [True, False])
def test_a_model_that_keeps_learning_uses_the_whole_budget(self_critical):
    course = walk(Schedule(self_critical, reserved=0.3 * self_critical), loss=lambda spent: -spent)
    stages = [stage for stage, _ in course]
    assert len(course) == 200 and stages == sorted(stages)
    assert set(stages) == {0, 1, 2} | ({3} if self_critical else set())
    rates = [rate for stage, rate in course if stage != Stage.SELF_CRITICAL]
    assert rates == sorted(rates, reverse=True) and rates[0] == 1 and rates[-1] < 0.05
    assert all(rate <= 0.2 for stage, rate in course if stage == Stage.SELF_CRITICAL)


def test_overfitting_brings_the_later_stages_forward_and_shortens_them():
    course = walk(Schedule(True), loss=lambda spent: abs(spent - 0.1))
    assert share_of(Stage.LIKELIHOOD, course) == pytest.approx(0.1 + 3 / 200)
    assert share_of(Stage.COVERAGE, course) == pytest.approx(0.025, abs=0.006)
    assert len(course) == 200  # ROUGE never stopped rising


def test_the_run_ends_early_when_rouge_stops_rising():
    assert (
        len(walk(Schedule(True, reserved=0.3), loss=lambda spent: -spent, rouge=lambda spent: min(spent, 0.8)))
        == 160 + 8
    )


def test_the_self_critical_stage_takes_nothing_from_a_model_that_is_still_learning():
    course = walk(Schedule(True), loss=lambda spent: -spent)
    assert len(course) == 200 and share_of(Stage.SELF_CRITICAL, course) == 0


def test_with_budget_left_over_it_gets_three_checks_to_beat_the_earlier_stages():
    course = walk(Schedule(True), loss=lambda spent: abs(spent - 0.1), rouge=lambda spent: 1 if spent == 0.1 else spent)
    assert share_of(Stage.SELF_CRITICAL, course) == 3 / 200


def test_a_run_of_few_steps_reaches_its_peak_rate():
    assert Schedule(False).rate(spent=0, step=0) == 1 / 30 and Schedule(False).rate(spent=0.1, step=2) == 1
