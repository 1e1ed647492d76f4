"""CPU time of each document reader, on a made-up report of usual size and on one ten times as long.

PYTHONPATH=tests python benchmarks/readers.py
"""

import io
import random
import statistics
import tempfile
import textwrap
import time
from email.message import EmailMessage
from pathlib import Path

import docx
from measuring import describe_machine, print_table
from sample_pdf import column, pdf

from ias_hf.data import read_text

SIZES = (5_000, 50_000)  # words
VOCABULARY = [
    word.lower() for word in (Path(__file__).parents[1] / "examples/article.txt").read_text().split() if word.isalpha()
]


def report(words):
    """Paragraphs of five sentences of twenty words."""
    draw = random.Random(0)
    sentences = [" ".join(draw.choices(VOCABULARY, k=20)).capitalize() + "." for _ in range(words // 20)]
    return [" ".join(sentences[at : at + 5]) for at in range(0, len(sentences), 5)]


def wrapped(paragraphs, width):
    return [line for paragraph in paragraphs for line in [*textwrap.wrap(paragraph, width), ""]]


def as_pdf(paragraphs):
    lines = wrapped(paragraphs, 90)
    return pdf(*(column(lines[at : at + 48]) for at in range(0, len(lines), 48)))


def as_word(paragraphs):
    document, content = docx.Document(), io.BytesIO()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    document.save(content)
    return content.getvalue()


def as_page(paragraphs):
    links = "".join(f'<li><a href="/{word}">{word}</a></li>' for word in VOCABULARY)
    article = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return f"<html><body><nav><ul>{links}</ul></nav><article>{article}</article></body></html>".encode()


def as_mail(paragraphs):
    message = EmailMessage()
    message.set_content("\n".join(wrapped(paragraphs, 72)))
    return bytes(message)


def as_subtitles(paragraphs):
    def stamp(seconds):
        return time.strftime("%H:%M:%S,000", time.gmtime(seconds))

    cues = (f"{at}\n{stamp(at)} --> {stamp(at + 1)}\n{line}\n\n" for at, line in enumerate(wrapped(paragraphs, 42)))
    return "".join(cues).encode()


FORMATS = {
    ".pdf": as_pdf,
    ".docx": as_word,
    ".html": as_page,
    ".md": lambda paragraphs: "\n".join(wrapped(paragraphs, 80)).encode(),
    ".eml": as_mail,
    ".srt": as_subtitles,
}


def milliseconds(path, paragraphs):
    """The median of five readings, after one that imports the reader and checks that it finds every word."""
    assert read_text(path).split() == " ".join(paragraphs).split(), path
    times = []
    for _ in range(5):
        start = time.process_time()
        read_text(path)
        times.append(time.process_time() - start)
    return f"{1000 * statistics.median(times):.0f} ms"


def main():
    print(describe_machine())
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for suffix, write in FORMATS.items():
            path, cells = Path(folder, f"report{suffix}"), []
            for paragraphs in map(report, SIZES):
                path.write_bytes(write(paragraphs))
                cells.append(milliseconds(path, paragraphs))
            rows.append([suffix, *cells])
    print_table(["Format", *(f"{size:,} words" for size in SIZES)], rows)


if __name__ == "__main__":
    main()
