"""Checks on what callers pass to the scores."""

from collections.abc import Iterable, Mapping, Set, Sized
from numbers import Integral
from typing import Any

References = Iterable[str | Iterable[str]]


def as_texts(texts: Iterable[str], name: str) -> list[str]:
    """Return `texts` as a list of strings, or raise an error that calls them `name`."""
    listed = _as_list(texts, name)
    for index, text in enumerate(listed):
        if not isinstance(text, str):
            raise TypeError(f"{name}[{index}] must be a string, not {type(text).__name__}.")
    return listed


def as_pairs(predictions: Iterable[str], references: References) -> tuple[list[str], list[list[str]]]:
    """Return the predictions and, for each, a list of one or more references."""
    texts = as_texts(predictions, "predictions")
    groups = [
        [group] if isinstance(group, str) else as_texts(group, f"references[{index}]")
        for index, group in enumerate(_as_list(references, "references"))
    ]
    require_same_length(predictions=texts, references=groups)
    if [] in groups:
        raise ValueError(f"references[{groups.index([])}] is an empty list: each prediction needs a reference.")
    return texts, groups


def require_same_length(**columns: Sized) -> None:
    if len({len(column) for column in columns.values()}) > 1:
        lengths = " and ".join(f"{len(column)} {name}" for name, column in columns.items())
        raise ValueError(f"Got {lengths}: their numbers must be equal.")


def require_some(values: Sized, name: str) -> None:
    if len(values) == 0:
        raise ValueError(f"There is nothing to score: {name} is empty.")


def require_positive_integer(value: int, name: str) -> None:
    if not isinstance(value, Integral) or value < 1:
        raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}.")


def _as_list(values: Iterable[Any], name: str) -> list[Any]:
    # Each of these can be iterated, but would be scored by letter, by key or in no fixed order.
    if isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Iterable):
        hint = " Put a single text in a list." if isinstance(values, str) else ""
        raise TypeError(f"{name} must be a list of strings, not {type(values).__name__}.{hint}")
    return list(values)
