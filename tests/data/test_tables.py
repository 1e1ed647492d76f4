import bz2
import gzip
import io
import json
import lzma
import time
import zipfile

import pyarrow
import pytest

from ias_hf.data import InputError, TableOptions, is_table, open_table, read_pairs, write_with_column

COLUMNS = ["id", "text", "summary"]
CELLS = [["007", "Café, then tea", "NA"], ["1.10", 'Say "hi"', "null"]]
CSV = 'id,text,summary\n007,"Café, then tea",NA\n1.10,"Say ""hi""",null\n'
TSV = 'id\ttext\tsummary\n007\tCafé, then tea\tNA\n1.10\t"Say ""hi"""\tnull\n'
RECORDS = [dict(zip(COLUMNS, cells, strict=True)) for cells in CELLS]
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


def contents(table):
    cells = [row.cells for row in table.rows()]
    assert table.num_rows == len(cells)
    return [table.columns, *cells]


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


SAVED_FORMS = {
    "tickets [2024].CSV": (CSV, {}),
    "windows.csv": ("\ufeff" + CSV.replace("\n", "\r\n"), {}),
    "mac.csv": (CSV.replace("\n", "\r"), {}),
    "legacy.csv": (CSV.encode("cp1252"), {"encoding": "cp1252"}),
    "semicolons.csv": ("sep=;\n" + TSV.replace("\t", ";"), {"delimiter": ";"}),
    "declared.csv": ("\ufeffsep=~\r\n" + TSV.replace("\t", "~"), {}),
    "european.csv": (TSV.replace("\t", ";"), {}),
    "european-title.csv": ("Tickets, May\n\n" + TSV.replace("\t", ";"), {}),
    "quoted-semicolons.csv": ('"id";"text";"summary"\n"007";"Café, then tea";"NA"\n1.10;"Say ""hi""";null', {}),
    "tabs.csv": (TSV, {}),
    "commas.tsv": (CSV, {}),
    "pipes.csv": (TSV.replace("\t", "|"), {}),
    "spaced.csv": ('id, text, summary\n007, "Café, then tea", NA\n1.10, "Say ""hi""", null\n', {}),
    "excel-unicode.txt": (TSV.encode("utf-16"), {}),
    "big-endian.csv.gz": (gzip.compress(f"\ufeff{CSV}".encode("utf-16-be")), {}),
    "array.json": (json.dumps(RECORDS), {}),
    "indented.json": (json.dumps(RECORDS, indent=2).replace("\n", "\r\n").encode("utf-16"), {}),
    "blank-edges.csv": (f"\n,,\n{CSV},,\n \n", {}),
    "title.csv": (f"Tickets,,\nExported,May\n\n{CSV}", {}),
    "two-headers.csv": (f"key,,words\n{CSV}", {"header_row": 2}),
    "trailing-commas.csv": (CSV.replace("\n", ",\n"), {}),
    "one-trailing-comma.csv": (CSV.replace("NA", "NA,"), {}),
    "tabs.tsv": (TSV, {}),
    "unicode.txt": (TSV.encode("utf-16"), {"encoding": "utf-16", "delimiter": "tab"}),
    "lines.jsonl": ("\ufeff" + JSON_LINES.replace("\n", "\r\n\r\n").replace('"1.10"', "1.10"), {}),
    "a.csv.gz": (gzip.compress(CSV.encode()), {}),
    "a.tsv.bz2": (bz2.compress(TSV.encode()), {}),
    "a.jsonl.xz": (lzma.compress(JSON_LINES.encode()), {}),
    "a.jsonl.zst": (pyarrow.compress(JSON_LINES.encode(), "zstd", asbytes=True), {}),
    "export.zip": (zipped({"a.csv": CSV, "__MACOSX/._a.csv": ""}), {}),
}


@pytest.mark.parametrize("name", SAVED_FORMS)
def test_saved_forms_give_the_clean_table(save, name):
    content, options = SAVED_FORMS[name]
    assert contents(open_table(save(name, content), TableOptions(**options))) == [COLUMNS, *CELLS]


REFUSED = {
    "legacy.csv": (CSV.encode("cp1252"), "--encoding"),
    "shifted.csv": (CSV + "3,one, two,three\n", "row 4: has 4 cells"),
    "unclosed.csv": (CSV + '3,"open,x\n4,a,b\n', "row 4: has an unbalanced quote"),
    "unknown.csv": ("foo,bar\na,text\n", "1 'foo', 2 'bar'; choose one with --text-column"),
    "twice.csv": ("text,text\na,b\n", "any of 1 'text', 2 'text'.*--text-column"),
    "rivals.csv": ("Body,Description\na,b\n", "any of 1 'Body', 2 'Description'"),
    "metadata.csv": (f"Description,May\n{CSV}", "rows 1 and 2.*--header-row"),
    "empty.csv": ("", "is empty"),
    "binary.csv": (b"\0\1\2", "binary"),
    "cut.csv.gz": (gzip.compress(CSV.encode())[:-12], "cannot be read"),
    "cut.json": (json.dumps(RECORDS, indent=1)[:-2], "line 11: is not a JSON object"),
    "numbers.json": ("[\n1, 2]", "line 2: is not a JSON object"),
    "two-arrays.json": (json.dumps(RECORDS) * 2, "more after its array"),
    "joined.jsonl": (JSON_LINES.replace("\n", ""), "line 1: has more after its object"),
    "labels.csv": ("id,Source,Words\n1,Email,It broke again\n", "'Source' holds single words.*--text-column"),
    "only-labels.csv": ("id,Source\n1,Email\n", "'Source' holds single words"),
    "wide.csv": ("text" + ",a" * 16_384, "over the limit of 16,384"),
    "cut.jsonl": (JSON_LINES + '{"text": "a', "line 3: is not a JSON object"),
    "half.jsonl": ('{"text": "\\ud83d\\ude00"}\n{"text": "\\ud83d"}', "line 2: holds half a character"),
    "list.jsonl": ('{"text": "a"}\n{"text": ["a"]}', "row 2: 'text' holds a list"),
    "renamed.xlsx": (CSV, "extension"),
    "renamed.parquet": (CSV, "extension"),
    "mac.numbers": ("", "save it as .xlsx"),
    "notes.dat": (CSV, "--delimiter"),
    "two.zip": (zipped({"a.csv": CSV, "b.csv": CSV}), "holds 2 files"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_bad_tables_get_one_line_with_the_file_and_cause(save, name):
    content, message = REFUSED[name]
    with pytest.raises(InputError, match=rf"\A.*{name}.*{message}.*\Z"):
        list(open_table(save(name, content)).texts())


@pytest.mark.parametrize(
    ("options", "message"), [({"delimiter": ";;"}, "one character"), ({"header_row": 9}, "row 9 is blank or missing")]
)
def test_bad_options_are_refused(save, options, message):
    with pytest.raises(InputError, match=message):
        open_table(save("a.csv", CSV), TableOptions(**options))


def test_cells_may_be_huge_up_to_the_limit(save):
    assert list(open_table(save("a.csv", "text\n" + "a" * 10**6)).texts()) == ["a" * 10**6]
    with pytest.raises(InputError, match="line 2: is over the limit"):
        open_table(save("a.csv.gz", gzip.compress(b"text\n" + b"a" * 20_000_001, 1)))


def test_blank_rows_keep_their_place_and_texts_are_cleaned(save):
    assert list(open_table(save("a.csv", 'text\n" a\r\nb\0"\n\nc\n')).texts()) == ["a\nb", "", "c"]


@pytest.mark.parametrize(("wanted", "text"), [("review_text", "c"), ("2", "b"), ("X", "d")])
def test_columns_are_chosen_by_name_or_number(save, wanted, text):
    path = save("a.csv", "Title\nx,x, Review Text ,X\na,b,c,d\n")
    assert list(open_table(path, TableOptions(text_column=wanted)).texts()) == [text]


def test_json_values_become_text_and_any_line_may_add_a_key(save):
    path = save("a.jsonl", '{"a": null, "b": true}\n{"a": NaN, "c": ["x", 2]}')
    assert contents(open_table(path)) == [["a", "b", "c"], ["", "true", ""], ["", "", ["x", "2"]]]


def test_tables_are_told_from_texts_by_extension():
    assert [is_table(name) for name in ["a.CSV.gz", "a.xls", "a.txt.gz", "-"]] == [True, True, False, False]


@pytest.mark.parametrize(
    ("content", "chosen"),
    [
        ("id,Source,Comment\n1,Email,It broke again\n2,Web form,Still broken", "3 'Comment'"),
        ("Text,Body\nyes,Call me back", "2 'Body'"),
        ("Source,Comment\n电子邮件,这台打印机又坏了\n电话,无法登录", "2 'Comment'"),
        ("source,target\nA whole text,Short one", "1 'source'"),
        ("id;Price, net;text\n1;2,5;It is dear", "3 'text'"),
        ('text\n"A table:\n| Item | Description |"\nOne; two', "1 'text'"),
    ],
)
def test_the_text_column_is_named_and_is_never_one_of_single_words(save, content, chosen):
    assert f"the text is column {chosen}" in open_table(save("a.csv", content)).describe("text")


def test_what_is_left_out_or_joined_is_said(save):
    table = open_table(save("a.csv", 'Export\n\nid,text\n1,"Best TV\n2,It is 24"\n3,A third'))
    assert table.describe().endswith(
        "2 rows; the header is row 3, and the rows above it are left out; quoted cells span lines in 1 of the rows"
    )


@pytest.mark.parametrize("position", [0, 1, 2])
def test_stray_quotes_in_a_tsv_file_are_text(save, position):
    texts = ['"Best TV', "No quote", 'It is 24"', '"Great" product', '"A" or "B"', '"']
    rows = [[*"ab"[:position], text, *"ab"[position:]] for text in ["text", *texts]]
    assert contents(open_table(save("a.tsv", "Title\n" + "\n".join(map("\t".join, rows))))) == rows


def test_a_spreadsheet_s_tsv_file_may_quote_tabs_and_line_breaks(save):
    path = save("a.tsv", 'id\ttext\n1\t"Hello\n\tindented"\n2\t"a\tb"\n3\t"Two\nlines"\n')
    assert list(open_table(path).texts()) == ["Hello\n\tindented", "a\tb", "Two\nlines"]
    assert list(open_table(save("b.tsv", 'id\ttext\n2\t"a\tb"\n')).texts()) == ["a\tb"]


def test_a_csv_cell_may_start_with_a_quoted_word(save):
    path = save("a.csv", 'id,text\n1,"Great" product\n2,"Two\nlines"\n')
    assert list(open_table(path).texts()) == ['"Great" product', "Two\nlines"]


def test_a_new_key_on_each_line_takes_linear_time(save, tmp_path):
    lines = (json.dumps({"text": "a b" * (row % 2), "summary": "c", f"key{row}": 1}) for row in range(20_000))
    path, start = save("a.jsonl", "\n".join(lines)), time.process_time()
    table = open_table(path)
    write_with_column(table, tmp_path / "out.jsonl", "copy", table.texts())
    assert len(read_pairs(table)[0]) == 10_000
    assert time.process_time() - start < 20  # Looking up every key in every row takes minutes.
    with pytest.raises(InputError, match="different keys; use a .jsonl"):
        write_with_column(table, tmp_path / "out.csv", "copy", [])
