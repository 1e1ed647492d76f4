"""Which length setting wins. transformers has two names for each limit: with the start token, and without it."""

from collections.abc import Mapping
from typing import Any

MAXIMUM, MINIMUM = ("max_length", "max_new_tokens"), ("min_length", "min_new_tokens")


def new_tokens(limit: tuple[str, str], *layers: Mapping[str, Any]) -> int | None:
    """The value of a limit in tokens after the start token, or None if nothing sets it.

    Args:
        limit: `MAXIMUM` or `MINIMUM`.
        layers: Settings from the highest rank down, such as a call's and then the model's. The first that sets the
            limit under either name wins.
    """
    with_start, without_start = limit
    setting = winning_setting(limit, *layers)
    return max(setting[with_start] - 1, 0) if with_start in setting else setting[without_start]


def winning_setting(limit: tuple[str, str], *layers: Mapping[str, Any]) -> dict[str, Any]:
    """The same choice under the name that it was given, as entries that put it into effect in a generation config."""
    with_start, without_start = limit
    for layer in layers:
        if layer.get(without_start) is not None:
            return {without_start: layer[without_start]}
        if layer.get(with_start) is not None:
            return {with_start: layer[with_start], without_start: None}
    return {without_start: None}
