import copy
import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
from tiny import batch_of, beam_summaries, random_rows, tiny_model
from torch.nn import functional as F

from ias_hf import kernels
from ias_hf.generation import cpu_parallel, next_token
from ias_hf.model import attention, decoder, layers, shared_operand
from ias_hf.model.shared_operand import SharedOperand
from ias_hf.model.target_softmax import target_log_probs

SHAPES = [(1, 1, 1, 1), (3, 2, 63, 60), (2, 4, 17, 256), (2, 7, 2, 150)]  # B, G, S, width


def normal(*shape):
    return 3 * torch.randn(shape)


def examples(batch, rows, length, width):
    """Arguments for each operation that runs without gradients."""
    ids, head = torch.randint(5, (batch, length)), width + 2
    slots = head + length + 1
    weights, bias = (
        normal(batch, rows, length).softmax(-1),
        normal(batch, head).index_fill(1, torch.tensor(1), -torch.inf),
    )
    probs = torch.rand(batch, rows, slots).index_fill(2, torch.tensor(0), 0)
    padding = normal(batch, length).index_fill(1, torch.arange(length)[5:9], -torch.inf)
    recent = torch.randint(-1, 5, (batch, rows, 2))
    return {
        attention.attention_weights: (normal(batch, rows, length), padding, normal(batch, rows, 2), ids, recent),
        shared_operand.weighted_sums: (normal(batch, length, width), weights),
        shared_operand.row_products: (normal(batch, length, width), torch.randn(batch, rows, width) / 9),
        decoder.lstm_update: (normal(batch, rows, 4 * width), normal(4 * width), normal(batch, rows, width)),
        layers.linear: (torch.randn(rows, 40 * length, width) / 9, torch.randn(300, width), normal(300)),
        next_token.mix_by_slot: (9 * normal(batch, rows, head), bias, 9 * normal(batch, rows, 1), weights, ids, slots),
        next_token.best_slots: (probs, normal(batch, rows), torch.randint(-1, 99, (batch, slots)), 3),
    }


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("operation", examples(*SHAPES[0]), ids=lambda operation: operation.__name__)
@torch.no_grad()
def test_a_kernel_matches_plain_torch(operation, shape):
    torch.manual_seed(0)
    ours = examples(*shape)[operation]
    plain = copy.deepcopy(ours)
    results = kernels.find_kernel(operation.__name__, False)(*ours), operation.__wrapped__(*plain)
    torch.testing.assert_close(*results, atol=2e-5, rtol=2e-5)


@pytest.mark.parametrize("bias", [None, torch.arange(5.0)])
@torch.no_grad()
def test_a_small_product_matches_plain_torch_and_refuses_a_wrong_width(bias):
    linear, weight, inputs = kernels.find_kernel("linear", False), torch.randn(5, 63), torch.randn(3, 2, 63)
    torch.testing.assert_close(linear(inputs, weight, bias), F.linear(inputs, weight, bias))
    with pytest.raises(ValueError, match="not as wide"):
        linear(inputs[..., 1:], weight, bias)


@torch.no_grad()
def test_a_packed_weight_multiplies_like_the_plain_one():
    weight, inputs = torch.randn(63, 60), torch.randn(3, 2, 60)
    torch.testing.assert_close(kernels.find_kernel("fixed_linear", False)(weight)(inputs), inputs @ weight.T)


@pytest.mark.parametrize("with_coverage", [True, False])
@pytest.mark.parametrize(("batch", "rows", "length", "width"), SHAPES)
def test_additive_scores_match_plain_torch_in_outputs_and_gradients(batch, rows, length, width, with_coverage):
    torch.manual_seed(0)
    shapes = [(batch, length, width), (2, batch, rows, width), (1, width), (batch, rows, length), (width, 1)]
    inputs = [normal(*shape) for shape in shapes[: 5 if with_coverage else 3]]
    upstream = torch.randn(2, batch, rows, length) * (torch.rand(2, batch, rows, length) > 0.2)

    def two_steps(operation, dtype):
        keys, queries, vector, *coverage = leaves = [each.to(dtype).detach().requires_grad_() for each in inputs]
        shared = SharedOperand(keys)
        scores = torch.stack([operation(each, shared, vector, *(coverage or [None, None])) for each in queries])
        return [each.float() for each in (scores, *torch.autograd.grad(scores, leaves, upstream.to(dtype)))]

    ours = two_steps(kernels.find_kernel("additive_scores", True), torch.float32)
    torch.testing.assert_close(
        ours, two_steps(attention.additive_scores.__wrapped__, torch.float64), atol=3e-4, rtol=1e-4
    )


@torch.no_grad()
def test_the_kernels_tanh_is_accurate_everywhere():
    values = torch.cat([torch.linspace(-12, 12, 100_001), torch.tensor([-1e30, 1e30])])
    scores = kernels.find_kernel("additive_scores", False)
    ours = scores(torch.zeros(1, 1, 1), SharedOperand(values.view(1, -1, 1)), torch.ones(1, 1), None, None)
    torch.testing.assert_close(ours.flatten(), values.tanh(), atol=1e-6, rtol=0)


def test_target_log_probs_match_cross_entropy_even_where_the_target_underflows():
    torch.manual_seed(0)
    leaves = [normal(7, 60).requires_grad_(), normal(63, 60).requires_grad_(), normal(63).requires_grad_()]
    targets, upstream = torch.randint(63, (7,)), torch.randn(7)
    ours, plain = target_log_probs(*leaves, targets), -F.cross_entropy(F.linear(*leaves), targets, reduction="none")
    assert plain.min() < -110
    torch.testing.assert_close(ours, plain)
    torch.testing.assert_close(
        torch.autograd.grad(ours, leaves, upstream), torch.autograd.grad(plain, leaves, upstream)
    )


BATCH = batch_of(random_rows([9, 2, 17, 5, 30, 11, 4, 8, 21]))


def summaries(preset="ias-small"):
    return beam_summaries(BATCH, preset)


@pytest.mark.parametrize("preset", ["ias", "ias-small", "summa"])
def test_summaries_are_the_same_without_kernels(preset):
    kernels.disable()
    try:
        plain = summaries(preset)
    finally:
        kernels.enable()
    assert summaries(preset) == plain


def test_sharing_a_batch_among_cores_changes_neither_summaries_nor_thread_settings(monkeypatch):
    expected = summaries()
    monkeypatch.setattr(cpu_parallel, "_TOKENS_PER_PART", 60)
    assert summaries() == expected
    torch.set_num_threads(2)
    try:
        assert summaries() == expected
        with ThreadPoolExecutor(1) as pool:
            assert (torch.get_num_threads(), pool.submit(torch.get_num_threads).result()) == (2, 2)
    finally:
        torch.set_num_threads(1)


@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_a_child_process_summarizes_after_the_parent_has(method):
    expected = summaries()
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply_async(beam_summaries, (BATCH,)).get(timeout=120) == expected


def test_kernels_compile_where_nothing_can_be_cached(monkeypatch):
    from numba.core import caching

    from ias_hf.kernels.compiler import kernel

    monkeypatch.setattr(caching.CacheImpl, "_locator_classes", [])  # as with a read-only install and home
    assert kernel(lambda x: x + 1)(1) == 2


def test_threads_give_the_gradients_of_one_and_a_forked_child_still_works(monkeypatch):
    from ias_hf.kernels import compiler

    def gradients():
        model = tiny_model("ias-small")
        return torch.autograd.grad(model(**BATCH, labels=BATCH["input_ids"]).loss, list(model.parameters()))

    expected = gradients()
    monkeypatch.setattr(compiler, "_LEAST_TO_SHARE", 0)
    torch.set_num_threads(2)
    try:
        torch.testing.assert_close(gradients(), expected)
    finally:
        torch.set_num_threads(1)
    if "fork" in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply_async(beam_summaries, (BATCH,)).get(timeout=120) == summaries()


def test_a_confident_target_keeps_its_loss_and_gradient_in_bf16():
    bias = torch.tensor([11.0] + [0.0] * 49, requires_grad=True)
    with torch.autocast("cpu", torch.bfloat16):
        log_prob = target_log_probs(torch.zeros(1, 4), torch.zeros(50, 4), bias, torch.tensor([0]))
    expected = bias.log_softmax(0)[0].item()
    assert (log_prob.item(), -torch.autograd.grad(log_prob, bias)[0][0].item()) == pytest.approx(
        [expected] * 2, rel=0.02
    )


def test_without_numba_plain_torch_runs(monkeypatch):
    expected = summaries()
    monkeypatch.setitem(sys.modules, "numba", None)
    monkeypatch.setattr(kernels, "_has_numba", kernels._has_numba.__wrapped__)
    kernels.find_kernel.cache_clear()
    try:
        assert kernels.find_kernel("linear", False) is None
        assert summaries() == expected
    finally:
        kernels.find_kernel.cache_clear()


OFFSET = 1


def add_offset(x):
    return x + OFFSET


@pytest.fixture
def compiler(monkeypatch, tmp_path):
    """The module, with an empty cache."""
    import numba

    from ias_hf.kernels import compiler

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return compiler


def test_a_change_to_any_file_of_the_kernels_outdates_the_cache(compiler, monkeypatch):
    assert compiler.kernel(add_offset)(1) == 2
    monkeypatch.setitem(globals(), "OFFSET", 5)
    assert compiler.kernel(add_offset)(1) == 2  # from the cache
    monkeypatch.setattr(compiler, "_SOURCE_DIGEST", "after an upgrade")
    assert compiler.kernel(add_offset)(1) == 6


@pytest.mark.parametrize("content", [b"", b"damaged"])
@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_replaced(compiler, tmp_path, files, content):
    compiler.kernel(add_offset)(1)
    [file] = tmp_path.rglob(files)
    file.write_bytes(content)
    assert compiler.kernel(add_offset)(1) == 2
    assert file.read_bytes() != content


def test_starting_numbas_threads_leaves_the_thread_counts_as_they_were(tmp_path):
    # Numba starts its threads once in a process. The module is loaded by its path, which spares importing transformers.
    (tmp_path / "threads.py").write_text(
        "import runpy, sys, numba, numpy, torch\n"
        "def total(values):\n"
        "    found = 0.0\n"
        "    for at in numba.prange(len(values)):\n"
        "        found += values[at]\n"
        "    return found\n"
        "torch.set_num_threads(2)\n"
        "result = runpy.run_path(sys.argv[1])['batch_kernel'](total)(numpy.ones(500_000))\n"
        "print(result, torch.get_num_threads(), numba.get_num_threads())\n"
    )
    command = [sys.executable, tmp_path / "threads.py", Path(kernels.__file__).with_name("compiler.py")]
    output = subprocess.check_output(command, env={**os.environ, "NUMBA_NUM_THREADS": "8"}, text=True)
    assert output.split() == ["500000.0", "2", "8"]
