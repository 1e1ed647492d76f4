"""Grouping the equal n-grams of each document, by sorting their hashes."""

from typing import NamedTuple

import numpy as np

_POSITION_BITS = np.uint64(24)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class NgramGroups(NamedTuple):
    """The n-grams that start at N positions, grouped within each document."""

    group: np.ndarray  # [N], each position's group
    rank: np.ndarray  # [N], how many earlier positions have that group
    positions: np.ndarray  # [N], ordered by group
    starts: np.ndarray  # [U], where each group begins in `positions`
    sizes: np.ndarray  # [U]
    hashes: np.ndarray  # [U], ascending within a document


def ngram_hashes(stems: np.ndarray, size: int) -> np.ndarray:
    """A 40-bit hash [N] of the n-gram that starts at each position, or 0 where the sentence ends first."""
    padded = np.concatenate([stems, np.zeros(size - 1, stems.dtype)]).astype(np.uint64)
    hashes, is_whole = np.zeros(len(stems), np.uint64), np.ones(len(stems), bool)
    for offset in range(size):
        following = padded[offset : offset + len(stems)]
        hashes = (hashes ^ hashes >> np.uint64(32) ^ following) * _MIXER
        is_whole &= following != 0
    return (hashes >> _POSITION_BITS) * is_whole


def group_ngrams(hashes: np.ndarray, document_starts: np.ndarray) -> NgramGroups:
    """Group [N] hashes, of which document b holds those from `document_starts[b]` to the next one's start."""
    count = len(hashes)
    # With the position in the low bits, a plain sort is stable, and several times quicker than `argsort`.
    packed = hashes << _POSITION_BITS | np.arange(count, dtype=np.uint64)
    bounds = document_starts.tolist()
    for start, end in zip(bounds, [*bounds[1:], count], strict=True):
        packed[start:end].sort()
    positions = (packed & np.uint64(2**24 - 1)).astype(np.int64)
    ordered = packed >> _POSITION_BITS
    is_first = np.empty(count, bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    is_first[document_starts] = True
    starts, ordered_groups = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    group, rank = np.empty(count, np.int64), np.empty(count, np.int64)
    group[positions], rank[positions] = ordered_groups, np.arange(count) - starts[ordered_groups]
    return NgramGroups(group, rank, positions, starts, np.diff(starts, append=count), ordered[starts])
