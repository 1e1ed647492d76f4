"""Longest common subsequences (LCS) of word lists, a whole column of the usual table at a time (Hyyrö, 2004).

Bit i of an integer stands for word i of the reference. A column is held as `flat`, whose bit i is clear where
reference word i makes the LCS one longer than the words before it do.
"""

from collections.abc import Iterable

WordPositions = dict[str, int]


def word_positions(reference: Iterable[str]) -> WordPositions:
    """Map each word of `reference` to the bits of the positions that hold it."""
    positions: WordPositions = {}
    bit = 1
    for word in reference:
        positions[word] = positions.get(word, 0) | bit
        bit <<= 1
    return positions


def lcs_length(reference: WordPositions, candidate: Iterable[str]) -> int:
    _, last_column = _columns(reference, candidate)[-1]
    return (~last_column).bit_count()


def lcs_positions(reference: WordPositions, candidate: Iterable[str]) -> int:
    """Return the bits of the reference positions in one LCS.

    Which one matters to ROUGE-Lsum, so ties fall as in `rouge_score`: going backwards, take a match where there is
    one, else drop a reference word unless that shortens the LCS, else drop a candidate word.
    """
    found, remaining = 0, -1
    for matches, flat in reversed(_columns(reference, candidate)):
        stops = (matches | ~flat) & remaining
        if not stops:
            break
        last = 1 << (stops.bit_length() - 1)
        if matches & last:
            found |= last
            remaining = last - 1
        else:
            remaining = 2 * last - 1
    return found


def _columns(reference: WordPositions, candidate: Iterable[str]) -> list[tuple[int, int]]:
    """Return `(matches, flat)` for the empty candidate and after each of its words."""
    flat, previous_matches = -1, None
    columns = [(0, flat)]
    for matches in map(reference.get, candidate):
        if matches:
            carries = flat & matches
            flat = (flat + carries) | (flat - carries)
            columns.append((matches, flat))
        elif previous_matches:  # Words that match nothing all give the same column, so one stands for the run.
            columns.append((0, flat))
        previous_matches = matches
    return columns
