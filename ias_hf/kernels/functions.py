"""Functions in forms that vectorize, which libm's do not."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic, register_jitable
from numpy import float32, int32

from .compiler import Array, inlined

LOG2_E = float32(1.4426950408889634)


@register_jitable(inline="always")
def power_of_two(x: float32) -> float32:
    """2^n times a polynomial in the remainder, fitted to a relative error of 3e-7. It holds x within 120 of zero."""
    x = min(max(x, float32(-120.0)), float32(120.0))
    whole = np.rint(x)
    r = x - whole
    fit = float32(0.05550742734) + r * (float32(0.009675479037) + r * float32(0.001326698958))
    fit = float32(1.000000071) + r * (float32(0.693146949) + r * (float32(0.240221214) + r * fit))
    return fit * _from_bits(int32((int32(whole) + int32(127)) << int32(23)))


@register_jitable(inline="always")
def sigmoid(x: float32) -> float32:
    return float32(1.0) / (float32(1.0) + power_of_two(-LOG2_E * x))


@register_jitable(inline="always")
def tanh(x: float32) -> float32:
    return float32(1.0) - float32(2.0) / (float32(1.0) + power_of_two(float32(2.0) * LOG2_E * x))


@register_jitable(inline="always")
def exp(x: float32) -> float32:
    """For x <= 0. Below -80 it gives 0."""
    return float32(0.0) if x < float32(-80.0) else power_of_two(LOG2_E * x)


@register_jitable(inline="always")
def largest(values: Array) -> float32:
    """Found among integers that sort as the floats do, since a running maximum of floats does not vectorize."""
    bits, most = values.view(int32), int32(-(2**31))
    for at in range(len(bits)):
        most = max(most, _in_order(bits[at]))
    return _from_bits(_in_order(most))


@inlined
def softmax(values: Array, total: float32, floor: float32) -> None:
    """In place, scaled to sum to `total` and then raised by `floor`."""
    most, found = largest(values), float32(0.0)
    for at in range(len(values)):
        values[at] = exp(values[at] - most)
        found += values[at]
    scale = total / found
    for at in range(len(values)):
        values[at] = values[at] * scale + floor


@register_jitable(inline="always")
def _in_order(bits: int32) -> int32:
    """Reverses the order of negative floats' bits, and is its own inverse."""
    return int32(bits ^ ((bits >> int32(31)) & int32(2**31 - 1)))


@intrinsic
def _from_bits(_: Any, bits: Any = None) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(types.float32))

    return types.float32(types.int32), emit
