import errno
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from ias_hf.data import InputError
from ias_hf.training.fit.publishing import MANIFEST_NAME
from ias_hf.training.fit.workspace import Workspace


@pytest.mark.parametrize(
    ("failure", "reported"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space left on device"), InputError)],
)
def test_a_save_that_breaks_off_names_its_cause_and_keeps_the_last_checkpoint(failure, reported, tmp_path, monkeypatch):
    save = torch.save

    def save_until_the_weights(state, file):
        def write(data):
            if len(data) > 10_000:
                raise failure
            return file.write(data)

        save(state, SimpleNamespace(write=write, flush=file.flush))

    workspace = Workspace(tmp_path, overwrite=False)
    with pytest.raises(reported), workspace.claimed():
        workspace.save({"step": 1})
        monkeypatch.setattr(torch, "save", save_until_the_weights)
        workspace.save({"step": 2, "weights": torch.zeros(10_000)})
    assert workspace.resume({}) == {"step": 1}


def publish(folder, files, before_moving=lambda: None):
    workspace = Workspace(folder, overwrite=True)
    with workspace.claimed():
        workspace.save({"step": 1})
        with workspace.publishing() as staging:
            for name, text in files.items():
                (staging / name).write_text(text)
            before_moving()


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST_NAME)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_a_new_model_replaces_all_of_the_old_one_and_nothing_else(tmp_path):
    mine = {"notes.txt": "mine", ".training/log": "mine", ".ias-training/note": "mine", "edited.py": "mine"}
    publish(tmp_path, {"config.json": "old", "code.py": "old", "edited.py": "old"})
    for name, text in mine.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match="fails"), Workspace(tmp_path, overwrite=True).claimed():
        raise InputError("This run fails")
    publish(tmp_path, {"config.json": "new"})
    assert contents(tmp_path) == {"config.json": "new", **mine}


@pytest.mark.parametrize("had_model", [False, True])
def test_a_users_config_is_refused_before_any_work(had_model, tmp_path):
    if had_model:
        publish(tmp_path, {"config.json": "old"})
    (tmp_path / "config.json").write_text("mine")
    with pytest.raises(InputError, match="would replace config.json"), Workspace(tmp_path, overwrite=True).claimed():
        pytest.fail("the run began")
    assert contents(tmp_path) == {"config.json": "mine"}


def test_a_file_that_appears_during_a_run_is_kept_and_so_is_the_run(tmp_path):
    with pytest.raises(InputError, match="would replace vocab.txt"):
        publish(
            tmp_path, {"config.json": "new", "vocab.txt": "new"}, lambda: (tmp_path / "vocab.txt").write_text("mine")
        )
    assert (tmp_path / "vocab.txt").read_text() == "mine" and not (tmp_path / "config.json").exists()
    assert Workspace(tmp_path, overwrite=False).resume({}) == {"step": 1}


def test_a_break_between_two_moves_leaves_no_loadable_mix_and_can_be_finished(tmp_path, monkeypatch):
    names, replace = ("config.json", "model.safetensors", "tokenizer.json"), Path.replace
    publish(tmp_path, dict.fromkeys(names, "old"))

    def move_only_one(path, target):
        if path.name in names and "new" in [each.read_text() for each in tmp_path.glob("[mt]*")]:
            raise KeyboardInterrupt
        return replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", move_only_one)
        publish(tmp_path, dict.fromkeys(names, "new"))
    assert not (tmp_path / "config.json").exists()
    publish(tmp_path, dict.fromkeys(names, "newer"))
    assert contents(tmp_path) == dict.fromkeys(names, "newer")
