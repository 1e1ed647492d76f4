"""Turn text as people paste it into running prose."""

from .boundaries import ends_with_stop
from .layout import find_blocks, on_one_line
from .markup import PlainText


def reflow(text: str) -> str:
    """Undo markup, join wrapped lines and paragraphs with single spaces, and give headlines and items a full stop."""
    plain = PlainText(text).text
    paragraphs = [on_one_line(plain[block.prose_start : block.end]) for block in find_blocks(plain)]
    stopped = [part if part[-1] in ":;," or ends_with_stop(part) else f"{part}." for part in paragraphs[:-1]]
    return " ".join(stopped + paragraphs[-1:])
