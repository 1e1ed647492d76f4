import numpy as np
import pytest

from ias_hf.evaluation import bootstrap_interval, paired_bootstrap

SCORES = np.random.default_rng(1).uniform(size=400)


@pytest.mark.parametrize(("confidence", "standard_errors"), [(0.95, 1.96), (0.68, 0.994)])
def test_the_interval_agrees_with_the_normal_approximation(confidence, standard_errors):
    mean, low, high = bootstrap_interval(SCORES, confidence=confidence, resamples=4000)
    margin = standard_errors * SCORES.std() / np.sqrt(len(SCORES))
    assert (mean - low, high - mean) == pytest.approx((margin, margin), rel=0.08)


def test_the_seed_fixes_the_interval_and_never_moves_the_mean():
    first, again, other = (bootstrap_interval(SCORES, seed=seed) for seed in (0, 0, 1))
    assert first == again == bootstrap_interval(SCORES)
    assert first.low != other.low
    assert first.mean == other.mean == SCORES.mean()


@pytest.mark.parametrize("gain", [0.001, -0.001])
def test_pairing_finds_a_steady_gain_far_smaller_than_the_spread(gain):
    difference, p_value = paired_bootstrap(SCORES + gain, SCORES, resamples=999)
    assert difference == pytest.approx((gain, gain, gain))
    assert p_value == 2 / 1000


def test_systems_that_are_equally_good_are_not_told_apart():
    difference, p_value = paired_bootstrap(SCORES, SCORES[::-1])
    assert difference.low < 0 < difference.high
    assert p_value > 0.8
    assert paired_bootstrap(SCORES, SCORES) == ((0, 0, 0), 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scores": []}, "nothing to score"),
        ({"scores": [0.5, np.nan]}, "finite numbers"),
        ({"scores": {"rouge1": [0.5, 1]}}, "flat list"),
        ({"scores": [0.5]}, "1 scores and 2 baseline_scores"),
        ({"confidence": 95}, "confidence must lie between 0 and 1"),
        ({"resamples": 0}, "resamples must be"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        paired_bootstrap(**{"scores": [0, 1], "baseline_scores": [1, 1]} | arguments)
