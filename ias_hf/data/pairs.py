"""Texts with their reference summaries, for training and scoring."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from .cells import clean_text
from .errors import InputError
from .tables import Table


class Pair(NamedTuple):
    text: str
    references: list[str]
    position: int  # Among all rows read, from 0, skipped ones included: saved predictions line up by it.

    @property
    def summary(self) -> str:
        return self.references[0]


def read_pairs(*tables: Table) -> tuple[list[Pair], Counter[str]]:
    """The usable pairs of the tables, in order, and the number of other rows for each reason."""
    pairs: list[Pair] = []
    skipped: Counter[str] = Counter()
    distinct: dict[str, str] = {}  # Parquet stores a repeated text once, and so must we.
    for table in tables:
        text_column, summary_column = table.find_column("text"), table.find_column("summary")
        if text_column == summary_column:
            raise InputError(
                f"{table.name}: {table.columns[text_column]!r} is both the text and the summary; "
                "set --text-column and --summary-column apart"
            )
        for row in table.rows():
            text, summary = row.cells[text_column], row.cells[summary_column]
            references = list(filter(None, map(clean_text, [summary] if isinstance(summary, str) else summary)))
            references = [distinct.setdefault(reference, reference) for reference in references]
            if isinstance(text, list):
                skipped["text is a list"] += 1
            elif not (text := clean_text(text)):
                skipped["blank row" if table.is_blank(row) else "empty text"] += 1
            elif not references:
                skipped["empty summary"] += 1
            else:
                pairs.append(Pair(distinct.setdefault(text, text), references, len(pairs) + skipped.total()))
    if not pairs:
        reasons = ", ".join(f"{reason}: {count}" for reason, count in skipped.items()) or "no rows"
        raise InputError(
            f"{', '.join(table.name for table in tables)}: has no row with both a text and a summary ({reasons}); "
            "check --text-column and --summary-column"
        )
    return pairs, skipped


def hold_out(pairs: Sequence[Pair], size: int, seed: int = 0) -> tuple[list[Pair], list[Pair]]:
    """Split into kept pairs and about `size` held-out ones, neither empty, with equal texts on one side.

    A seeded hash orders the texts, so the choice depends on neither the order of the rows nor the Python version.
    """
    keys = [text_key(pair.text, seed) for pair in pairs]
    copies = Counter(keys)
    if len(copies) < 2:
        raise InputError("Holding out pairs takes at least two different texts; add rows or pass --validation-file")
    room = min(size, len(pairs) - 1)
    held = set()
    for key in sorted(copies):
        if copies[key] <= room:  # A text that is repeated very often stays in training.
            held.add(key)
            room -= copies[key]
    held = held or {min(sorted(copies), key=copies.__getitem__)}
    return (
        [pair for pair, key in zip(pairs, keys, strict=True) if key not in held],
        [pair for pair, key in zip(pairs, keys, strict=True) if key in held],
    )


def text_key(text: str, seed: int = 0) -> bytes:
    """Equal for texts that differ only in letter case, spacing or Unicode form."""
    words = unicodedata.normalize("NFKC", text).casefold().split()
    return hashlib.sha256(f"{seed} {' '.join(words)}".encode()).digest()
