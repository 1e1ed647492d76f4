"""`ias summarize` and `ias evaluate`, in process and in a folder of their own."""

import csv
import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
import torch
from corpus import meetings
from first_words import files_here, save_csv

from ias_hf import DEFAULT_MODEL
from ias_hf.cli import summarizing
from ias_hf.data import streams
from ias_hf.pipeline.summarization import SummarizationPipeline

ARTICLE = Path(__file__).parents[2] / "examples" / "article.txt"
PAIRS = meetings(7, seed=5)
(TEXT, SUMMARY), (OTHER_TEXT, OTHER_SUMMARY) = PAIRS[:2]


@pytest.fixture
def summarize(ias, trained_folder):
    return lambda *arguments, **streams: ias("summarize", "--model", trained_folder, *arguments, **streams)


def test_one_command_summarizes_a_file_quietly_without_heavy_libraries(tmp_path):
    text = tmp_path / "北京.txt"
    text.write_text(" ".join(ARTICLE.read_text(encoding="utf-8").split()[:80]), encoding="utf-8")
    command = [sys.executable, "-X", "importtime", "-m", "ias_hf", "summarize", tmp_path, "--threads", "1", "--rewrite"]
    finished = subprocess.run(command, capture_output=True, env={**os.environ, "PYTHONIOENCODING": "cp1252"})
    lines = finished.stderr.decode().splitlines()
    assert finished.returncode == 0
    assert "barrier" in finished.stdout.decode()
    assert "北京.txt <==" in finished.stdout.decode()
    assert not [line for line in lines if not line.startswith("import time:")]
    assert not {"numba", "datasets", "nltk", "ias_hf.training"} & {line.split("|")[-1].strip() for line in lines}


def test_a_file_and_standard_input_give_the_bare_summary(summarize):
    Path("a.txt").write_bytes(f"\ufeff{TEXT}\r\n".encode())
    assert summarize("a.txt").out == summarize("-", stdin=TEXT.encode()).out == f"{SUMMARY}\n"
    assert summarize("--encoding", "utf-16", stdin=TEXT.encode("utf-16")).out == f"{SUMMARY}\n"
    assert vars(summarize(stdin=b" \n")) == {"status": 0, "out": "\n", "err": ""}


def test_several_texts_are_labelled_by_file(summarize):
    Path("news").mkdir()
    Path("news/a.txt").write_text(TEXT)
    labelled = f"==> {Path('news/a.txt')} <==\n{SUMMARY}\n\n"
    assert summarize("news").out == labelled
    assert summarize("news", "-", stdin=OTHER_TEXT.encode()).out == f"{labelled}==> - <==\n{OTHER_SUMMARY}\n\n"
    assert summarize("news", "--output", "out.txt").out == ""
    assert Path("out.txt").read_text() == labelled


def test_texts_can_be_written_as_a_table_without_formulas(summarize):
    Path("=1+1.txt").write_text(TEXT)
    summarize("=1+1.txt", "--output", "out.csv")
    assert Path("out.csv").read_text("utf-8-sig") == f"file,summary\n./=1+1.txt,{SUMMARY}\n"


def test_a_table_keeps_every_row_and_cell(summarize):
    rows = [["id", "Body", "Summary"], ["007", TEXT, "NA"], ["008", "", ""], ["009", OTHER_TEXT, "x"]]
    save_csv("in.csv", [["Export of Monday"], *rows], delimiter=";")
    expected = [[*row, new] for row, new in zip(rows, ["generated_summary", SUMMARY, "", OTHER_SUMMARY], strict=True)]
    assert list(csv.reader(io.StringIO(summarize("in.csv").out), delimiter=";")) == expected
    summarize("in.csv", "--delimiter", ";", "--output", "out.xlsx")
    assert [[cell or "" for cell in row] for row in openpyxl.load_workbook("out.xlsx").active.values] == expected


def test_options_reach_the_pipeline(summarize, monkeypatch):
    calls = []
    monkeypatch.setattr(
        SummarizationPipeline, "__call__", lambda _, texts, **options: calls.append(options) or [{"summary_text": ""}]
    )
    monkeypatch.setattr(torch, "set_num_threads", calls.append)
    monkeypatch.setenv("RAYON_NUM_THREADS", "1")
    options = "--max-length 9 --min-length 2 --beams 3 --passes 4 --truncate 50 --batch-size 6 --threads 7"
    summarize(*options.split())
    lengths = {"max_new_tokens": 9, "min_new_tokens": 2, "max_source_length": 50}
    assert calls == [7, {**lengths, "num_beams": 3, "num_iterations": 4, "batch_size": 6}]


def test_explain_writes_a_page_and_prints_the_summary(summarize):
    assert summarize("--explain", "page.html", stdin=TEXT.encode()).out == f"{SUMMARY}\n"
    assert f">{SUMMARY.split()[0]}</a>" in Path("page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("summarize missing.txt", "No such file"),
        ("summarize binary.txt", "binary"),
        ("summarize a.txt --words 5 --ratio 0.1", "not allowed with"),
        ("summarize a.txt --ratio 10", "at most 1"),
        ("summarize a.txt --json --output out.csv", ".jsonl"),
        ("summarize latin.txt --output out.txt", "--encoding"),
        ("summarize huge.txt", "limit of 1,000"),
        ("summarize a.txt --output a.txt", "never overwritten"),
        ("summarize a.txt --output nowhere/out.txt", "cannot be written"),
        ("summarize a.txt --output out.txt.gz", "compressed"),
        ("summarize a.txt --explain a.txt", "never overwritten"),
        ("summarize a.txt --explain out.txt --output out.txt", "of its own"),
        ("summarize a.txt --explain page.html --output a.txt", "never overwritten"),
        ("summarize t.csv --explain page.html", "one text"),
        ("summarize a.txt t.csv", "only input"),
        ("summarize --text-column text", "must be a file"),
        ("summarize t.csv --output t.csv", "never overwritten"),
        ("summarize t.csv --output-column Title", "already has"),
        ("summarize t.csv --text-column body", "1 'text', 2 'title'"),
        ("summarize list.jsonl", "row 2"),
        ("summarize a.txt --min-length 9 --max-length 5", "--max-length"),
        ("summarize a.txt --beams 0", "at least 1"),
        ("summarize a.txt --device cuda:99", "not a device"),
        ("evaluate --test-file missing.csv", "No such file"),
        ("evaluate --test-file t.csv --split test", "--dataset"),
        ("evaluate --test-file t.csv --model ias-small --predictions a.txt", "1 summaries, but t.csv has 7 rows"),
        ("evaluate --test-file t.csv --predictions t.csv --prediction-column title", "would be the references"),
        ("translate", "invalid choice"),
    ],
)
def test_bad_input_gets_one_line_before_any_model_loads(ias, monkeypatch, command, named):
    monkeypatch.setattr(summarizing, "pipeline", lambda *_, **__: pytest.fail("loaded a model"))
    monkeypatch.setattr(streams, "MAX_CHARACTERS", 1000)
    Path("a.txt").write_text(TEXT)
    Path("binary.txt").write_bytes(b"PK\x03\x04\0\0")
    Path("latin.txt").write_bytes("Zürich".encode("cp1252"))
    Path("huge.txt").write_text("a" * 1001)
    Path("list.jsonl").write_text('{"text": "a"}\n{"text": ["b"]}\n')
    save_csv("t.csv", [("text", "title"), *PAIRS])
    before = files_here()

    result = ias(*command.split())

    assert result.status in (1, 2)
    assert (result.out, len(result.err.splitlines())) == ("", 1)
    assert named in result.err
    assert files_here() == before


@pytest.mark.parametrize("model", ["./missing", "empty", "damaged"])
def test_a_model_that_does_not_load_leaves_no_output(ias, model):
    Path("empty").mkdir()
    shutil.copytree(DEFAULT_MODEL, "damaged")
    Path("damaged/model.safetensors").write_bytes(b"cut short")
    save_csv("t.csv", [("text", "title"), *PAIRS])
    result = ias("summarize", "t.csv", "--model", model)
    assert (result.status, result.out, len(result.err.splitlines())) == (1, "", 1)
    assert "--model" in result.err


@pytest.mark.parametrize(("failure", "status"), [(KeyboardInterrupt, 130), (MemoryError, 1)])
def test_a_run_that_is_stopped_keeps_the_old_output(summarize, monkeypatch, failure, status):
    def stop(*_, **__):
        raise failure

    monkeypatch.setattr(SummarizationPipeline, "forward", stop)
    save_csv("t.csv", [("text", "title"), *PAIRS])
    Path("out.csv").write_text("old")
    before = files_here()
    result = summarize("t.csv", "--output", "out.csv")
    assert (result.status, len(result.err.splitlines())) == (status, 1)
    assert files_here() == before


def test_evaluate_scores_a_model_as_it_does_its_saved_summaries(ias, summarize, trained_folder):
    save_csv("t.csv", [("text", "summary"), ("", "no text"), *PAIRS], delimiter=";")
    summarize("t.csv", "--delimiter", ";", "--output", "saved.csv")
    Path("wrong.txt").write_text("unused\n" + "zz zz\n" * 7)
    systems = ["--model", trained_folder, "--predictions", "saved.csv", "--predictions", "wrong.txt"]

    result = ias("evaluate", "--test-file", "t.csv", "--delimiter", ";", *systems, "--json")

    report = json.loads(result.out)
    assert (report["pairs"], report["skipped"]) == (7, {"empty text": 1})
    assert "1 of 8 rows: empty text" in result.err
    assert report["systems"][trained_folder]["rouge2"] == {"mean": 1, "low": 1, "high": 1}
    assert report["systems"]["saved.csv"] == report["systems"][trained_folder]
    gains = {each["against"]: each["rouge2"]["mean"] for each in report["comparisons"]}
    assert gains == {"saved.csv": 0, "wrong.txt": 1, "lead (reference length)": 1}


def test_evaluate_averages_several_references_and_takes_its_options(ias):
    records = [{"text": "a", "summaries": ["cats running", "dogs"]}, {"text": "b", "summaries": ["x"]}]
    Path("t.jsonl").write_text("\n".join(map(json.dumps, records)))
    Path("p.txt").write_text("cat runs far away\nx\n")

    def rouge1(*options):
        result = ias("evaluate", "--test-file", "t.jsonl", "--predictions", "p.txt", "--limit", 1, "--json", *options)
        return json.loads(result.out)["systems"]["p.txt"]["rouge1"]["mean"]

    assert (rouge1(), rouge1("--measure", "recall"), rouge1("--no-stem")) == pytest.approx((1 / 3, 1 / 2, 0))


def test_evaluate_defaults_to_the_bundled_model(ias):
    save_csv("t.csv", [("text", "title"), *PAIRS[:2]])
    assert "ias-small minus lead (reference length)" in ias("evaluate", "--test-file", "t.csv").out
