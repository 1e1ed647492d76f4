import pytest
import torch
from tiny import batch_of, random_rows, tiny_model
from torch import nn

BATCH = batch_of(random_rows([9, 2, 17]), random_rows([4, 6, 3], seed=1))
SOURCES = {name: BATCH[name] for name in ("input_ids", "attention_mask")}


class Adapter(nn.Module):
    """Wraps a linear layer as LoRA does, and like it shows that layer's weight."""

    def __init__(self, base):
        super().__init__()
        self.base, self.change = base, nn.Linear(base.in_features, base.out_features)

    weight = property(lambda self: self.base.weight)
    bias = property(lambda self: self.base.bias)

    def forward(self, inputs):
        return self.base(inputs) + self.change(inputs)


def test_a_hook_on_the_decoders_gates_takes_effect():
    hooked, shifted = tiny_model("ias-small"), tiny_model("ias-small")
    hooked.decoder.gates.register_forward_hook(lambda module, inputs, output: output + 1)
    with torch.no_grad():
        shifted.decoder.gates.bias += 1
    torch.testing.assert_close(hooked(**BATCH).loss, shifted(**BATCH).loss)
    assert torch.equal(hooked.generate(**SOURCES, max_new_tokens=8), shifted.generate(**SOURCES, max_new_tokens=8))


def test_an_adapter_on_the_decoders_gates_learns():
    model = tiny_model("ias-small")
    model.decoder.gates = Adapter(model.decoder.gates)
    model(**BATCH).loss.backward()
    torch.testing.assert_close(model.decoder.gates.change.weight.grad, model.decoder.gates.base.weight.grad)
    assert model.decoder.gates.change.weight.grad.any()


@pytest.mark.parametrize(
    "path", ["decoder.attention.vector", "decoder.attention.coverage", "output.clusters", "output.vocabulary"]
)
def test_an_adapter_that_would_have_no_effect_is_refused(path):
    model = tiny_model("ias-small")
    model.set_submodule(path, Adapter(model.get_submodule(path)))
    for call in (lambda: model(**BATCH), lambda: model.generate(**SOURCES)):
        with pytest.raises(ValueError, match=f"'{path.rpartition('.')[2]}' was replaced.*target_modules"):
            call()
