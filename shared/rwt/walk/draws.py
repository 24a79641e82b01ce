"""Keyed randomness: a draw is a hash of what it is for, never the next value of a stream.

A 64-bit key is derived for each seed, run, step and cohort. From it each node gets two 32-bit
words, and from those each walker gets its draw.
"""

import numpy as np

from rwt.native.jit import inlined
from rwt.native.lanes import LANES, Vector, counting, u64, widen

WALKER_STRIDE = 0x9E3779B9


@inlined
def subkey(key: int, index: int) -> int:
    """An independent key for each index: the SplitMix64 generator, read at that index."""
    x = u64(key) + (u64(index) + u64(1)) * u64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> u64(30))) * u64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> u64(27))) * u64(0x94D049BB133111EB)
    return x ^ (x >> u64(31))


@inlined
def _mix(x: Vector, salt: int) -> Vector:
    """Wellons's lowbias32, salted halfway, less a last shift that changes only the low bits."""
    x = (x ^ (x >> 16)) * 0x7FEB352D
    return (x ^ (x >> 15) ^ salt) * 0x846CA68B


@inlined
def node_words(key: int, first_node: int) -> tuple[Vector, Vector]:
    """Two uniform words for each of the next `LANES` nodes."""
    nodes = counting() + first_node
    return _mix(nodes + key, key >> u64(32)), _mix(nodes + (key >> u64(32)), key)


@inlined
def first_walkers(word: int) -> Vector:
    """What stands for each of a node's first `LANES` walkers."""
    return counting() * WALKER_STRIDE + word  # type: ignore[no-any-return]


@inlined
def next_walkers(walkers: Vector) -> Vector:
    return walkers + LANES * WALKER_STRIDE


@inlined
def pick_neighbours(walkers: Vector, salt: int, degree: int) -> Vector:
    """A position below `degree` for each walker."""
    return widen(_mix(walkers, salt)) * u64(np.uint32(degree)) >> 32  # type: ignore[no-any-return]
