"""The prose of a Markdown file, parsed by markdown-it-py."""

import re
from collections.abc import Iterable

from markdown_it import MarkdownIt

from .blocks import Block, decode
from .markup import parse, tree_blocks

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)\s*\n\w+\s*[:=].*?\n\1\s*\n", re.DOTALL)


def read_blocks(content: bytes, name: object, encoding: str) -> Iterable[Block]:
    source = _FRONT_MATTER.sub("", decode(content, name, encoding))
    return tree_blocks(parse(MarkdownIt().enable(["table", "strikethrough"]).render(source)))
