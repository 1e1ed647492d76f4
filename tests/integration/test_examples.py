"""The short scripts in `examples/`, at a tiny size. `test_hub.py` runs the one that pushes."""

import ast
import csv
import runpy
import sys

import pytest
from corpus import meetings
from integration.processes import ROOT
from transformers import AutoModel, pipeline

PAIRS = meetings(6, seed=9)


@pytest.fixture
def run_example(tmp_path, monkeypatch, capsys):
    """Runs a script beside `pairs.csv`, and gives the last line that it printed."""
    monkeypatch.chdir(tmp_path)
    with (tmp_path / "pairs.csv").open("w", newline="") as table:
        csv.writer(table).writerows([("text", "summary"), *PAIRS])

    def run(name, *options):
        monkeypatch.setattr(sys, "argv", [name, *options])
        runpy.run_path(str(ROOT / "examples" / f"{name}.py"), run_name="__main__")
        return capsys.readouterr().out.splitlines()[-1]

    return run


def test_summarize(run_example, trained_folder, tmp_path):
    (tmp_path / "article.txt").write_text(PAIRS[0][0])
    assert run_example("summarize", "article.txt", "--model", trained_folder) == PAIRS[0][1]


@pytest.mark.parametrize("name", ["train_from_scratch", "self_critical"])
def test_training_leaves_a_checkpoint_that_summarizes(name, run_example):
    run_example(name, "pairs.csv", "out", "--steps", "2")
    assert pipeline("summarization", model="out")(PAIRS[0][0], min_new_tokens=4, max_new_tokens=8)[0]["summary_text"]


def test_fine_tuning_the_bundled_model_on_titles_gives_a_model_that_writes_word_by_word(run_example):
    run_example("fine_tune", "pairs.csv", "out", "--steps", "20")
    summarizer = pipeline("summarization", model="out")
    assert summarizer.rewrites()
    assert sum(summarizer(text)[0]["summary_text"] == title for text, title in PAIRS) >= 4


def test_own_gate_is_saved_and_is_not_taken_for_the_stock_one(run_example, tmp_path):
    run_example("own_gate", "pairs.csv", "out", "--steps", "2")
    assert not list((tmp_path / "out").glob("*.py"))
    with pytest.raises(ValueError, match="lacks .*gate.from_source"):
        AutoModel.from_pretrained("out")


def test_score_with_evaluator(run_example, trained_folder, offline_evaluate):
    assert ast.literal_eval(run_example("score_with_evaluator", "pairs.csv", "--model", trained_folder))["rouge1"] > 0.9
