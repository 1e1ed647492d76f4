import errno
from types import SimpleNamespace

import pytest
import torch

from ias_hf.data import InputError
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
