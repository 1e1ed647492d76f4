"""Consecutive items of a stream, in lists of bounded size."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def in_batches(
    items: Iterable[Item], most_items: int, full_size: int, size_of: Callable[[Item], int]
) -> Iterator[list[Item]]:
    """Lists that end at `most_items` items, or with the item that brings the sum of `size_of` to `full_size`."""
    batch: list[Item] = []
    size = 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if len(batch) >= most_items or size >= full_size:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
