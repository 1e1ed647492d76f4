"""Whether a system beats a baseline: the one rule behind the reports of `ias evaluate` and `ias train`."""

from enum import StrEnum

from .bootstrap import Interval

# With fewer pairs a bootstrap interval is too narrow to trust.
LEAST_PAIRS_FOR_VERDICT = 20


class Verdict(StrEnum):
    """How a system compares with another, in the words that reports print."""

    BETTER = "better"
    WORSE = "worse"
    UNCLEAR = "no clear difference"
    TOO_FEW_PAIRS = "too few pairs to tell"


def judge(difference: Interval, pairs: int) -> Verdict:
    """Call a system better or worse only if the whole interval of the difference says so.

    Args:
        difference: The system's score less the baseline's, from `paired_bootstrap`.
        pairs: The number of texts that both were scored on.
    """
    if pairs < LEAST_PAIRS_FOR_VERDICT:
        return Verdict.TOO_FEW_PAIRS
    return Verdict.BETTER if difference.low > 0 else Verdict.WORSE if difference.high < 0 else Verdict.UNCLEAR


def format_interval(interval: Interval, *, signed: bool = False) -> str:
    """A score from 0 to 1 and its interval, in percent: "+1.20 [+0.40, +2.00]" if `signed`."""
    mean, low, high = (f"{100 * value:{'+' if signed else ''}.2f}" for value in interval)
    return f"{mean} [{low}, {high}]"
