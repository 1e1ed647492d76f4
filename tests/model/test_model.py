import pytest
import torch
from tiny import ALL_PRESETS, END, PAD, batch_of, padded, random_rows, tiny_config, tiny_model, unpadded
from torch.nn import functional as F
from transformers import AutoModel

from ias_hf import IASForConditionalGeneration
from ias_hf.model.attention import coverage_penalty

SOURCES = random_rows([5, 400, 23])
SUMMARIES = random_rows([8, 3, 6], seed=1)


def assert_finite_loss_and_gradients(model, batch):
    output = model(**batch, output_logits=True)
    output.loss.backward()
    assert output.loss.isfinite()
    assert output.logits.isfinite().all()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize("passes", [1, 2, 3])
@pytest.mark.parametrize("preset", ["ias", "ias-small"])
def test_labels_never_leak_into_drafts(preset, passes, training):
    model = tiny_model(preset).train(training)
    changed = [summary[:2] + random_rows([20], seed=2)[0] for summary in SUMMARIES]

    before, after = (
        model(**batch_of(SOURCES, labels), num_iterations=passes, output_logits=True).logits
        for labels in (SUMMARIES, changed)
    )

    torch.testing.assert_close(before[:, :3], after[:, :3], atol=1e-6, rtol=0)
    assert not torch.allclose(before[:, 3], after[:, 3], atol=1e-3)


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize(("preset", "passes"), [*((name, 1) for name in ALL_PRESETS), ("ias", 3), ("ias-small", 3)])
def test_a_result_depends_on_neither_batch_nor_padding(preset, passes, side):
    model = tiny_model(preset)
    search = {"num_iterations": passes, "num_beams": 3, "max_new_tokens": 10}
    for order in ([0, 1, 2], [2, 1, 0]):
        batch = batch_of([SOURCES[at] for at in order], [SUMMARIES[at] for at in order], side)
        logits, summaries = model(**batch, num_iterations=passes).logits, unpadded(model.generate(**batch, **search))
        for row, at in enumerate(order):
            alone = batch_of([SOURCES[at]], [SUMMARIES[at]])
            expected = model(**alone, num_iterations=passes).logits[0]
            torch.testing.assert_close(logits[row, batch["labels"][row] != -100], expected, atol=1e-5, rtol=1e-5)
            assert [summaries[row]] == unpadded(model.generate(**alone, **search))


def test_what_lies_under_the_mask_is_never_read():
    model, batch = tiny_model("ias-small"), batch_of(SOURCES, SUMMARIES)
    noisy = {**batch, "input_ids": batch["input_ids"].masked_fill(batch["attention_mask"] == 0, 30)}
    assert torch.equal(model(**batch).logits, model(**noisy).logits)
    assert torch.equal(model(**batch).logits, model(batch["input_ids"], labels=batch["labels"]).logits)


@pytest.mark.parametrize("preset", ALL_PRESETS)
def test_gradients_reach_every_module_of_a_new_model(preset):
    torch.manual_seed(0)
    passes = 3 if preset.startswith("ias") else 1
    model = IASForConditionalGeneration(tiny_config(preset, num_iterations=passes))
    model(**batch_of(SOURCES, [SOURCES[0], [35, 36, END], SOURCES[2][:4]])).loss.backward()
    assert [name for name, weight in model.named_parameters() if weight.grad is None or not weight.grad.any()] == []


@pytest.mark.parametrize("precision", [None, torch.bfloat16, torch.float16])
@pytest.mark.parametrize(("switch_bias", "target"), [(-100, 7), (-100, 33), (100, 30)])
@pytest.mark.parametrize("preset", ["ias", "ias-small"])
def test_a_saturated_switch_stays_finite(preset, switch_bias, target, precision):
    model = tiny_model(preset).train()
    with torch.no_grad():
        model.output.switch.bias.fill_(switch_bias)
    # oneDNN has no half-precision LSTM for most processors.
    with torch.autocast("cpu", precision, enabled=precision is not None), torch.backends.mkldnn.flags(enabled=False):
        assert_finite_loss_and_gradients(model, batch_of([[30, 31, 32, END], [30, END]], [[target, END], [target]]))


@pytest.mark.parametrize("preset", ALL_PRESETS)
def test_empty_rows_stay_finite(preset):
    assert_finite_loss_and_gradients(tiny_model(preset), batch_of([[], [5, 6], [5, 6]], [[7], [], [5]]))
    assert tiny_model(preset)(**batch_of([[], []], [[-100], [-100]])).loss == 0


def test_coverage_leaves_out_the_current_step():
    attention = torch.tensor([[[1.0, 0.0], [0.0, 1.0]], [[1.0, 0.0], [1.0, 0.0]]])
    assert coverage_penalty(attention).tolist() == [[0, 0], [0, 1]]


@pytest.mark.parametrize("preset", ALL_PRESETS)
def test_padded_labels_change_neither_loss_nor_accuracy(preset):
    model, batch = tiny_model(preset), batch_of(SOURCES, SUMMARIES)
    plain, longer = model(**batch), model(**{**batch, "labels": F.pad(batch["labels"], (0, 10), value=-100)})
    torch.testing.assert_close(longer.loss, plain.loss)
    assert torch.equal(longer.logits[:, :8].argmax(-1), plain.logits.argmax(-1))


def test_switching_coverage_on_changes_nothing(tmp_path):
    model, batch = tiny_model("pointer-generator"), batch_of(SOURCES, SUMMARIES)
    model.save_pretrained(tmp_path)
    with_coverage = AutoModel.from_pretrained(tmp_path, use_coverage=True)
    assert with_coverage(**batch).coverage_loss > 0
    torch.testing.assert_close(with_coverage(**batch).logits, model(**batch).logits)


@pytest.mark.parametrize("position", ["embeddings", "states"])
def test_a_gate_added_to_a_trained_model_hardly_changes_it(position, tmp_path):
    model, batch = tiny_model("pointer-generator"), batch_of(SOURCES, SUMMARIES)
    model.save_pretrained(tmp_path)
    gated = AutoModel.from_pretrained(tmp_path, gate_position=position, num_iterations=3)
    assert 0 < abs(gated(**batch).loss - model(**batch).loss) < 0.05


@pytest.mark.parametrize("preset", ALL_PRESETS)
def test_every_token_keeps_a_probability(preset):
    logits = tiny_model(preset)(**batch_of(SOURCES), decoder_input_ids=padded([[PAD, 5]] * 3)).logits
    assert logits.isfinite().all()
    torch.testing.assert_close(logits.exp().sum(dim=-1), torch.ones(3, 2))


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"input_ids": padded([[5, 41]]), "labels": padded([[5]])}, "tokenizer"),
        ({"input_ids": padded([[5, 6]])}, "labels"),
        ({"input_ids": torch.tensor([5, 6]), "labels": padded([[5]])}, "shape"),
        ({"input_ids": padded([[5, 6]]), "attention_mask": padded([[1]]), "labels": padded([[5]])}, "attention_mask"),
    ],
)
def test_bad_input_is_named(arguments, named):
    with pytest.raises(ValueError, match=named):
        tiny_model()(**arguments)
