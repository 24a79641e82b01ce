"""A signature as bytes: the one form in memory, in collection files and in Redis.

All is little-endian. Three counts come first, and then the curves of the plain walk. Each further
part follows as a byte that names it, and its data. If a flag is set in it, no data follows.
"""

import struct
from collections.abc import Iterable, Mapping
from functools import cache

import numpy as np

from rwt.graph import Graph
from rwt.options import WalkOptions

TABLES = "rates", "spread", "sinks", "walker_degree", "crowding"
LAYERS = WEIGHTS, DIRECTION, LABELS = "weights", "direction", "labels"
WEIGHTED_ARCS, LABELLED_ARCS = "weighted_arcs", "labelled_arcs"
PARTS = (*LAYERS, WEIGHTED_ARCS, LABELLED_ARCS)
"""The last two are for a graph with direction and another layer, unless its arcs are symmetric."""
NEEDED_LAYERS = {name: {name} for name in LAYERS} | {
    WEIGHTED_ARCS: {WEIGHTS, DIRECTION},
    LABELLED_ARCS: {LABELS, DIRECTION},
}
AS_PLAIN = b""
"""The data of equal weights and of mutual arcs, whose curves are the plain ones."""

NEAR_ITERATIONS = 8
NOISY_NUMBERS = 7  # cohesion and lean in iterations 1 and 2, and the three far numbers
LABEL_ROUNDS, MOST_LABELS = 5, 128  # a round keeps at most that many of its hashes
HASH_BITS = 48
LABEL_ENTRY = np.dtype([("key", "<i8"), ("count", "<f8")])
"""A key is a round's number above `HASH_BITS` bits of a hash. Entries are sorted by key."""
LABEL_BUCKETS, VERSION_1_ROUNDS = 256, 4

IGNORED_FLAG, AS_PLAIN_FLAG = 128, 64  # the first marks a layer that the method left out
_NAMES = dict(enumerate(PARTS))
_COUNTS = struct.Struct("<qqq")
SIZE_BYTES = 4  # before label entries


class Layout:
    """The NumPy types of a record's parts. Get one from `layout_of`."""

    def __init__(self, curves: int, iterations: int, flow_version: int) -> None:
        shapes: dict[str, tuple[int, ...]] = {"thresholds": (curves,)}
        shapes |= dict.fromkeys(TABLES, (curves, iterations))
        if flow_version:
            shapes |= dict.fromkeys(("cohesion", "lean"), (iterations,))
        if flow_version == 1:
            shapes["heading_spread"] = 3, iterations
        elif flow_version:
            shapes |= {"near": (2, NEAR_ITERATIONS), "far": (3,), "errors": (NOISY_NUMBERS,)}
            shapes["clustering"] = ()
        fields = [(name, "<f8", shape) for name, shape in shapes.items()]
        self.curves = np.dtype(fields)
        counts = [(name, "<i8", ()) for name in ("n_nodes", "n_edges", "runs")]
        self.plain = np.dtype([*counts, *fields])
        self.parts: dict[str, np.dtype[np.void]] = {}
        both_ways = np.dtype((self.curves, (2,)))
        if flow_version:
            buckets = np.dtype([("counts", "<u4", (VERSION_1_ROUNDS, LABEL_BUCKETS))])
            self.parts = {WEIGHTS: self.curves, DIRECTION: both_ways, LABELS: buckets}
        if flow_version > 1:
            self.parts |= {
                LABELS: LABEL_ENTRY,
                WEIGHTED_ARCS: both_ways,
                LABELLED_ARCS: LABEL_ENTRY,
            }
        self.most_bytes = self.plain.itemsize + len(PARTS) * (1 + SIZE_BYTES)
        for kind in self.parts.values():
            self.most_bytes += kind.itemsize * (
                LABEL_ROUNDS * MOST_LABELS if kind is LABEL_ENTRY else 1
            )

    def join(
        self,
        counts: tuple[int, int, int],
        curves: bytes,
        parts: Mapping[str, bytes],
        ignored: Iterable[str] = (),
    ) -> bytes:
        """The record of these nodes, edges and runs."""
        pieces = [_COUNTS.pack(*counts), curves]
        for name in sorted(parts, key=PARTS.index):
            data = parts[name]
            if self.parts[name] is LABEL_ENTRY:
                data = len(data).to_bytes(SIZE_BYTES, "little") + data
            pieces += bytes([PARTS.index(name) | (0 if data else AS_PLAIN_FLAG)]), data
        for name in ignored:
            pieces.append(bytes([PARTS.index(name) | IGNORED_FLAG]))
        return b"".join(pieces)

    def split(self, record: bytes) -> tuple[dict[str, bytes], tuple[str, ...]]:
        """The further parts, and the layers that were ignored. Wrong sizes raise `ValueError`."""
        at, parts, ignored = self.plain.itemsize, {}, []
        while at < len(record):
            tag, at = record[at], at + 1
            name = _NAMES.get(tag & ~(IGNORED_FLAG | AS_PLAIN_FLAG), "")
            if name and tag & IGNORED_FLAG:
                ignored.append(name)
                continue
            if name not in self.parts:
                raise ValueError("the record has an unknown part")
            size = 0 if tag & AS_PLAIN_FLAG else self.parts[name].itemsize
            if self.parts[name] is LABEL_ENTRY:
                size, at = int.from_bytes(record[at : at + SIZE_BYTES], "little"), at + SIZE_BYTES
            parts[name], at = record[at : at + size], at + size
        if at != len(record):
            raise ValueError("the record has the wrong size")
        return parts, tuple(ignored)


_layout = cache(Layout)


def layers_of(graph: Graph) -> tuple[str, ...]:
    """Those that the graph declares."""
    weights, direction = graph.weights is not None, graph.directions is not None
    return (WEIGHTS,) * weights + (DIRECTION,) * direction + (LABELS,) * (graph.labels is not None)


def layout_of(options: WalkOptions) -> Layout:
    return _layout(1 if options.method == "paper" else 3, options.iterations, options.flow_version)
