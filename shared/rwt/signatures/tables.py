"""Many signatures' records as arrays."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rwt.arrays import Array, Floats, Ints
from rwt.signatures.signature import Signature
from rwt.walk.record import (
    DIRECTION,
    HASH_BITS,
    LABEL_ENTRY,
    LABELLED_ARCS,
    LABELS,
    PARTS,
    VERSION_1_ROUNDS,
    WEIGHTED_ARCS,
    WEIGHTS,
)

_BLOCK = 512  # this many records stay in the cache
LABEL_PARTS = LABELS, LABELLED_ARCS


class Block(NamedTuple):
    """Signatures that follow each other, and have the same layout."""

    rows: slice
    plain: Array
    parts: dict[str, tuple[list[int], list[bytes]]]
    """For each further part, the places within the block that have it, and their data."""


class LabelCounts(NamedTuple):
    """The label entries of several signatures, end to end."""

    owners: Ints
    """The place of each entry's signature."""
    keys: Ints
    counts: Floats

    @property
    def rounds(self) -> Ints:
        return self.keys >> HASH_BITS


def blocks_of(signatures: Sequence[Signature], with_parts: bool = True) -> Iterator[Block]:
    start = 0
    while start < len(signatures):
        block, layout = signatures[start : start + _BLOCK], signatures[start].layout
        if any(s.options is not block[0].options and s.layout is not layout for s in block):
            block = block[:1]
        size, parts = layout.plain.itemsize, dict[str, tuple[list[int], list[bytes]]]()
        for at, each in enumerate(block if with_parts else ()):
            for name, data in each.parts().items() if len(each.record) > size else ():
                places, found = parts.setdefault(name, ([], []))
                places.append(at)
                found.append(data)
        plain = np.frombuffer(b"".join([each.record[:size] for each in block]), layout.plain)
        yield Block(slice(start, start + len(block)), plain, parts)
        start += len(block)


def distinct_parts(signatures: Sequence[Signature]) -> list[str]:
    """The parts that can tell some of these signatures apart further than the other parts do."""
    stored = set()
    for each in signatures:
        if len(each.record) > each.layout.plain.itemsize:
            parts = each.layout.split(each.record)[0]
            stored |= {name for name, data in parts.items() if data or name == LABELS}
    if {WEIGHTS, DIRECTION} <= stored and signatures[0].options.flow_version > 1:
        stored.add(WEIGHTED_ARCS)  # a symmetric graph's may differ from an equally weighted one's
    return [name for name in PARTS if name in stored]


def label_counts(data: Sequence[bytes], flow_version: int) -> LabelCounts:
    """In version 1, a bucket's number stands for a hash."""
    if flow_version == 1:
        table = np.frombuffer(b"".join(data), "<u4").reshape(len(data), VERSION_1_ROUNDS, -1)
        owners, rounds, buckets = table.nonzero()
        return LabelCounts(owners, rounds << HASH_BITS | buckets, table[table > 0].astype(float))
    entries = np.frombuffer(b"".join(data), LABEL_ENTRY)
    owners = np.arange(len(data)).repeat([len(each) // LABEL_ENTRY.itemsize for each in data])
    return LabelCounts(owners, entries["key"], entries["count"])
