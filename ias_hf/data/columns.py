"""Which column holds the texts, and which the summaries."""

import re
import unicodedata
from collections.abc import Sequence

# Ranks of names, best first. A table with two names of its best rank is ambiguous.
USUAL_NAMES = {
    "text": (
        ("text", "article", "document", "dialogue", "transcript", "review text"),
        ("body", "description", "content", "message", "review", "ticket description"),
        ("source", "input"),
    ),
    "summary": (
        ("summaries", "references"),
        ("summary", "highlights"),
        ("abstract", "tldr", "target"),
        ("title", "subject", "headline", "short description", "ticket subject"),
        ("reference", "output"),
    ),
    "prediction": (("generated summary", "prediction", "predictions", "summary text"), ("summary",)),
}


def name_key(name: str) -> str:
    """The same for `Review Text`, `review_text` and `reviewText`."""
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", name)).casefold()


def matching_columns(columns: Sequence[str], role: str, wanted: str | None) -> list[int]:
    """The positions that fit the wanted name, or else the best usual names of the role."""
    if wanted in columns:
        return [index for index, name in enumerate(columns) if name == wanted]
    keys = [name_key(name) for name in columns]
    for rank in USUAL_NAMES.get(role, ()) if wanted is None else [(wanted,)]:
        rank_keys = {name_key(name) for name in rank}
        if matches := [index for index, key in enumerate(keys) if key in rank_keys]:
            return matches
    return []


def describe_columns(columns: Sequence[str], indices: Sequence[int], limit: int = 30) -> str:
    """`1 'id', 2 'body'`: the numbers are accepted in place of names."""
    listed = ", ".join(f"{index + 1} {columns[index][:60]!r}" for index in indices[:limit])
    return listed + (", ..." if len(indices) > limit else "")
