"""The lines of a PDF with their places and fonts, read by PDFium."""

import ctypes
import math
import re
from collections.abc import Iterable
from contextlib import closing
from itertools import pairwise
from statistics import mode
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from ..errors import InputError
from ..streams import MAX_CHARACTERS
from .blocks import Block, one_line, refuse_over, superscript
from .pdf_layout import Line, layout_blocks

MAX_PAGES = 5_000

_OCR_REMEDY = "run text recognition (OCR) on it first"
_BOLD = re.compile(r"bold|black|heavy|demi|-medi(?!um)|bx|cmb\d", re.IGNORECASE)
_MONOSPACED = re.compile(r"mono(?!type)|monl|courier|consol|menlo|typewriter|tt\d+$|txtt|t1xtt", re.IGNORECASE)
_LINE_END_HYPHEN = "\x02"  # PDFium's mark for it, which no line break follows
_RUN = re.compile(rf"[^\s{_LINE_END_HYPHEN}][^\r\n{_LINE_END_HYPHEN}]*{_LINE_END_HYPHEN}?")
_BREAK_BEFORE_WORD = re.compile(r"\r\n(?!(?:st|nd|rd|th)\b)(?=[^\W\d]{2})")
_STRAY = re.compile(r"\r\n| [ˇ˘˚˝˙¸´¨](?= |$)")  # TeX draws an accent apart from its letter.
_WORD = re.compile(r"\S+")
_NUMBER = re.compile(r"[-−]?[\d∗*†‡](?:[,–−-]?[\d∗*†‡])*")
_SMALL_SHARE = 0.88  # of the size of the text around a superscript


class _Glyph(NamedTuple):
    """Where and how a character is drawn, in points, with the page turned so that the character stands upright."""

    x: float
    y: float
    size: float
    degrees: int


def read_blocks(content: bytes, name: object, encoding: str) -> Iterable[Block]:
    pages: list[list[Line]] = []
    characters = scanned_pages = 0
    with closing(_open(content, name)) as document:
        refuse_over(len(document), MAX_PAGES, "pages", name)
        for index in range(len(document)):
            with closing(document[index]) as page, closing(page.get_textpage()) as text_page:
                count = text_page.count_chars()
                characters += count
                refuse_over(characters, MAX_CHARACTERS, "characters", name)
                # A scan may still hold a few characters: a scanner's stamp, or a page number.
                scanned_pages += count < 50 and any(page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]))
                pages.append(_PageReader(text_page, index + 1).lines())
    if not characters or (scanned_pages > len(pages) / 2 and characters < 300 * len(pages)):
        raise InputError(f"{name}: is scanned or holds only pictures, not text; {_OCR_REMEDY}")
    sample = re.sub(r"[\s._]", "", "".join(line.text for lines in pages[:50] for line in lines))
    if sum(map(str.isalnum, sample)) <= len(sample) / 3:
        raise InputError(f"{name}: its fonts do not say which letters they draw; {_OCR_REMEDY}")
    return layout_blocks(pages)


def _open(content: bytes, name: object) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if re.search("password|security", str(error)):
            raise InputError(f"{name}: is encrypted; save a copy without a password") from error
        raise InputError(f"{name}: is damaged or not a PDF; check that the file is whole") from error


class _PageReader:
    """Reads one page. Each question to PDFium costs a call, so only the ends of words are measured."""

    def __init__(self, text_page: pypdfium2.PdfTextPage, number: int) -> None:
        self._handle, self._number = text_page.raw, number
        # One character for each of PDFium's indices, which `get_text_range` does not promise.
        codes = (pdfium.FPDFText_GetUnicode(self._handle, index) for index in range(text_page.count_chars()))
        self._text = "".join(chr(code) if code < 0x110000 else " " for code in codes)
        self._x, self._y, self._matrix = ctypes.c_double(), ctypes.c_double(), pdfium.FS_MATRIX()
        self._font_name = ctypes.create_string_buffer(128)

    def lines(self) -> list[Line]:
        """The lines in the order in which the file draws them, which is nearly always the reading order."""
        runs = [(*run.span(), self._glyph(run.start())) for run in _RUN.finditer(self._text)]
        # Other directions hold watermarks, stamps and axis labels.
        upright = mode([glyph.degrees for start, end, glyph in runs for _ in range(start, end, 20)] or [0])
        spans: list[tuple[int, int]] = []
        for start, end, first in (run for run in runs if run[2].degrees == upright):
            # PDFium also breaks a line at each superscript and subscript.
            if spans and self._text[spans[-1][1] : start].isspace() and self._goes_on(spans[-1], first):
                start = spans.pop()[0]
            spans.append((start, end))
        return [line for span in spans if (line := self._line(*span, upright)).text]

    def _goes_on(self, span: tuple[int, int], following: _Glyph) -> bool:
        last = self._glyph(span[1] - 1)
        size = max(last.size, following.size)
        return abs(following.y - last.y) < 0.8 * size and -3 * size < following.x - last.x < 3 * size

    def _line(self, start: int, end: int, degrees: int) -> Line:
        words = [(word.start(), word.end() - 1) for word in _WORD.finditer(self._text, start, end)]
        edges = [(self._origin(first, degrees)[0], self._origin(last, degrees)[0]) for first, last in words]
        sampled = [(first + last) // 2 for first, last in (*words[:: len(words) // 4 + 1], words[-1])]
        main = sorted(map(self._glyph, sampled), key=lambda glyph: glyph.size)[len(sampled) // 2]
        fonts = {self._font(index) for index in sampled}
        text = _BREAK_BEFORE_WORD.sub(" ", self._with_superscripts(start, end, main))
        text = _STRAY.sub("", text).replace(_LINE_END_HYPHEN, "-")
        return Line(
            # PDFium gives a rare character as the two halves that UTF-16 has for it.
            text=one_line(text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")),
            page=self._number,
            left=min(map(min, edges)),
            right=max(map(max, edges)) + main.size / 2,
            baseline=main.y,
            size=round(main.size, 1),
            # In ems, less the usual width of the letter before the gap.
            gaps=[(after[0] - before[1]) / main.size - 0.5 for before, after in pairwise(edges)],
            is_bold=all(map(_BOLD.search, fonts)),
            is_monospaced=all(map(_MONOSPACED.search, fonts)),
        )

    def _with_superscripts(self, start: int, end: int, main: _Glyph) -> str:
        def is_raised(index: int) -> bool:
            rise = self._origin(index, main.degrees)[1] - main.y
            return rise > 0.15 * main.size and self._glyph(index).size < _SMALL_SHARE * main.size

        def rewrite(number: re.Match[str]) -> str:
            raised = number.end()
            while raised > number.start() and is_raised(start + raised - 1):
                raised -= 1
            before = number.string[max(raised - 9, 0) : raised].replace("\r\n", "")
            return number.string[number.start() : raised] + superscript(number.string[raised : number.end()], before)

        return _NUMBER.sub(rewrite, self._text[start:end])

    def _origin(self, index: int, degrees: int) -> tuple[float, float]:
        pdfium.FPDFText_GetCharOrigin(self._handle, index, self._x, self._y)
        x, y = self._x.value, self._y.value
        if not degrees:
            return x, y
        cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        return x * cosine + y * sine, y * cosine - x * sine

    def _glyph(self, index: int) -> _Glyph:
        matrix = self._matrix
        pdfium.FPDFText_GetMatrix(self._handle, index, matrix)
        size = abs(pdfium.FPDFText_GetFontSize(self._handle, index)) * math.hypot(matrix.c, matrix.d)
        degrees = round(math.degrees(math.atan2(matrix.b, matrix.a)) / 15) * 15  # Recognized scans are a little askew.
        return _Glyph(*self._origin(index, degrees), max(size, 1.0), degrees)

    def _font(self, index: int) -> str:
        self._font_name.value = b""
        pdfium.FPDFText_GetFontInfo(self._handle, index, self._font_name, len(self._font_name), None)
        return self._font_name.value.decode("latin-1").rpartition("+")[2]  # A subset has a random prefix.
