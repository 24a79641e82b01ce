"""Kernels that deal arcs out to shards, and number the nodes there."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rwt.native.jit import inlined, kernel
from rwt.native.lanes import prefetch

u64 = np.uint64
DIRECTORY_BITS = 12
GROUPS = 3
"""Of the arcs for a shard: as they were listed, reversed, and loops."""


class Directory(NamedTuple):
    """Finds the shard of an integer with one look, unless it lies close to a splitter."""

    splitters: Any
    shift: int
    firsts: Any
    """For each stretch of `2**shift` integers from the first splitter on, its lowest shard."""


def directory(splitters: Sequence[Any]) -> Directory:
    marks = np.array(splitters, np.int64)
    shift = max((splitters[-1] - splitters[0]).bit_length() - DIRECTORY_BITS, 0)
    stretches = (marks.view(u64) - marks.view(u64)[0]) >> u64(shift)
    firsts = stretches.searchsorted(np.arange(2**DIRECTORY_BITS + 1, dtype=u64))
    return Directory(marks, shift, firsts.astype(np.uint16))


@inlined
def _owner(key: Any, known: Directory) -> Any:
    """How many splitters are at most `key`."""
    marks = known.splitters
    inside = min(max(np.int64(key), marks[0]), marks[len(marks) - 1])
    stretch = (u64(inside) - u64(marks[0])) >> u64(known.shift)
    low, high = u64(known.firsts[stretch]), u64(known.firsts[stretch + u64(1)])
    while high - low > u64(1):
        middle = (low + high) >> u64(1)
        if marks[middle] <= key:
            low = middle
        else:
            high = middle
    return low + u64((low < high) & (marks[min(low, u64(len(marks) - 1))] <= key))


@kernel
def find_owners(keys: Any, known: Directory, owners: Any) -> None:
    for at in range(u64(len(keys))):
        owners[at] = _owner(keys[at], known)


@kernel
def copy_fields(data: Any, starts: Any, bounds: Any, text: Any) -> None:
    for field in range(len(starts)):
        start, place = u64(starts[field]), u64(bounds[field])
        for at in range(u64(bounds[field + 1]) - place):
            text[place + at] = data[start + at]


@kernel
def group_arcs(
    ends: Any, owners: Any, loops: Any, bounds: Any, sources: Any, targets: Any, weights: Any
) -> None:
    """Sort each edge's two arcs into groups, whose `bounds` start as zeros. Changes `owners`.

    `weights` is a pair: one for each edge and room for one for each arc, or two empty arrays.
    """
    given, grouped = weights
    for edge in range(u64(len(loops))):
        for side in range(2):
            end = u64(2) * u64(edge) + u64(side)
            owners[end] = GROUPS * owners[end] + (2 if loops[edge] else side)
            bounds[u64(owners[end]) + u64(2)] += 1
    for group in range(2, len(bounds)):
        bounds[group] += bounds[group - 1]
    for at in range(u64(len(ends))):
        cursor = u64(owners[at]) + u64(1)
        place = u64(bounds[cursor])
        bounds[cursor] += 1
        sources[place], targets[place] = ends[at], ends[at ^ u64(1)]
        prefetch(sources, place + u64(24), 3)
        prefetch(targets, place + u64(24), 3)
        if len(given):
            grouped[place] = given[at >> u64(1)]


@inlined
def _ones(word: Any) -> Any:
    word -= (word >> u64(1)) & u64(0x5555555555555555)
    word = (word & u64(0x3333333333333333)) + ((word >> u64(2)) & u64(0x3333333333333333))
    word = (word + (word >> u64(4))) & u64(0x0F0F0F0F0F0F0F0F)
    return (word * u64(0x0101010101010101)) >> u64(56)


@inlined
def _marked_below(words: Any, place: Any) -> Any:
    word = place >> u64(6)
    return words[word, 1] + _ones(words[word, 0] & ((u64(1) << (place & u64(63))) - u64(1)))


@kernel
def number_densely(keys: Any, low: int, words: Any, numbers: Any, below: Any) -> None:
    """Each row of `words` gets 64 bits that mark the keys, and the count of all marks before it.

    Each of `below`, a distance from `low`, becomes the number of distinct keys that are nearer.
    """
    for at in range(u64(len(keys))):
        place = u64(keys[at] - low)
        words[place >> u64(6), 0] |= u64(1) << (place & u64(63))
    for word in range(1, len(words)):
        words[word, 1] = words[word - 1, 1] + _ones(words[word - 1, 0])
    for at in range(u64(len(keys))):
        numbers[at] = _marked_below(words, u64(keys[at] - low))
    for at in range(u64(len(below))):
        below[at] = _marked_below(words, u64(below[at]))


@kernel
def fill_buckets(
    arcs: Any, shift: int, bounds: Any, sources: Any, targets: Any, weights: Any
) -> None:
    """As `csr.scatter_arcs`, for arcs that come singly. `bounds` start as zeros.

    `arcs` are sources, targets, and whether each is reversed, which is empty without layers.
    """
    nodes, neighbours, reversed_ = arcs
    given, sorted_ = weights
    for at in range(u64(len(neighbours))):
        bounds[(u64(nodes[at]) >> u64(shift)) + u64(2)] += 1
    for bucket in range(2, len(bounds)):
        bounds[bucket] += bounds[bucket - 1]
    for at in range(u64(len(neighbours))):
        cursor = (u64(nodes[at]) >> u64(shift)) + u64(1)
        place = u64(bounds[cursor])
        bounds[cursor] += 1
        sources[place] = nodes[at] & ((1 << shift) - 1)
        targets[place] = neighbours[at] << 1 | reversed_[at] if len(reversed_) else neighbours[at]
        prefetch(sources, place + u64(32), 3)
        prefetch(targets, place + u64(16), 3)
        if len(given):
            sorted_[place] = given[at]


@kernel
def mark_borders(offsets: Any, neighbours: Any, known: Directory, marks: Any) -> None:
    """`marks` has a row for each eight nodes, and a byte in it for each shard that they meet."""
    for node in range(u64(len(offsets) - 1)):
        row, bit = node >> u64(3), np.uint8(u64(1) << (node & u64(7)))
        for arc in range(u64(offsets[node]), u64(offsets[node + u64(1)])):
            marks[row, _owner(neighbours[arc], known)] |= bit


@kernel
def marked_nodes(marks: Any, first: int, nodes: Any) -> int:
    """List the places of the set bits, counting from `first`. It writes one place too far."""
    count = u64(0)
    for byte in range(u64(len(marks))):
        if marks[byte]:
            for bit in range(8):
                nodes[count] = first + 8 * np.int64(byte) + bit
                count += u64(marks[byte] >> bit & 1)
    return int(count)
