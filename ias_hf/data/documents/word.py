"""The body of a Word document, read by python-docx."""

import io
from collections.abc import Iterator

import docx

from .blocks import Block


def read_blocks(content: bytes, name: object, encoding: str) -> Iterator[Block]:
    for paragraph in docx.Document(io.BytesIO(content)).paragraphs:
        yield Block(paragraph.text)
