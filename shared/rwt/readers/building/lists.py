"""Running the kernels of `csr`: in one call for a small graph, and on threads for a large one."""

from typing import NamedTuple

import numpy as np

from rwt.arrays import Array, Bytes, Floats, Ints, Ints32
from rwt.native.threads import in_threads, reading_threads
from rwt.readers.building import csr
from rwt.readers.building.edges import Edges
from rwt.readers.building.merging import KEEP_ARCS, Layers, matrix_lists

SMALL_ENDS = 2**16
BUCKET_ARCS = 2**14
MAX_BUCKETS = 2**9
MATRIX_CELLS = 2**16  # read at a time


class Merged(NamedTuple):
    """The layers of the merged arcs. An array is empty if it wasn't asked for."""

    weights: Floats
    in_weights: Floats
    """The very array `weights`, unless `KEEP_ARCS` met an edge that is uneven."""
    directions: Bytes
    uneven: int
    """How many arcs disagree in weight with their reverse."""


class Lists(NamedTuple):
    """Adjacency lists, with repeats merged."""

    offsets: Ints
    neighbours: Ints32
    kept: Bytes
    """For each number, whether it is a node."""
    loops: int
    layers: Merged | None = None


class Buckets(NamedTuple):
    """Arcs in groups of `2**shift` consecutive sources, as `csr.scatter_arcs` writes them."""

    sources: Array
    targets: Ints32
    weights: Floats
    bounds: Ints


def adjacency_lists(edges: Edges, weights: list[Floats], rule: int | None) -> Lists:
    """`weights` has an array for each chunk, or none. Without a `rule` there are no layers.

    Empties `edges.chunks` and `weights`, to free their memory.
    """
    if edges.square is not None:
        return _matrix_lists(edges.square, edges.n_listed, rule or KEEP_ARCS)
    size = sum(map(len, edges.chunks))
    if size > SMALL_ENDS or edges.nodes.span > 1 << csr.MAX_SHIFT:
        return large_lists(edges, weights, rule)
    ends = np.concatenate([np.empty(0, np.int64), *edges.chunks]) - edges.nodes.low
    n_nodes = -edges.nodes.span if edges.nodes.gaps else edges.nodes.span
    if rule is None:
        return Lists(*csr.build_small(ends, n_nodes, None, None)[:4])
    given = np.concatenate([np.empty(0), *weights])
    layers = _layers(np.empty(2 * len(given)), np.empty(size, np.uint8), size, rule)
    offsets, neighbours, kept, loops, _ = csr.build_small(ends, n_nodes, given, layers)
    own = layers.weights[: len(neighbours)]
    in_weights = _own_in_weights(layers, len(neighbours))
    directions, uneven = layers.directions[: len(neighbours)], int(layers.uneven[0])
    merged = Merged(own, own if in_weights is None else in_weights, directions, uneven)
    return Lists(offsets, neighbours, kept, loops, merged)


def _layers(weights: Floats, directions: Bytes, room: int, rule: int) -> Layers:
    spare = np.empty(room if len(weights) else 0)
    return Layers(weights, spare, directions, rule, np.zeros(1, np.int64))


def _own_in_weights(layers: Layers, size: int) -> Floats | None:
    """None if they equal the weights, so that a symmetric graph never takes memory for them."""
    differ = layers.rule == KEEP_ARCS and layers.uneven[0]
    return layers.in_weights[:size].copy() if differ else None


def _all_in_weights(weights: Floats, parts: list[Floats | None], sizes: list[int]) -> Floats:
    """Joins the results of `_own_in_weights`."""
    if all(part is None for part in parts):
        return weights
    in_weights, start = np.empty_like(weights), 0
    for at, size in enumerate(sizes):
        part, parts[at] = parts[at], None
        in_weights[start : start + size] = weights[start : start + size] if part is None else part
        start += size
    return in_weights


def _matrix_lists(matrix: Floats, n_entries: int, rule: int) -> Lists:
    n_nodes, room = len(matrix), min(matrix.size, 2 * n_entries)
    offsets, neighbours = np.zeros(n_nodes + 1, np.int64), np.empty(room, np.int32)
    weights, directions = np.empty(room), np.empty(room, np.uint8)
    step, parts, sizes, uneven = MATRIX_CELLS // max(n_nodes, 1) + 1, [], [], 0
    for start in range(0, n_nodes, step):
        stop, arc = min(start + step, n_nodes), offsets[start]
        layers = _layers(weights[arc:], directions[arc:], (stop - start) * n_nodes, rule)
        matrix_lists(matrix, (start, stop), offsets, neighbours[arc:], layers)
        sizes.append(offsets[stop])
        parts.append(_own_in_weights(layers, offsets[stop]))
        offsets[start + 1 : stop + 1] += arc
        uneven += int(layers.uneven[0])
    for array in neighbours, weights, directions:
        array.resize(offsets[-1], refcheck=False)
    merged = Merged(weights, _all_in_weights(weights, parts, sizes), directions, uneven)
    loops = int(np.count_nonzero(matrix.diagonal()))
    return Lists(offsets, neighbours, np.ones(n_nodes, np.uint8), loops, merged)


def large_lists(
    edges: Edges, weights: list[Floats], rule: int | None, own: csr.Own = None
) -> Lists:
    """As `adjacency_lists`. Only the numbers that are `own` get their arcs."""
    nodes, size = edges.nodes, sum(map(len, edges.chunks))
    span = own[1] - own[0] if own else nodes.span
    shift = min(csr.MAX_SHIFT, (span // min(MAX_BUCKETS, size // BUCKET_ARCS + 1)).bit_length())
    kept = np.full(nodes.span, not nodes.gaps, np.uint8)
    buckets, loops = _fill_buckets(edges, weights, shift, own, kept, rule is not None)
    edges.chunks.clear()
    weights.clear()
    degrees, neighbours = np.zeros(nodes.span, np.int32), buckets.targets
    merged = _merge_buckets(buckets, shift, degrees, rule)
    del buckets
    offsets = np.empty(np.count_nonzero(degrees | kept) + 1, np.int64)
    if csr.number_nodes(degrees, kept, offsets) < nodes.span:
        in_threads(lambda part: csr.renumber(part, degrees), np.array_split(neighbours, 8))
    return Lists(offsets, neighbours, kept, loops, merged)


def _fill_buckets(
    edges: Edges, given: list[Floats], shift: int, own: csr.Own, kept: Bytes, layered: bool
) -> tuple[Buckets, int]:
    """Also counts the loops. Each thread takes some chunks, and a stretch of every bucket."""
    chunks, how = edges.chunks, (edges.nodes.low, shift, own)
    threads = min(reading_threads(), len(chunks))
    counts = np.zeros((threads, (len(kept) >> shift) + 1), np.int64)

    def count(thread: int) -> int:
        row = counts[thread].copy()  # rows side by side would share a cache line
        loops = sum(csr.count_arcs(ends, *how, row, kept) for ends in chunks[thread::threads])
        counts[thread] = row
        return loops

    loops = sum(in_threads(count, range(threads)))
    bounds = np.concatenate([[0], counts.sum(axis=0).cumsum()])
    cursors = bounds[:-1] + counts.cumsum(axis=0) - counts
    sources, targets = np.empty(bounds[-1], np.uint16), np.empty(bounds[-1], np.int32)
    weights = np.empty(bounds[-1] if given else 0)
    layers = _layers(weights, np.empty(0, np.uint8), 0, KEEP_ARCS) if layered else None

    def scatter(thread: int) -> None:
        row = cursors[thread].copy()
        for at in range(thread, len(chunks), threads):
            # Numba would compile once for arrays that can be written, and once for others.
            listed = np.require(given[at], requirements=["C", "W"]) if given else np.empty(0)
            pair = listed if layered else None, layers
            csr.scatter_arcs(chunks[at], *how, row, sources, targets, *pair)

    in_threads(scatter, range(threads))
    return Buckets(sources, targets, weights, bounds), loops


def _merge_buckets(
    buckets: Buckets, shift: int, degrees: Ints32, rule: int | None
) -> Merged | None:
    """Sort and merge the arcs in place, shorten their arrays, and fill in `degrees`."""
    sources, targets, weights, bounds = buckets
    threads, filled = reading_threads(), np.flatnonzero(np.diff(bounds))
    starts, sizes = bounds[filled].tolist(), np.diff(bounds)[filled].tolist()
    directions = np.empty(0 if rule is None else len(targets), np.uint8)
    in_parts: list[Floats | None] = [None] * len(sizes)

    def sort(thread: int) -> int:
        room, uneven = max(sizes[thread::threads], default=0), 0
        work = np.empty(2 * room + (1 << csr.RADIX_BITS), np.int64)
        whole = _layers(weights, directions, room, rule or KEEP_ARCS)
        for at in range(thread, len(sizes), threads):
            arcs = slice(starts[at], starts[at] + sizes[at])
            own_degrees = degrees[filled[at] << shift :][: 1 << shift]
            own = whole._replace(weights=weights[arcs], directions=directions[arcs])
            own.uneven[0], layers = 0, None if rule is None else own
            sizes[at] = csr.sort_bucket(
                sources[arcs], targets[arcs], len(degrees), own_degrees, work, layers
            )
            in_parts[at] = _own_in_weights(own, sizes[at])
            uneven += int(own.uneven[0])
        return uneven

    def close_up(array: Array) -> None:
        """Move what is left of each bucket up to the one before."""
        end = 0
        for start, left in zip(starts, sizes, strict=True):
            if start != end:
                array[end : end + left] = array[start : start + left]
            end += left
        array.resize(end, refcheck=False)

    uneven = sum(in_threads(sort, range(threads)))
    arrays: list[Array] = [weights, targets, directions]
    in_threads(close_up, filter(len, arrays))
    if rule is None:
        return None
    return Merged(weights, _all_in_weights(weights, in_parts, sizes), directions, uneven)
