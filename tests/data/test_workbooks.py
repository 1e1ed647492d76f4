import struct
import sys
import zipfile
from datetime import datetime

import openpyxl
import pytest

from ias_hf.data import InputError, TableOptions, open_table, write_with_column
from ias_hf.data.workbooks import reading

ROWS = [["id", "text"], ["007", "Café, then tea"], ["12", "Two words"]]


def contents(table):
    return [table.columns, *(row.cells for row in table.rows())]


def replace_in_parts(path, replacements):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, part in parts.items():
            for old, new in replacements.items():
                part = part.replace(old, new)
            archive.writestr(name, part)
    return path


def test_cells_read_as_the_user_sees_them(save_workbook):
    day, hours = (datetime(2024, 3, 5), "d mmm yy"), (1.25, "h:mm")
    rows = [["", "id", "text", "n"], ["", (7, "000"), "a\r\nb", "NA"], [], ["", 12, day, 1.5, hours]]
    assert contents(open_table(save_workbook(Tickets=[["", "Title"], [], *rows]))) == [
        ["", "id", "text", "n", ""],
        ["", "007", "a\r\nb", "NA", ""],
        [""] * 5,
        ["", "12", "2024-03-05", "1.5", "30:00:00"],
    ]


def test_escapes_are_decoded_once(save_workbook):
    path = save_workbook(Sheet=[["text"], ["AAA"], ["BBB"], ["CCC"]])
    replace_in_parts(path, {"AAA": "a_x000d_b", "BBB": "_xD83D__xDE00_", "CCC": "_x005F_x000D_"})
    assert contents(open_table(path))[1:] == [["a\rb"], ["😀"], ["_x000D_"]]


def test_numbers_keep_their_value_and_format(save_workbook, tmp_path):
    numbers = [(7, "000"), (45356.5, "d mmm yy"), (1.25, "h:mm"), (-0.5, "h:mm"), (61.5, "[h]:mm"), (0.25, "0%")]
    numbers += [(0.75, "h:mm"), (45356.75, "h:mm"), (1, "yyyy-mm-dd"), (1e10, "yyyy")]
    source = save_workbook(Sheet=[["text", "n"], *(["007", number] for number in numbers), ["a", True]])
    write_with_column(open_table(source), tmp_path / "out.xlsx", "summary", ["s"] * 11)
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx", read_only=True).active
    sheet.parent._date_formats = set()  # Show the stored numbers.
    *rows, last = list(sheet.iter_rows())[1:]
    assert [(text.value, (n.value, n.number_format)) for text, n, _ in rows] == [("007", each) for each in numbers]
    assert last[1].value is True


def test_strict_open_xml_gives_the_same_table(save_workbook):
    path = save_workbook(Sheet=[ROWS[0], [(7, "000"), ROWS[1][1]], [12, ROWS[2][1]]])
    usual, strict = "http://schemas.openxmlformats.org", "http://purl.oclc.org/ooxml"
    names = ["spreadsheetml/2006/main", "officeDocument/2006/relationships"]
    replace_in_parts(path, {f"{usual}/{name}": f"{strict}/{name.replace('/2006', '')}" for name in names})
    assert contents(open_table(path)) == ROWS


def test_opendocument_gives_the_same_table(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in ROWS)
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        body = f'<office:body><office:spreadsheet><table:table table:name="A">{rows}</table:table></office:spreadsheet>'
        archive.writestr(
            "content.xml", f"<office:document-content {spaces}>{body}</office:body></office:document-content>"
        )
    assert contents(open_table(tmp_path / "a.ods")) == ROWS


def excel_97_file(rows):
    """One sheet of text cells as BIFF8 records, in a compound file with one table sector and one directory sector."""

    def record(kind, body=b""):
        return struct.pack("<HH", kind, len(body)) + body

    def start(part):
        return record(0x809, struct.pack("<HH12x", 0x600, part))

    def book(sheet_offset):
        return start(0x5) + record(0x85, struct.pack("<IHBB", sheet_offset, 0, 1, 0) + b"A") + record(0xA)

    def entry(name, kind, child, sector, size):
        fields = (name.encode("utf-16-le"), 2 * len(name) + 2, kind, -1, -1, child, sector, size)
        return struct.pack("<64sHBxiii36xiQ", *fields)

    cells = b"".join(
        record(0x204, struct.pack("<HHHHB", row, column, 0, len(text), 1) + text.encode("utf-16-le"))
        for row, texts in enumerate(rows)
        for column, text in enumerate(texts)
    )
    stream = (book(len(book(0))) + start(0x10) + cells + record(0xA)).ljust(4096, b"\0")
    signature = bytes.fromhex("d0cf11e0a1b11ae1")
    header = struct.pack("<8s16x5H6x10i", signature, 0x3E, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, -2, 0, -2, 0, 0)
    sectors = struct.pack("<10i", -3, -2, *range(3, 10), -2)
    directory = entry("Root Entry", 5, 1, -2, 0) + entry("Workbook", 2, -1, 2, 4096)
    return header.ljust(512, b"\xff") + sectors.ljust(512, b"\xff") + directory.ljust(512, b"\0") + stream


def test_excel_97_gives_the_same_table(save):
    assert contents(open_table(save("a.xls", excel_97_file(ROWS)))) == ROWS


@pytest.mark.parametrize("position", [2, 4])
def test_a_row_with_a_stray_note_is_not_taken_for_the_header(save_workbook, position):
    rows = [["Ticket", "Channel", "Details"], *([number, "Phone", "It broke"] for number in range(4))]
    rows[position] = [9, "Text", "It broke", "call back"]
    path = save_workbook(Sheet=rows)
    with pytest.raises(InputError, match=f"rows 1 and {position + 1} could both be the header"):
        open_table(path)
    assert list(open_table(path, TableOptions(text_column="Details")).texts()) == ["It broke"] * 4


def test_other_sheets_are_offered(save_workbook):
    path = save_workbook(Notes=[["Read me"]], Tickets=ROWS, Blank=[])
    with pytest.raises(InputError, match="--sheet.*'Tickets'"):
        open_table(path).texts()
    with pytest.raises(InputError, match="no sheet 'Other'"):
        open_table(path, TableOptions(sheet="Other"))
    with pytest.raises(InputError, match="is empty"):
        open_table(path, TableOptions(sheet="Blank"))
    assert contents(open_table(path, TableOptions(sheet="Tickets"))) == ROWS


def test_a_cell_over_the_limit_is_refused(save_workbook):
    path = replace_in_parts(save_workbook(Sheet=[["text"], ["AAA"]]), {"AAA": "a" * 20_000_001})
    with pytest.raises(InputError, match="row 2 has a cell over the limit of 20,000,000"):
        open_table(path)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
@pytest.mark.parametrize("replacements", [{'"A999"': '"Z1048576"'}, {"AAA": "a" * 5_000_000}], ids=["far", "shared"])
def test_a_small_file_that_would_fill_the_memory_is_refused(save_workbook, monkeypatch, replacements):
    monkeypatch.setattr(reading, "MAX_MEMORY_BYTES", 2**28)
    path = replace_in_parts(save_workbook(Sheet=[["text"], *[["AAA"]] * 998]), replacements)
    with pytest.raises(InputError, match="of memory to read"):
        open_table(path)
