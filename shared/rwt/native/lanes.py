"""Short vectors of numbers for kernels, which LLVM maps to any processor's SIMD.

Numba vectorises only long loops, and a node has a handful of walkers. `Lanes` hold unsigned
integers or floats, and take Python's operators, with each other and with numbers. Nothing here
checks bounds.
"""

import functools
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, SupportsInt, TypeAlias, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.imputils import impl_ret_borrowed
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from rwt.arrays import Array

LANES = 8
"""The width of the integer lanes that `load` and `counting` give."""
INT32, INT64 = ir.IntType(32), ir.IntType(64)
DATA, SHAPE = 4, 5  # the fields of Numba's record of an array

Builder: TypeAlias = ir.IRBuilder
Value: TypeAlias = ir.Value
NumbaType: TypeAlias = types.Type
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
    def vector(self) -> ir.VectorType:
        floats = {types.float32: ir.FloatType(), types.float64: ir.DoubleType()}
        element = floats.get(self.element, ir.IntType(self.element.bitwidth))
        return ir.VectorType(element, self.width)


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: object, lanes: Lanes) -> None:
        super().__init__(manager, lanes, lanes.vector)


_WORDS, _WIDE = Lanes(types.uint32), Lanes(types.uint64)


def instruction(signature_for: Callable[..., NumbaType]) -> Callable[[Compiled], Compiled]:
    """Let kernels call a function that writes LLVM code, given a builder and the arguments.

    `signature_for` takes the types of the arguments in a call.
    """

    def define(generate: Compiled) -> Compiled:
        def lower(_: BaseContext, builder: Builder, __: NumbaType, values: list[Value]) -> Value:
            return generate(builder, *values)

        typed = functools.wraps(generate)(lambda _, *kinds: (signature_for(*kinds), lower))
        return cast(Compiled, intrinsic(typed))

    return define


def convert(builder: Builder, value: Value, to: ir.VectorType) -> Value:
    """Integers are cut or zero-extended, floats are rounded, and a number goes into every lane."""
    if not isinstance(value.type, ir.VectorType):
        first = builder.insert_element(ir.VectorType(value.type, to.count)(None), value, INT32(0))
        value = builder.shuffle_vector(first, first, ir.VectorType(INT32, to.count)(None))
    element = value.type.element
    if has_floats(value.type) and has_floats(to):
        resize = builder.fpext if isinstance(element, ir.FloatType) else builder.fptrunc
    elif has_floats(value.type):
        return convert(builder, builder.fptosi(value, ir.VectorType(INT32, to.count)), to)
    elif has_floats(to):  # Python's integers have 64 bits, and may be negative
        resize = builder.sitofp if element.width == 64 else builder.uitofp
    else:
        resize = builder.zext if element.width < to.element.width else builder.trunc
    return value if value.type == to else resize(value, to)


def has_floats(vector: ir.VectorType) -> bool:
    return not isinstance(vector.element, ir.IntType)


def read(builder: Builder, array: Value, at: Value, to: ir.VectorType) -> Value:
    return convert(builder, builder.load(_lanes_at(builder, array, at, to.count), align=1), to)


def write(builder: Builder, array: Value, at: Value, value: Value) -> None:
    pointer = _lanes_at(builder, array, at, getattr(value.type, "count", LANES))
    builder.store(convert(builder, value, pointer.type.pointee), pointer, align=1)


def _lanes_at(builder: Builder, array: Value, at: Value, count: int) -> Value:
    """A pointer to `count` elements from flat position `at`, in a contiguous array of any rank."""
    address = builder.gep(builder.extract_value(array, DATA), [at])
    return builder.bitcast(address, ir.VectorType(address.type.pointee, count).as_pointer())


def call(builder: Builder, name: str, result: ir.Type, *arguments: Value) -> Value:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def loader(lanes: Lanes) -> Compiled:
    """A function that gives an array's elements from flat position `at` on, as these lanes."""
    define = instruction(lambda array, at: lanes(array, types.uint64))
    return define(lambda builder, array, at: read(builder, array, at, lanes.vector))


def converter(lanes: Lanes) -> Compiled:
    """A function that gives a number, or other lanes of this width, as these lanes."""
    return instruction(lanes)(lambda builder, value: convert(builder, value, lanes.vector))


load, widen = loader(_WORDS), converter(_WIDE)
store = instruction(lambda array, at, value: types.void(array, types.uint64, value))(write)
"""Write lanes, or one number `LANES` times, from flat position `at` on."""


@instruction(lambda data, at: types.uint64(data, types.uint64))
def word_at(builder: Builder, data: Value, at: Value) -> Value:
    """The eight bytes from flat position `at` on, with the first as the lowest."""
    pointer = builder.bitcast(_lanes_at(builder, data, at, 1), INT64.as_pointer())
    return builder.load(pointer, align=1)


@instruction(_WORDS)
def counting(builder: Builder) -> Value:
    """The 32-bit lanes 0, 1, 2 and so on."""
    return _WORDS.vector(list(range(LANES)))


@instruction(lambda lanes: types.int64(_WIDE))
def total(builder: Builder, lanes: Value) -> Value:
    """The sum of 64-bit lanes."""
    return call(builder, f"llvm.vector.reduce.add.v{LANES}i64", INT64, lanes)


@instruction(types.uint64)
def nonzero_bits(builder: Builder, lanes: Value) -> Value:
    """An integer whose bit `i` tells whether lane `i` is not zero."""
    flags = builder.icmp_unsigned("!=", lanes, lanes.type(None))
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), INT64)


@instruction(lambda bits: types.uint64(types.uint64))
def lowest_bit(builder: Builder, bits: Value) -> Value:
    """The position of the lowest bit that is set."""
    return builder.cttz(bits, cgutils.true_bit)


@instruction(lambda condition: types.boolean(types.boolean))
def rarely(builder: Builder, condition: Value) -> Value:
    """The condition, with a hint to keep its branch out of the hot loop."""
    return call(builder, "llvm.expect.i1", cgutils.bool_t, condition, cgutils.false_bit)


@instruction(lambda array, at, keep: types.void(array, types.uint64, types.int64))
def prefetch(builder: Builder, array: Value, at: Value, keep: Value) -> None:
    """Start loading flat position `at`, which may lie past the end.

    The constant `keep` runs from 0, for data that is read once, to 3, for every cache level.
    """
    pointer = builder.bitcast(_lanes_at(builder, array, at, 1), cgutils.voidptr_t)
    hints = INT32(0), INT32(keep.constant), INT32(1)
    call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, *hints)


def frozen(array: Array) -> Array:
    """A read-only view, in a kernel too. Numba would compile a kernel anew for a writable one."""
    return np.asarray(array.data.toreadonly())


type_callable(frozen)(lambda _: lambda array: array.copy(readonly=True))
type_callable(abs)(lambda _: lambda lanes: lanes if isinstance(lanes, Lanes) else None)


@lower_builtin(abs, Lanes)
def _abs(_: BaseContext, builder: Builder, kind: NumbaType, values: list[Value]) -> Value:
    name = f"llvm.fabs.v{kind.return_type.width}f{kind.return_type.element.bitwidth}"
    return call(builder, name, values[0].type, *values)


@lower_builtin(frozen, types.Array)
def _frozen(context: BaseContext, builder: Builder, kind: NumbaType, values: list[Value]) -> Value:
    return impl_ret_borrowed(context, builder, kind.return_type, values[0])


def _define(python_operator: object, on_integers: str, on_floats: str = "") -> None:
    """A comparison gives 1 or 0 in each lane of floats, and all ones or 0 in one of integers."""

    @type_callable(python_operator)
    def _(context: BaseContext) -> Callable[..., Lanes | None]:
        return lambda left, right: next((x for x in (left, right) if isinstance(x, Lanes)), None)

    @lower_builtin(python_operator, Lanes, Lanes)
    @lower_builtin(python_operator, Lanes, types.Number)
    @lower_builtin(python_operator, types.Number, Lanes)
    def _(context: BaseContext, builder: Builder, kind: NumbaType, values: list[Value]) -> Value:
        vector = kind.return_type.vector
        a, b = (convert(builder, value, vector) for value in values)
        name = on_floats if has_floats(vector) else on_integers
        if name.isidentifier():
            return getattr(builder, name)(a, b)
        if has_floats(vector):
            return builder.uitofp(builder.fcmp_ordered(name, a, b), vector)
        return builder.sext(builder.icmp_unsigned(name, a, b), vector)


_define(operator.add, "add", "fadd")
_define(operator.sub, "sub", "fsub")
_define(operator.mul, "mul", "fmul")
_define(operator.truediv, "udiv", "fdiv")
_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")
_define(operator.rshift, "lshr")
_define(operator.gt, ">", ">")
_define(operator.lt, "<", "<")
