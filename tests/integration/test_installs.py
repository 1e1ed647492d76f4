"""New environments outside the checkout: without the package, from a wheel, and from a git URL."""

import json
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
import torch
from corpus import meetings
from integration.processes import ROOT, SCRIPTS, run
from transformers import pipeline

import ias_hf

pytestmark = pytest.mark.installs

ARTICLE = "The council opened a new bridge over the river on Monday. It took two years to build and replaces a ferry."
# Python imports this at start-up. It exits, since a caller could swallow an exception.
NO_NETWORK = """
import os, sys

def refuse(event, details):
    if event in ("socket.connect", "socket.getaddrinfo"):
        print("Reached for the network:", details, file=sys.stderr, flush=True)
        os._exit(1)

sys.addaudithook(refuse)
"""


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as one commit of a new repository."""
    folder = tmp_path_factory.mktemp("repository")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", folder=ROOT).split("\0")
    for file in filter(Path.is_file, [*(ROOT / name for name in listed), *ROOT.glob("ias_hf/checkpoints/*/*")]):
        copy = folder / file.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
    for command in ("init", "add .", "-c user.name=Test -c user.email=test@example.com commit -m Everything"):
        run("git", *command.split(), folder=folder)
    return folder


@pytest.fixture
def programs(tmp_path):
    """The `bin` folder of a new environment that holds the torch release under test."""
    run(sys.executable, "-m", "venv", "venv", folder=tmp_path)
    run(
        tmp_path / "venv/bin/pip",
        "install",
        "--no-compile",
        f"torch=={torch.__version__.split('+')[0]}",
        folder=tmp_path,
    )
    yield tmp_path / "venv" / "bin"
    shutil.rmtree(tmp_path / "venv")


def assert_installs_and_summarizes_offline(requirement, programs, folder):
    run(programs / "pip", "install", "--no-compile", requirement, folder=folder)
    (folder / "sitecustomize.py").write_text(NO_NETWORK)
    (folder / "article.txt").write_text(ARTICLE)
    printed = run(programs / "ias", "summarize", "article.txt", folder=folder, PYTHONPATH=folder, HF_HUB_OFFLINE=0)
    assert printed.split() == pipeline("summarization", device="cpu")(ARTICLE)[0]["summary_text"].split()


def test_a_wheel_built_from_the_sdist_summarizes_offline(repository, programs, tmp_path):
    run(sys.executable, "-m", "build", "--outdir", "dist", repository, folder=tmp_path)  # the sdist, and then from it
    [wheel] = (tmp_path / "dist").glob("*.whl")
    assert "ias_hf/py.typed" in zipfile.ZipFile(wheel).namelist()
    assert_installs_and_summarizes_offline(wheel, programs, tmp_path)


def test_a_git_url_summarizes_offline(repository, programs, tmp_path):
    assert_installs_and_summarizes_offline(f"git+{repository.as_uri()}", programs, tmp_path)


def test_a_checkpoint_needs_only_torch_and_transformers(programs, tmp_path):
    summarizer = pipeline("summarization", model=ias_hf.DEFAULT_MODEL, device="cpu")
    summarizer.save_pretrained(tmp_path / "checkpoint")
    texts = [ARTICLE, meetings(1)[0][0]]
    run(programs / "pip", "install", "--no-compile", "transformers", folder=tmp_path)

    run(programs / "python", SCRIPTS / "without_package.py", "checkpoint", *texts, folder=tmp_path)

    results = json.loads((tmp_path / "results.json").read_text())
    assert results["pipeline"] == results["saved-by-pipeline"] == results["saved-by-model"] == summarizer(texts)
