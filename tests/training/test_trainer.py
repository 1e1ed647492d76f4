import copy

import pytest
import torch
from corpus import arguments, encoded, meetings, small_model, tokenizer_for
from transformers import DataCollatorForSeq2Seq, Seq2SeqTrainer, Seq2SeqTrainingArguments, pipeline

from ias_hf import IASTrainer
from ias_hf.evaluation import rouge_metrics
from ias_hf.generation.next_token import NextToken

PAIRS = meetings(64)
TOKENIZER = tokenizer_for(PAIRS)


def new_model(preset="ias-small", **overrides):
    torch.manual_seed(0)
    return small_model(TOKENIZER, preset, **overrides)


def ias_trainer(model, folder, pairs=PAIRS, tokenizer=TOKENIZER, **settings):
    dataset = encoded(pairs, tokenizer)
    return IASTrainer(model, arguments(folder, **settings), train_dataset=dataset, processing_class=tokenizer)


def stock_trainer(model, folder, pairs=PAIRS, tokenizer=TOKENIZER, **settings):
    args, collator = arguments(folder, Seq2SeqTrainingArguments, **settings), DataCollatorForSeq2Seq(tokenizer, model)
    return Seq2SeqTrainer(model, args, collator, encoded(pairs, tokenizer), processing_class=tokenizer)


def weights_after(trainer, **options):
    trainer.train(**options)
    return trainer.model.state_dict()


@pytest.mark.parametrize(
    ("make_trainer", "settings"),
    [
        (stock_trainer, {}),
        (ias_trainer, {}),
        (ias_trainer, {"label_smoothing_factor": 0.1}),
        (ias_trainer, {"rl_weight": 0.5, "rl_max_new_tokens": 6}),
    ],
)
@pytest.mark.parametrize("preset", ["ias", "ias-small"])
def test_gradient_accumulation_equals_one_large_batch(preset, make_trainer, settings, tmp_path, monkeypatch):
    # In place of a random sample, the second likeliest token: it differs from the baseline but not between runs.
    monkeypatch.setattr(
        NextToken, "sample", lambda self, _: self.best(2, torch.zeros(len(self.probs), 1)).tokens[:, 1:]
    )
    # Plain, unclipped SGD, since Adam would hide a wrongly scaled gradient.
    settings = {"max_steps": 2, "optim": "sgd", "max_grad_norm": 0, "learning_rate": 0.5, **settings}

    def trained(batch_size):
        sizes = {"per_device_train_batch_size": batch_size, "gradient_accumulation_steps": 16 // batch_size}
        trainer = make_trainer(new_model(preset), tmp_path, **settings, **sizes)
        trainer.reward_function = lambda summaries, _: [len(set(summary)) / 10 for summary in summaries]
        return weights_after(trainer)

    large = trained(16)
    torch.testing.assert_close(trained(4), large, atol=1e-5, rtol=1e-4)
    assert not torch.allclose(large["output.combine.bias"], torch.tensor(0.0), atol=1e-3)


def test_resuming_equals_not_stopping(tmp_path):
    stages = {"iterations_start_step": 2, "coverage_start_step": 4, "rl_start_step": 0.5, "rl_weight": 0.5}
    settings = {"max_steps": 10, "save_strategy": "steps", "save_steps": 3, "rl_max_new_tokens": 6, **stages}
    straight = weights_after(ias_trainer(new_model(dropout=0.2), tmp_path, **settings))
    for step in (3, 6):
        resumed = ias_trainer(new_model(dropout=0.2), tmp_path / "resumed", **settings)
        checkpoint = tmp_path / f"checkpoint-{step}"
        torch.testing.assert_close(weights_after(resumed, resume_from_checkpoint=checkpoint), straight, atol=0, rtol=0)


@pytest.mark.parametrize(("preset", "passes"), [("ias", [1, 3, 3, 3, 3]), ("ias-small", [1, 1, 2, 1, 2])])
def test_stages_start_when_told_and_leave_the_config_alone(preset, passes, tmp_path):
    model, calls = new_model(preset), []
    model.register_forward_pre_hook(lambda _, __, kwargs: calls.append(kwargs), with_kwargs=True)
    stages = {"iterations_start_step": 1, "coverage_start_step": 0.4, "rl_start_step": 3, "rl_weight": 0.5}
    trainer = ias_trainer(model, tmp_path, max_steps=5, rl_max_new_tokens=4, **stages)
    config = copy.deepcopy(model.config.to_dict())

    trainer.train()

    assert [call["num_iterations"] for call in calls] == passes
    assert [call["coverage_loss_weight"] > 0 for call in calls] == [False, False, True, True, True]
    assert ["samples" in call for call in calls] == [False, False, False, True, True]
    assert {
        name: getattr(model.config, name) for name in ("num_iterations", "coverage_loss_weight")
    }.items() <= config.items()


def test_lambda_0_is_plain_likelihood(tmp_path):
    ours = weights_after(ias_trainer(new_model("ias"), tmp_path, max_steps=3, rl_weight=0))
    torch.testing.assert_close(ours, weights_after(stock_trainer(new_model("ias"), tmp_path, max_steps=3)))


def test_lambda_stays_within_0_and_1(tmp_path):
    assert arguments(tmp_path).rl_weight < 1
    with pytest.raises(ValueError, match="rl_weight"):
        arguments(tmp_path, rl_weight=1.5)


def test_logs_hold_each_loss_both_rewards_and_signs_of_gaming(tmp_path):
    sizes = {"max_steps": 2, "logging_steps": 2, "gradient_accumulation_steps": 2, "rl_max_new_tokens": 5}
    trainer = ias_trainer(new_model(), tmp_path, rl_weight=0.75, **sizes)
    trainer.train()
    logs = trainer.state.log_history[0]

    expected = {"reward_greedy", "reward_sample", "summary_length", "repetition", "rouge1", "rouge2", "rougeLsum"}
    assert expected <= logs.keys()
    supervised = logs["likelihood_loss"] + 0.5 * logs["coverage_loss"] + logs["salience_loss"]
    assert logs["loss"] == pytest.approx(0.75 * logs["rl_loss"] + 0.25 * supervised, rel=0.02)


def test_empty_pairs_are_skipped_and_counted_aloud(tmp_path, caplog):
    settings = {"max_steps": 1, "optim": "sgd"}
    trainer = ias_trainer(new_model(), tmp_path, [("", "x"), ("a b", ""), ("a b", "a")], **settings)
    weights = weights_after(trainer)
    assert "Skipped 2 pairs" in caplog.text
    torch.testing.assert_close(weights, weights_after(ias_trainer(new_model(), tmp_path, [("a b", "a")], **settings)))


@pytest.mark.parametrize("generating", [False, True])
def test_eval_loss_is_likelihood_alone(generating, tmp_path):
    model, dataset = new_model(), encoded(PAIRS[:8], TOKENIZER)
    trainer = ias_trainer(model, tmp_path, rl_weight=0.9, predict_with_generate=generating, generation_max_length=5)
    trainer.compute_metrics = lambda _: {}
    expected = model.eval()(**trainer.data_collator(dataset))
    assert trainer.evaluate(dataset)["eval_loss"] == pytest.approx(expected.likelihood_loss.item())
    assert expected.loss > expected.likelihood_loss


@pytest.mark.parametrize("make_trainer", [stock_trainer, ias_trainer])
def test_evaluation_decodes_uneven_batches_of_copied_names(make_trainer, trained_folder, tmp_path):
    summarizer = pipeline("summarization", model=trained_folder, device="cpu")
    settings = {"predict_with_generate": True, "per_device_eval_batch_size": 2}
    trainer = make_trainer(summarizer.model, tmp_path, tokenizer=summarizer.tokenizer, **settings)
    trainer.data_collator = DataCollatorForSeq2Seq(summarizer.tokenizer)
    trainer.compute_metrics = rouge_metrics(summarizer.tokenizer)
    assert trainer.evaluate(encoded(meetings(5, seed=9), summarizer.tokenizer))["eval_rougeLsum"] == 1


@pytest.mark.parametrize(("preset", "make_trainer"), [("ias-small", ias_trainer), ("seq2seq-attention", stock_trainer)])
def test_eight_pairs_give_eight_summaries(preset, make_trainer, tmp_path):
    # The summaries are not in the sources, so rare tokens have to be generated.
    summaries = ["Q", "R", "S", "T", "привет", "今天", "W", "Z"]
    pairs = [(f"{text} {text}", summary) for text, summary in zip("abcdefgh", summaries, strict=True)]
    model = new_model(preset)
    make_trainer(model, tmp_path, pairs, max_steps=250).train()
    model.eval().text_tokenizer = None  # or the search would refuse to put a capital together from pieces
    written = model.generate(**TOKENIZER([text for text, _ in pairs], padding=True, return_tensors="pt"), num_beams=4)
    assert TOKENIZER.batch_decode(written, skip_special_tokens=True) == summaries


@pytest.mark.parametrize("make_trainer", [stock_trainer, ias_trainer])
def test_label_smoothing_is_the_same_on_either_padding_side(make_trainer, tmp_path, monkeypatch):
    def trained(side):
        monkeypatch.setattr(TOKENIZER, "padding_side", side)
        return weights_after(make_trainer(new_model(), tmp_path, max_steps=1, optim="sgd", label_smoothing_factor=0.1))

    torch.testing.assert_close(trained("left"), trained("right"))
