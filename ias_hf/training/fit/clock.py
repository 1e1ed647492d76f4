"""The clock that a run's budget is kept by."""

import time

# Called as `clock.now()`, so that a benchmark can count processor time instead.
now = time.monotonic


def minutes_and_seconds(seconds: float) -> str:
    """A duration as "12:05"."""
    return "{}:{:02}".format(*divmod(round(seconds), 60))
