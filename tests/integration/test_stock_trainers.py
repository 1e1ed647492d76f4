"""What scripts written for T5 or BART do to a model."""

import copy

import datasets
import evaluate
import pytest
import torch
from corpus import arguments, encoded, meetings
from tiny import ALL_PRESETS, END, batch_of, random_rows, tiny_model
from transformers import (
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    DataCollatorForSeq2Seq,
    EarlyStoppingCallback,
    Seq2SeqTrainer,
    Seq2SeqTrainingArguments,
    Trainer,
    TrainingArguments,
    pipeline,
)

import ias_hf
from ias_hf.evaluation import ROUGE_MODULE, rouge_metrics

TOKENIZER = AutoTokenizer.from_pretrained(ias_hf.DEFAULT_MODEL)
DATASET = encoded(meetings(8), TOKENIZER)
BATCH = batch_of(random_rows([9, 4]), random_rows([3, 5], seed=1))


def bundled(**options):
    return AutoModelForSeq2SeqLM.from_pretrained(ias_hf.DEFAULT_MODEL, **options)


def stock_trainer(model, folder, kind=Seq2SeqTrainer, dataset=DATASET, **settings):
    arguments_kind = Seq2SeqTrainingArguments if kind is Seq2SeqTrainer else TrainingArguments
    args = arguments(folder, arguments_kind, **{"learning_rate": 2e-3, "max_steps": 3, **settings})
    return kind(model, args, DataCollatorForSeq2Seq(TOKENIZER, model), dataset, DATASET, TOKENIZER)


@pytest.mark.parametrize(
    ("kind", "loading", "settings"),
    [
        (Trainer, {}, {}),
        (Trainer, {}, {"label_smoothing_factor": 0.1, "gradient_accumulation_steps": 2}),
        (Seq2SeqTrainer, {}, {"bf16": True, "predict_with_generate": True, "generation_max_length": 8}),
        (Seq2SeqTrainer, {}, {"gradient_checkpointing": True, "predict_with_generate": True}),
        (Seq2SeqTrainer, {}, {"dataset": datasets.Dataset.from_list(DATASET).to_iterable_dataset()}),
        (Seq2SeqTrainer, {"device_map": "auto", "max_memory": {"cpu": "1GB"}}, {}),
        (Seq2SeqTrainer, {"device_map": "cpu", "output_attentions": True}, {}),
    ],
    ids=["plain", "smoothing", "bf16", "checkpointing", "streaming", "device_map", "attentions"],
)
def test_stock_trainers_fine_tune_the_bundled_checkpoint(kind, loading, settings, tmp_path):
    trainer = stock_trainer(bundled(**loading), tmp_path, kind, **settings)
    before = trainer.evaluate()["eval_loss"]
    trainer.train()
    assert trainer.evaluate()["eval_loss"] < before


def test_early_stopping_ends_with_the_best_model(tmp_path):
    every_step = {"eval_strategy": "steps", "eval_steps": 1, "save_strategy": "steps", "save_steps": 1}
    # The loss falls, so calling a greater one better makes the first checkpoint the best.
    best = {"load_best_model_at_end": True, "metric_for_best_model": "loss", "greater_is_better": True}
    generating = {"predict_with_generate": True, "generation_max_length": 8, "save_only_model": True}
    trainer = stock_trainer(bundled(), tmp_path, max_steps=20, **every_step, **best, **generating)
    trainer.compute_metrics = rouge_metrics(TOKENIZER)
    trainer.add_callback(EarlyStoppingCallback(early_stopping_patience=2))

    trainer.train()

    assert trainer.state.global_step == 3
    first = AutoModelForSeq2SeqLM.from_pretrained(tmp_path / "checkpoint-1")
    torch.testing.assert_close(trainer.model.state_dict(), first.state_dict(), atol=0, rtol=0)
    assert trainer.evaluate()["eval_rouge1"] > 0


def test_the_bundled_checkpoint_learns_an_added_token(tmp_path):
    model, tokenizer = bundled(), copy.deepcopy(TOKENIZER)
    tokenizer.add_tokens(["<ticket>"])
    model.resize_token_embeddings(len(tokenizer))
    dataset = encoded([(text, "<ticket>") for text, _ in meetings(8)], tokenizer)

    stock_trainer(model, tmp_path, dataset=dataset, max_steps=25, learning_rate=1e-2).train()

    assert model.generate(torch.tensor([dataset[0]["input_ids"]]))[0, 1] == len(TOKENIZER)


@pytest.mark.parametrize("tied", [True, False])
@pytest.mark.parametrize("preset", ["ias", "ias-small", "summa"])
def test_resizing_keeps_old_tokens_and_survives_a_reload(preset, tied, tmp_path):
    model = tiny_model(preset, tie_word_embeddings=tied)
    before = copy.deepcopy(model.state_dict())
    model.resize_token_embeddings(43, pad_to_multiple_of=8)
    model.save_pretrained(tmp_path)
    loaded, batch = AutoModelForSeq2SeqLM.from_pretrained(tmp_path), batch_of([[47, 5, END]], [[47, 46, END]])

    torch.testing.assert_close({name: loaded.state_dict()[name][: len(old)] for name, old in before.items()}, before)
    torch.testing.assert_close(loaded(**batch).logits, model(**batch).logits)
    torch.testing.assert_close(model(**batch).logits.logsumexp(-1), torch.zeros(1, 3), atol=1e-5, rtol=0)
    assert model(**batch).logits.shape[-1] == 48


def test_a_resize_that_would_cut_the_shortlist_is_refused():
    with pytest.raises(ValueError, match="shortlist_size"):
        tiny_model("ias-small").resize_token_embeddings(10)


@pytest.mark.parametrize("reentrant", [True, False])
@pytest.mark.parametrize("preset", ["ias", "ias-small", "summa"])
def test_gradient_checkpointing_reads_again_for_the_same_gradients(preset, reentrant):
    def gradients_and_reads(model):
        reads = []
        model.encoder.register_forward_pre_hook(lambda *_: reads.append(1))
        model.train()(**BATCH).loss.backward()
        return {name: weight.grad for name, weight in model.named_parameters()}, len(reads)

    checkpointed = tiny_model(preset)
    checkpointed.gradient_checkpointing_enable({"use_reentrant": reentrant})
    (expected, reads), (gradients, more_reads) = map(gradients_and_reads, (tiny_model(preset), checkpointed))

    torch.testing.assert_close(gradients, expected)
    assert more_reads == 2 * reads


@pytest.mark.parametrize("preset", ALL_PRESETS)
def test_the_encoders_outputs_stand_in_for_the_source(preset):
    model = tiny_model(preset)
    reading = {"encoder_outputs": model.get_encoder()(BATCH["input_ids"], BATCH["attention_mask"])}

    torch.testing.assert_close(model(**reading, labels=BATCH["labels"]).loss, model(**BATCH).loss)
    for search in ({"num_beams": 2}, {"num_beams": 2, "repetition_penalty": 1.2}):  # ours, and then the stock one
        options = {**search, "max_new_tokens": 6}
        assert model.generate(**reading, **options).tolist() == model.generate(**BATCH, **options).tolist()


def test_freezing_the_encoder_leaves_the_decoder_to_learn():
    model = tiny_model()
    model.get_encoder().requires_grad_(False)
    learning = {name.split(".")[0] for name, weight in model.named_parameters() if weight.requires_grad}
    assert learning == {"decoder", "output"}


@pytest.mark.parametrize("given", ["path", "model", "pipeline"])
def test_the_evaluator_takes_a_path_a_model_or_a_pipeline(given, trained_folder, offline_evaluate):
    summarizer = pipeline("summarization", model=trained_folder)
    subject = {"path": trained_folder, "model": summarizer.model, "pipeline": summarizer}[given]
    data = datasets.Dataset.from_list([{"text": text, "label": label} for text, label in meetings(4, seed=9)])
    options = {"metric": evaluate.load(ROUGE_MODULE), "tokenizer": summarizer.tokenizer}
    assert evaluate.evaluator("summarization").compute(subject, data, **options)["rougeLsum"] == 1
