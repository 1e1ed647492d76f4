"""The commands in `examples/papers/`, at a tiny size."""

import json
import runpy
import shutil
import sys

import pytest
import torch
from corpus import meetings
from integration.processes import ROOT
from safetensors.torch import load_file

PAIRS = meetings(24, seed=3)
SIZES = [f"{name}_size=8" for name in ("embedding", "encoder", "decoder", "attention")]
TINY = ["--pairs", "40", "--batch-size", "8", "--set", "vocab_size=300", "max_draft_length=4", *SIZES]
FILES = ["--train-files", "train.jsonl", "--validation-files", "test.jsonl", "--test-files", "test.jsonl"]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command into `out`, and gives the rows of its tables as lists of cells."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ROOT / "examples" / "papers")
    for name, pairs in (("train", PAIRS[4:]), ("test", PAIRS[:4])):
        write_lines(tmp_path / f"{name}.jsonl", [{"text": text, "summary": summary} for text, summary in pairs])

    def run(name, *options):
        monkeypatch.setattr(sys, "argv", [name, "out", *FILES, *TINY, *options])
        runpy.run_path(str(ROOT / "examples" / "papers" / f"{name}.py"), run_name="__main__")
        lines = capsys.readouterr().out.splitlines()
        return [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines if line.startswith("| `")]

    return run


def write_lines(file, rows):
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))


def weights(folder):
    return load_file(folder / "model" / "model.safetensors")


def test_table_2_and_figure_4_share_their_rows(run, tmp_path):
    table = run("ias_table_2")
    shared = tmp_path / "out" / "pointer-generator-k3-rl"
    trained_at = (shared / "record.json").stat().st_mtime_ns

    figure = run("ias_figure_4")

    assert [row[0] for row in table[:3]] == ["lead-3", "textrank", "seq2seq-attention"]
    assert (len(table), len(figure)) == (9 + 4, 6 + 4)
    assert figure[5] == table[5]
    assert (shared / "record.json").stat().st_mtime_ns == trained_at
    assert [len(file.read_text().splitlines()) for file in shared.glob("predictions-*.jsonl")] == [4]
    assert sorted(file.name for file in tmp_path.glob("out/*.png")) == ["figure-3.png", "figure-4.png"]


def test_duc_recall_is_of_75_bytes_and_averages_the_references(run, tmp_path):
    text = f"red {'x' * 70} blue"
    write_lines(tmp_path / "duc.jsonl", [{"document": text, "summaries": ["red", "blue", "red blue", "green"]}])
    lead_on_duc = run("ias_table_3", "--duc-file", "duc.jsonl")[3]
    assert lead_on_duc[:2] == ["lead", f"{100 * (1 + 0 + 0.5 + 0) / 4:.2f} ± 0.00"]


def test_a_self_critical_row_is_the_same_whether_or_not_it_branches_off(run, tmp_path):
    plain, critical = (tmp_path / "out" / f"pointer-generator-k2{suffix}" for suffix in ("", "-rl"))
    with pytest.raises(SystemExit):
        run("ias_figure_4", "--rows", critical.name)
    from_the_start = weights(critical)
    shutil.rmtree(critical)

    with pytest.raises(SystemExit):
        run("ias_figure_4", "--rows", plain.name, critical.name)

    assert not (critical / "checkpoint-4").exists()
    torch.testing.assert_close(weights(critical), from_the_start)
    assert not torch.equal(weights(plain)["embeddings.weight"], from_the_start["embeddings.weight"])


def test_summa_keeps_its_best_epoch_and_refuses_to_mix_settings(run, tmp_path):
    table = run("summa_reviews")
    log = json.loads((tmp_path / "out" / "summa" / "record.json").read_text())["log"]
    best = min((line for line in log if "eval_loss" in line), key=lambda line: line["eval_loss"])

    assert [row[0] for row in table] == ["lead", "summa", "summa-attention", "ias-small"]
    assert table[1][5:7] == [f"{100 * best['eval_accuracy']:.1f}", str(best["step"])]  # it is tested on the same pairs
    assert (tmp_path / "out" / "summa-curves.png").exists()
    assert run("summa_reviews", "--test-files", "train.jsonl")[1][5] != table[1][5]
    with pytest.raises(SystemExit, match=r"other settings \(seed\)"):
        run("summa_reviews", "--seed", "1")


def test_a_run_killed_while_saving_or_at_its_end_resumes_to_the_same_weights(run, tmp_path):
    row = tmp_path / "out" / "pointer-generator"

    def train():
        with pytest.raises(SystemExit):
            run("ias_table_2", 'gate_position="states"', "--rows", row.name)
        (row / "record.json").unlink()
        return weights(row)

    expected = train()
    (row / "checkpoint-4" / "trainer_state.json").unlink()

    torch.testing.assert_close(train(), expected)
    assert not any(name.startswith("gate") for name in expected)  # a baseline gets no gate from --set


def test_a_refused_setting_leaves_the_folder_free(run, tmp_path):
    with pytest.raises(ValueError, match="Did you mean 'dropout'"):
        run("ias_table_2", "dropot=0.1")
    with pytest.raises(SystemExit, match="tells the rows apart"):
        run("ias_table_2", "num_iterations=2")
    assert not (tmp_path / "out").exists()


def test_additions_switches_each_off(run, tmp_path):
    assert len(run("additions")) == 5
    config = json.loads((tmp_path / "out" / "no-salience" / "model" / "config.json").read_text())
    assert (config["use_salience"], config["use_match_bonus"]) == (False, True)
