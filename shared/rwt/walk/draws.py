"""Keyed randomness: a draw is a hash of what it is for, never the next value of a stream."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from rwt.jit import inlined

LANES = 8
u64 = np.uint64


@inlined
def subkey(key: Any, index: Any) -> Any:
    """An independent 64-bit key for each index: the SplitMix64 generator, read at that index."""
    x = u64(key) + (u64(index) + u64(1)) * u64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> u64(30))) * u64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> u64(27))) * u64(0x94D049BB133111EB)
    return x ^ (x >> u64(31))


@intrinsic  # type: ignore[untyped-decorator]
def draw_edges(
    typing_context: Any, out: Any, at: Any, key: Any, walker: Any, first_edge: Any, degree: Any
) -> Any:
    """Pick edges for a node's next `LANES` walkers, as vector instructions on any processor.

    For each lane, `out[at + lane] = first_edge + (hash32(key, walker + lane) * degree >> 32)`.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        out, at, key, walker, first_edge, degree = arguments
        narrow, wide = (ir.VectorType(ir.IntType(bits), LANES) for bits in (32, 64))

        def every_lane(value: Any, vector: Any) -> Any:
            one = builder.insert_element(vector(None), builder.trunc(value, vector.element), at.type(0))
            return builder.shuffle_vector(one, one, narrow(None))

        stride = builder.or_(builder.lshr(key, key.type(32)), key.type(1))
        x = builder.add(every_lane(walker, narrow), narrow(list(range(LANES))))
        x = builder.add(builder.mul(x, every_lane(stride, narrow)), every_lane(key, narrow))
        # Wellons's lowbias32, less its last shift, which changes only the low bits.
        for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B)):
            x = builder.xor(x, builder.lshr(x, narrow([shift] * LANES)))
            x = builder.mul(x, narrow([factor] * LANES))
        x = builder.mul(builder.zext(x, wide), builder.zext(every_lane(degree, narrow), wide))
        x = builder.add(builder.lshr(x, wide([32] * LANES)), every_lane(first_edge, wide))
        data = context.make_array(signature.args[0])(context, builder, out).data
        builder.store(x, builder.bitcast(builder.gep(data, [at]), wide.as_pointer()), align=8)

    return types.void(out, *[types.uint64] * 5), generate
