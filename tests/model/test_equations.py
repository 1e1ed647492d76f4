import copy

import pytest
import torch
from equations import Transcription
from tiny import ALL_PRESETS, END, batch_of, padded, random_rows, tiny_model

from ias_hf.training.self_critical import self_critical_loss

SOURCES = [
    *random_rows([9, 2, 13]),
    [5, 30, 5, 30, 7, 12, 16, 20, 24, 28, 32, 36, 40, END],
]  # the last empties a cluster
SUMMARIES = [SOURCES[0][2:6] + [33, END], [END], random_rows([7], seed=1)[0], [5, 30, 7, 39, 40, END]]
VARIANTS = [(preset, {}) for preset in ALL_PRESETS] + [
    ("ias", {"encoder_layers": 2, "decoder_size": 9, "tie_word_embeddings": True}),
    ("ias-small", {"num_iterations": 3}),
    ("ias-small", {"use_coverage": False, "share_embeddings": False, "tie_word_embeddings": False, "output_size": 6}),
]


def assert_same_gradients(model, loss, reference, reference_loss, tolerance):
    actual = torch.autograd.grad(loss, list(model.parameters()))
    expected = torch.autograd.grad(reference_loss, list(reference.parameters()))
    for (name, _), ours, theirs in zip(model.named_parameters(), actual, expected, strict=True):
        # With two passes the GRU's only previous state is C_0 = 0.
        idle = name.endswith("gru.weight_hh") and model.config.num_iterations == 2
        assert idle or theirs.abs().max() > 0, f"no gradient reaches {name}"
        torch.testing.assert_close(ours.double(), theirs, atol=tolerance, rtol=tolerance, msg=name)


# fp64 takes plain torch, and fp32 the compiled kernels.
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-7), (torch.float32, 1e-4)])
@pytest.mark.parametrize(("preset", "overrides"), VARIANTS)
def test_outputs_and_gradients_match_the_equations(preset, overrides, dtype, tolerance):
    model = tiny_model(preset, **overrides).to(dtype)
    reference = copy.deepcopy(model).double()
    expected_loss, expected_log_probs = Transcription(reference).loss(SOURCES, SUMMARIES)

    output = model(**batch_of(SOURCES, SUMMARIES))

    for actual, expected in zip(output.logits, expected_log_probs, strict=True):
        torch.testing.assert_close(actual[: len(expected)].double(), expected, atol=tolerance, rtol=tolerance)
    assert output.loss.item() == pytest.approx(expected_loss.item(), abs=tolerance)
    assert_same_gradients(model, output.loss, reference, expected_loss, tolerance)


@pytest.mark.parametrize("preset", ALL_PRESETS)
def test_a_loss_on_the_logits_has_the_equations_gradients(preset):
    model = tiny_model(preset).double()
    expected = sum(each.sum() for each in Transcription(model).loss(SOURCES, SUMMARIES)[1])
    logits = model(**batch_of(SOURCES, SUMMARIES)).logits
    actual = sum(row[: len(labels)].sum() for row, labels in zip(logits, SUMMARIES, strict=True))
    assert_same_gradients(model, actual, model, expected, 1e-5)


@pytest.mark.parametrize("preset", ["ias", "ias-small", "summa"])
def test_self_critical_loss_matches_equation_17(preset):
    model = tiny_model(preset).double()
    samples = [SOURCES[0][3:], *random_rows([2, 6, 3, 5, 1, 2, 7], seed=2)]  # two for each source
    sample_rewards, greedy_rewards = torch.rand(4, 2).double(), torch.rand(4, 1).double()
    expected = sum(
        Transcription(model).self_critical_loss(source, samples[2 * b + n], greedy_rewards[b, 0], sample_rewards[b, n])
        for b, source in enumerate(SOURCES)
        for n in range(2)
    )

    output = model(**batch_of(SOURCES, SUMMARIES), samples=padded(samples, -100))
    loss = self_critical_loss(output.sampled_log_probs, sample_rewards, greedy_rewards)

    assert loss.item() == pytest.approx(expected.item() / 2)
    assert_same_gradients(model, loss, model, expected / 2, 1e-7)


def test_an_earlier_partial_gradient_does_not_leak_into_the_next():
    model = tiny_model("ias-small")
    parameters = list(model.parameters())
    expected = torch.autograd.grad(model(**batch_of(SOURCES, SUMMARIES)).loss, parameters)

    loss = model(**batch_of(SOURCES, SUMMARIES)).loss
    torch.autograd.grad(loss, model.decoder.attention.query.weight, retain_graph=True)

    torch.testing.assert_close(torch.autograd.grad(loss, parameters), expected)
