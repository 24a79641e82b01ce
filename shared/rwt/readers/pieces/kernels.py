"""Kernels that deal rows out to shards, and number the nodes there."""

import numpy as np

from rwt.arrays import Array, Bytes, Floats, Ints, Ints32
from rwt.native.jit import inlined, kernel
from rwt.native.lanes import prefetch, word_at
from rwt.readers.building.interning import cut_word
from rwt.readers.text.rows import Fields

u64 = np.uint64
BLOCK = 1024  # keys that stay in the cache
GROUPS = 3
"""A shard's rows are grouped by which ends it owns, so that its builder's branches are regular."""


@kernel
def find_owners(keys: Array, splitters: Ints, owners: Array) -> None:
    """How many splitters are at most each key. Comparing with all beats searching among a few."""
    for start in range(0, len(keys), BLOCK):
        some, counts = keys[start : start + BLOCK], owners[start : start + BLOCK]
        counts[:] = 0
        for splitter in splitters:
            for at in range(u64(len(some))):
                counts[at] += some[at] >= splitter


@kernel
def copy_fields(data: Bytes, starts: Array, bounds: Ints, text: Bytes) -> None:
    for field in range(len(starts)):
        start, place = u64(starts[field]), u64(bounds[field])
        for at in range(u64(bounds[field + 1]) - place):
            text[place + at] = data[start + at]


@kernel
def leading_words(fields: Fields, skip: int, words: Array) -> None:
    """The eight bytes of each text that follow the first `skip`, with zeros past its end."""
    data, starts, ends = fields
    for at in range(len(words)):
        length = u64(ends[at] - starts[at] - skip)
        words[at] = cut_word(word_at(data, u64(starts[at] + skip)), length)


@kernel
def deal_rows(
    ends: Array, weights: Floats, owners: Array, bounds: Ints, dealt: Array, dealt_weights: Floats
) -> None:
    """Copy each row to the groups of the shards that own its ends. `bounds` start as zeros.

    A row within one shard is also copied to the last group, which is there to spare a branch.
    """
    for row in range(len(ends) // 2):
        first, second = owners[2 * row], owners[2 * row + 1]
        owners[2 * row] = GROUPS * first + 2 * (first == second)
        owners[2 * row + 1] = len(bounds) - 3 if first == second else GROUPS * second + 1
        bounds[u64(owners[2 * row] + 2)] += 1
        bounds[u64(owners[2 * row + 1] + 2)] += 1
    for group in range(2, len(bounds)):
        bounds[group] += bounds[group - 1]
    for at in range(u64(len(ends))):
        cursor, edge = u64(owners[at] + 1), u64(at) >> u64(1)
        place = u64(bounds[cursor])
        bounds[cursor] += 1
        for side in (u64(0), u64(1)):
            dealt[u64(2) * place + side] = ends[u64(2) * edge + side]
        prefetch(dealt, u64(2) * place + u64(32), 3)
        if len(weights):
            dealt_weights[place] = weights[edge]


@inlined
def _ones(word: np.uint64) -> np.uint64:
    word -= (word >> u64(1)) & u64(0x5555555555555555)
    word = (word & u64(0x3333333333333333)) + ((word >> u64(2)) & u64(0x3333333333333333))
    word = (word + (word >> u64(4))) & u64(0x0F0F0F0F0F0F0F0F)
    return (word * u64(0x0101010101010101)) >> u64(56)


@inlined
def _marked_below(words: Array, place: np.uint64) -> np.uint64:
    word = place >> u64(6)
    return u64(words[word, 1] + _ones(words[word, 0] & ((u64(1) << (place & u64(63))) - u64(1))))


@kernel
def number_densely(keys: Array, low: int, words: Array, numbers: Ints32, below: Ints) -> None:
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
def mark_borders(offsets: Ints, owners: Array, marks: Bytes) -> None:
    """`marks` has a row for each eight nodes, and a byte in it for each shard that they meet."""
    for node in range(u64(len(offsets) - 1)):
        row, bit = node >> u64(3), np.uint8(u64(1) << (node & u64(7)))
        for arc in range(u64(offsets[node]), u64(offsets[node + u64(1)])):
            marks[row, owners[arc]] |= bit
