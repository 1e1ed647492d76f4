import bz2
import gzip
import io
import json
import lzma
import zipfile
from datetime import datetime

import pyarrow
import pytest
from pyarrow import parquet

from ias_hf.data import InputError, TableOptions, is_table, open_dataset, open_table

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
    "semicolons.csv": (TSV.replace("\t", ";"), "--delimiter ';'"),
    "quoted-semicolons.csv": ('"id";"text"\n', "row 1.*--delimiter ';'"),
    "tabs.csv": ("id\ttext\n1\ta\n", r"1 'id\\ttext'.*--delimiter tab"),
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
    "array.json": (json.dumps(RECORDS), "line 1: is not a JSON object"),
    "cut.jsonl": (JSON_LINES + '{"text": "a', "line 3: is not a JSON object"),
    "half.jsonl": ('{"text": "\\ud83d\\ude00"}\n{"text": "\\ud83d"}', "line 2: holds half a character"),
    "list.jsonl": ('{"text": "a"}\n{"text": ["a"]}', "row 2: 'text' holds a list"),
    "renamed.xlsx": (CSV, "extension"),
    "renamed.parquet": (CSV, "extension"),
    "old.xls": ("", "save it as .xlsx"),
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


def test_parquet_values_become_text(save, tmp_path):
    path = tmp_path / "a [1].parquet"
    parquet.write_table(pyarrow.table({"id": [2**60 + 1, None], "refs": [["a", "b"], []]}), path)
    expected = [["id", "refs"], ["1152921504606846977", ["a", "b"]], ["", []]]
    assert contents(open_table(path)) == expected
    assert contents(open_table(save("a.parquet.gz", gzip.compress(path.read_bytes())))) == expected


def test_excel_cells_read_as_the_user_sees_them(save_workbook):
    day = (datetime(2024, 3, 5), "d mmm yy")
    path = save_workbook(Tickets=[["Title"], [], COLUMNS, [(7, "000"), "a\r\nb", "NA"], [12, day, 1.5, "note"]])
    assert contents(open_table(path)) == [
        [*COLUMNS, ""],
        ["007", "a\r\nb", "NA", ""],
        ["12", "2024-03-05", "1.5", "note"],
    ]


def test_other_sheets_are_offered(save_workbook):
    path = save_workbook(Notes=[["Read me"]], Tickets=[COLUMNS, *CELLS])
    with pytest.raises(InputError, match="--sheet.*'Tickets'"):
        open_table(path).texts()
    with pytest.raises(InputError, match="no sheet 'Other'"):
        open_table(path, TableOptions(sheet="Other"))
    assert contents(open_table(path, TableOptions(sheet="Tickets"))) == [COLUMNS, *CELLS]


def test_tables_are_told_from_texts_by_extension():
    assert [is_table(name) for name in ["a.CSV.gz", "a.xls", "a.txt.gz", "-"]] == [True, True, False, False]


def test_hub_datasets_are_tables(monkeypatch, tmp_path):
    import datasets

    hub = {("team/tickets", "v2", "test"): datasets.Dataset.from_list(RECORDS)}
    monkeypatch.setattr(datasets, "load_dataset", lambda name, config, split: hub[name, config, split])
    assert contents(open_dataset("team/tickets", "test", "v2")) == [COLUMNS, *CELLS]
    with pytest.raises(InputError, match="team/tickets: .*--split"):
        open_dataset("team/tickets")
    with pytest.raises(InputError, match="is a local path"):
        open_dataset(str(tmp_path))
    with pytest.raises(InputError, match="No such file"):
        open_table("team/tickets")
