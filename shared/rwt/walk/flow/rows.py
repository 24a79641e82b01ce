"""What a node shows its neighbours, and how they add it up.

A node's **row** is a few bytes: for each curve the walkers that it sends along an edge, as digits
in base 256, and then the lanes of its heading. So one read serves all curves, and sums are exact.
"""

from typing import NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from rwt.arrays import Array, Bytes, Floats32, Ints, Ints32
from rwt.native.floats import WIDTH, floats, load_floats, maximum
from rwt.native.jit import inlined
from rwt.native.lanes import Compiled, Lanes, converter, f32, loader, prefetch, store, u64

ZERO = 128  # the byte that stands for 0 in a heading
BYTE_SUMS = 256  # this many bytes add up within 16 bits
RUNNING_ARCS = 1_024
LOOK_ARCS = 8
WIDE = 2 * WIDTH
Ahead = tuple[int, int, int]
"""The next arc whose row is to be fetched, the last one, and how many to fetch at a time."""


class View(NamedTuple):
    """The arcs that one walk follows, from a range of nodes."""

    first_node: int
    offsets: Ints
    neighbours: Ints32
    weights: Floats32
    """One for each arc, or none."""
    strengths: Floats32
    """Each node's sum of absolute weights, or none."""


class Group(NamedTuple):
    """Working space for the `WIDTH` nodes in hand."""

    strengths: Floats32
    sums: Floats32
    """The sum of each node's neighbours' rows, one after another."""
    running: NDArray[np.uint16]
    centres: Floats32
    """For each byte of a row: `ZERO` in a heading, and 0 elsewhere."""
    signs: Floats32
    """For each byte of a row: 1 in a heading, and -1 elsewhere."""


@inlined
def stream_past(array: Array, start: int, stop: int) -> None:
    """Fetch what lies a little beyond these flat positions, and keep it out of the large cache."""
    for at in range(u64(start), u64(stop), u64(64 // array.itemsize)):
        prefetch(array, at + u64(4096 // array.itemsize), 0)


@inlined
def look_ahead(view: View, rows: Bytes, ahead: Ahead) -> Ahead:
    """Start to fetch some arcs' rows."""
    arc, stop, count = ahead
    end = min(arc + count, stop)
    while arc < end:
        for k in range(u64(LOOK_ARCS)):
            prefetch(rows, np.uint32(view.neighbours[arc + k]) * u64(WIDTH), 2)
        arc += u64(LOOK_ARCS)
    return arc, stop, count


@inlined
def gather(view: View, rows: Bytes, low: int, count: int, group: Group, is_first: bool) -> None:
    """Fill in the strengths and the sums of the `count` nodes from `low` on."""
    store(group.strengths, 0, floats(0))
    longest = 0
    for i in range(count):
        degree = view.offsets[low + i + u64(1)] - view.offsets[low + i]
        longest = max(longest, degree)
        group.strengths[i] = view.strengths[low + i] if len(view.weights) else f32(degree)
    if is_first:
        return
    if len(view.weights):
        _add_weighted(view, rows, low, count, group)
    elif rows.shape[1] == WIDTH:
        _add_narrow(view, rows, low, count, longest, group)
    else:
        _add_wide(view, rows, low, count, longest, group)


def _adder(width: int) -> Compiled:
    """The function that adds rows `width` bytes at a time."""
    lanes = Lanes(types.uint16, width)
    load, as_lanes, load_sums = loader(lanes), converter(lanes), loader(Lanes(types.float32, width))

    def add(view: View, rows: Bytes, low: int, count: int, longest: int, group: Group) -> None:
        size = u64(WIDTH if width == WIDTH else rows.shape[1])
        first, last = u64(view.offsets[low]), u64(view.offsets[low + count])
        for piece in range(u64(0), size, u64(width)):
            if longest <= BYTE_SUMS and last - first <= u64(RUNNING_ARCS):
                # A loop for each node would end unpredictably. So one loop notes running sums at
                # every arc, and a node's sum is a difference. Two sums take turns, to overlap.
                total = other = before = as_lanes(0)
                for arc in range(last - first):
                    row = load(rows, np.uint32(view.neighbours[first + arc]) * size + piece)
                    total, other = other + row, total
                    store(group.running, (arc + u64(2)) * u64(width), total)
                store(group.running, 0, before)
                store(group.running, width, before)
                for i in range(count):
                    end = (u64(view.offsets[low + i + u64(1)]) - first) * u64(width)
                    after = load(group.running, end) + load(group.running, end + u64(width))
                    store(group.sums, i * size + piece, after - before)
                    before = after
                continue
            for i in range(count):
                at, end = i * size + piece, u64(view.offsets[low + i + u64(1)])
                store(group.sums, at, as_lanes(0))
                for start in range(u64(view.offsets[low + i]), end, u64(BYTE_SUMS)):
                    total = as_lanes(0)
                    for arc in range(start, min(start + u64(BYTE_SUMS), end)):
                        total = total + load(rows, np.uint32(view.neighbours[arc]) * size + piece)
                    store(group.sums, at, load_sums(group.sums, at) + total)

    return inlined(add)


_add_narrow, _add_wide = _adder(WIDTH), _adder(WIDE)


@inlined
def _add_weighted(view: View, rows: Bytes, low: int, count: int, group: Group) -> None:
    """A negative weight flips the heading, and moves walkers as a positive one does."""
    size = u64(rows.shape[1])
    for piece in range(u64(0), size, u64(WIDTH)):
        centres, signs = load_floats(group.centres, piece), load_floats(group.signs, piece)
        for i in range(count):
            whole, end = centres * group.strengths[i], u64(view.offsets[low + i + u64(1)])
            # In parts, or a hub's last terms would be lost in rounding.
            for start in range(u64(view.offsets[low + i]), end, u64(RUNNING_ARCS)):
                total = floats(0)
                for arc in range(start, min(start + u64(RUNNING_ARCS), end)):
                    row = load_floats(rows, np.uint32(view.neighbours[arc]) * size + piece)
                    weight = floats(view.weights[arc])
                    total = total + (row - centres) * maximum(weight, weight * signs)
                whole = whole + total
            store(group.sums, i * size + piece, whole)
