"""The real Hub client against a stand-in, and checkpoints that run through their own code."""

import json
import re
import shutil
import sys

import pytest
from corpus import arguments, encoded, meetings
from huggingface_hub import ModelCard
from integration.processes import ROOT, SCRIPTS, TESTS, run
from integration.stand_in_hub import serving
from prose import ARTICLE
from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer, pipeline

import ias_hf

TEXTS = [text for text, _ in meetings(3, seed=9)]


@pytest.fixture(scope="module")
def expected(trained_folder):
    return pipeline("summarization", model=trained_folder)(TEXTS)


@pytest.fixture(scope="module")
def hub():
    with serving() as server:
        server.variables = {"HF_ENDPOINT": server.url, "HF_HUB_OFFLINE": 0, "HF_HUB_DISABLE_XET": 1, "HF_TOKEN": "none"}
        yield server


@pytest.fixture(scope="module")
def pushed(hub, trained_folder, tmp_path_factory):
    folder, example = tmp_path_factory.mktemp("pushing"), ROOT / "examples" / "push_to_hub.py"
    script = SCRIPTS / "push_and_load.py"
    run(sys.executable, script, example, trained_folder, *TEXTS, folder=folder, PYTHONPATH=TESTS, **hub.variables)
    return json.loads((folder / "results.json").read_text())


def usage_of(card):
    return re.search(r"```python\n(.*?)```", card.text, re.DOTALL)[1]


@pytest.mark.parametrize("repository", ["pushed", "saved", "trained"])
def test_a_pushed_model_loads_by_name(repository, pushed, expected):
    assert pushed[repository] == expected
    assert pushed["module"].startswith("ias_hf.")


@pytest.mark.parametrize("repository", ["pushed", "saved", "trained"])
def test_no_commit_names_code_that_it_lacks(repository, pushed, hub):
    with_config = [files for files in hub.commits[f"someone/{repository}"] if "config.json" in files]
    assert with_config
    assert all("auto_ias.py" in files and b"auto_ias." in files["config.json"] for files in with_config)


def test_evaluating_leaves_the_models_search_settings_alone(pushed, hub):
    assert "num_beams" not in json.loads(hub.commits["someone/trained"][-1]["generation_config.json"])


def test_the_trainers_card_has_metadata_and_no_local_path(pushed, hub, tmp_path_factory):
    card = ModelCard(hub.commits["someone/trained"][-1]["README.md"].decode())

    assert (card.data.pipeline_tag, card.data.library_name) == ("summarization", "transformers")
    assert (card.data.datasets, card.data.license, card.data.base_model) == (["someone/meetings"], "apache-2.0", None)
    results = {result.metric_type: result for result in card.data.eval_results}
    assert {"loss", "rouge1", "rougeLsum"} <= results.keys()
    assert (results["rouge1"].task_type, results["rouge1"].dataset_type) == ("summarization", "someone/meetings")
    assert results["rouge1"].metric_value > 0.9
    assert 'model="someone/trained"' in usage_of(card)
    assert tmp_path_factory.getbasetemp().name not in card.content


def test_a_local_cards_usage_runs_as_printed(trained_folder, tmp_path, monkeypatch, capsys):
    model, tokenizer = AutoModel.from_pretrained(trained_folder), AutoTokenizer.from_pretrained(trained_folder)
    trainer = ias_hf.IASTrainer(model, arguments(tmp_path / "out"), processing_class=tokenizer)
    trainer.evaluate(encoded(meetings(2), tokenizer))
    trainer.save_model()
    files = [str(tmp_path / "pairs.csv"), r"C:\Users\someone\more.csv"]
    trainer.create_model_card(dataset=files, dataset_tags=files)
    card, names = ModelCard.load(tmp_path / "out" / "README.md"), {}
    monkeypatch.chdir(tmp_path / "out")
    capsys.readouterr()

    exec(usage_of(card), names)

    assert capsys.readouterr().out == names["summarizer"](names["text"])[0]["summary_text"] + "\n"
    assert "pairs.csv, more.csv" in card.text
    assert not any(part in card.content for part in (tmp_path.parent.name, "Users"))


def test_a_repository_runs_without_the_package_also_when_saved_again(pushed, hub, expected, tmp_path):
    run(sys.executable, SCRIPTS / "without_package.py", "someone/trained", *TEXTS, folder=tmp_path, **hub.variables)

    results = json.loads((tmp_path / "results.json").read_text())
    assert list(results.values()) == [expected] * 5
    assert pipeline("summarization", model=tmp_path / "saved-by-model")(TEXTS) == expected


def test_sentences_are_chosen_without_the_package_too(sentence_folder, tmp_path):
    run(sys.executable, SCRIPTS / "without_package.py", sentence_folder, ARTICLE, folder=tmp_path)

    summarizer = pipeline("summarization", model=sentence_folder)
    greedy, with_beams = summarizer([ARTICLE]), summarizer([ARTICLE], num_beams=4)
    assert list(json.loads((tmp_path / "results.json").read_text()).values()) == [
        greedy,
        *[with_beams] * 2,
        *[greedy] * 2,
    ]


@pytest.mark.parametrize("trust", [{}, {"trust_remote_code": True}])
def test_with_the_package_none_of_a_checkpoints_code_runs(trust, trained_folder, expected, tmp_path):
    folder = shutil.copytree(trained_folder, tmp_path / "checkpoint")
    assert (folder / "auto_ias.py").exists()
    for module in folder.glob("*.py"):
        module.write_text("raise SystemExit('the checkpoint ran its code')")

    assert type(AutoModelForSeq2SeqLM.from_pretrained(folder, **trust)) is ias_hf.IASForConditionalGeneration
    assert pipeline("summarization", model=folder, **trust)(TEXTS) == expected
