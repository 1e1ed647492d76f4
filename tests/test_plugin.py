import subprocess
import sys

import pytest
import torch
from corpus import arguments
from tiny import ALL_PRESETS, END, batch_of, random_rows, tiny_model
from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, Seq2SeqTrainer, Seq2SeqTrainingArguments

import ias_hf
from ias_hf.model.output_layer import OutputLayer

BATCH = batch_of(random_rows([9, 4]), random_rows([3, 5], seed=1))


@pytest.mark.parametrize("tied", [True, False])
@pytest.mark.parametrize("auto_class", [AutoModel, AutoModelForSeq2SeqLM])
@pytest.mark.parametrize("preset", ALL_PRESETS)
def test_a_saved_model_reloads_whole(preset, auto_class, tied, tmp_path):
    model = tiny_model(preset, tie_word_embeddings=tied)
    model.save_pretrained(tmp_path)

    loaded, report = auto_class.from_pretrained(tmp_path, output_loading_info=True)

    assert (tmp_path / "model.safetensors").exists()
    assert isinstance(AutoConfig.from_pretrained(tmp_path), ias_hf.IASConfig)
    assert not any(report.values())
    torch.testing.assert_close(loaded.state_dict(), model.state_dict(), atol=0, rtol=0)
    assert (loaded.output.vocabulary.weight is loaded.decoder_modules.embeddings.weight) == tied
    torch.testing.assert_close(loaded(**BATCH).logits, model(**BATCH).logits)


def test_nothing_stops_at_twenty_tokens(tmp_path, monkeypatch):
    tiny_model("summa").save_pretrained(tmp_path)
    model, predict, steps = AutoModel.from_pretrained(tmp_path), OutputLayer.forward, []

    def end_at_token_50(self, step):
        steps.append(step)
        prediction = predict(self, step)
        towards_end = self.vocabulary.weight[END].expand_as(prediction.features)
        return prediction._replace(features=towards_end * (99 if len(steps) % 50 == 0 else -99))

    monkeypatch.setattr(OutputLayer, "forward", end_at_token_50)
    trainer = Seq2SeqTrainer(model, arguments(tmp_path, Seq2SeqTrainingArguments, predict_with_generate=True))

    assert model.generate(**BATCH)[0].tolist().index(END) == 50
    assert trainer.predict([{"input_ids": [5, 6, END]}]).predictions[0].tolist().index(END) == 50
    assert model.generate(**BATCH)[0].tolist().index(END) == 50  # the trainer wrote no shorter default in


def test_the_default_pipeline_works_without_loading_training_libraries():
    script = """
import sys, ias_hf, transformers
assert not hasattr(transformers, "TFPreTrainedModel")
[result] = transformers.pipeline("summarization")("The council opened a new bridge over the river on Monday.")
assert "bridge" in result["summary_text"], result
assert not {"datasets", "evaluate", "numba", "ias_hf.training"} & sys.modules.keys()
"""
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
