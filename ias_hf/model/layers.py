"""Linear maps, and the initial weights that transformers sets module by module where a checkpoint gave none."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import initialization as init

from ..compat import cpu_lstm_runs_in
from .hooks import has_kernel


@has_kernel
def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    return F.linear(inputs, weight, bias)


@has_kernel
def fixed_linear(weight: Tensor) -> Callable[[Tensor], Tensor]:
    """Multiplication by one [outputs, inputs] weight, to be called many times and without gradients."""
    return lambda inputs: F.linear(inputs, weight)


class Affine(nn.Linear):
    """A linear layer that says where its weights start."""

    def __init__(
        self, inputs: int, outputs: int, bias: bool = True, initial_scale: float = 1.0, initial_bias: float = 0.0
    ) -> None:
        super().__init__(inputs, outputs, bias=bias)
        self.initial_scale = initial_scale
        self.initial_bias = initial_bias

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


class LSTM(nn.LSTM):
    """An LSTM that stays in full precision under autocast on a processor that has no reduced one, such as AVX2."""

    def forward(self, input: Tensor, hx: tuple[Tensor, Tensor] | None = None) -> Any:  # type: ignore[override]
        if input.is_cpu and torch.is_autocast_enabled("cpu") and not cpu_lstm_runs_in(torch.get_autocast_dtype("cpu")):
            with torch.autocast("cpu", enabled=False):
                return super().forward(input.to(next(self.parameters()).dtype), hx)
        return super().forward(input, hx)


def check_unwrapped(parent: nn.Module, *names: str) -> None:
    """Raise a `ValueError` if an adapter wraps one of these linear layers, whose weights the model reads directly."""
    for name in names:
        if not isinstance(layer := getattr(parent, name), nn.Linear | None):
            raise ValueError(
                f"The layer {name!r} was replaced by a {type(layer).__module__}.{type(layer).__name__}, which would "
                "have no effect, since the model reads that layer's weight directly. Leave 'vector', 'coverage', "
                "'vocabulary' and 'clusters' alone: for LoRA, use target_modules=['gates', 'key', 'query', 'combine']."
            )


def initialize(module: nn.Module) -> None:
    """Set the module's own parameters, each as a whole: writing to a slice would overwrite loaded weights."""
    if isinstance(module, nn.Linear):
        bound = getattr(module, "initial_scale", 1.0) * (3 / module.in_features) ** 0.5
        init.uniform_(module.weight, -bound, bound)
        if module.bias is not None:
            init.constant_(module.bias, getattr(module, "initial_bias", 0.0))
    elif isinstance(module, nn.Embedding):
        init.normal_(module.weight, std=0.1)
    elif isinstance(module, nn.LSTM | nn.LSTMCell | nn.GRUCell):
        for name, parameter in module.named_parameters():
            # The GRU's weight_hh learns from the third pass on. At zero, it is harmless in a model trained on two.
            if name.startswith("weight") and not (isinstance(module, nn.GRUCell) and name == "weight_hh"):
                init.xavier_uniform_(parameter)
            elif not isinstance(module, nn.GRUCell) and name.startswith("bias_hh"):
                open_forget_gate = torch.tensor([0.0, 1.0, 0.0, 0.0]).repeat_interleave(module.hidden_size)
                init.copy_(parameter, open_forget_gate)
            else:
                init.zeros_(parameter)
