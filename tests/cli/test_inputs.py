"""What `ias summarize` makes of folders and tables, and what it says about them."""

import json
from pathlib import Path

import pytest
from first_words import save_csv


@pytest.fixture
def folder(ias):
    Path("news").mkdir()
    Path("news/a.txt").write_text("The first text goes on.")
    Path("news/b.pdf").write_text("damaged")
    Path("news/c.md").write_text("The *last* text goes on.")
    Path("news/d.png").write_text("")


def test_an_unreadable_file_is_reported_and_counted_and_stops_no_other(ias, model, folder):
    result = ias("summarize", "news")
    assert (result.status, result.out) == (
        1,
        "==> news/a.txt <==\nThe first text\n\n==> news/c.md <==\nThe last text\n\n",
    )
    skipped, unreadable, counted = result.err.splitlines()
    assert skipped == "Skipped 1 of the files, which are not documents (.png: 1)"
    assert unreadable.startswith("news/b.pdf: ")
    assert counted == "ias summarize: 1 of 3 files could not be summarized"


def test_an_unreadable_file_keeps_its_row_and_its_line_of_json(ias, model, folder):
    assert ias("summarize", "news", "--output", "out.csv").status == 1
    assert Path("out.csv").read_text().splitlines()[2:] == ["news/b.pdf,", "news/c.md,The last text"]
    assert not list(Path().glob("*.ias-*"))
    records = map(json.loads, ias("summarize", "news", "--json").out.splitlines())
    assert ["error" in record for record in records] == [False, True, False]


@pytest.mark.parametrize("options", [[], ["--text-column", "Body"], ["--encoding", "utf-16"]])
def test_excel_s_unicode_text_is_a_table(ias, model, options):
    Path("t.txt").write_text("id\tBody\r\n1\tThe café is shut today\r\n", "utf-16", newline="")
    result = ias("summarize", "t.txt", *options)
    assert result.out == "id\tBody\tsummary\r\n1\tThe café is shut today\tThe café is\r\n"
    assert result.err == "t.txt: 1 row; the text is column 2 'Body'\n"


@pytest.mark.parametrize("text", ["\tOne paragraph here.\n\tAnd another.", "Description\tA b\nProse follows here."])
def test_prose_with_tabs_is_no_table(ias, model, text):
    Path("t.txt").write_text(text, "utf-16")
    assert ias("summarize", "t.txt").out == " ".join(text.split()[:3]) + "\n"


def test_evaluate_names_its_columns_and_matches_predictions_by_text(ias):
    pairs = [("The cat sat down", "cat sits"), ("A dog ran off", "dog runs")]
    save_csv("t.csv", [("body", "title"), *pairs])
    save_csv("p.csv", [("body", "prediction"), *pairs[::-1]])
    result = ias("evaluate", "--test-file", "t.csv", "--predictions", "p.csv", "--json")
    assert json.loads(result.out)["systems"]["p.csv"]["rouge1"]["mean"] == 1
    assert result.err.splitlines() == [
        "t.csv: 2 rows; the text is column 1 'body'; the summary is column 2 'title'",
        "p.csv: the prediction is column 2 'prediction', matched by 'body'",
    ]


def test_texts_and_names_cannot_steer_the_terminal(ias, model):
    Path("a\x1b[2J.txt").write_text("Clear \x1b[2J \x9b2J")
    Path("b\x1b[2J.pdf").write_text("damaged")
    result = ias("summarize", ".")
    assert result.out == "==> a\\u001b[2J.txt <==\nClear \\u001b[2J \\u009b2J\n\n"
    assert result.err.startswith("b\\u001b[2J.pdf: ")
    record = ias("summarize", "a\x1b[2J.txt", "--json").out
    assert (record.strip().isprintable(), json.loads(record)["summary"]) == (True, "Clear \x1b[2J \x9b2J")
