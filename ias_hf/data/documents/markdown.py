"""The prose of a Markdown file, parsed by markdown-it-py."""

import re
from collections.abc import Iterable

from markdown_it import MarkdownIt

from .blocks import Block, decode, refuse_over
from .markup import parse, tree_blocks

MAX_MARKDOWN_CHARACTERS = 5_000_000  # The parser is pure Python, and holds an object for each piece of markup.

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\n(?:#.*\n)*[\w-]+ *[:=](?s:.*?)\n\1[ \t]*\n")
# Common extensions that the parser lacks: footnotes, displayed formulas, alerts and emoji names.
_EXTENSIONS = re.compile(
    r"^\[\^[\w-]+\]:.*(?:\n[ \t]+\S.*)*|\[\^[\w-]+\]|^\$\$[^$]{1,2000}\$\$|\[![A-Z]+\]$|(?<!\S):[a-z_]{3,40}:(?!\S)",
    re.MULTILINE,
)
# In a sentence these name a tag, as on GitHub. Parsed as one, each would swallow the rest of the file.
_RAW_TEXT_TAG = re.compile(r"<(?=/?(?:title|textarea|style|xmp|iframe|noembed|noframes|script|plaintext)\b)", re.I)


def read_blocks(content: bytes, name: object, encoding: str) -> Iterable[Block]:
    source = re.sub(r"\r\n?", "\n", decode(content, name, encoding))
    refuse_over(len(source), MAX_MARKDOWN_CHARACTERS, "characters of Markdown", name)
    parser = MarkdownIt().enable(["table", "strikethrough"])
    parser.add_render_rule("html_inline", lambda _, tokens, at, *rest: _RAW_TEXT_TAG.sub("&lt;", tokens[at].content))
    return tree_blocks(parse(parser.render(_EXTENSIONS.sub("", _FRONT_MATTER.sub("", source)))))
