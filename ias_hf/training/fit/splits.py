"""Which pairs train the model, which choose its checkpoint, and which score it."""

import hashlib
import json
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...data import InputError, MissingColumnError, Pair, Table, hold_out, read_pairs
from ...data.pairs import text_key

LEAST_TEXTS = 10
_HELD_OUT_SHARE = 0.1
# Validation is repeated many times in a run, and the test once.
_MOST_VALIDATION_PAIRS = 500
_MOST_TEST_PAIRS = 1000


class Splits(NamedTuple):
    """No text is in two of these."""

    train: list[Pair]
    validation: list[Pair]
    test: list[Pair]

    def digest(self) -> str:
        """Changes with any text or reference in use, but not with the file's name or other columns."""
        digest = hashlib.sha256()
        for split, pairs in enumerate(self):
            for pair in pairs:
                digest.update(json.dumps([split, pair.text, pair.references]).encode())
        return digest.hexdigest()


def read_splits(
    train: Sequence[Table], validation: Sequence[Table], say: Callable[[str], object], with_summaries: bool = True
) -> Splits:
    """Read the tables and hold rows out. The run's seed plays no part, so runs on one table can be compared.

    Args:
        train: The tables to train on, and to take the test rows from.
        validation: Tables of validation rows. With none, those are held out of `train` too.
        say: Called with each line about what was read.
        with_summaries: False reads only the texts, and leaves each pair's references empty for a teacher to fill.
    """
    read = _read_pairs if with_summaries else _read_texts
    pairs = read(train, say)
    given = read(validation, say) if validation else []
    given_texts = {text_key(pair.text) for pair in given}
    keys = [text_key(pair.text) for pair in pairs]
    unseen = [pair for pair, key in zip(pairs, keys, strict=True) if key not in given_texts]
    if len(unseen) < len(pairs):
        say(f"Left out {len(pairs) - len(unseen):,} training rows whose text is also in the validation file.")
    require_enough_texts(len(set(keys) - given_texts), _names(train))

    share = round(_HELD_OUT_SHARE * len(unseen))
    kept, test = hold_out(unseen, min(share, _MOST_TEST_PAIRS))
    if not given:
        kept, given = hold_out(kept, min(share, _MOST_VALIDATION_PAIRS))
    # In the order of their hashes, so that a slow model's first few rows are a fair sample.
    given, test = (sorted(each, key=lambda pair: text_key(pair.text)) for each in (given, test))
    chosen = given[:_MOST_VALIDATION_PAIRS]
    say(f"Training on {len(kept):,} pairs; {len(chosen):,} choose the checkpoint and {len(test):,} others score it.")
    return Splits(kept, chosen, test)


def require_enough_texts(count: int, name: str) -> None:
    """Raise an `InputError` if `count` different texts, from the source called `name`, are too few."""
    if count < LEAST_TEXTS:
        raise InputError(
            f"{name}: has {count} different texts to train on, and training takes at least {LEAST_TEXTS}; "
            "add rows (a useful model takes hundreds or thousands)"
        )


def _read_pairs(tables: Sequence[Table], say: Callable[[str], object]) -> list[Pair]:
    try:
        pairs, skipped = read_pairs(*tables)
    except MissingColumnError as error:
        if error.role != "summary":
            raise
        raise InputError(f"{error}. With only texts, --teacher MODEL lets a larger model write the summaries") from None
    for table in tables:
        say(table.describe("text", "summary"))
    if skipped:
        reasons = ", ".join(f"{reason}: {count:,}" for reason, count in skipped.most_common())
        say(f"Skipped {skipped.total():,} unusable rows ({reasons}).")
    return pairs


def _read_texts(tables: Sequence[Table], say: Callable[[str], object]) -> list[Pair]:
    texts = [text for table in tables for text in table.texts()]
    for table in tables:
        say(table.describe("text"))
    if empty := texts.count(""):
        say(f"Skipped {empty:,} rows with no text.")
    return [Pair(text, [], position) for position, text in enumerate(texts) if text]


def _names(tables: Sequence[Table]) -> str:
    return ", ".join(table.name for table in tables)
