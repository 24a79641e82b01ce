"""From edges to adjacency lists: sort the arcs by the keys of `csr`, and merge the repeats.

One sort of a large graph's arcs would leave the cache, and use one core. So they first go to
buckets of consecutive sources, and threads sort a bucket at a time.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rwt.arrays import Array, Bytes, Floats, Ints, Ints32
from rwt.frames import constant_array
from rwt.graph import Graph, Ids, read_only
from rwt.native.threads import in_threads, reading_threads
from rwt.readers.building import csr
from rwt.readers.building.edges import Edges
from rwt.readers.problems import Unreadable

SMALL_ENDS = 2**16
BUCKET_ARCS = 2**14
MAX_BUCKETS = 2**9
MAX_SHIFT = 16  # a source's place in its bucket is kept in 16 bits
NO_WEIGHTS = np.empty(0)


class LayerChoice(NamedTuple):
    """A graph's layers, chosen before any rows are merged, so that no row can switch one."""

    weights: str | None
    """Where the weights come from: a column or attribute, "values" or "count"."""
    directed: bool
    counted: bool
    """Whether each row weighs 1."""
    rule: int | None
    """For `csr.merge_layers`. None if the graph has neither layer."""


class Arcs(NamedTuple):
    """Sorted and merged. A layer that wasn't chosen may be empty."""

    neighbours: Ints32
    loops: int
    weights: Floats = NO_WEIGHTS
    in_weights: Floats = NO_WEIGHTS
    directions: Bytes = np.empty(0, np.uint8)
    uneven: int = 0
    """How many arcs disagree in weight with their reverse."""


def adjacency_lists(edges: Edges, choice: LayerChoice) -> tuple[Ints, Arcs, Bytes]:
    """The offsets, the arcs, and whether each number is kept as a node."""
    nodes = edges.nodes
    if max(sum(map(len, edges.chunks)), nodes.span) > SMALL_ENDS:
        arcs, degrees, kept = bucketed_arcs(edges, choice, range(nodes.span))
        offsets = csr.number_nodes(degrees, kept)
        if len(offsets) <= nodes.span:
            in_threads(lambda some: csr.renumber(some, degrees), np.array_split(arcs.neighbours, 8))
        return offsets, arcs, kept
    ends = np.concatenate([np.empty(0, np.int64), *edges.chunks])
    weights = np.concatenate(edges.weights).repeat(2) if edges.weights else NO_WEIGHTS
    offsets, neighbours, kept, loops, sorted_arcs = csr.small_lists(
        ends, weights, nodes.low, nodes.span, nodes.gaps
    )
    layers = () if choice.rule is None else csr.merge_layers(*sorted_arcs, choice.rule)
    return offsets, Arcs(neighbours, loops, *layers), kept


def bucketed_arcs(edges: Edges, choice: LayerChoice, own: range) -> tuple[Arcs, Ints32, Bytes]:
    """The arcs that leave the `own` numbers; each number's degree; and which are kept without arcs.

    A layer that wasn't chosen gets no room. Empties `edges`, to free its memory.
    """
    nodes, wanted = edges.nodes, min(MAX_BUCKETS, sum(map(len, edges.chunks)) // BUCKET_ARCS + 1)
    shift = min(MAX_SHIFT, (len(own) // wanted).bit_length())
    (sources, targets, given), bounds = _fill_buckets(edges, shift, own)
    edges.chunks, edges.weights = [], None
    degrees, kept = np.zeros(nodes.span, np.int32), np.full(nodes.span, not nodes.gaps, np.uint8)
    room = 0 if choice.weights is None else len(targets)
    weights, in_weights = given if len(given) else np.empty(room), np.empty(room * choice.directed)
    directions = np.empty(len(targets) * choice.directed, np.uint8)
    arrays: list[Array] = [targets, weights, in_weights, directions]
    sizes, loops, uneven = np.zeros((3, len(bounds) - 1), np.int64)

    def merge(buckets: Ints) -> None:
        """Write each bucket's merged arcs at its start."""
        for at in buckets.tolist():
            some = slice(bounds[at], bounds[at + 1])
            bucket = sources[some], targets[some], given[some]
            keys, own_weights = csr.sort_arcs(bucket, at << shift, 1 << shift, nodes.span)
            neighbours, loops[at] = csr.merge_arcs(keys, degrees, kept)
            sizes[at] = len(neighbours)
            parts: list[Array] = [neighbours]
            if choice.rule is not None:
                out, in_, ways, uneven[at] = csr.merge_layers(keys, own_weights, choice.rule)
                parts += out, in_, ways
            for array, part in zip(arrays, parts, strict=False):
                if len(array):
                    array[some][: len(part)] = part

    def close_up(array: Array) -> None:
        for start, size, end in zip(bounds, sizes.tolist(), sizes.cumsum().tolist(), strict=False):
            array[end - size : end] = array[start : start + size]
        array.resize(sizes.sum(), refcheck=False)

    filled, threads = np.flatnonzero(np.diff(bounds)), reading_threads()
    in_threads(merge, [filled[thread::threads] for thread in range(threads)])
    in_threads(close_up, filter(len, arrays))
    arcs = Arcs(targets, int(loops.sum()), weights, in_weights, directions, int(uneven.sum()))
    return arcs, degrees, kept


def _fill_buckets(edges: Edges, shift: int, own: range) -> tuple[csr.Bucket, Ints]:
    """Also gives their bounds. Each thread takes some chunks, and a stretch of every bucket."""
    chunks, how = edges.chunks, (edges.nodes.low, shift, own.start, own.stop)
    threads = min(reading_threads(), len(chunks)) or 1

    def count(thread: int) -> Ints:
        counts = np.zeros((edges.nodes.span >> shift) + 1, np.int64)
        for ends in chunks[thread::threads]:
            csr.count_arcs(ends, how, counts)
        return counts

    counts = np.array(in_threads(count, range(threads)))
    bounds = np.append(0, counts.sum(axis=0).cumsum())
    weights = np.empty(bounds[-1] if edges.weights else 0)
    buckets = np.empty(bounds[-1], np.uint16), np.empty(bounds[-1], np.int32), weights

    def scatter(thread: int) -> None:
        cursors = bounds[:-1] + counts[:thread].sum(axis=0)
        for at in range(thread, len(chunks), threads):
            # Numba would compile once for arrays that can be written, and once for others.
            given = np.require(edges.weights[at] if edges.weights else [], float, ["C", "W"])
            csr.scatter_arcs(chunks[at], given, how, cursors, buckets)

    in_threads(scatter, range(threads))
    return buckets, bounds


def layered_graph(
    offsets: Ints, arcs: Arcs, choice: LayerChoice, make_ids: Callable[[], Ids] | None = None
) -> Graph:
    """A graph with the chosen layers, or one shard's lists."""
    weights = in_weights = None
    if choice.weights is not None:
        if not np.isfinite(arcs.weights).all():
            raise Unreadable("its weights add up to more than a number can hold; scale them down")
        weights = compact(arcs.weights)
        if choice.directed:
            in_weights = compact(arcs.in_weights) if arcs.uneven else weights
    directions = compact(arcs.directions) if choice.directed else None
    offsets, neighbours = read_only(offsets), read_only(arcs.neighbours)
    return Graph(offsets, neighbours, weights, directions, None, in_weights, make_ids)


def compact(array: Array) -> Array:
    """Read-only, and a constant view that takes no memory if all entries are the same."""
    if len(array) and array[0] == array[-1] and (array == array[0]).all():
        return constant_array(array[0], len(array))
    return read_only(array)
