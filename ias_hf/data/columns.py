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
        ("comment", "comments", "feedback"),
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


# A word, or two characters of a script that puts no spaces between words (Thai, Lao, Khmer, Japanese, Chinese).
_WORD = re.compile(r"[\u0e00-\u0eff\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]{2}|(?<!\S)[^\w\s]*[^\W\d_]")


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


def usual_text_columns(columns: Sequence[str], sample: Sequence[Sequence[str]]) -> list[int]:
    """The positions with the best usual name for a text, passing over labels such as a `Source` of "Email".

    Args:
        columns: The names.
        sample: For each column, some of its cells that are not blank.
    """
    is_label = [bool(cells) and sum(len(_WORD.findall(cell)) for cell in cells) < 2 * len(cells) for cells in sample]
    names = ["" if label else name for name, label in zip(columns, is_label, strict=True)]
    if matches := matching_columns(names, "text", None):
        return matches
    summaries = matching_columns(columns, "summary", None)
    if any(cells and not is_label[index] and index not in summaries for index, cells in enumerate(sample)):
        return []
    # No column has sentences at all. A name such as `text` then stands, but not one that also means "origin".
    return matching_columns(["" if name_key(name) in ("source", "input") else name for name in columns], "text", None)


def describe_columns(columns: Sequence[str], indices: Sequence[int], limit: int = 30) -> str:
    """`1 'id', 2 'body'`: the numbers are accepted in place of names."""
    listed = ", ".join(f"{index + 1} {columns[index][:60]!r}" for index in indices[:limit])
    return listed + (", ..." if len(indices) > limit else "")
