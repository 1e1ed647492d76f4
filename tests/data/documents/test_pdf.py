import gzip

import pytest
from sample_pdf import PICTURE, Text, column, pdf

from ias_hf.data import InputError
from ias_hf.data.documents.pdf_layout import Line, layout_blocks
from ias_hf.data.texts import read_document, read_text

FIRST = [
    "The harbour bridge will close for six weeks from the first of March, said the",
    "transport office on Monday, because its steel deck has rusted through in two",
    "places.",
]
SECOND = [
    "Ferries will run every ten minutes while the work goes on, and the buses that",
    "cross the bridge today will go round by the tunnel.",
]
PROSE = f"{' '.join(FIRST)}\n\n{' '.join(SECOND)}"


@pytest.fixture
def read(save):
    return lambda *pages, **options: read_text(save("report.pdf", pdf(*pages, **options)))


def test_lines_become_paragraphs_under_their_headings(read):
    page = [Text("Bridge repairs", 740, size=18), *column(FIRST), Text("Getting across", 640, font="bold")]
    page += column([*SECOND, "", "• Cyclists ride free.", "• Lorries pay double."], 627)
    assert read(page).split("\n\n") == [
        "# Bridge repairs",
        " ".join(FIRST),
        "# Getting across",
        " ".join(SECOND),
        "- Cyclists ride free.",
        "- Lorries pay double.",
    ]


def test_a_short_last_line_or_an_indent_starts_a_paragraph_without_a_gap(read):
    assert read(column(FIRST + SECOND)) == PROSE
    full = [FIRST[0], "transport office on Monday, because its steel deck has rusted through again."]
    page = [*column(full), Text(SECOND[0], 674, x=86), Text(SECOND[1], 661)]
    assert read(page).split("\n\n") == [" ".join(full), " ".join(SECOND)]


def test_a_short_line_that_ends_inside_a_phrase_goes_on(read):
    lines = [FIRST[0], "transport office of the", "Harbour Board."]
    assert read(column(lines)) == " ".join(lines)


def test_a_word_broken_at_a_line_end_is_joined_and_a_compound_keeps_its_hyphen(read):
    lines = [
        "The deep-water quay is full, so the port has rented a second ware-",
        "house by the river until the builders have finished the other deep-",
        "water quay.",
    ]
    assert read(column(lines)) == (
        "The deep-water quay is full, so the port has rented a second warehouse by the river until the builders have "
        "finished the other deep-water quay."
    )


def test_a_sentence_goes_on_past_a_footnote_and_running_heads_and_knows_its_pages(save):
    def page(number, body):
        return [Text("Harbour Board annual report", 760), *body, Text(f"Page {number}", 40, x=300)]

    footnote = Text("1 The office moved to Mill Street last year.", 80, size=8)
    pages = [page(1, [*column(FIRST[:1], 120), footnote]), page(2, column(FIRST[1:])), page(3, column(SECOND))]
    document = read_document(save("report.pdf", pdf(*pages)))
    assert document.text == PROSE
    places = [0, PROSE.index("transport") - 2, PROSE.index("transport"), PROSE.index("Ferries"), len(PROSE) - 1]
    assert [document.page_of(place) for place in places] == [1, 1, 2, 3, 3]


def test_slightly_smaller_text_at_the_foot_of_a_page_is_a_footnote_only_with_a_mark(read):
    assert read([*column(FIRST), *column(SECOND, 100, size=10)]) == PROSE
    assert read([*column(FIRST), *column([f"1 {SECOND[0]}", SECOND[1]], 100, size=10)]) == " ".join(FIRST)


def test_an_empty_page_still_counts(save):
    assert read_document(save("report.pdf", pdf([], column(FIRST)))).page_of(0) == 2


def test_columns_are_read_one_after_the_other(read):
    left = ["The harbour bridge will close for six", "weeks from the first of March, said"]
    right = ["the transport office on Monday, after", "a survey."]
    assert read([*column(left), *column(right, x=320)]) == " ".join(left + right)


def test_a_footnote_mark_is_dropped_and_a_power_is_kept(read):
    page = [
        Text("The deck has rusted through.", 700, raised="12", after=" Its repair is planned."),
        Text("The bridge has carried 10", 660, raised="6", after=" cars since 1990."),
    ]
    assert read(page).split("\n\n") == [
        "The deck has rusted through. Its repair is planned.",
        "The bridge has carried 10⁶ cars since 1990.",
    ]


def test_tables_code_captions_stamps_contents_and_references_are_left_out(read):
    rows = [["Route", "Minutes", "Fare"], ["North ferry", "10", "free"], ["Tunnel bus", "25", "two dollars"]]
    page = [
        Text("Getting across . . . . . . . . . . . . . . . . 2", 730),
        *column(FIRST),
        *(Text(cell, 640 - 13 * y, 72 + 120 * x) for y, row in enumerate(rows) for x, cell in enumerate(row)),
        Text("Table 1: The ways across the harbour.", 590),
        *column(["timetable --route north", "print the next ferry"], 560, font="code"),
        *column(SECOND, 510),
        Text("References", 460, font="bold"),
        Text("A. Rust and B. Steel. 1998. Bridges by the sea. Harbour Press.", 440),
        Text("Draft of the second of May", 300, x=30, matrix="0 1 -1 0"),
    ]
    assert read(page) == PROSE


def test_a_typewritten_document_is_not_taken_for_code(read):
    assert read(column([*FIRST, "", *SECOND], font="code")) == PROSE


def test_a_page_that_lies_on_its_side_is_read(read):
    lines = [Text(line, 72, x=72 + 13 * at, matrix="0 1 -1 0") for at, line in enumerate(FIRST + SECOND)]
    assert read(lines, page_entries="/Rotate 90") == PROSE


@pytest.mark.parametrize("name", ["report.PDF.gz", "download.gz"])
def test_a_pdf_is_read_when_compressed_or_without_its_extension(save, name):
    assert read_text(save(name, gzip.compress(pdf(column(FIRST + SECOND))))) == PROSE


ENCRYPTION = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >> /ID [<00> <00>]"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pdf([PICTURE]), "is scanned"),
        (pdf([PICTURE, Text("Scanned by a phone", 20)]), "is scanned"),
        (pdf(column(FIRST), trailer=ENCRYPTION), "is encrypted"),
        (pdf(column(FIRST))[:200], "is damaged"),
        (b"Plain words.", "is damaged or not a PDF"),
        (pdf(column(['!"#$ %&!( )*+#, $"!'])), "its fonts do not say which letters"),
        (pdf(*[[]] * 5001), "is over the limit of 5,000 pages"),
    ],
    ids=["scanned", "stamped scan", "encrypted", "cut short", "misnamed", "no letters", "oversized"],
)
def test_an_unreadable_pdf_gets_one_line_with_the_cause(save, content, cause):
    with pytest.raises(InputError, match=f"report.pdf: {cause}"):
        read_text(save("report.pdf", content))


def test_lines_of_a_script_without_spaces_are_joined_without_one():
    lines = [
        Line(text, 1, 72, 300, 700 - 13 * at, 11, [], False, False)
        for at, text in enumerate(["港の橋は三", "月に閉鎖。"])
    ]
    assert [block.text for block in layout_blocks([lines])] == ["港の橋は三月に閉鎖。"]
