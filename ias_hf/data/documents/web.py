"""The main text of a saved web page, found by trafilatura."""

import codecs
import re
from collections.abc import Iterable

import trafilatura

from .blocks import Block, decode
from .markup import parse, tree_blocks

_DECLARED_ENCODING = re.compile(rb"""<(?:meta|\?xml)\s[^<>]*?(?:charset|encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)


def read_blocks(content: bytes, name: object, encoding: str) -> Iterable[Block]:
    declared = None if content.startswith(codecs.BOM_UTF8) else _DECLARED_ENCODING.search(content[:4096])
    if declared and encoding == "utf-8":
        encoding = declared[1].decode()
    page = trafilatura.bare_extraction(parse(decode(content, name, encoding)), include_comments=False)
    return tree_blocks(page.body) if page else []
