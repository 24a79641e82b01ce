"""Lanes of 32-bit floats. IEEE 754 fixes each result here, so all processors give the same bits."""

from collections.abc import Sequence

import numpy as np
from llvmlite import ir
from numba import types

from rwt.arrays import Bytes, Floats32
from rwt.native.jit import share_with_kernels
from rwt.native.lanes import (
    INT32,
    SHAPE,
    Builder,
    Compiled,
    Lanes,
    NumbaType,
    Value,
    call,
    convert,
    converter,
    has_floats,
    instruction,
    loader,
    read,
    write,
)

WIDTH = 16
_REGISTER_BITS, _LINE_BYTES = 512, 64
_INDEX = types.uint64
_FLOATS, _DOUBLES = Lanes(types.float32, WIDTH), Lanes(types.float64, WIDTH)

load_floats, floats = loader(_FLOATS), converter(_FLOATS)
load_doubles, doubles = loader(_DOUBLES), converter(_DOUBLES)


def _each_lane(name: str) -> Compiled:
    @instruction(lambda lanes: _FLOATS(_FLOATS))
    def apply(builder: Builder, lanes: Value) -> Value:
        return call(builder, f"llvm.{name}.v{WIDTH}f32", lanes.type, lanes)

    return apply


def _pick(comparison: str) -> Compiled:
    @instruction(lambda lanes, other: lanes(lanes, other))
    def pick(builder: Builder, lanes: Value, other: Value) -> Value:
        other = convert(builder, other, lanes.type)
        compare = builder.fcmp_ordered if has_floats(lanes.type) else builder.icmp_unsigned
        return builder.select(compare(comparison, lanes, other), lanes, other)

    return pick


sqrt, floor, rint = map(_each_lane, ["sqrt", "floor", "rint"])
minimum, maximum = _pick("<"), _pick(">")


@instruction(lambda lanes: types.float64(_DOUBLES))
def whole_sum(builder: Builder, lanes: Value) -> Value:
    """The sum of double lanes that hold whole numbers, which any order of adding gives."""
    zero = ir.DoubleType()(0)
    total = call(builder, f"llvm.vector.reduce.fadd.v{WIDTH}f64", zero.type, zero, lanes)
    total.fastmath.add("reassoc")
    return total


@instruction(lambda a, b, c: _DOUBLES(_DOUBLES, _DOUBLES, _DOUBLES))
def whole_product_sum(builder: Builder, a: Value, b: Value, c: Value) -> Value:
    """`a * b + c` for double lanes of whole numbers, which fusing the two leaves the same."""
    return call(builder, f"llvm.fmuladd.v{WIDTH}f64", a.type, a, b, c)


def aligned_bytes(count: int) -> Bytes:
    """Bytes that start a cache line, since lanes that span two lines take twice as long."""
    spare = np.empty(count + _LINE_BYTES, np.uint8)
    start = _LINE_BYTES - np.int64(spare.ctypes.data) % _LINE_BYTES
    return spare[start : start + count]


def aligned_zeros(count: int) -> Floats32:
    zeros = aligned_bytes(4 * count).view(np.float32)
    zeros.fill(0)
    return zeros


share_with_kernels(aligned_bytes, aligned_zeros)


def _transposer(from_rows: bool, element: NumbaType) -> Compiled:
    """A function that copies a square of `WIDTH` by `WIDTH`, so that rows become columns.

    It takes each matrix with the flat position of its corner. The one that holds the columns is
    `WIDTH` wide, and so needs no arithmetic on addresses. `element` is the narrower of their types.
    """

    @instruction(lambda source, at, target, to: types.void(source, _INDEX, target, _INDEX))
    def transpose(builder: Builder, source: Value, at: Value, target: Value, to: Value) -> None:
        def starts(array: Value, corner: Value, is_rows: bool) -> list[Value]:
            length = builder.extract_value(array, [SHAPE, 1]) if is_rows else corner.type(WIDTH)
            return [builder.add(corner, builder.mul(length, corner.type(i))) for i in range(WIDTH)]

        vector = Lanes(element, WIDTH).vector
        rows = [read(builder, source, place, vector) for place in starts(source, at, from_rows)]
        columns = _transposed(builder, rows, _REGISTER_BITS // element.bitwidth)
        for place, column in zip(starts(target, to, not from_rows), columns, strict=True):
            write(builder, target, place, column)

    return transpose


def _transposed(builder: Builder, parts: list[Value], size: int) -> list[Value]:
    """`size` is how many elements a register holds."""

    def shuffled(a: Value, b: Value, picks: Sequence[int]) -> Value:
        return builder.shuffle_vector(a, b, ir.VectorType(INT32, len(picks))(list(picks)))

    while (count := parts[0].type.count) < size:
        pairs = zip(parts[::2], parts[1::2], strict=True)
        parts = [shuffled(a, b, range(2 * count)) for a, b in pairs]
    zips = [[low + i // 2 + i % 2 * size for i in range(size)] for low in (0, size // 2)]
    for _ in range(WIDTH.bit_length() - 1):  # perfect shuffles, as with a pack of cards
        pairs = zip(parts[: len(parts) // 2], parts[len(parts) // 2 :], strict=True)
        parts = [shuffled(a, b, picks) for a, b in pairs for picks in zips]
    return [shuffled(a, a, range(i, i + WIDTH)) for a in parts for i in range(0, size, WIDTH)]


floats_to_columns = _transposer(True, types.float32)
bytes_to_columns, bytes_to_rows = _transposer(True, types.uint8), _transposer(False, types.uint8)
