"""Old checkpoints keep loading, and broken ones are refused by name."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from corpus import arguments, meetings, tokenizer_for
from integration.processes import TESTS
from safetensors.torch import load_file, save_file
from tiny import batch_of, random_rows, tiny_model
from transformers import AutoConfig, AutoModel, AutoTokenizer, pipeline

import ias_hf
from ias_hf.model.remote_code import remove_code
from ias_hf.model.vocabulary import fingerprint

FORMAT_1 = TESTS / "fixtures" / "format-1"
FORMAT_2 = TESTS / "fixtures" / "format-2"
EXPECTED = json.loads((FORMAT_1 / "expected.json").read_text())


@pytest.fixture
def checkpoint(tmp_path):
    return shutil.copytree(FORMAT_1 / "ias-small", tmp_path / "checkpoint")


def edit_config(folder, **settings):
    file = folder / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | settings))


@pytest.mark.parametrize("preset", EXPECTED["label_log_probs"])
def test_format_1_scores_as_it_did_when_saved(preset):
    model, report = AutoModel.from_pretrained(FORMAT_1 / preset, output_loading_info=True)
    scores = model(**batch_of(EXPECTED["input_ids"], EXPECTED["labels"])).label_log_probs
    assert not any(report.values())
    torch.testing.assert_close(scores, torch.tensor(EXPECTED["label_log_probs"][preset]), atol=1e-3, rtol=1e-4)


def test_format_2_scores_and_summarizes_at_both_grains_as_it_did_when_saved():
    expected = json.loads((FORMAT_2 / "expected.json").read_text())
    model, report = AutoModel.from_pretrained(FORMAT_2 / "both-grains", output_loading_info=True)
    batch = batch_of([expected["input_ids"]], [expected["labels"]])
    assert not any(report.values())
    losses = [model(**batch, rewrite=rewrite, num_iterations=2).loss.item() for rewrite in (True, False)]
    assert losses == pytest.approx(expected["losses"], rel=1e-3)
    assert model.generate(batch["input_ids"])[0].tolist() == expected["sentences"]


def test_format_1_summarizes_as_it_did_when_saved():
    results = pipeline("summarization", model=FORMAT_1 / "ias-small")(list(EXPECTED["summaries"]))
    assert [result["summary_text"] for result in results] == list(EXPECTED["summaries"].values())


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"format_version": 3, "gate_positions": "new"}, "format_version 3.*Upgrade"),
        ({"num_iteration": 3}, "'num_iteration'. Did you mean 'num_iterations'"),
        ({"num_iterations": 0}, "num_iterations"),
        ({"use_pointer": "false"}, "use_pointer"),
        ({"dropout": "0.1"}, "dropout"),
        ({"attention_size": 5}, r"decoder.attention.\w+.weight .* has shape"),
        ({"encoder_layers": 2}, "lacks .*encoder.left_to_right.1"),
        ({"tie_word_embeddings": False}, "lacks .*output.vocabulary.weight"),
    ],
)
def test_a_bad_setting_is_named_in_a_call_and_in_a_file(settings, named, checkpoint):
    if "format_version" not in settings:
        with pytest.raises(ValueError, match=named):
            AutoModel.from_pretrained(checkpoint, **settings)
    edit_config(checkpoint, **settings)
    with pytest.raises(ValueError, match=named):
        AutoModel.from_pretrained(checkpoint)


def test_other_peoples_settings_pass(checkpoint):
    edit_config(checkpoint, bos_token_id=1, trained_by="someone")
    assert AutoConfig.from_pretrained(checkpoint).trained_by == "someone"


@pytest.mark.parametrize("kept_share", [0, 0.01, 0.9])
def test_truncated_weights_are_named(kept_share, checkpoint):
    file = checkpoint / "model.safetensors"
    file.write_bytes(file.read_bytes()[: int(kept_share * file.stat().st_size)])
    with pytest.raises(OSError, match="weights of .*checkpoint are truncated"):
        AutoModel.from_pretrained(checkpoint)


@pytest.mark.parametrize("name", ["decoder.gates.bias", "gate.from_source.weight", "embeddings.weight"])
def test_a_missing_weight_is_named(name, checkpoint):
    weights = load_file(checkpoint / "model.safetensors")
    save_file({key: value.clone() for key, value in weights.items() if key != name}, checkpoint / "model.safetensors")
    with pytest.raises(ValueError, match=f"lacks .*{name}"):
        AutoModel.from_pretrained(checkpoint)


def test_a_gate_and_coverage_can_still_be_added(tmp_path):
    tiny_model("pointer-generator").save_pretrained(tmp_path)
    model = AutoModel.from_pretrained(tmp_path, gate_position="states", use_coverage=True, num_iterations=2)
    assert model(**batch_of(random_rows([5]), random_rows([3]))).loss.isfinite()


def test_another_tokenizer_of_the_same_size_is_refused(checkpoint, tmp_path):
    model, other = AutoModel.from_pretrained(checkpoint), tokenizer_for(meetings(2000, seed=5))
    assert len(other) == model.config.vocab_size
    other.save_pretrained(checkpoint)
    with pytest.raises(ValueError, match="tokenizer is not the one"):
        pipeline("summarization", model=checkpoint)
    with pytest.raises(ValueError, match="tokenizer is not the one"):
        ias_hf.IASTrainer(model, arguments(tmp_path), processing_class=other)


def test_added_tokens_need_a_resize(checkpoint):
    model, tokenizer = AutoModel.from_pretrained(checkpoint), AutoTokenizer.from_pretrained(checkpoint)
    tokenizer.add_tokens(["<ticket>"])
    with pytest.raises(ValueError, match="resize_token_embeddings"):
        pipeline("summarization", model=model, tokenizer=tokenizer)
    model.resize_token_embeddings(len(tokenizer))
    text, summary = next(iter(EXPECTED["summaries"].items()))
    assert pipeline("summarization", model=model, tokenizer=tokenizer)(text) == [{"summary_text": summary}]


def test_saving_spares_the_users_own_modules_and_the_code_can_be_removed(tmp_path):
    (tmp_path / "pipeline.py").write_text("mine")
    tiny_model().save_pretrained(tmp_path)
    assert "auto_map" in (tmp_path / "config.json").read_text()

    remove_code(tmp_path)

    assert [file.read_text() for file in tmp_path.glob("*.py")] == ["mine"]
    assert "auto_ias" not in (tmp_path / "config.json").read_text()


def test_the_bundled_checkpoint_holds_no_code_and_knows_its_tokenizer():
    folder = Path(ias_hf.DEFAULT_MODEL)
    assert not list(folder.glob("*.py"))
    assert not json.loads((folder / "config.json").read_text()).keys() & {"auto_map", "custom_pipelines"}
    assert AutoConfig.from_pretrained(folder).tokenizer_fingerprint == fingerprint(
        AutoTokenizer.from_pretrained(folder)
    )
