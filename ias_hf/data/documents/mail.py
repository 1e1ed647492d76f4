"""The subject and the new text of an e-mail."""

import email
import email.policy
from collections.abc import Iterable

from .blocks import Block


def read_blocks(content: bytes, name: object, encoding: str) -> Iterable[Block]:
    message = email.message_from_bytes(content, policy=email.policy.default)
    body = message.get_body(("plain",))
    text = body.get_content().replace("\r\n", "\n") if body else ""
    return [Block(message.get("subject", ""), heading_level=1), *map(Block, text.split("\n\n"))]
