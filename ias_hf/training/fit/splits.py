"""Which pairs train the model, which choose its checkpoint, and which score it."""

import hashlib
import json
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...data import InputError, Pair, Table, hold_out, read_pairs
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


def read_splits(train: Sequence[Table], validation: Sequence[Table], say: Callable[[str], object]) -> Splits:
    """The split ignores the run's seed, so that runs on the same data are scored on the same rows."""
    pairs = _read_aloud(train, say)
    given = _read_aloud(validation, say) if validation else []
    given_texts = {text_key(pair.text) for pair in given}
    keys = [text_key(pair.text) for pair in pairs]
    unseen = [pair for pair, key in zip(pairs, keys, strict=True) if key not in given_texts]
    if len(unseen) < len(pairs):
        say(f"Left out {len(pairs) - len(unseen):,} training rows whose text is also in the validation file.")
    if (count := len(set(keys) - given_texts)) < LEAST_TEXTS:
        raise InputError(
            f"{_names(train)}: has {count} different texts to train on, and training takes at least {LEAST_TEXTS}; "
            "add rows (a useful model takes hundreds or thousands)"
        )

    share = round(_HELD_OUT_SHARE * len(unseen))
    kept, test = hold_out(unseen, min(share, _MOST_TEST_PAIRS))
    if not given:
        kept, given = hold_out(kept, min(share, _MOST_VALIDATION_PAIRS))
    chosen = sorted(given, key=lambda pair: text_key(pair.text))[:_MOST_VALIDATION_PAIRS]
    say(f"Training on {len(kept):,} pairs; {len(chosen):,} choose the checkpoint and {len(test):,} others score it.")
    return Splits(kept, chosen, test)


def _read_aloud(tables: Sequence[Table], say: Callable[[str], object]) -> list[Pair]:
    pairs, skipped = read_pairs(*tables)
    text, summary = (tables[0].columns[tables[0].find_column(role)] for role in ("text", "summary"))
    say(f"{_names(tables)}: {len(pairs):,} pairs, with texts from {text!r} and summaries from {summary!r}.")
    if skipped:
        reasons = ", ".join(f"{reason}: {count:,}" for reason, count in skipped.most_common())
        say(f"Skipped {skipped.total():,} unusable rows ({reasons}).")
    return pairs


def _names(tables: Sequence[Table]) -> str:
    return ", ".join(table.name for table in tables)
