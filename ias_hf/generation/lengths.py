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
    for layer in layers:
        if layer.get(without_start) is not None:
            return layer[without_start]
        if layer.get(with_start) is not None:
            return max(layer[with_start] - 1, 0)
    return None
