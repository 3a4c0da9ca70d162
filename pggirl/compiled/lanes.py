"""A vector of `LANES` floats for numba kernels, so that one instruction serves many participants.

Games are too short to vectorise along time, and the compiler declines to vectorise these
recurrences by itself. Here the vectors are explicit, and LLVM maps them to whatever the processor
has. They support `+ - * /` with each other and with floats, and round exactly as scalars do.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from pggirl.compiled.cache import kernel
from pggirl.core import Floats

LANES = 16
_CACHE_LINE = 64
intrinsic: Any = extending.intrinsic  # its own annotations count one argument too many
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class _LanesType(types.Type):
    pass


_lanes = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


@kernel(signature="float64[:, :, ::1](int64, int64)")
def buffer(rows: int, columns: int) -> Floats:
    """An empty (rows, columns, LANES) array, aligned so that no load straddles cache lines."""
    size = rows * columns * LANES
    raw = np.empty(size + _CACHE_LINE // 8)
    skip = (_CACHE_LINE - np.int64(raw.ctypes.data) % _CACHE_LINE) // 8
    return raw[skip : skip + size].reshape(rows, columns, LANES)


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.args[0]
    if (kind.ndim, kind.layout) != (3, "C"):
        raise TypeError(f"Lanes are kept in a buffer or a run of its rows, not in {kind}.")
    array = context.make_array(kind)(context, builder, arguments[0])
    # Counted in vectors, so that the compiler knows how far apart the columns are.
    row, column = arguments[1:3]
    offset = builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), column)
    return builder.gep(builder.bitcast(array.data, _VECTOR.as_pointer()), [offset])


def _vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _lanes:
        return value
    scalar = context.cast(builder, value, kind, types.float64)
    first = builder.insert_element(_VECTOR(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


@intrinsic
def load(typing_context: Any, array: Any, row: Any, column: Any) -> Any:
    """`array[row, column, :]` of a `buffer`. Indices are not checked, and may not be negative."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments), align=8)

    return _lanes(array, types.intp, types.intp), generate


@intrinsic
def store(typing_context: Any, array: Any, row: Any, column: Any, value: Any) -> Any:
    """`array[row, column, :] = value`, for lanes or a float."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = _vector(context, builder, arguments[3], value)
        builder.store(vector, _pointer(context, builder, signature, arguments), align=8)

    return types.void(array, types.intp, types.intp, value), generate


@intrinsic
def look_up(typing_context: Any, table: Any, codes: Any, row: Any, column: Any) -> Any:
    """`table[codes[row, :], column]`, for two-dimensional arrays. Indices are not checked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def item(position: int, *index: Any) -> Any:
            kind = signature.args[position]
            array = context.make_array(kind)(context, builder, arguments[position])
            return builder.load(cgutils.get_item_pointer(context, builder, kind, array, index))

        vector = _VECTOR(ir.Undefined)
        for lane in range(LANES):
            code = item(1, arguments[2], context.get_constant(types.intp, lane))
            vector = builder.insert_element(
                vector, item(0, code, arguments[3]), ir.IntType(32)(lane)
            )
        return vector

    return _lanes(table, codes, types.intp, types.intp), generate


@intrinsic
def repeat(typing_context: Any, value: Any) -> Any:
    """One float in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _vector(context, builder, arguments[0], value)

    return _lanes(value), generate


@intrinsic
def add_up(typing_context: Any, value: Any) -> Any:
    """The sum of the lanes, by halves."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = arguments[0]
        while (size := vector.type.count // 2) > 0:
            picks = ir.VectorType(ir.IntType(32), size)
            halves = (picks([*range(first, first + size)]) for first in (0, size))
            vector = builder.fadd(*(builder.shuffle_vector(vector, vector, h) for h in halves))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return types.float64(value), generate


def _lanewise(emit: Callable[[Any, Any, Any], Any]) -> Any:
    def operation(typing_context: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pairs = zip(arguments, signature.args, strict=True)
            return emit(builder, *(_vector(context, builder, *pair) for pair in pairs))

        return _lanes(left, right), generate

    return intrinsic(operation)


def _define(symbols: tuple[Any, ...], emit: Callable[[Any, Any, Any], Any]) -> None:
    operation = _lanewise(emit)
    for symbol in symbols:
        overload(symbol)(
            lambda left, right: (
                (lambda left, right: operation(left, right)) if _lanes in (left, right) else None
            )
        )


minimum = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
maximum = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
# 1.0 where the first is smaller, and 0.0 elsewhere.
less = _lanewise(
    lambda builder, a, b: builder.select(
        builder.fcmp_ordered("<", a, b), _VECTOR(1.0), _VECTOR(0.0)
    )
)
_define((operator.add, operator.iadd), ir.IRBuilder.fadd)
_define((operator.sub,), ir.IRBuilder.fsub)
_define((operator.mul, operator.imul), ir.IRBuilder.fmul)
_define((operator.truediv,), ir.IRBuilder.fdiv)


@kernel
def sum_of_logs(values: Floats) -> float:
    """Σ ln over a vector of numbers from 1e-304 to 1, with one log for as many as can share it."""
    total, product = 0.0, 1.0
    for i in range(len(values)):
        if product * values[i] < 1e-304:
            total, product = total + np.log(product), 1.0
        product *= values[i]
    return total + np.log(product)
