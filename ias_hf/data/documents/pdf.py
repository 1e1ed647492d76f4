"""The running text of a PDF, read by PDFium."""

from collections.abc import Iterator

import pypdfium2

from .blocks import Block


def read_blocks(content: bytes, name: object, encoding: str) -> Iterator[Block]:
    for number, page in enumerate(pypdfium2.PdfDocument(content), 1):
        yield Block(page.get_textpage().get_text_range().replace("\ufffe", ""), pages=((0, number),))
