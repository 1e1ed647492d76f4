"""The main text of a saved web page, found by trafilatura."""

import codecs
import re
import warnings
from collections.abc import Iterable

from .blocks import Block, declared_encoding, decode, one_line
from .markup import parse, tree_blocks

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "SOCKS support")  # It would be for downloads, and we make none.
    import trafilatura

_DECLARED_ENCODING = re.compile(rb"""<(?:meta|\?xml)\s[^<>]*?(?:charset|encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)


def read_blocks(content: bytes, name: object, encoding: str) -> Iterable[Block]:
    declared = None if content.startswith(codecs.BOM_UTF8) else _DECLARED_ENCODING.search(content[:4096])
    source = decode(content, name, declared_encoding(declared[1].decode() if declared else None, encoding))
    page = trafilatura.bare_extraction(parse(source), include_comments=False)
    if not isinstance(page, trafilatura.settings.Document):
        return []
    blocks = [block for block in tree_blocks(page.body) if block.text.strip()]
    if len(blocks) != 1:
        return blocks
    # Of a short page, trafilatura runs all that it keeps together. The page itself shows where that divides.
    kept, parts = one_line(blocks[0].text), []
    for block in tree_blocks(parse(source)):
        if kept.startswith(text := one_line(block.text)):
            parts.append(block)
            kept = kept[len(text) :].lstrip()
    return blocks if kept else parts
