"""Lanes of 32-bit floats. IEEE 754 fixes each result here, so all processors give the same bits."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from rwt.native.jit import kernel
from rwt.native.lanes import Lanes, call, convert, converter, loader, read, write

WIDTH = 16
_REGISTER_BITS = 512
_FLOATS, _DOUBLES = Lanes(types.float32, WIDTH), Lanes(types.float64, WIDTH)

load_floats, floats = loader(_FLOATS), converter(_FLOATS)
load_doubles, doubles = loader(_DOUBLES), converter(_DOUBLES)


def _each_lane(name: str) -> Any:
    def apply(_: Any, lanes: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return call(builder, f"llvm.{name}.v{WIDTH}f32", _FLOATS.vector, *arguments)

        return _FLOATS(_FLOATS), generate

    return intrinsic(apply)


def _pick(comparison: str) -> Any:
    def pick(_: Any, lanes: Any, other: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            a, b = (convert(builder, value, _FLOATS) for value in arguments)
            return builder.select(builder.fcmp_ordered(comparison, a, b), a, b)

        return _FLOATS(_FLOATS, other), generate

    return intrinsic(pick)


sqrt, floor, rint = map(_each_lane, ["sqrt", "floor", "rint"])
minimum, maximum = _pick("<"), _pick(">")


@kernel
def aligned_zeros(count: int) -> NDArray[np.float32]:
    """Floats that start a cache line, since lanes that span two lines take twice as long."""
    spare = np.zeros(count + WIDTH, np.float32)
    start = WIDTH - np.int64(spare.ctypes.data) // 4 % WIDTH
    return spare[start : start + count]


@intrinsic
def transpose(_: Any, source: Any, at: Any, target: Any, to: Any) -> Any:
    """Copy a square of `WIDTH` by `WIDTH` between two matrices, so that rows become columns.

    `at` and `to` are the flat positions of its corners.
    """
    # Shuffles are cheapest on the narrower of the two types, several rows to a register.
    lanes = Lanes(min(source.dtype, target.dtype, key=lambda kind: kind.bitwidth), WIDTH)
    size = _REGISTER_BITS // lanes.element.bitwidth

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def rows(kind: Any, array: Any, corner: Any) -> list[tuple[Any, Any, Any, Any, Any]]:
            length = builder.extract_value(
                context.make_array(kind)(context, builder, array).shape, 1
            )
            starts = (builder.add(corner, builder.mul(length, at.type(i))) for i in range(WIDTH))
            return [(context, builder, kind, array, start) for start in starts]

        def shuffled(a: Any, b: Any, picks: Any) -> Any:
            order = ir.VectorType(ir.IntType(32), len(picks))(list(picks))
            return builder.shuffle_vector(a, b, order)

        at = arguments[1]
        parts = [read(*row, lanes) for row in rows(source, *arguments[:2])]
        while (count := parts[0].type.count) < size:
            pairs = zip(parts[::2], parts[1::2], strict=True)
            parts = [shuffled(a, b, range(2 * count)) for a, b in pairs]
        zips = [[low + i // 2 + i % 2 * size for i in range(size)] for low in (0, size // 2)]
        for _ in range(WIDTH.bit_length() - 1):  # perfect shuffles, as with a pack of cards
            pairs = zip(parts[: len(parts) // 2], parts[len(parts) // 2 :], strict=True)
            parts = [shuffled(a, b, picks) for a, b in pairs for picks in zips]
        columns = [
            shuffled(a, a, range(i, i + WIDTH)) for a in parts for i in range(0, size, WIDTH)
        ]
        for row, column in zip(rows(target, *arguments[2:]), columns, strict=True):
            write(*row, column)

    return types.void(source, types.uint64, target, types.uint64), generate
