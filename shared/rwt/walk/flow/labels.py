"""The labels of a graph, as counts of hashes. Nothing is drawn.

Round 0 counts the nodes' labels, and round 1 the pairs of labels at the ends of the arcs. Each
later round hashes a node with its neighbours, as in the colour refinement of Weisfeiler and
Lehman.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest, xxh32_intdigest

from rwt.arrays import Array, Floats, Ints, Ints32
from rwt.graph import IN, OUT, Graph, Labels, read_only
from rwt.native.jit import inlined, kernel
from rwt.native.lanes import u64
from rwt.native.threads import thread_map
from rwt.walk.draws import subkey
from rwt.walk.flow.views import Lists, entry, lists_of
from rwt.walk.record import (
    HASH_BITS,
    LABEL_BUCKETS,
    LABEL_ENTRY,
    LABEL_ROUNDS,
    LABELLED_ARCS,
    LABELS,
    MOST_LABELS,
    VERSION_1_ROUNDS,
)

Hashes = NDArray[np.uint64]
MOST_ENTRIES = LABEL_ROUNDS * MOST_LABELS
_PAIRS = 1  # that round's number
_BOTH_WAYS = OUT | IN


@lru_cache(1_024)
def name_hashes(names: tuple[str, ...]) -> Hashes:
    texts = (name.encode(errors="surrogatepass") for name in names)
    return read_only(np.fromiter(map(xxh3_64_intdigest, texts), np.uint64, len(names)))


def label_parts(graph: Graph, labels: Labels, is_directed: bool) -> dict[str, bytes]:
    """The record's parts. `is_directed` says whether some arc has no reverse."""
    given = lists_of(graph), labels.codes, name_hashes(tuple(labels.names))

    def part(name: str) -> tuple[str, bytes]:
        entries = np.empty(MOST_ENTRIES, LABEL_ENTRY)
        return name, entries[: count_labels(*given, name == LABELLED_ARCS, entries)].tobytes()

    return dict(thread_map(part, (LABELS, LABELLED_ARCS)[: 1 + is_directed]))


@kernel
def count_labels(
    lists: Lists, codes: Ints32, names: Hashes, follow_arcs: bool, entries: Array
) -> int:
    """Write each round's keys and counts to `entries`, and return how many rows they take."""
    nodes, filled = len(codes), 0
    hashes, sent = np.empty(nodes, np.uint64), np.empty((3 if follow_arcs else 1, nodes), np.uint64)
    for node in range(nodes):
        hashes[node] = names[codes[node]]
    most_pairs = min(len(lists.neighbours), len(names) ** 2)
    table, best = (
        np.empty((2 << _bits(max(nodes, most_pairs)), 2), np.int64),
        np.empty(MOST_LABELS + 1),
    )
    for number in range(LABEL_ROUNDS):
        most = (min(len(names), nodes), most_pairs, nodes)[min(number, 2)]
        used = _count_round(lists, number, hashes, sent, table, 1 + _bits(most))
        filled = _keep(table, used, number, best, entries, filled)
    return filled


@inlined
def _count_round(
    lists: Lists, number: int, hashes: Hashes, sent: Hashes, room: Ints, bits: int
) -> int:
    """Leave the round's keys and counts in the first rows of `room`, and return how many.

    `sent` is room for what each node shows a neighbour: a row for each way that arcs can join them.
    """
    offsets, nodes, table = lists.offsets, u64(len(hashes)), room[: 1 << bits]
    for slot in range(u64(len(table))):
        table[slot, 0] = table[slot, 1] = 0
    for row in range(len(sent) * (number > 0)):
        for node in range(nodes):
            sent[row, node] = subkey(hashes[node], (_BOTH_WAYS - row) * (number != _PAIRS))
    for node in range(nodes * u64(number > 0)):
        total = own = hashes[node]
        for arc in range(u64(offsets[node]), u64(offsets[node + u64(1)])):
            ways = int(entry(lists.directions, arc)) if len(sent) > 1 else _BOTH_WAYS
            other = sent[u64(_BOTH_WAYS - ways), np.uint32(lists.neighbours[arc])]
            total += other
            if number == _PAIRS and ways & OUT:
                _count(table, bits, subkey(own, other))
        hashes[node] = subkey(total, own) if number > _PAIRS else own
    for node in range(nodes * u64(number != _PAIRS)):
        _count(table, bits, hashes[node])
    used = 0
    for slot in range(u64(len(table))):
        table[u64(used), 0], table[u64(used), 1] = table[slot, 0], table[slot, 1]
        used += table[slot, 1] > 0
    return used


@inlined
def _bits(count: int) -> int:
    bits = 0
    while 1 << bits < count:
        bits += 1
    return bits


@inlined
def _count(table: Ints, bits: int, whole_hash: int) -> None:
    """A key's first slot is its highest bits, so the table is nearly sorted."""
    key = np.int64(whole_hash >> u64(64 - HASH_BITS))
    slot = key >> HASH_BITS - bits
    while table[slot, 1] and table[slot, 0] != key:
        slot = (slot + 1) & (len(table) - 1)
    table[slot, 0] = key
    table[slot, 1] += 1


@inlined
def _priority(key: int, count: int) -> float:
    return count / ((np.int64(subkey(key, 0) >> u64(11)) + 1) / 2.0**53)


@inlined
def _keep(table: Ints, used: int, number: int, best: Floats, entries: Array, start: int) -> int:
    """All of a round's hashes, or else a priority sample (Duffield, Lund and Thorup, 2007).

    That is a weighted MinHash: graphs keep the same hashes, and a common hash is always kept.
    """
    floor = 0.0
    if used > MOST_LABELS:
        best[:] = 0
        for slot in range(used):
            priority, rank = _priority(table[slot, 0], table[slot, 1]), len(best) - 1
            if priority > best[rank]:
                while rank and priority > best[rank - 1]:
                    best[rank], rank = best[rank - 1], rank - 1
                best[rank] = priority
        floor = best[-1]
    end = start
    for slot in range(used):
        if not floor or _priority(table[slot, 0], table[slot, 1]) > floor:
            key, at = number << HASH_BITS | table[slot, 0], end
            while at > start and entries[at - 1].key > key:
                entries[at], at = entries[at - 1], at - 1
            entries[at].key, entries[at].count, end = key, max(table[slot, 1], floor), end + 1
    return end


def version_1_parts(graph: Graph, labels: Labels, iterations: int) -> dict[str, bytes]:
    """Version 1 counted the nodes in buckets, before and after up to three rounds."""
    names = [xxh32_intdigest(name.encode(errors="surrogatepass")) for name in labels.names]
    hashes = np.array(names, np.uint64)[labels.codes]
    counts, counted = np.zeros((VERSION_1_ROUNDS, LABEL_BUCKETS), "<u4"), hashes
    for row in counts[: 1 + iterations]:
        row[:] = np.bincount(counted.astype(np.uint8), minlength=LABEL_BUCKETS)
        sums = np.append(np.uint64(0), hashes[graph.neighbours].cumsum())[graph.offsets]
        hashes = subkey.py_func(np.diff(sums), hashes) >> np.uint64(32)  # type: ignore[attr-defined]
        counted = hashes[graph.degrees > 0]
    return {LABELS: counts.tobytes()}
