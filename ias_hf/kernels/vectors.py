"""Runs of `WIDTH` floats that stay in registers, where a loop that Numba vectorizes keeps its sums in memory."""

from typing import Any

import torch
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

# Four such sums take half of the processor's vector registers.
WIDTH = 64 if torch.cpu.get_capabilities().get("avx512_f") else 16
_RUN = ir.VectorType(ir.FloatType(), WIDTH)


class _Vector(types.Type):
    pass


_vector = _Vector("ias_hf.vector")
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _RUN))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, arguments[0])
    return builder.bitcast(cgutils.get_item_pointer(context, builder, kind, array, arguments[1:3]), _RUN.as_pointer())


@intrinsic
def load(_: Any, matrix: Any = None, row: Any = None, column: Any = None) -> Any:
    """`matrix[row, column : column + WIDTH]`, with no check of its bounds."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4, typ=_RUN)

    return _vector(matrix, types.intp, types.intp), emit


@intrinsic
def store(_: Any, matrix: Any = None, row: Any = None, column: Any = None, values: Any = None) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=4)

    return types.void(matrix, types.intp, types.intp, _vector), emit


@intrinsic
def add_scaled(_: Any, total: Any = None, scale: Any = None, values: Any = None) -> Any:
    """`total + scale * values`"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total, scale, values = arguments
        first = builder.insert_element(_RUN(None), scale, ir.IntType(32)(0))
        scales = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))
        return builder.fadd(total, builder.fmul(scales, values, flags=["contract"]), flags=["contract"])

    return _vector(_vector, types.float32, _vector), emit
