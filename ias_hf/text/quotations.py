"""Find the sentences that are only a part of a quotation."""

import re
from collections.abc import Iterator

# An apostrophe inside a word is no quote mark, nor is that of "'90s" or "'em".
_MARK = re.compile(r"[\"“”„«»「」'‘’](?:(?<!['‘’])|(?<!\w.)(?!\d\ds?\b|(?:em|til|n|cause|tis)\b)|(?!\w))")
_SINGLE = "'‘’"
_BEFORE_OPENING = " ([—–-/\"'“‘"
# A quotation that stays open for more sentences than this is taken for a stray mark.
_LONGEST_QUOTATION = 12


def find_partial_quotations(sentences: list[str]) -> set[int]:
    """The indices of the sentences that open, continue or close a quotation without holding all of it."""
    partial: set[int] = set()
    opened: dict[bool, int] = {}  # For single and for double quotes, the sentence in which the open one began.
    for index, sentence in enumerate(sentences):
        if sentence.isascii() and '"' not in sentence and "'" not in sentence:
            continue
        for is_single, position, opens in _marks(sentence, index, opened):
            first = opened.pop(is_single, None)
            if first is not None and first < index:
                # Each paragraph of a long quotation opens it again.
                goes_on = (not opens or position == 0) and index - first <= _LONGEST_QUOTATION
                partial.update(range(first, index + 1) if goes_on else (first,) if opens else (first, index))
            if opens:
                opened[is_single] = index
            elif first is None:
                partial.add(index)
                if position + 1 == len(sentence) and "".join(sentences[index + 1 : index + 2]).startswith("I "):
                    opened[is_single] = index + 1  # An opening mark on the wrong side of its space.
    return partial | set(opened.values())


def _marks(sentence: str, index: int, opened: dict[bool, int]) -> Iterator[tuple[bool, int, bool]]:
    """For each quote mark: whether it is single, where it is, and whether it opens. `opened` may change meanwhile."""
    last_closing = (
        max(map(sentence.rfind, (",'", ".'", ",’", ".’", "?'", "!'"))) if "s' " in sentence or "s’ " in sentence else -1
    )
    for match in _MARK.finditer(sentence):
        mark, position = match[0], match.start()
        before, after = sentence[position - 1] if position else " ", sentence[position + 1 : position + 2]
        is_single = mark in _SINGLE
        is_open = is_single in opened
        if (
            mark in "„「"
            or (before in _BEFORE_OPENING and after not in " .,;:)" and mark != "”")
            or (before == ":" and not is_open)
        ):
            yield is_single, position, True
        elif not is_single and (before == " " or mark in "“«"):  # The spaces around it do not tell.
            yield is_single, position, not is_open and mark not in "”»"
        elif is_single and before.isalnum():
            # "The players' bus" closes no quotation that began in an earlier sentence or has a plainer end.
            is_possessive = before == "s" and after == " " and (opened.get(True) != index or position < last_closing)
            if is_open and not is_possessive:
                yield True, position, False
        elif is_open or not before.isdigit():  # 24" is a length.
            yield is_single, position, False
