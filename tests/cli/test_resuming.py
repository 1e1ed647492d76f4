"""A long job that is stopped goes on where it stopped, and ends as an unbroken one does."""

import errno
import json
import os
import signal
import time
from pathlib import Path

import pytest
from first_words import files_here, save_csv

from ias_hf.cli import jobs
from ias_hf.data import Journal

TEXTS = [f"Text number {row} goes on and on." for row in range(10)]


@pytest.fixture(autouse=True)
def table(ias):
    save_csv("t.csv", [("text", "title"), *((text, text[:11]) for text in TEXTS)])


@pytest.fixture(autouse=True)
def interruptible():
    """A shell starts a background job with Ctrl-C ignored, and Python would leave it so."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def stop_at(model, batch, number=signal.SIGINT):
    """Send this process a signal as the model starts that batch, counted from 0."""
    model.batches.clear()
    model.before_batch = lambda reached: reached == batch and signal.raise_signal(number)


def texts_summarized_by(model, run):
    stop_at(model, None)
    result = run()
    assert result.status == 0
    return [text for batch in model.batches for text in batch], result


@pytest.mark.parametrize("output", ["out.csv", "out.jsonl.gz", "out.xlsx", "out.parquet", "-"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_goes_on_and_leaves_the_same_files(ias, model, monkeypatch, output, number):
    command = ("summarize", "t.csv", "--output", output)
    unbroken, expected = ias(*command), files_here()
    Path(output).unlink(missing_ok=True)
    stop_at(model, 2, number)

    stopped = ias(*command)

    [folder] = Path().rglob("*.ias-unfinished")
    assert stopped.status == 128 + number
    assert f"8 of 10 summaries are kept in {folder.resolve()}" in stopped.err.splitlines()[-1]
    assert not Path(output).exists()
    monkeypatch.setattr(time, "time", lambda: 2e9)  # No file holds the time of writing.
    texts, resumed = texts_summarized_by(model, lambda: ias(*command))
    assert (texts, resumed.out, files_here()) == (TEXTS[8:], unbroken.out, expected)
    assert "Going on: 8 of 10" in resumed.err


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_killed_run_goes_on_and_its_scratch_files_go(ias, model):
    command = ("summarize", "t.csv", "--output", "out.csv")
    assert "finished summaries are kept in" in ias(*command).err
    expected = files_here()
    Path("out.csv").unlink()
    stop_at(model, 2, signal.SIGKILL)
    if (child := os.fork()) == 0:
        try:
            ias(*command)
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL

    assert texts_summarized_by(model, lambda: ias(*command))[0] == TEXTS[8:]
    assert files_here() == expected


def test_a_full_disk_costs_one_batch(ias, model, monkeypatch):
    def fill_disk(batch):
        def append_half(journal, results):
            with journal.path.open("a") as file:
                file.write(json.dumps(results)[:20])
            raise OSError(errno.ENOSPC, "No space left on device")

        if batch == 1:
            full.setattr(Journal, "append", append_half)

    model.before_batch = fill_disk
    with monkeypatch.context() as full:
        failed = ias("summarize", "t.csv", "--output", "out.csv")
    assert failed.status == 1
    assert "No space left" in failed.err
    assert texts_summarized_by(model, lambda: ias("summarize", "t.csv", "--output", "out.csv"))[0] == TEXTS[4:]
    assert Path("out.csv").read_text().splitlines()[1:] == [f"{text},{text[:11]},{text[:13]}" for text in TEXTS]


def test_a_locked_output_costs_no_summary(ias, model, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Access is denied")

    Path("out.csv").write_text("old")
    with monkeypatch.context() as locked:
        locked.setattr(Path, "replace", refuse)
        failed = ias("summarize", "t.csv", "--output", "out.csv")
    assert (failed.status, Path("out.csv").read_text()) == (1, "old")
    assert "10 of 10 summaries are kept" in failed.err
    assert texts_summarized_by(model, lambda: ias("summarize", "t.csv", "--output", "out.csv"))[0] == []
    assert Path("out.csv").read_text().count("Text number") == 30


@pytest.mark.parametrize("change", ["input", "model", "--passes 2", "--text-column title", "--batch-size 2"])
def test_only_a_change_that_could_alter_a_summary_starts_afresh(ias, model, change):
    Path("model").mkdir()
    Path("model/model.safetensors").write_text("weights")
    command = ("summarize", "t.csv", "--model", "model", "--output", "out.csv")
    stop_at(model, 2)
    ias(*command)
    if change == "input":
        Path("t.csv").write_bytes(Path("t.csv").read_bytes().replace(b"number 0", b"number X"))
    elif change == "model":
        Path("model/model.safetensors").write_text("new weights")

    texts, result = texts_summarized_by(model, lambda: ias(*command, *(change.split() if "--" in change else [])))

    assert (len(texts), "Starting afresh" in result.err) == ((2, False) if "batch" in change else (10, True))
    assert not list(Path().glob("*.ias-*"))


def test_a_folder_goes_on_even_with_its_output_inside(ias, model):
    Path("news").mkdir()
    for row, text in enumerate(TEXTS):
        Path(f"news/{row}.txt").write_text(text)
    stop_at(model, 1)
    ias("summarize", "news", "--output", "news/out.csv")
    texts, result = texts_summarized_by(model, lambda: ias("summarize", "news", "--output", "news/out.csv"))
    assert (texts, "Skipped" in result.err) == (TEXTS[4:], False)


def test_evaluate_keeps_every_model_s_work_until_its_report(ias, model):
    command = ("evaluate", "--test-file", "t.csv", "--model", "ias-small", "--model", "team/other", "--json")
    unbroken, expected = ias(*command), files_here()
    stop_at(model, 4)
    assert ias(*command).status == 130
    texts, resumed = texts_summarized_by(model, lambda: ias(*command))
    assert (texts, resumed.out, files_here()) == (TEXTS[4:], unbroken.out, expected)


def test_a_cache_that_cannot_be_written_stops_no_job(ias, model, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", "t.csv")
    result = ias("summarize", "t.csv")
    assert (result.status, len(result.out.splitlines())) == (0, 11)
    assert "cannot go on after an interruption" in result.err


def test_progress_counts_finished_batches_and_estimates_from_this_run_alone(ias, model, monkeypatch):
    save_csv("t.csv", [("text",), *[(TEXTS[0],)] * 400])
    monkeypatch.setattr(jobs, "_SENTENCE_BATCH", 100)
    stop_at(model, 1)
    ias("summarize", "t.csv")
    stop_at(model, None)
    monkeypatch.setattr("tqdm.std.time", lambda: 60.0 * len(model.batches))  # A batch takes a minute.
    shown = ias("summarize", "t.csv").err
    assert "200/400 [00:00<?" in shown
    assert "300/400 [01:00<01:00" in shown
