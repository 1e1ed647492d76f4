import csv
import json
import sys
import tempfile
import tracemalloc
from pathlib import Path

import openpyxl
import pyarrow
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from ias_hf.data import InputError, TableOptions, open_table, write_with_column

SUFFIXES = [".csv", ".tsv.gz", ".jsonl", ".xlsx", ".parquet"]


@pytest.fixture
def table(save):
    return open_table(save("in.csv", "id,text\n007,é\n"))


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(texts=st.lists(st.text(), max_size=5))
@example(texts=["007", "NA", "=1+1", ' a\r\n"b",\t\x1b\0 ', "", "<r>&</r>", "_x000D_", "http://a.example", "😀中"])
def test_any_unicode_survives_every_format(suffix, texts):
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.csv"), Path(folder, f"out{suffix}")
        rows = [[text, "kept"] for text in ["first", *texts]]
        with source.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([["text", "other"], *rows])
        write_with_column(open_table(source), output, "summary", (f"on {text}" for text, _ in rows))
        assert [row.cells for row in open_table(output).rows()] == [[*row, f"on {row[0]}"] for row in rows]
        assert set(Path(folder).iterdir()) == {source, output}


def test_csv_keeps_its_delimiter_and_cells_and_opens_in_excel(save, tmp_path):
    table = open_table(save("in.csv", "a;a;text\n007;-1;é\n\n;;x\n"), TableOptions(delimiter=";"))
    write_with_column(table, tmp_path / "out.csv", "summary", ["b;c", "", "d"])
    expected = '\ufeffa;a;text;summary\r\n007;-1;é;"b;c"\r\n;;;\r\n;;x;d\r\n'
    assert (tmp_path / "out.csv").read_bytes() == expected.encode()


@pytest.mark.parametrize("value", ["=1+1", "+1", "-A1", "@SUM(A1)", " =1", "\tx", "＝1"])
def test_a_generated_cell_is_never_a_formula(table, tmp_path, value):
    write_with_column(table, tmp_path / "out.csv", "summary", [value])
    assert next(open_table(tmp_path / "out.csv").rows()).cells[-1] == f"'{value}"
    write_with_column(table, tmp_path / "out.xlsx", "summary", [value])
    cell = openpyxl.load_workbook(tmp_path / "out.xlsx").active["C2"]
    assert (cell.value, cell.data_type) == (value, "s")


def test_json_lines_keep_their_spelling(save, capsysbinary):
    table = open_table(save("in.jsonl", '{"n":1.10, "text":null}\n{ }\n'))
    write_with_column(table, "-", "summary", ["=é", ""])
    assert capsysbinary.readouterr().out.decode() == '{"n":1.10, "text":null, "summary": "=é"}\n{"summary": ""}\n'


def test_a_json_array_stays_one(save, tmp_path):
    table = open_table(save("in.json", '[\n  {\n    "n": 1.10,\n    "text": "a  b"\n  },\n  {}\n]'))
    write_with_column(table, tmp_path / "out.json", "summary", ["x", "y"])
    expected = '[\n{ "n": 1.10, "text": "a  b", "summary": "x"},\n{"summary": "y"}\n]\n'
    assert (tmp_path / "out.json").read_text() == expected


def test_text_from_another_format_is_never_a_formula_in_csv(save, save_workbook, tmp_path):
    rows = [["text", "=A1", "n"], ["=1+1", "-2+3", -5]]
    for source in save_workbook(Sheet=rows), save("in.jsonl", json.dumps(dict(zip(*rows, strict=True)))):
        write_with_column(open_table(source), tmp_path / "out.csv", "summary", ["a"])
        assert (tmp_path / "out.csv").read_text("utf-8-sig") == "text,'=A1,n,summary\n'=1+1,'-2+3,-5,a\n"


def test_a_terminal_is_shown_control_characters_and_a_pipe_gets_them(save, capsysbinary, monkeypatch):
    table = open_table(save("in.csv", "text\n\x1b[2J\x9b"))
    write_with_column(table, "-", "summary", ["a\rb"])
    assert capsysbinary.readouterr().out.decode() == 'text,summary\r\n\x1b[2J\x9b,"a\rb"\r\n'
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    write_with_column(table, "-", "summary", ["a\rb"])
    assert capsysbinary.readouterr().out == b'text,summary\r\n\\u001b[2J\\u009b,"a\\u000db"\r\n'


def test_parquet_keeps_its_types_across_batches(tmp_path):
    source = pyarrow.table({"id": pyarrow.array(range(600), "int16"), "refs": [["a"], None] * 300})
    parquet.write_table(source, tmp_path / "in.parquet")
    values = [str(number) for number in range(600)]
    write_with_column(open_table(tmp_path / "in.parquet"), tmp_path / "out.parquet", "summary", values)
    assert parquet.read_table(tmp_path / "out.parquet") == source.append_column("summary", [values])


@pytest.mark.parametrize(
    ("content", "output", "column", "message"),
    [
        ("text\na", "in.csv", "summary", "is an input"),
        ("text\na", "other.csv", "summary", "is an input"),
        ("text,Summary\na,b", "out.csv", "summary", "--output-column"),
        ("text\na", "out.docx", "summary", "--output must end in"),
        ("text\na", "out.csv.zip", "summary", "--output must end in"),
        ("text\na", "gone/out.csv", "summary", "cannot be written"),
        ("text,a,a\na,b,c", "out.jsonl", "summary", "repeats a column name"),
        pytest.param("text\na\n" + "😀" * 16_384, "out.xlsx", "summary", "row 3.*Excel's limit", id="long-cell"),
    ],
)
def test_refusals_come_before_any_work(save, tmp_path, content, output, column, message):
    source, other = save("in.csv", content), save("other.csv", "")
    values = iter(["unused"])
    with pytest.raises(InputError, match=message):
        write_with_column(open_table(source), tmp_path / output, column, values, [other])
    assert list(values) == ["unused"]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == {source: content.encode(), other: b""}


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_failure_leaves_the_earlier_output(table, save, tmp_path, suffix):
    def interrupted():
        yield "a"
        raise KeyboardInterrupt

    output = save(f"out{suffix}", "earlier")
    with pytest.raises(KeyboardInterrupt):
        write_with_column(table, output, "summary", interrupted())
    with pytest.raises(ValueError, match="shorter"):
        write_with_column(table, output, "summary", [])
    assert output.read_text() == "earlier"
    assert set(tmp_path.iterdir()) == {table.path, output}


@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
def test_memory_stays_far_below_the_size_of_the_table(save, tmp_path, suffix):
    source = save("in.jsonl", (json.dumps({"text": "word " * 1000}) + "\n") * 1000)
    tracemalloc.start()
    try:
        table = open_table(source)
        write_with_column(table, tmp_path / f"out{suffix}", "summary", table.texts())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < source.stat().st_size / 5
