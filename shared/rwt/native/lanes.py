"""Short vectors of unsigned integers for kernels, which LLVM maps to any processor's SIMD.

Numba vectorises only long loops, and a node has a handful of walkers. `Lanes` take Python's
operators, with each other and with integers. A comparison gives all ones or zero in each lane.
Nothing here checks bounds.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8
_INDEX = ir.IntType(32)


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, bits: int) -> None:
        self.bits = bits
        super().__init__(name=f"Lanes({bits})")


def _vector(bits: int) -> Any:
    return ir.VectorType(ir.IntType(bits), LANES)


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, _vector(lanes.bits))


def _as_lanes(builder: Any, value: Any, bits: int) -> Any:
    """Cut or zero-extend to `bits`; an integer goes into every lane."""
    if not isinstance(value.type, ir.VectorType):
        first = builder.insert_element(_vector(value.type.width)(None), value, _INDEX(0))
        value = builder.shuffle_vector(first, first, _vector(32)(None))
    resize = builder.zext if value.type.element.width < bits else builder.trunc
    return resize(value, _vector(bits))


def _address(context: Any, builder: Any, array_type: Any, array: Any, at: Any) -> Any:
    """Of the flat position `at`, in a contiguous array of any rank."""
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [at])


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """The elements from flat position `at` on, as 32-bit lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, array, *arguments)
        pointer = builder.bitcast(address, _vector(array.dtype.bitwidth).as_pointer())
        return _as_lanes(builder, builder.load(pointer, align=1), 32)

    return Lanes(32)(array, types.uint64), generate


@intrinsic
def store(_: Any, array: Any, at: Any, value: Any) -> Any:
    """Write lanes, or one integer repeated, from flat position `at` on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, array, *arguments[:2])
        lanes = _as_lanes(builder, arguments[2], array.dtype.bitwidth)
        builder.store(lanes, builder.bitcast(address, lanes.type.as_pointer()), align=1)

    return types.void(array, types.uint64, value), generate


@intrinsic
def word_at(_: Any, data: Any, at: Any) -> Any:
    """The eight bytes from flat position `at` on, with the first as the lowest."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, data, *arguments)
        return builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)

    return types.uint64(data, types.uint64), generate


@intrinsic
def counting(_: Any) -> Any:
    """The 32-bit lanes 0, 1, 2 and so on."""
    return Lanes(32)(), lambda *_: _vector(32)(list(range(LANES)))


@intrinsic
def widen(_: Any, value: Any) -> Any:
    """As 64-bit lanes."""
    return Lanes(64)(value), lambda _, builder, __, values: _as_lanes(builder, values[0], 64)


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of 64-bit lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, f"llvm.vector.reduce.add.v{LANES}i64", ir.IntType(64), *arguments)

    return types.int64(Lanes(64)), generate


@intrinsic
def nonzero_bits(_: Any, lanes: Any) -> Any:
    """An integer whose bit `i` tells whether lane `i` is not zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = builder.icmp_unsigned("!=", arguments[0], arguments[0].type(None))
        return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))

    return types.uint64(lanes), generate


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""
    return types.uint64(types.uint64), lambda _, builder, __, arguments: builder.cttz(
        *arguments, cgutils.true_bit
    )


@intrinsic
def prefetch(_: Any, array: Any, at: Any, keep: Any) -> Any:
    """Start loading flat position `at`, which may lie past the end.

    The constant `keep` runs from 0, for data that is read once, to 3, for every cache level.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, array, *arguments[:2])
        hints = _INDEX(0), _INDEX(keep.literal_value), _INDEX(1)
        pointer = builder.bitcast(address, cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, *hints)

    if isinstance(keep, types.IntegerLiteral):
        return types.void(array, types.uint64, keep), generate
    return None


@intrinsic
def rarely(_: Any, condition: Any) -> Any:
    """The condition, with a hint to keep its branch out of the hot loop."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, "llvm.expect.i1", cgutils.bool_t, *arguments, cgutils.false_bit)

    return types.boolean(types.boolean), generate


def _define(python_operator: Any, instruction: str) -> None:
    @type_callable(python_operator)
    def _(context: Any) -> Any:
        return lambda left, right: left if isinstance(left, Lanes) else None

    @lower_builtin(python_operator, Lanes, Lanes)
    @lower_builtin(python_operator, Lanes, types.Integer)
    def _(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        a, b = (_as_lanes(builder, value, signature.return_type.bits) for value in arguments)
        if instruction.isidentifier():
            return getattr(builder, instruction)(a, b)
        return builder.sext(builder.icmp_unsigned(instruction, a, b), a.type)


for _operator, _instruction in {
    operator.add: "add",
    operator.sub: "sub",
    operator.mul: "mul",
    operator.and_: "and_",
    operator.or_: "or_",
    operator.xor: "xor",
    operator.rshift: "lshr",
    operator.gt: ">",
    operator.lt: "<",
}.items():
    _define(_operator, _instruction)
