"""Functions in forms that vectorize, which libm's do not."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic, register_jitable
from numpy import float32, int32


@register_jitable(inline="always")
def tanh(x: float32) -> float32:
    """Lambert's continued fraction cut at degree 11 over 12, which vectorizes where libm's tanh does not."""
    x = min(max(x, float32(-8.0)), float32(8.0))
    s = x * x
    odd = float32(78 / 316234143225) * s + float32(75075 / 316234143225)
    odd = odd * s + float32(18378360 / 316234143225)
    odd = odd * s + float32(1571349780 / 316234143225)
    odd = odd * s + float32(45831035250 / 316234143225)
    even = float32(1 / 316234143225) * s + float32(3003 / 316234143225)
    even = even * s + float32(1351350 / 316234143225)
    even = even * s + float32(192972780 / 316234143225)
    even = even * s + float32(9820936125 / 316234143225)
    even = even * s + float32(151242416325 / 316234143225)
    return x * (odd * s + float32(1.0)) / (even * s + float32(1.0))


@register_jitable(inline="always")
def sigmoid(x: float32) -> float32:
    return float32(0.5) + float32(0.5) * tanh(float32(0.5) * x)


@register_jitable(inline="always")
def exp(x: float32) -> float32:
    """For x <= 0, as 2^n times a Taylor series in the remainder. Below -80 it gives 0."""
    power = max(x, float32(-80.0)) * float32(1.4426950408889634)
    whole = np.floor(power + float32(0.5))
    r = (power - whole) * float32(0.6931471805599453)
    series = float32(1 / 24) + r * (float32(1 / 120) + r * float32(1 / 720))
    series = float32(1.0) + r * (float32(1.0) + r * (float32(0.5) + r * (float32(1 / 6) + r * series)))
    return float32(0.0) if x < float32(-80.0) else series * _from_bits(int32((int32(whole) + 127) << 23))


@intrinsic
def _from_bits(_: Any, bits: Any = None) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(types.float32))

    return types.float32(types.int32), emit
