"""Readers that find the main prose of a document. Each is imported when a file of its format is first read."""

from importlib import import_module

from ..errors import InputError, reading
from .blocks import Document
from .main_text import join_blocks

# The module that reads each extension. Its `read_blocks(content, name, encoding)` gives the blocks in reading order.
READERS = {
    ".pdf": "pdf",
    ".docx": "word",
    ".html": "web",
    ".htm": "web",
    ".xhtml": "web",
    ".md": "markdown",
    ".markdown": "markdown",
    ".eml": "mail",
    ".srt": "subtitles",
    ".vtt": "subtitles",
}


def extract_prose(content: bytes, suffix: str, name: object, encoding: str) -> Document:
    """The headings, paragraphs and list items of a document.

    Args:
        content: The whole file.
        suffix: Its format, as a key of `READERS`.
        name: What errors call the file.
        encoding: For text formats that do not declare their own.
    """
    reader = import_module(f".{READERS[suffix]}", __name__)
    with reading(name):
        document = join_blocks(reader.read_blocks(content, name, encoding), name)
    if not document.text and content.strip():
        raise InputError(f"{name}: holds no prose to summarize (tables, code, images and navigation are left out)")
    return document
