import io
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from ias_hf.data import InputError
from ias_hf.data.texts import read_document, read_text


@pytest.fixture
def document():
    return docx.Document()


@pytest.fixture
def blocks(document, tmp_path):
    def blocks():
        document.save(tmp_path / "report.docx")
        return read_text(tmp_path / "report.docx").split("\n\n")

    return blocks


def zipped(parts):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as package:
        for name, part in parts.items():
            package.writestr(name, part)
    return content.getvalue()


def test_styles_give_headings_and_items_and_the_furniture_is_left_out(document, blocks, tmp_path):
    document.sections[0].header.paragraphs[0].text = "Harbour Board"
    document.styles.add_style("toc 1", 1)
    document.styles.add_style("Chapter", 1).base_style = document.styles["Heading 1"]
    document.add_heading("Bridge repairs", 0)
    document.add_paragraph("Ferries\t2", "toc 1")
    document.add_paragraph("The bridge closes\nin March.\n\nIt opens in May.")
    document.add_paragraph("Ferries", "Chapter")
    document.add_paragraph("They run all night.", "List Bullet")
    document.add_paragraph("•\tThey are free.")
    document.add_paragraph("The north pier at dawn.", "Caption")
    assert blocks() == [
        "# Bridge repairs",
        "The bridge closes in March.",
        "It opens in May.",
        "# Ferries",
        "- They run all night.",
        "- They are free.",
    ]
    assert read_document(tmp_path / "report.docx").page_of(0) is None


def test_a_list_typed_with_line_breaks_is_not_run_together(document, blocks):
    document.add_paragraph("We promise:\nFree ferries\nA new bridge\n• Lower fares")
    assert blocks() == ["We promise:", "Free ferries", "A new bridge", "- Lower fares"]


def test_short_lines_in_bold_or_capitals_are_headings(document, blocks):
    document.add_paragraph("A. PURPOSE")
    document.add_paragraph().add_run("Who pays").bold = True
    document.add_paragraph().add_run("The city pays.").bold = True
    assert blocks() == ["# A. PURPOSE", "# Who pays", "The city pays."]


def test_the_text_is_read_with_tracked_changes_accepted(document, blocks):
    def run(text, properties=""):
        return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'

    raised = '<w:vertAlign w:val="superscript"/>'
    paragraph = (
        f"{run('The repair is ')}<w:ins>{run('not ')}</w:ins><w:del><w:r><w:delText>fully </w:delText></w:r></w:del>"
        f"{run('secretly ', '<w:vanish/>')}<w:hyperlink>{run('paid for.')}</w:hyperlink>{run('3', raised)}"
        f"{run(' It costs 10')}{run('6', raised)}{run(' dollars.')}"
    )
    control = f"<w:sdt {nsdecls('w')}><w:sdtContent><w:p>{paragraph}</w:p></w:sdtContent></w:sdt>"
    document.element.body.insert(0, parse_xml(control))
    assert blocks() == ["The repair is not paid for. It costs 10⁶ dollars."]


def test_a_grid_of_values_is_left_out_and_a_frame_around_text_is_read(document, blocks):
    for cell, text in zip(document.add_table(2, 2)._cells, ["Route", "Fare", "North", "Free"], strict=True):
        cell.text = text
    document.add_table(1, 1).cell(0, 0).text = "The bridge closes in March."
    assert blocks() == ["The bridge closes in March."]


def test_a_document_without_prose_says_so(blocks):
    with pytest.raises(InputError, match="report.docx: holds no prose"):
        blocks()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500), "is encrypted, or in the old .doc format"),
        (lambda: zipped({"word/document.xml": "<a/>"})[:60], "is damaged"),
        (lambda: zipped({"notes.txt": "Words."}), "is damaged or not a Word document"),
        (lambda: zipped({"word/document.xml": bytes(50_000_001)}), "is over the limit of 50,000,000 bytes"),
    ],
    ids=["encrypted", "cut short", "another archive", "zip bomb"],
)
def test_an_unreadable_document_gets_one_line_with_the_cause(save, make, cause):
    with pytest.raises(InputError, match=f"report.docx: {cause}"):
        read_text(save("report.docx", make()))
