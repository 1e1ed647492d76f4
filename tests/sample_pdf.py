"""Small PDFs written by hand, so that a test says where each line stands."""

from typing import NamedTuple

FONTS = {"regular": "Times-Roman", "bold": "Times-Bold", "code": "Courier"}
PICTURE = "q 500 0 0 700 50 50 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q"


class Text(NamedTuple):
    words: str
    y: float
    x: float = 72
    size: float = 11
    font: str = "regular"
    raised: str = ""  # a superscript after the words
    after: str = ""  # words after the superscript
    matrix: str = "1 0 0 1"


def column(lines, top=700, **style):
    """Lines under one another. An empty one leaves a gap."""
    return [Text(line, top - 13 * at, **style) for at, line in enumerate(lines) if line]


def pdf(*pages, trailer="", page_entries=""):
    """The bytes of a PDF. A page is a list of `Text`s and raw drawing operators."""
    fonts = " ".join(
        f"/{key} << /Type /Font /Subtype /Type1 /BaseFont /{name} /Encoding /WinAnsiEncoding >>"
        for key, name in FONTS.items()
    )
    kids = " ".join(f"{3 + 2 * at} 0 R" for at in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /Resources << /Font << {fonts} >> >> >>",
    ]
    for page in pages:
        stream = "\n".join(each if isinstance(each, str) else _drawn(each) for each in page)
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {len(objects) + 2} 0 R {page_entries} >>",
            f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        ]
    content, offsets = "%PDF-1.4\n", ""
    for number, body in enumerate(objects, 1):
        offsets += f"{len(content):010} 00000 n \n"
        content += f"{number} 0 obj\n{body}\nendobj\n"
    size = len(objects) + 1
    return (
        f"{content}xref\n0 {size}\n0000000000 65535 f \n{offsets}"
        f"trailer\n<< /Size {size} /Root 1 0 R {trailer} >>\nstartxref\n{len(content)}\n%%EOF\n"
    ).encode()


def _drawn(text):
    def show(words, size, rise):
        return f"/{text.font} {size} Tf {rise} Ts <{words.encode('cp1252').hex()}> Tj " if words else ""

    shown = show(text.words, text.size, 0) + show(text.raised, 7, 4) + show(text.after, text.size, 0)
    return f"BT {text.matrix} {text.x} {text.y} Tm {shown}ET"
