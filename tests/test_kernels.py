import pytest
import torch

from ias_hf.kernels import additive_attention
from ias_hf.model import hooks
from ias_hf.model.shared_operand import SharedOperand


@pytest.mark.parametrize("with_coverage", [True, False])
@pytest.mark.parametrize(("batch", "rows", "length", "width"), [(1, 1, 1, 1), (3, 2, 63, 60), (2, 4, 17, 256)])
def test_additive_scores_match_plain_torch_in_outputs_and_gradients(batch, rows, length, width, with_coverage):
    torch.manual_seed(0)
    shapes = [(batch, length, width), (2, batch, rows, width), (width,), (batch, rows, length), (width,)]
    inputs = [3 * torch.randn(shape) for shape in shapes[: 5 if with_coverage else 3]]
    upstream = torch.randn(2, batch, rows, length) * (torch.rand(2, batch, rows, length) > 0.2)

    def two_steps(operation, dtype):
        keys, queries, vector, *coverage = leaves = [each.to(dtype).requires_grad_() for each in inputs]
        shared = SharedOperand(keys)
        scores = torch.stack([operation(shared, each, vector, *(coverage or [None, None])) for each in queries])
        return [each.float() for each in (scores, *torch.autograd.grad(scores, leaves, upstream.to(dtype)))]

    expected = two_steps(hooks.additive_scores, torch.float64)
    torch.testing.assert_close(
        two_steps(additive_attention.additive_scores, torch.float32), expected, atol=3e-4, rtol=1e-4
    )


def test_the_kernels_tanh_is_accurate_everywhere():
    values = torch.cat([torch.linspace(-12, 12, 100_001), torch.tensor([-1e30, 1e30])])
    keys = SharedOperand(values.view(1, -1, 1))
    ours = additive_attention.additive_scores(keys, torch.zeros(1, 1, 1), torch.ones(1), None, None)
    torch.testing.assert_close(ours.flatten(), values.tanh(), atol=1e-6, rtol=0)
