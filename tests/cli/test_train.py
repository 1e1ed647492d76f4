import subprocess
import sys
from subprocess import PIPE

import datasets
import pytest
from corpus import meetings
from huggingface_hub import ModelCard
from pair_files import write_pairs
from transformers.utils import logging as transformers_logging

from ias_hf import kernels
from ias_hf.cli import main

# The command, held at a fixed step until it is killed. Left to run, it could finish before the kill arrives.
# It saves between validations too, as it would on a slow machine.
PAUSING = """
from ias_hf import kernels
from ias_hf.cli import main
from ias_hf.training.fit import stage_callback
from ias_hf.training.fit.workspace import Workspace

def save_and_pause(workspace, state, save=Workspace.save):
    save(workspace, state)
    if state["progress"]["step"] >= 29:
        print("paused", flush=True)
        input()

Workspace.save = save_and_pause
stage_callback._SECONDS_BETWEEN_SAVES = stage_callback._TRAINING_PER_SAVE = 0
kernels.disable()
main()
"""


@pytest.fixture(autouse=True)
def restored_logging():
    """The command quietens transformers, whose warnings other tests listen for."""
    verbosity = transformers_logging.get_verbosity()
    yield
    transformers_logging.set_verbosity(verbosity)


@pytest.fixture
def table(tmp_path):
    return write_pairs(tmp_path / "tickets [2024].csv", meetings(100, seed=7))


@pytest.fixture
def plain_torch():
    """Keeps a comparison of two processes' weights from depending on how each compiled its kernels."""
    kernels.disable()
    yield
    kernels.enable()


def train(*arguments):
    return ["train", "--threads", "1", "--device", "cpu", *map(str, arguments)]


def test_progress_goes_to_standard_error_and_results_to_standard_output(tmp_path, capsys):
    rows = [("", "No text"), *meetings(40)]
    train_file = write_pairs(tmp_path / "train.csv", rows, header=("Frage", "Antwort"), delimiter=";")
    validation_file = write_pairs(tmp_path / "validation.csv", meetings(7, 1), ("Frage", "Antwort"), ";")
    files = "--train-file", train_file, "--validation-file", validation_file, "--output-dir", tmp_path / "model"
    reading = "--delimiter", ";", "--text-column", "frage", "--summary-column", "2"
    assert main(train(*files, *reading, "--model", "ias-small", "--max-steps", 2)) == 0
    out, err = capsys.readouterr()
    for said in ("Skipped 1 unusable", "36 pairs; 7 choose the checkpoint and 4 others", "0:00 left"):
        assert said in err and said not in out
    for said in ("ROUGE-Lsum", "First words of the text", "Commonest summary", "Reference:", "ias summarize --model"):
        assert said in out and said not in err


def test_the_same_command_resumes_after_a_kill(table, trained_folder, tmp_path, capsys, plain_torch):
    def command(name):
        return train(
            "--train-file", table, "--model", trained_folder, "--max-steps", 40, "--output-dir", tmp_path / name
        )

    with subprocess.Popen([sys.executable, "-c", PAUSING, *command("killed")], stdin=PIPE, stdout=PIPE) as process:
        assert process.stdout.readline().strip() == b"paused"
        process.kill()
    assert not (tmp_path / "killed" / "config.json").exists()
    assert main(command("killed")) == 0
    assert "Resuming at step 29." in capsys.readouterr().err
    assert main(command("unbroken")) == 0
    for name in ("model.safetensors", "generation_config.json"):
        assert (tmp_path / "killed" / name).read_bytes() == (tmp_path / "unbroken" / name).read_bytes()


def test_a_hub_dataset_is_trained_on_and_named_in_the_card(trained_folder, tmp_path, monkeypatch):
    rows = datasets.Dataset.from_list([{"article": text, "highlights": summary} for text, summary in meetings(30)])
    hub = {("someone/meetings", "v2", "small"): rows}
    monkeypatch.setattr("ias_hf.data.hub._load_split", lambda name, config, split: hub[name, config, split])
    source = "--dataset", "someone/meetings", "--dataset-config", "v2", "--split", "small"
    assert main(train(*source, "--model", trained_folder, "--max-steps", 1, "--output-dir", tmp_path)) == 0
    assert ModelCard.load(tmp_path / "README.md").data.datasets == ["someone/meetings"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--text-column", "note"], "1 'Body', 2 'Title'"),
        (["--validation-file", "missing.csv"], "No such file"),
        (["--split", "train"], "only to --dataset"),
        (["--max-minutes", "-1"], "--max-minutes"),
        (["--output-dir", "."], "other files"),
        (["--output-dir", "tickets [2024].csv"], "cannot be written"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(arguments, cause, table, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(train("--train-file", table, "--output-dir", "model", "--max-steps", 1, *arguments)) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert cause in line
    assert list(tmp_path.iterdir()) == [table]
