"""Running the kernels of `csr`: in one call for a small graph, and on threads for a large one."""

from typing import Any, NamedTuple

import numpy as np

from rwt.native.threads import in_threads, reading_threads
from rwt.readers.building import csr
from rwt.readers.building.edges import Edges
from rwt.readers.building.merging import Layers, matrix_lists

SMALL_ENDS = 2**16
BUCKET_ARCS = 2**14
MAX_BUCKETS = 2**9


class Lists(NamedTuple):
    """Adjacency lists, with repeats merged."""

    offsets: Any
    neighbours: Any
    kept: Any
    """For each number, whether it is a node."""
    loops: int
    weights: Any = None
    """The sum over both directions."""
    directions: Any = None
    gap: float = 0.0
    """The most by which the weights of an edge's two directions differ."""


def adjacency_lists(edges: Edges, layered: bool) -> Lists:
    """With directions and any weights, if `layered`. Empties `edges`, to free its memory."""
    if edges.square is not None:
        return _matrix_lists(edges.square, edges.n_listed)
    size = sum(map(len, edges.chunks))
    if size > SMALL_ENDS or edges.span > 1 << csr.MAX_SHIFT:
        return _large_lists(edges, size, layered)
    ends = np.concatenate([np.empty(0, np.int64), *edges.chunks]) - edges.low
    n_nodes = -edges.span if edges.gaps else edges.span
    if not layered:
        return Lists(*csr.build_small(ends, n_nodes, None, None)[:4])
    given = np.concatenate([np.empty(0), *(edges.weights or ())])
    layers = _layers(np.empty(2 * len(given)), np.empty(size, np.uint8), size)
    offsets, neighbours, kept, loops, _ = csr.build_small(ends, n_nodes, given, layers)
    weights, directions = (array[: len(neighbours)] for array in layers[:2])
    return Lists(offsets, neighbours, kept, loops, weights, directions, layers.gap[0])


def _matrix_lists(matrix: Any, n_entries: int) -> Lists:
    room = min(matrix.size, 2 * n_entries)
    offsets, neighbours = np.zeros(len(matrix) + 1, np.int64), np.empty(room, np.int32)
    weights, directions = np.empty(room), np.empty(room, np.uint8)
    gap = matrix_lists(matrix, offsets, neighbours, weights, directions)
    for array in neighbours, weights, directions:
        array.resize(offsets[-1], refcheck=False)
    loops, kept = np.count_nonzero(matrix.diagonal()), np.ones(len(matrix), np.uint8)
    return Lists(offsets, neighbours, kept, int(loops), weights, directions, gap)


def _layers(weights: Any, directions: Any, room: int) -> Layers:
    return Layers(weights, directions, np.empty(room if len(weights) else 0), np.zeros(1))


def bucket_shift(arcs: int, span: int) -> int:
    """A bucket has the arcs of `2**shift` consecutive numbers."""
    return min(csr.MAX_SHIFT, (span // min(MAX_BUCKETS, arcs // BUCKET_ARCS + 1)).bit_length())


def _large_lists(edges: Edges, size: int, layered: bool) -> Lists:
    shift, kept = bucket_shift(size, edges.span), np.full(edges.span, not edges.gaps, np.uint8)
    sources, targets, weights, bounds, loops = _fill_buckets(edges, shift, kept, layered)
    edges.chunks.clear()
    edges.weights = None
    degrees = np.zeros(edges.span, np.int32)
    directions = np.empty(len(targets) * layered, np.uint8)
    gap = merge_buckets(sources, targets, weights, directions, bounds, shift, degrees, edges.span)
    del sources
    offsets = np.empty(np.count_nonzero(degrees | kept) + 1, np.int64)
    if csr.number_nodes(degrees, kept, offsets) < edges.span:
        in_threads(lambda part: csr.renumber(part, degrees), np.array_split(targets, 8))
    return Lists(offsets, targets, kept, loops, weights, directions, gap)


def _close_up(array: Any, bounds: list[int], sizes: list[int]) -> None:
    """Move what is left of each bucket up to the one before."""
    end = 0
    for start, left in zip(bounds, sizes, strict=False):
        if start != end:
            array[end : end + left] = array[start : start + left]
        end += left
    array.resize(end, refcheck=False)


def _fill_buckets(
    edges: Edges, shift: int, kept: Any, layered: bool
) -> tuple[Any, Any, Any, list[int], int]:
    """Each thread takes some of the chunks, and has its own stretch of every bucket."""
    threads = min(reading_threads(), len(edges.chunks))
    buckets = ((edges.span - 1) >> shift) + 1
    counts = np.zeros((threads, buckets), np.int64)

    def count(thread: int) -> int:
        own = counts[thread].copy()  # rows side by side would share a cache line
        chunks = edges.chunks[thread::threads]
        loops = sum(csr.count_arcs(chunk, edges.low, shift, own, kept) for chunk in chunks)
        counts[thread] = own
        return loops

    loops = sum(in_threads(count, range(threads)))
    bounds = np.concatenate([[0], counts.sum(axis=0).cumsum()])
    cursors = bounds[:-1] + counts.cumsum(axis=0) - counts
    sources, targets = np.empty(bounds[-1], np.uint16), np.empty(bounds[-1], np.int32)
    weights = np.empty(bounds[-1] if edges.weights else 0)
    layers = _layers(weights, np.empty(0, np.uint8), 0)

    def scatter(thread: int) -> None:
        own = cursors[thread].copy()
        for at in range(thread, len(edges.chunks), threads):
            given = edges.weights[at] if edges.weights else np.empty(0)
            # Numba would compile once for arrays that can be written, and once for others.
            pair = (np.require(given, requirements=["C", "W"]), layers) if layered else (None, None)
            csr.scatter_arcs(edges.chunks[at], edges.low, shift, own, sources, targets, *pair)

    in_threads(scatter, range(threads))
    return sources, targets, weights, bounds.tolist(), loops


def merge_buckets(
    sources: Any,
    targets: Any,
    weights: Any,
    directions: Any,
    bounds: list[int],
    shift: int,
    degrees: Any,
    span: int,
) -> float:
    """Sort and merge the arcs in place, and shorten their arrays. Targets lie below `span`.

    Fills in `directions` and `degrees`, and returns `Lists.gap`.
    """
    threads = reading_threads()
    sizes = np.diff(bounds).tolist()

    def sort(thread: int) -> float:
        room = max(sizes[thread::threads], default=0)
        work = np.empty(room, np.int64), np.empty(room, np.int64)
        places = np.empty(1 << csr.RADIX_BITS, np.int64)
        whole = _layers(weights, directions, room)
        for bucket in range(thread, len(sizes), threads):
            arcs = slice(bounds[bucket], bounds[bucket + 1])
            own_degrees = degrees[bucket << shift : (bucket + 1) << shift]
            own = whole._replace(weights=weights[arcs], directions=directions[arcs])
            layers = own if len(directions) else None
            sizes[bucket] = csr.sort_bucket(
                sources[arcs], targets[arcs], span, own_degrees, *work, places, layers
            )
        return float(whole.gap[0])

    gap = max(in_threads(sort, range(threads)))
    in_threads(
        lambda array: _close_up(array, bounds, sizes), filter(len, (weights, targets, directions))
    )
    return gap
