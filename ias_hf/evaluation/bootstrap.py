"""Seeded percentile bootstrap for the mean of per-pair scores."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .inputs import require_positive_integer, require_same_length, require_some

_DRAWS_AT_ONCE = 30_000


class Interval(NamedTuple):
    """The plain mean, which resampling does not affect, and the ends of its confidence interval."""

    mean: float
    low: float
    high: float


class Comparison(NamedTuple):
    """How far a system is ahead of a baseline, and the two-sided p-value for there being no difference."""

    difference: Interval
    p_value: float


def bootstrap_interval(
    scores: ArrayLike, *, confidence: float = 0.95, resamples: int = 1000, seed: int = 0
) -> Interval:
    """Return the mean of `scores`, such as one array from `rouge_per_pair`, with its confidence interval."""
    interval, _ = _resample(_as_scores(scores, "scores"), confidence, resamples, seed)
    return interval


def paired_bootstrap(
    scores: ArrayLike, baseline_scores: ArrayLike, *, confidence: float = 0.95, resamples: int = 1000, seed: int = 0
) -> Comparison:
    """Compare two systems scored on the same texts in the same order. A positive difference favours `scores`."""
    system, baseline = _as_scores(scores, "scores"), _as_scores(baseline_scores, "baseline_scores")
    require_same_length(scores=system, baseline_scores=baseline)
    difference, means = _resample(system - baseline, confidence, resamples, seed)
    rarer_side = min(int((means <= 0).sum()), int((means >= 0).sum()))
    # Adding one keeps the p-value from claiming more than this many resamples can show.
    return Comparison(difference, min(1.0, 2 * (rarer_side + 1) / (resamples + 1)))


def _resample(
    scores: NDArray[np.float64], confidence: float, resamples: int, seed: int
) -> tuple[Interval, NDArray[np.float64]]:
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must lie between 0 and 1, such as 0.95, not {confidence!r}.")
    require_positive_integer(resamples, "resamples")
    generator = np.random.default_rng(seed)
    # A few resamples at a time, so that memory does not grow with their number.
    step = max(1, _DRAWS_AT_ONCE // len(scores))
    shapes = ((min(step, resamples - done), len(scores)) for done in range(0, resamples, step))
    means = np.concatenate([scores.take(generator.integers(len(scores), size=shape)).mean(axis=1) for shape in shapes])
    low, high = np.quantile(means, [(1 - confidence) / 2, (1 + confidence) / 2])
    return Interval(float(scores.mean()), float(low), float(high)), means


def _as_scores(scores: ArrayLike, name: str) -> NDArray[np.float64]:
    array = np.asarray(scores)
    if array.ndim != 1 or array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise ValueError(f"{name} must be a flat list of finite numbers, one for each pair.")
    require_some(array, name)
    return array.astype(np.float64)
