import itertools
import json
import random
import socket
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from corpus import meetings
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt
from pair_files import write_pairs
from transformers import GenerationConfig, GPT2Config, pipeline

import ias_hf
from ias_hf.data import InputError, open_table
from ias_hf.training.fit import clock
from ias_hf.training.fit.splits import read_splits
from ias_hf.training.fit.staged_trainer import StagedTrainer
from ias_hf.training.fit.workspace import SCRATCH_NAME, Workspace

# The checkpoint that these tests fine-tune writes "A met B.", and must learn to name only the second.
PAIRS = [(text, summary.split()[-1]) for text, summary in meetings(200, seed=5)]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return write_pairs(tmp_path_factory.mktemp("data") / "meetings.csv", PAIRS)


@pytest.fixture(scope="module")
def fit(table, trained_folder):
    def run(folder, train=table, **options):
        usual = {"model": trained_folder, "max_steps": 50, "learning_rate": 0.02, "batch_size": 8, "device": "cpu"}
        usual["rl_weight"] = 0.95  # so that every stage runs
        return ias_hf.fit(train, folder, **{**usual, **options})

    return run


@pytest.fixture(scope="module")
def finished(fit, tmp_path_factory):
    """An unbroken run, made with no network, and the options of every training step."""
    folder, steps = tmp_path_factory.mktemp("finished"), []
    compute_loss = StagedTrainer.compute_loss

    def recorded(trainer, *args, **kwargs):
        loss, outputs = compute_loss(trainer, *args, **kwargs, return_outputs=True)
        steps.append({**trainer._scheduled_options(), "sampled": outputs.sampled_log_probs is not None})
        return loss

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(StagedTrainer, "compute_loss", recorded)
        for name in ("socket.connect", "getaddrinfo"):
            patch.setattr(f"{socket.__name__}.{name}", lambda *_, **__: pytest.fail("reached for the network"))
        return SimpleNamespace(folder=folder, report=fit(folder), steps=steps)


def interrupt_at(word):
    def say(line):
        if word in line:
            raise KeyboardInterrupt

    return say


def weights_in(folder):
    return (folder / "model.safetensors").read_bytes()


def course_of(report):
    return [(check.step, check.training_loss, check.validation_loss, check.rouge) for check in report.checks]


def test_the_saved_model_earns_the_reported_score_and_beats_the_baselines(finished, table):
    test = read_splits([open_table(table)], [], print).test
    results = pipeline("summarization", model=str(finished.folder), device="cpu")([pair.text for pair in test])
    scores = ias_hf.rouge([result["summary_text"] for result in results], [pair.references for pair in test])
    assert scores["rouge1"] == pytest.approx(finished.report.scores.by_system["model"]["rouge1"])
    assert all(margin.low > 0 for margin in finished.report.scores.margins.values())


def test_the_search_is_saved_with_the_model_and_stays_on_the_fast_path(finished):
    saved, settings = GenerationConfig.from_pretrained(finished.folder), finished.report.settings
    assert (saved.num_beams, saved.max_length) == (settings["num_beams"], settings["max_summary_length"] + 1)
    assert saved.min_length is None and saved.eos_token_id == 1  # not a list


def test_overfitting_ends_the_run_early_and_is_undone(fit, tmp_path):
    unlearnable = [(text, summary) for (text, _), (_, summary) in zip(meetings(20, 1), meetings(20, 2), strict=True)]
    report = fit(tmp_path / "model", write_pairs(tmp_path / "noise.csv", unlearnable), max_steps=2000, rl_weight=0)
    losses = {check.stage: check.validation_loss for check in report.checks}  # the last of each stage
    assert report.checks[-1].step < 200
    assert losses["coverage"] < losses["likelihood"]


def test_the_stages_reach_the_loss_one_after_another(finished):
    assert len(finished.steps) == 50
    starts = [
        next(step for step, options in enumerate(finished.steps) if options[name] > off)
        for name, off in (("coverage_loss_weight", 0), ("num_iterations", 1), ("sampled", False))
    ]
    assert 0 < starts[0] < starts[1] < starts[2]


def test_the_folder_has_a_card_and_curves_but_no_row_or_local_path(finished, table):
    card = ModelCard.load(finished.folder / "README.md")
    assert card.data.pipeline_tag == "summarization" and finished.report.scores.table() in card.text
    assert "curves.svg" in card.text and (finished.folder / "curves.svg").exists()
    assert json.loads((finished.folder / "training_report.json").read_text())["best_step"] == finished.report.best_step
    everything = b"".join(path.read_bytes() for path in finished.folder.iterdir())  # and no folder is left
    assert not any(text.encode() in everything for text, _ in PAIRS)
    assert str(table.parent.parent).encode() not in everything


def test_the_best_checkpoint_is_kept_even_if_it_is_the_starting_one(fit, tmp_path, trained_folder):
    report = fit(tmp_path / "model", write_pairs(tmp_path / "known.csv", meetings(100)), max_steps=4, learning_rate=9)
    assert report.best_step == 0 and report.checks[-1].rouge < report.checks[0].rouge
    saved, start = (
        ias_hf.IASForConditionalGeneration.from_pretrained(each) for each in (tmp_path / "model", trained_folder)
    )
    assert all(map(torch.equal, saved.parameters(), start.parameters()))


def test_a_run_interrupted_again_and_again_equals_an_unbroken_one(fit, finished, tmp_path, monkeypatch):
    def half_written(state, file):
        file.write(b"PK")
        raise KeyboardInterrupt

    for moment in ("parameters", "coverage", "self-critical"):
        with pytest.raises(KeyboardInterrupt):
            fit(tmp_path, say=interrupt_at(moment))
    for owner, name, failing in ((torch, "save", half_written), (ModelCard, "save", lambda *_: interrupt_at("")(""))):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(owner, name, failing)
            fit(tmp_path)
        assert [path.name for path in tmp_path.iterdir()] == [SCRATCH_NAME]
    lines = []
    report = fit(tmp_path, say=lines.append)
    assert "Resuming at step 50." in lines
    assert course_of(report) == course_of(finished.report)
    assert weights_in(tmp_path) == weights_in(finished.folder)


def test_an_unfinished_run_refuses_other_data_or_options_until_told_to_start_again(fit, tmp_path):
    folder = tmp_path / "model"
    with pytest.raises(KeyboardInterrupt):
        fit(folder, max_steps=2, say=interrupt_at("Choosing"))
    checkpoint = (folder / SCRATCH_NAME / "checkpoint.pt").read_bytes()
    with pytest.raises(InputError, match="--seed has changed"):
        fit(folder, max_steps=2, seed=1)
    with pytest.raises(InputError, match="the data has changed"):
        fit(folder, write_pairs(tmp_path / "fewer.csv", PAIRS[1:]), max_steps=2)
    assert (folder / SCRATCH_NAME / "checkpoint.pt").read_bytes() == checkpoint

    (folder / SCRATCH_NAME / "checkpoint.pt").write_bytes(checkpoint[:100])
    with pytest.raises(InputError, match="cannot be read.*--overwrite"):
        fit(folder, max_steps=2)
    assert fit(folder, max_steps=1, overwrite=True).checks[-1].step == 1


def test_a_finished_model_is_replaced_only_when_asked_and_only_by_a_finished_one(fit, tmp_path):
    fit(tmp_path, max_steps=1)
    before = weights_in(tmp_path)
    with pytest.raises(InputError, match="finished model.*--overwrite"):
        fit(tmp_path, max_steps=1)
    with pytest.raises(KeyboardInterrupt):
        fit(tmp_path, max_steps=20, overwrite=True, say=interrupt_at("Choosing"))
    assert weights_in(tmp_path) == before
    lines = []
    fit(tmp_path, max_steps=20, overwrite=True, say=lines.append)
    assert "Resuming at step 20." in lines and weights_in(tmp_path) != before


def test_two_runs_cannot_share_a_folder(fit, tmp_path):
    with Workspace(tmp_path, overwrite=False).claimed(), pytest.raises(InputError, match="another run"):
        fit(tmp_path, overwrite=True)


def test_all_stages_fit_into_the_time_limit_across_an_interruption(fit, tmp_path, monkeypatch):
    """On this clock a step takes two seconds, and nothing else takes any."""
    compute_loss, elapsed = StagedTrainer.compute_loss, [0]

    def timed(*args, **kwargs):
        elapsed[0] += 2
        return compute_loss(*args, **kwargs)

    monkeypatch.setattr(StagedTrainer, "compute_loss", timed)
    monkeypatch.setattr(clock, "now", lambda: elapsed[0])
    with pytest.raises(KeyboardInterrupt):
        fit(tmp_path, max_steps=None, max_minutes=2, say=interrupt_at("passes"))
    report = fit(tmp_path, max_steps=None, max_minutes=2)
    stages = [stage for stage, _ in itertools.groupby(check.stage for check in report.checks)]
    assert stages == ["likelihood", "coverage", "passes", "self-critical"]
    assert 108 <= report.seconds <= 120


def test_a_new_model_is_repeatable_by_its_seed_in_any_script(fit, tmp_path):
    rows = [(f"Заявка {row}: 打印机 café 🙂\nне работает", f"Заявка {row}") for row in range(20)]
    table = write_pairs(tmp_path / "tickets.csv", rows)
    for name, seed in (("first", 1), ("again", 1), ("other", 2)):
        fit(tmp_path / name, table, model=None, preset="ias-small", max_steps=2, seed=seed)
    assert weights_in(tmp_path / "first") == weights_in(tmp_path / "again") != weights_in(tmp_path / "other")


def test_a_preset_without_coverage_or_passes_names_no_such_stage(fit, tmp_path):
    report = fit(tmp_path, model=None, preset="summa", max_steps=4, rl_weight=0)
    assert {check.stage for check in report.checks} == {"likelihood"} and report.checks[-1].step == 4


def test_a_model_with_no_encoder_is_refused_and_nothing_is_left(fit, tmp_path):
    GPT2Config().save_pretrained(tmp_path / "gpt")
    with pytest.raises(InputError, match="is a gpt2 model"):
        fit(tmp_path / "model", model=str(tmp_path / "gpt"))
    assert not (tmp_path / "model").exists()


def test_the_callers_random_generators_are_left_as_they_were(fit, tmp_path):
    def draws(between):
        random.seed(7), np.random.seed(7), torch.manual_seed(7)
        between()
        return random.random(), np.random.rand(), torch.rand(1).item()

    assert draws(lambda: fit(tmp_path, max_steps=1)) == draws(lambda: None)


def test_a_name_in_a_few_rows_does_not_enter_the_vocabulary(fit, tmp_path):
    named = [(f"Zwybuq wrote on day {row % 5}.", f"Zwybuq, note {row}") for row in range(30)]  # five different texts
    fit(
        tmp_path / "model",
        write_pairs(tmp_path / "rows.csv", named + PAIRS[:58]),
        model=None,
        preset="ias-small",
        max_steps=1,
    )
    vocabulary = (tmp_path / "model" / "tokenizer.json").read_text(encoding="utf-8")
    assert "Ġmet" in vocabulary and "Zw" not in vocabulary and "buq" not in vocabulary


def test_markup_in_the_name_of_a_file_or_folder_stays_text_in_the_card(fit, tmp_path):
    name = "<img src=x> ![a](b) `c` *d* _e_"
    fit(tmp_path / name, write_pairs(tmp_path / f"{name}.csv", PAIRS[:20]), max_steps=1)
    page = MarkdownIt().render((tmp_path / name / "README.md").read_text(encoding="utf-8"))
    assert page.count("<img") == 1 and '<img src="curves.svg"' in page
    shown = "&lt;img src=x&gt; ![a](b) `c` *d* _e_"
    assert f"<h1>{shown}</h1>" in page and f"on {shown}.csv." in page


def test_a_readme_added_during_a_break_is_kept_and_the_card_goes_beside_it(fit, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        fit(tmp_path, max_steps=1, say=interrupt_at("Choosing"))
    (tmp_path / "README.md").write_text("Mine")
    fit(tmp_path, max_steps=1)
    assert (tmp_path / "README.md").read_text() == "Mine"
    assert ModelCard.load(tmp_path / "MODEL_CARD.md").data.pipeline_tag == "summarization"
