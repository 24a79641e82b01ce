"""Shuffles of a graph that keep every node's degrees.

A swap makes two edges trade one end each, unless that would repeat an edge or make a loop. One-way
arcs trade only with each other, and a source only for a source, so each node keeps its arcs in,
its arcs out and its mutual arcs. Weights are dealt out anew, and a label stays with its node.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array

from rwt.arrays import Ints, Ints32
from rwt.graph import IN, OUT, Graph, read_only
from rwt.native.jit import inlined, kernel
from rwt.native.threads import thread_map
from rwt.walk.draws import subkey

TRIES_PER_EDGE = 5  # on each of the two legs from a graph to a shuffle
_FREE, _NO_SIGN = -1, 2**63 - 1


def shuffles(graph: Graph, count: int, seed: int) -> Iterator[Graph]:
    """`count` shuffles, which all start from one first shuffle (Besag and Clifford).

    Swaps are reversible, so a graph that is itself random can't be told from its shuffles, however
    slowly the swaps mix. A p-value thus stays valid.
    """
    seeds = np.random.default_rng(seed).integers(1 << 62, size=count + 1).tolist()
    tries = TRIES_PER_EDGE * graph.n_edges
    start = swapped(graph, tries, seeds[0])
    return thread_map(lambda own: swapped(start, tries, own), seeds[1:])


def swapped(graph: Graph, tries: int, seed: int, most: int | None = None) -> Graph:
    """A copy after so many tries at a swap, or after `most` swaps have been made."""
    if graph.n_edges < 2:
        return graph
    nodes = np.arange(graph.n_nodes, dtype=np.int32).repeat(graph.degrees)
    directions = np.asarray(OUT | IN if graph.directions is None else graph.directions)
    one_way = np.flatnonzero(directions == OUT)
    mutual = np.flatnonzero((directions == OUT | IN) & (nodes < graph.neighbours))
    entries = np.append(one_way, mutual)
    ends = np.column_stack([nodes[entries], graph.neighbours[entries]])
    table = np.full(4 << len(ends).bit_length(), _FREE)
    _swap(ends, len(one_way), table, tries, tries if most is None else most, seed)

    # SciPy sorts the lists, and carries along each entry's place in the original lists.
    layers = {name: getattr(graph, name) for name in ("weights", "in_weights", "directions")}
    layers = {name: values for name, values in layers.items() if values is not None}
    if graph.weights is not None:  # in a dense graph few swaps succeed, and yet weights must move
        random = np.random.default_rng(seed)
        entries = np.append(random.permutation(one_way), random.permutation(mutual))
        ends[len(one_way) :] = random.permuted(ends[len(one_way) :], axis=1)
    other_ends = graph.neighbours.argsort(kind="stable")[entries] if layers else entries
    arcs = ends.T.ravel(), ends.T[::-1].ravel()
    lists = coo_array((np.append(entries, other_ends), arcs), (graph.n_nodes,) * 2).tocsr()
    layers = {name: read_only(values[lists.data]) for name, values in layers.items()}
    return replace(graph, neighbours=read_only(lists.indices.astype(np.int32)), **layers)


@kernel
def _swap(ends: Ints32, n_one_way: int, table: Ints, tries: int, most: int, seed: int) -> None:
    """`ends` has a row for each edge, one-way arcs first. `table` becomes the set of edges."""
    for edge in range(len(ends)):
        key = _key(ends[edge, 0], ends[edge, 1])
        table[_slot(table, key)] = key
    for attempt in range(tries):
        if not most:
            return
        draw = np.int64(subkey(seed, 2 * attempt)) & _NO_SIGN
        more = np.int64(subkey(seed, 2 * attempt + 1)) & _NO_SIGN
        first, side = (draw >> 1) % len(ends), draw & 1
        if first < n_one_way:
            second, other_side = (more >> 1) % n_one_way, side
        else:
            second, other_side = n_one_way + (more >> 1) % (len(ends) - n_one_way), more & 1
        a, b = ends[first, 1 - side], ends[first, side]
        c, d = ends[second, 1 - other_side], ends[second, other_side]
        new = _key(a, d), _key(c, b)
        if a == d or c == b or new[0] == new[1]:
            continue
        if table[_slot(table, new[0])] != _FREE or table[_slot(table, new[1])] != _FREE:
            continue
        for old, key in ((_key(a, b), new[0]), (_key(c, d), new[1])):
            _remove(table, old)
            table[_slot(table, key)] = key
        ends[first, side], ends[second, other_side] = d, b
        most -= 1


@inlined
def _key(a: int, b: int) -> int:
    return int(np.int64(min(a, b)) << 32 | max(a, b))


@inlined
def _slot(table: Ints, key: int) -> int:
    """Where the key is, or else the free slot where it belongs, by linear probing."""
    slot = int(np.int64(subkey(key, 0)) & (len(table) - 1))
    while table[slot] != key and table[slot] != _FREE:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@inlined
def _remove(table: Ints, key: int) -> None:
    """The keys that follow are put in again, as their probes may have passed the freed slot."""
    slot, last = _slot(table, key), len(table) - 1
    table[slot] = _FREE
    while table[(slot + 1) & last] != _FREE:
        slot = (slot + 1) & last
        moved, table[slot] = table[slot], _FREE
        table[_slot(table, moved)] = moved
