"""Many signatures' records as arrays, and the shares of their labels as a sparse matrix."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rwt.arrays import Array, Floats, Ints, Ints32
from rwt.score import label_score, metric_of
from rwt.signatures.signature import Signature
from rwt.walk import record
from rwt.walk.record import DIRECTION, HASH_BITS, LABEL_ENTRY, LABELLED_ARCS, LABELS, WEIGHTS

_BLOCK = 512  # this many records stay in the cache
_GRID = 2.0**46  # shares are whole multiples of its inverse, so their sums are exact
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


class LabelShares(NamedTuple):
    """Row `i` has the entries from `starts[i]` up to `starts[i + 1]`."""

    keys: Ints
    """Of each column, ascending."""
    starts: Ints
    columns: Ints32
    shares: Floats
    totals: Floats
    """Of each row. It is NaN for a graph that lacks these labels."""

    def scores(self, other: "LabelShares", row: int) -> Floats:
        """Of one row of `other` against each of these. It is NaN where either lacks labels."""
        own = slice(other.starts[row], other.starts[row + 1])
        keys, spread = other.keys[other.columns[own]], np.zeros(len(self.keys))
        places = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
        is_known = self.keys[places] == keys if len(self.keys) else places > 0
        spread[places[is_known]] = other.shares[own][is_known]
        lesser = np.zeros(len(self.shares) + 1)
        np.minimum(spread[self.columns], self.shares, out=lesser[:-1])
        overlaps = np.add.reduceat(lesser, self.starts[:-1]) * (np.diff(self.starts) > 0)
        return label_score(self.totals, other.totals[row], overlaps)

    def folded(self, width: int) -> Floats:
        """As a dense array of at most that many columns, whose scores are no higher.

        The commonest labels get a column each, and if there are more, the rest share a quarter.
        """
        order = np.argsort(-np.bincount(self.columns, self.shares, len(self.keys)), kind="stable")
        ranks, own = order.argsort(), width - width // 4 * (len(order) > width)
        places = np.where(ranks < own, ranks, own + ranks % max(width - own, 1))
        dense = np.zeros((max(min(len(order), width), 1), len(self.totals))).T
        rows = np.arange(len(dense)).repeat(np.diff(self.starts))
        np.add.at(dense, (rows, places[self.columns]), self.shares)
        dense[np.isnan(self.totals)] = np.nan
        return dense


def blocks_of(signatures: Sequence[Signature], with_parts: bool = True) -> Iterator[Block]:
    start = 0
    while start < len(signatures):
        block, layout = signatures[start : start + _BLOCK], signatures[start].layout
        if any(s.options is not block[0].options and s.layout is not layout for s in block):
            block = block[:1]
        size, parts = layout.plain.itemsize, dict[str, tuple[list[int], list[bytes]]]()
        for at, each in enumerate(block if with_parts else ()):
            stored = layout.split(each.record)[0] if len(each.record) > size else {}
            has_copies = WEIGHTS in stored or DIRECTION in stored  # which only `parts` fills in
            for name, data in (each.parts() if has_copies else stored).items():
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
        # A symmetric graph's weighted arcs may differ from an equally weighted graph's.
        stored.add(record.WEIGHTED_ARCS)
    return [name for name in record.PARTS if name in stored]


def label_counts(data: Sequence[bytes], flow_version: int) -> LabelCounts:
    """In version 1, a bucket's number stands for a hash."""
    if flow_version == 1:
        table = np.frombuffer(b"".join(data), "<u4").reshape(len(data), record.VERSION_1_ROUNDS, -1)
        owners, rounds, buckets = table.nonzero()
        return LabelCounts(owners, rounds << HASH_BITS | buckets, table[table > 0].astype(float))
    entries = np.frombuffer(b"".join(data), LABEL_ENTRY)
    owners = np.arange(len(data)).repeat([len(each) // LABEL_ENTRY.itemsize for each in data])
    return LabelCounts(owners, entries["key"], entries["count"])


def label_shares(signatures: Sequence[Signature], part: str, iterations: int) -> LabelShares:
    """`part` names the labels or the labelled arcs."""
    options, totals = signatures[0].options, np.full(len(signatures), np.nan)
    # Room for as many entries as the records could hold. Pages that stay untouched take no memory.
    room = sum(len(each.record) for each in signatures) // (16 if options.flow_version > 1 else 4)
    columns, shares, end = np.empty(room, np.int32), np.empty(room), 0
    sizes, blocks = np.zeros(len(signatures) + 1, np.int64), []
    for rows, plain, parts in blocks_of(signatures):
        if part not in parts:
            continue
        places, data = parts[part]
        weights = metric_of(options).label_weights(plain["n_edges"][places].astype(float))
        if options.flow_version == 1:
            weights[:, 1 + iterations :] = 0
        owners, keys, own_shares = _weighted(label_counts(data, options.flow_version), weights)
        entries, end = slice(end, end + len(keys)), end + len(keys)
        distinct, columns[entries] = np.unique(keys, return_inverse=True)
        blocks.append((distinct, entries))
        shares[entries] = own_shares
        sizes[1:][rows][places] = np.bincount(owners)
        totals[rows][places] = np.bincount(owners, own_shares)
    keys = np.unique(np.concatenate([sizes[:0], *(distinct for distinct, _ in blocks)]))
    for distinct, entries in blocks:  # from each block's own columns to those of all
        columns[entries] = keys.searchsorted(distinct)[columns[entries]]
    return LabelShares(keys, sizes.cumsum(), columns[:end], shares[:end], totals)


def _weighted(found: LabelCounts, weights: Floats) -> LabelCounts:
    """With counts that add up to each round's weight. An empty round counts the hash 0."""
    rounds = weights.shape[1]
    cells = found.owners * rounds + found.rounds
    empty = np.flatnonzero(np.bincount(cells, minlength=weights.size) == 0)
    at = cells.searchsorted(empty)
    cells, counts = np.insert(cells, at, empty), np.insert(found.counts, at, 1)
    shares = counts * weights.ravel()[cells] / np.bincount(cells, counts)[cells]
    keys = np.insert(found.keys, at, empty % rounds << HASH_BITS)
    return LabelCounts(cells // rounds, keys, np.rint(shares * _GRID) / _GRID)
