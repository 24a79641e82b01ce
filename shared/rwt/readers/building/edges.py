"""What every reader hands over, and the one step that makes a graph of it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rwt.graph import MAX_NODES, Graph, read_only
from rwt.native.memory import require_memory
from rwt.native.threads import in_threads, reading_threads
from rwt.readers.building import csr
from rwt.readers.problems import Unreadable

BYTES_PER_NODE = 32
BYTES_PER_EDGE = 24
SMALL_ENDS = 2**16
BUCKET_ARCS = 2**14
MAX_BUCKETS = 2**9

Numbers = NDArray[np.int32]


@dataclass
class Edges:
    """Endpoints as numbers in the order of their ids, from `low` up to `low + span`."""

    chunks: list[Numbers]
    """Each is flat: the two ends of an edge, then those of the next."""
    span: int
    low: int = 0
    gaps: bool = False
    """Whether a number that no edge uses is a gap, rather than an isolated node."""
    mentions: int = 0
    """How many of the loops stand for a mention of a node, and not for an edge."""
    directed: bool | None = False
    """None for a matrix, which is directed unless it is symmetric."""
    weighted: bool = False
    stated_nodes: int | None = None
    stated_edges: int | None = None
    """Counts that the file gives in passing, to be checked against the graph."""
    first_row_in_doubt: bool = False
    """Whether the first edge may be a header."""
    details: dict[str, Any] = field(default_factory=dict)
    """More fields of the `Reading`."""

    @property
    def n_listed(self) -> int:
        return sum(map(len, self.chunks)) // 2 - self.mentions


def require_size(n_nodes: int, n_edges: int = 0) -> None:
    """Refuse a declared size that is out of reach, before any memory is taken."""
    if not 0 <= n_nodes <= MAX_NODES:
        raise Unreadable(f"it declares {n_nodes:,} nodes, and the limit is {MAX_NODES:,}")
    require_memory(n_nodes * BYTES_PER_NODE, f"it declares {n_nodes:,} nodes")
    require_memory(n_edges * BYTES_PER_EDGE, f"it declares {n_edges:,} edges")


def interleave(first: Any, second: Any, dtype: Any = np.int32) -> NDArray[Any]:
    """Two columns as one flat chunk."""
    ends = np.empty(2 * len(second), dtype)
    ends[0::2], ends[1::2] = first, second
    return ends


def frozen_graph(offsets: Any, neighbours: Any) -> Graph:
    return Graph(read_only(offsets), read_only(neighbours))


def build_graph(edges: Edges) -> tuple[Graph, int]:
    """The simple graph, and how many loops were dropped. Empties `edges`, to free its memory."""
    size = sum(map(len, edges.chunks))
    if size <= SMALL_ENDS and edges.span <= 1 << csr.MAX_SHIFT:
        ends = np.concatenate([np.empty(0, np.int64), *edges.chunks]) - edges.low
        *arrays, loops = csr.build_small(ends, -1 if edges.gaps else edges.span)
        return frozen_graph(*arrays), loops - edges.mentions

    buckets = min(MAX_BUCKETS, size // BUCKET_ARCS + 1)
    shift = min(csr.MAX_SHIFT, (edges.span // buckets).bit_length())
    kept = np.full(edges.span, not edges.gaps, np.uint8)
    sources, targets, bounds, loops = _fill_buckets(edges, shift, kept)
    edges.chunks.clear()
    degrees = np.zeros(edges.span, np.int32)
    sizes = _sort_buckets(sources, targets, bounds, shift, degrees)
    del sources

    end = 0
    for start, left in zip(bounds, sizes, strict=False):
        if start != end:
            targets[end : end + left] = targets[start : start + left]
        end += left
    targets.resize(end, refcheck=False)
    offsets = np.empty(np.count_nonzero(degrees | kept) + 1, np.int64)
    if csr.number_nodes(degrees, kept, offsets) < edges.span:
        in_threads(lambda part: csr.renumber(part, degrees), np.array_split(targets, 8))
    return frozen_graph(offsets, targets), loops - edges.mentions


def _fill_buckets(edges: Edges, shift: int, kept: Any) -> tuple[Any, Any, list[int], int]:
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

    def scatter(thread: int) -> None:
        own = cursors[thread].copy()
        for chunk in edges.chunks[thread::threads]:
            csr.scatter_arcs(chunk, edges.low, shift, own, sources, targets)

    in_threads(scatter, range(threads))
    return sources, targets, bounds.tolist(), loops


def _sort_buckets(
    sources: Any, targets: Any, bounds: list[int], shift: int, degrees: Any
) -> list[int]:
    threads = reading_threads()
    sizes = np.diff(bounds).tolist()

    def sort(thread: int) -> None:
        room = max(sizes[thread::threads], default=0)
        keys, spare = np.empty(room, np.int64), np.empty(room, np.int64)
        places = np.empty(1 << csr.RADIX_BITS, np.int64)
        for bucket in range(thread, len(sizes), threads):
            arcs = slice(bounds[bucket], bounds[bucket + 1])
            own_degrees = degrees[bucket << shift : (bucket + 1) << shift]
            sizes[bucket] = csr.sort_bucket(
                sources[arcs], targets[arcs], len(degrees), own_degrees, keys, spare, places
            )

    in_threads(sort, range(threads))
    return list(sizes)
