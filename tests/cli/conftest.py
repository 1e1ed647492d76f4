import io
import socket
import sys
from types import SimpleNamespace

import pytest
from first_words import FirstWords
from transformers.utils import logging

from ias_hf.cli import jobs, main, summarizing


@pytest.fixture
def ias(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder of its own, which holds the cache too. The test fails if it touches the network."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))
    (tmp_path / ".cache" / "ias_hf").mkdir(parents=True)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: pytest.fail(f"looked up {address}"))
    verbosity = logging.get_verbosity()

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        capsys.readouterr()
        try:
            status = main([*map(str, arguments)])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    yield run
    logging.set_verbosity(verbosity)


@pytest.fixture
def model(monkeypatch):
    """Puts `FirstWords` in place of every model, with four texts in a batch."""
    model = FirstWords()
    monkeypatch.setattr(summarizing, "pipeline", lambda *_, **__: model)
    monkeypatch.setattr(jobs, "_SENTENCE_BATCH", 4)
    return model
