"""Lanes of 32-bit floats. IEEE 754 fixes each result here, so all processors give the same bits."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from rwt.arrays import Bytes, Floats32
from rwt.native.jit import kernel
from rwt.native.lanes import (
    Builder,
    Compiled,
    Context,
    Intrinsic,
    Lanes,
    NumbaType,
    Values,
    call,
    convert,
    converter,
    loader,
    read,
    write,
)

WIDTH = 16
_REGISTER_BITS, _LINE_BYTES = 512, 64
_FLOATS, _DOUBLES = Lanes(types.float32, WIDTH), Lanes(types.float64, WIDTH)

load_floats, floats = loader(_FLOATS), converter(_FLOATS)
load_doubles, doubles = loader(_DOUBLES), converter(_DOUBLES)


def _each_lane(name: str) -> Compiled:
    def apply(_: Context, lanes: NumbaType) -> Intrinsic:
        def generate(
            context: Context, builder: Builder, signature: NumbaType, arguments: Values
        ) -> ir.Value:
            return call(builder, f"llvm.{name}.v{WIDTH}f32", _FLOATS.vector, *arguments)

        return _FLOATS(_FLOATS), generate

    return cast(Compiled, intrinsic(apply))


def _pick(comparison: str) -> Compiled:
    def pick(_: Context, lanes: NumbaType, other: NumbaType) -> Intrinsic:
        def generate(
            context: Context, builder: Builder, signature: NumbaType, arguments: Values
        ) -> ir.Value:
            a, b = (convert(builder, value, lanes) for value in arguments)
            compare = builder.fcmp_ordered if lanes.has_floats else builder.icmp_unsigned
            return builder.select(compare(comparison, a, b), a, b)

        return lanes(lanes, other), generate

    return cast(Compiled, intrinsic(pick))


sqrt, floor, rint = map(_each_lane, ["sqrt", "floor", "rint"])
minimum, maximum = _pick("<"), _pick(">")


@intrinsic
def whole_sum(_: Context, lanes: NumbaType) -> Intrinsic:
    """The sum of double lanes that hold whole numbers, which any order of adding gives."""

    def generate(_: Context, builder: Builder, __: NumbaType, arguments: Values) -> ir.Value:
        name, zero = f"llvm.vector.reduce.fadd.v{WIDTH}f64", ir.DoubleType()(0)
        total = call(builder, name, zero.type, zero, *arguments)
        total.fastmath.add("reassoc")
        return total

    return types.float64(_DOUBLES), generate


@intrinsic
def whole_product_sum(_: Context, a: NumbaType, b: NumbaType, c: NumbaType) -> Intrinsic:
    """`a * b + c` for double lanes of whole numbers, which fusing the two leaves the same."""

    def generate(_: Context, builder: Builder, __: NumbaType, arguments: Values) -> ir.Value:
        return call(builder, f"llvm.fmuladd.v{WIDTH}f64", _DOUBLES.vector, *arguments)

    return _DOUBLES(_DOUBLES, _DOUBLES, _DOUBLES), generate


@kernel
def aligned_bytes(count: int) -> Bytes:
    """Bytes that start a cache line, since lanes that span two lines take twice as long."""
    spare = np.empty(count + _LINE_BYTES, np.uint8)
    start = _LINE_BYTES - np.int64(spare.ctypes.data) % _LINE_BYTES
    return spare[start : start + count]


@kernel
def aligned_zeros(count: int) -> Floats32:
    zeros = aligned_bytes(4 * count).view(np.float32)
    zeros.fill(0)
    return zeros


def _transposer(from_rows: bool) -> Compiled:
    """A function that copies a square of `WIDTH` by `WIDTH`, so that rows become columns.

    It takes each matrix with the flat position of its corner. The one that holds the columns is
    `WIDTH` wide, and so needs no arithmetic on addresses.
    """

    def transpose(
        _: Context, source: NumbaType, at: NumbaType, target: NumbaType, to: NumbaType
    ) -> Intrinsic:
        # Shuffles are cheapest on the narrower of the two types, several rows to a register.
        lanes = Lanes(min(source.dtype, target.dtype, key=lambda kind: kind.bitwidth), WIDTH)

        def generate(context: Context, builder: Builder, _: NumbaType, arguments: Values) -> None:
            def starts(kind: NumbaType, array: ir.Value, corner: ir.Value, is_rows: bool) -> Values:
                shape = context.make_array(kind)(context, builder, array).shape
                length = builder.extract_value(shape, 1) if is_rows else corner.type(WIDTH)
                return [
                    builder.add(corner, builder.mul(length, corner.type(i))) for i in range(WIDTH)
                ]

            places = starts(source, arguments[0], arguments[1], from_rows)
            rows = [read(context, builder, source, arguments[0], place, lanes) for place in places]
            places = starts(target, arguments[2], arguments[3], not from_rows)
            columns = _transposed(builder, rows, _REGISTER_BITS // lanes.element.bitwidth)
            for place, column in zip(places, columns, strict=True):
                write(context, builder, target, arguments[2], place, column)

        return types.void(source, types.uint64, target, types.uint64), generate

    return cast(Compiled, intrinsic(transpose))


def _transposed(builder: Builder, parts: Values, size: int) -> Values:
    """`size` is how many elements a register holds."""

    def shuffled(a: ir.Value, b: ir.Value, picks: Sequence[int]) -> ir.Value:
        return builder.shuffle_vector(a, b, ir.VectorType(ir.IntType(32), len(picks))(list(picks)))

    while (count := parts[0].type.count) < size:
        pairs = zip(parts[::2], parts[1::2], strict=True)
        parts = [shuffled(a, b, range(2 * count)) for a, b in pairs]
    zips = [[low + i // 2 + i % 2 * size for i in range(size)] for low in (0, size // 2)]
    for _ in range(WIDTH.bit_length() - 1):  # perfect shuffles, as with a pack of cards
        pairs = zip(parts[: len(parts) // 2], parts[len(parts) // 2 :], strict=True)
        parts = [shuffled(a, b, picks) for a, b in pairs for picks in zips]
    return [shuffled(a, a, range(i, i + WIDTH)) for a in parts for i in range(0, size, WIDTH)]


to_columns, to_rows = _transposer(from_rows=True), _transposer(from_rows=False)
