"""Short vectors of numbers for kernels, which LLVM maps to any processor's SIMD.

Numba vectorises only long loops, and a node has a handful of walkers. `Lanes` hold unsigned
integers or floats, and take Python's operators, with each other and with numbers. Nothing here
checks bounds.
"""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, SupportsInt, TypeAlias, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import base, cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8
"""The width of the integer lanes that `load` and `counting` give."""
_INDEX = ir.IntType(32)

Context: TypeAlias = base.BaseContext
Builder: TypeAlias = ir.IRBuilder
NumbaType: TypeAlias = types.Type
Values = Sequence[ir.Value]
Intrinsic = tuple[NumbaType, Callable[..., object]] | None
"""A signature, and the function that generates code for it."""
Compiled = Callable[..., Any]
"""A function that only kernels can call."""

u64 = cast(Callable[[SupportsInt], int], np.uint64)
"""For an index. Numba checks a signed one for a negative value at each use."""
f32 = cast(Callable[[float], float], np.float32)


class Vector(ABC):
    """A value of a `Lanes` type, as a kernel's source sees it. It serves only as a type."""

    @abstractmethod
    def _operator(self, other: "Vector | float") -> "Vector": ...

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _operator
    __truediv__ = __rtruediv__ = __and__ = __or__ = __xor__ = __rshift__ = _operator
    __gt__ = __lt__ = _operator


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, element: NumbaType, width: int = LANES) -> None:
        self.element, self.width = element, width
        super().__init__(name=f"Lanes({element}, {width})")

    @property
    def has_floats(self) -> bool:
        return isinstance(self.element, types.Float)

    @property
    def vector(self) -> ir.VectorType:
        bits = self.element.bitwidth
        floats = {32: ir.FloatType(), 64: ir.DoubleType()}
        return ir.VectorType(floats[bits] if self.has_floats else ir.IntType(bits), self.width)


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: object, lanes: Lanes) -> None:
        super().__init__(manager, lanes, lanes.vector)


_WORDS, _WIDE = Lanes(types.uint32), Lanes(types.uint64)


def convert(builder: Builder, value: ir.Value, to: Lanes) -> ir.Value:
    """Integers are cut or zero-extended, floats are rounded, and a number goes into every lane."""
    if not isinstance(value.type, ir.VectorType):
        first = builder.insert_element(ir.VectorType(value.type, to.width)(None), value, _INDEX(0))
        value = builder.shuffle_vector(first, first, ir.VectorType(_INDEX, to.width)(None))
    element = value.type.element
    if isinstance(element, ir.IntType) and to.has_floats:
        # Python's integers have 64 bits, and may be negative.
        return (builder.sitofp if element.width == 64 else builder.uitofp)(value, to.vector)
    if isinstance(element, ir.IntType):
        resize = builder.zext if element.width < to.element.bitwidth else builder.trunc
    elif to.has_floats:
        resize = builder.fpext if isinstance(element, ir.FloatType) else builder.fptrunc
    else:
        return convert(builder, builder.fptosi(value, ir.VectorType(_INDEX, to.width)), to)
    return value if value.type == to.vector else resize(value, to.vector)


def read(
    context: Context,
    builder: Builder,
    array_type: NumbaType,
    array: ir.Value,
    at: ir.Value,
    to: Lanes,
) -> ir.Value:
    address = _address(context, builder, array_type, array, at)
    pointer = builder.bitcast(address, Lanes(array_type.dtype, to.width).vector.as_pointer())
    return convert(builder, builder.load(pointer, align=1), to)


def write(
    context: Context,
    builder: Builder,
    array_type: NumbaType,
    array: ir.Value,
    at: ir.Value,
    value: ir.Value,
) -> None:
    address = _address(context, builder, array_type, array, at)
    lanes = convert(builder, value, Lanes(array_type.dtype, getattr(value.type, "count", LANES)))
    builder.store(lanes, builder.bitcast(address, lanes.type.as_pointer()), align=1)


def _address(
    context: Context, builder: Builder, array_type: NumbaType, array: ir.Value, at: ir.Value
) -> ir.Value:
    """Of the flat position `at`, in a contiguous array of any rank."""
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [at])


def call(builder: Builder, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def loader(lanes: Lanes) -> Compiled:
    """A function that gives an array's elements from flat position `at` on, as these lanes."""

    def load(_: Context, array: NumbaType, at: NumbaType) -> Intrinsic:
        def generate(
            context: Context, builder: Builder, signature: NumbaType, arguments: Values
        ) -> ir.Value:
            return read(context, builder, array, arguments[0], arguments[1], lanes)

        return lanes(array, types.uint64), generate

    return cast(Compiled, intrinsic(load))


def converter(lanes: Lanes) -> Compiled:
    """A function that gives a number, or other lanes of this width, as these lanes."""

    def converted(_: Context, value: NumbaType) -> Intrinsic:
        return lanes(value), lambda _, builder, __, values: convert(builder, values[0], lanes)

    return cast(Compiled, intrinsic(converted))


load, widen = loader(_WORDS), converter(_WIDE)


@intrinsic
def store(_: Context, array: NumbaType, at: NumbaType, value: NumbaType) -> Intrinsic:
    """Write lanes, or one number `LANES` times, from flat position `at` on."""

    def generate(
        context: Context, builder: Builder, signature: NumbaType, arguments: Values
    ) -> None:
        write(context, builder, array, *arguments)

    return types.void(array, types.uint64, value), generate


@intrinsic
def word_at(_: Context, data: NumbaType, at: NumbaType) -> Intrinsic:
    """The eight bytes from flat position `at` on, with the first as the lowest."""

    def generate(
        context: Context, builder: Builder, signature: NumbaType, arguments: Values
    ) -> ir.Value:
        address = _address(context, builder, data, *arguments)
        return builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)

    return types.uint64(data, types.uint64), generate


@intrinsic
def frozen(_: Context, array: NumbaType) -> Intrinsic:
    """An array as a read-only one. Numba would compile a kernel anew for a writable one."""
    kind = array.copy(readonly=True)

    def generate(context: Context, builder: Builder, _: NumbaType, arguments: Values) -> ir.Value:
        return impl_ret_borrowed(context, builder, kind, arguments[0])

    return kind(array), generate


@intrinsic
def counting(_: Context) -> Intrinsic:
    """The 32-bit lanes 0, 1, 2 and so on."""
    return _WORDS(), lambda *_: _WORDS.vector(list(range(LANES)))


@intrinsic
def total(_: Context, lanes: NumbaType) -> Intrinsic:
    """The sum of 64-bit lanes."""

    def generate(
        context: Context, builder: Builder, signature: NumbaType, arguments: Values
    ) -> ir.Value:
        return call(builder, f"llvm.vector.reduce.add.v{LANES}i64", ir.IntType(64), *arguments)

    return types.int64(_WIDE), generate


@intrinsic
def nonzero_bits(_: Context, lanes: NumbaType) -> Intrinsic:
    """An integer whose bit `i` tells whether lane `i` is not zero."""

    def generate(
        context: Context, builder: Builder, signature: NumbaType, arguments: Values
    ) -> ir.Value:
        flags = builder.icmp_unsigned("!=", arguments[0], arguments[0].type(None))
        return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))

    return types.uint64(lanes), generate


@intrinsic
def lowest_bit(_: Context, bits: NumbaType) -> Intrinsic:
    """The position of the lowest bit that is set."""
    return types.uint64(types.uint64), lambda _, builder, __, arguments: builder.cttz(
        *arguments, cgutils.true_bit
    )


@intrinsic
def prefetch(_: Context, array: NumbaType, at: NumbaType, keep: NumbaType) -> Intrinsic:
    """Start loading flat position `at`, which may lie past the end.

    The constant `keep` runs from 0, for data that is read once, to 3, for every cache level.
    """

    def generate(
        context: Context, builder: Builder, signature: NumbaType, arguments: Values
    ) -> None:
        address = _address(context, builder, array, *arguments[:2])
        hints = _INDEX(0), _INDEX(keep.literal_value), _INDEX(1)
        pointer = builder.bitcast(address, cgutils.voidptr_t)
        call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, *hints)

    if isinstance(keep, types.IntegerLiteral):
        return types.void(array, types.uint64, keep), generate
    return None


@intrinsic
def rarely(_: Context, condition: NumbaType) -> Intrinsic:
    """The condition, with a hint to keep its branch out of the hot loop."""

    def generate(
        context: Context, builder: Builder, signature: NumbaType, arguments: Values
    ) -> ir.Value:
        return call(builder, "llvm.expect.i1", cgutils.bool_t, *arguments, cgutils.false_bit)

    return types.boolean(types.boolean), generate


def _define(python_operator: object, on_integers: str | None, on_floats: str | None = None) -> None:
    """A comparison gives 1 or 0 in each lane of floats, and all ones or 0 in one of integers."""

    @type_callable(python_operator)
    def _(context: Context) -> Callable[..., Lanes | None]:
        return lambda left, right: next((x for x in (left, right) if isinstance(x, Lanes)), None)

    @lower_builtin(python_operator, Lanes, Lanes)
    @lower_builtin(python_operator, Lanes, types.Number)
    @lower_builtin(python_operator, types.Number, Lanes)
    def _(context: Context, builder: Builder, signature: NumbaType, arguments: Values) -> ir.Value:
        lanes = signature.return_type
        a, b = (convert(builder, value, lanes) for value in arguments)
        instruction = on_floats if lanes.has_floats else on_integers
        if instruction.isidentifier():  # type: ignore[union-attr]
            return getattr(builder, instruction)(a, b)  # type: ignore[arg-type]
        if lanes.has_floats:
            return builder.uitofp(builder.fcmp_ordered(instruction, a, b), a.type)
        return builder.sext(builder.icmp_unsigned(instruction, a, b), a.type)


@type_callable(abs)
def _type_abs(context: Context) -> Callable[..., Lanes | None]:
    return lambda lanes: lanes if isinstance(lanes, Lanes) else None


@lower_builtin(abs, Lanes)
def _abs(context: Context, builder: Builder, signature: NumbaType, arguments: Values) -> ir.Value:
    lanes = signature.return_type
    name = f"llvm.fabs.v{lanes.width}f{lanes.element.bitwidth}"
    return call(builder, name, lanes.vector, *arguments)


_define(operator.add, "add", "fadd")
_define(operator.sub, "sub", "fsub")
_define(operator.mul, "mul", "fmul")
_define(operator.truediv, None, "fdiv")
_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")
_define(operator.rshift, "lshr")
_define(operator.gt, ">", ">")
_define(operator.lt, "<", "<")
