"""`--model` with an encoder-decoder that is not IAS."""

import pytest
import torch
from corpus import meetings, tokenizer_for
from huggingface_hub import ModelCard
from pair_files import write_pairs
from transformers import (
    BartConfig,
    BartForConditionalGeneration,
    ByT5Tokenizer,
    T5Config,
    T5ForConditionalGeneration,
    pipeline,
)

import ias_hf
from ias_hf.data import InputError
from ias_hf.training.fit import clock
from ias_hf.training.fit.staged_trainer import StagedTrainer

PAIRS = [(text, text.split(",")[0].split()[-1]) for text, _ in meetings(200)]  # the place
TOKENIZER = tokenizer_for(PAIRS)
NEWS_SETTINGS = {"summarization": {"prefix": "summarize: ", "min_length": 30, "max_length": 200, "num_beams": 4}}


def t5(tokenizer):
    sizes = {"vocab_size": len(tokenizer), "d_model": 32, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2}
    return T5ForConditionalGeneration(T5Config(**sizes, decoder_start_token_id=0, task_specific_params=NEWS_SETTINGS))


def bart(tokenizer):
    sizes = {
        f"{side}_{name}": 2 for side in ("encoder", "decoder") for name in ("layers", "attention_heads", "ffn_dim")
    }
    ids = {"pad_token_id": 0, "eos_token_id": 1, "decoder_start_token_id": 1, "forced_eos_token_id": 1}
    config = BartConfig(vocab_size=len(tokenizer), d_model=8, max_position_embeddings=12, **sizes, **ids)
    return BartForConditionalGeneration(config)


@pytest.fixture
def fit(tmp_path):
    table = write_pairs(tmp_path / "places.csv", PAIRS)

    def run(name, build=t5, tokenizer=TOKENIZER, **options):
        torch.manual_seed(0)
        for part in (build(tokenizer), tokenizer):
            part.save_pretrained(tmp_path / "start")
        return ias_hf.fit(table, tmp_path / name, model=str(tmp_path / "start"), device="cpu", **options)

    return run


def test_t5_learns_with_its_prefix_and_is_saved_without_its_lengths_for_news(fit, tmp_path, monkeypatch):
    sources, compute_loss = [], StagedTrainer.compute_loss

    def recorded(trainer, model, inputs, **options):
        sources.extend(TOKENIZER.batch_decode(inputs["input_ids"]))
        return compute_loss(trainer, model, inputs, **options)

    monkeypatch.setattr(StagedTrainer, "compute_loss", recorded)
    report = fit("model", max_steps=120, batch_size=16, learning_rate=0.02)
    assert sources and all(source.startswith("summarize: At the") for source in sources)
    assert report.scores.by_system["model"]["rouge1"] > 0.9
    summarizer = pipeline("summarization", model=str(tmp_path / "model"), device="cpu")
    assert summarizer("At the library, Ann met Bob.") == [{"summary_text": "library"}]
    assert report.scores.table() in ModelCard.load(tmp_path / "model" / "README.md").text


def test_a_run_with_a_self_critical_stage_resumes_to_the_same_weights(fit, tmp_path):
    def interrupt(line):
        if "self-critical" in line:
            raise KeyboardInterrupt

    options, lines = {"max_steps": 10, "rl_weight": 0.9, "dropout": 0.1}, []
    assert fit("unbroken", **options).checks[-1].stage == "self-critical"
    with pytest.raises(KeyboardInterrupt):
        fit("resumed", **options, say=interrupt)
    fit("resumed", **options, say=lines.append)
    assert any(line.startswith("Resuming") for line in lines)
    assert len({(tmp_path / name / "model.safetensors").read_bytes() for name in ("unbroken", "resumed")}) == 1


def test_texts_are_cut_to_the_positions_that_bart_has(fit):
    with pytest.raises(InputError, match="at most 12"):
        fit("model", bart, max_steps=2, max_source_length=13)
    assert fit("model", bart, max_steps=2).settings["max_source_length"] == 12


def test_a_tokenizer_written_in_python_serves_every_stage(fit):
    assert fit("model", t5, ByT5Tokenizer(), max_steps=8, rl_weight=0.9).checks[-1].stage == "self-critical"


def test_a_slow_model_spends_its_time_on_training_and_keeps_to_the_limit(fit, monkeypatch):
    """On this clock, each text that passes through the encoder takes a second."""
    elapsed, forward = [0], torch.nn.Embedding.forward

    def timed(embedding, ids):
        elapsed[0] += len(ids) * (embedding.num_embeddings == len(TOKENIZER) and ids.shape[1] > 12)
        return forward(embedding, ids)

    monkeypatch.setattr(torch.nn.Embedding, "forward", timed)
    monkeypatch.setattr(clock, "now", lambda: elapsed[0])
    report = fit("model", max_minutes=3)
    assert 165 <= elapsed[0] <= 184 and report.checks[-1].step * 4 >= 0.75 * 180
    assert report.scores.rows == 8 and {check.rouge for check in report.checks} == {None}
