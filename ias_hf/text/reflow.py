"""Turn text as people paste it into running prose."""

import re

# A line that stops this far short of the widest one was ended by its author, not wrapped.
_FULL_LINE_SHARE = 0.7
_ENDS_IN_PUNCTUATION = re.compile(r"""[.!?:;,…。！？]["'”’)\]]*$""")


def reflow(text: str) -> str:
    """Join wrapped lines and paragraphs with single spaces, and give headlines and list items a full stop."""
    lines = [" ".join(line.split()) for line in text.strip().splitlines()]
    full_width = _FULL_LINE_SHARE * max(map(len, lines), default=0)
    prose = []
    for line, following in zip(lines, lines[1:], strict=False):
        if not line:
            continue
        next_word = following.partition(" ")[0]
        was_wrapped = following and (following[0].islower() or len(line) + len(next_word) >= full_width)
        prose.append(line if was_wrapped or _ENDS_IN_PUNCTUATION.search(line[-8:]) else f"{line}.")
    return " ".join(prose + lines[-1:])
