"""What a plan is made from. Shards can add it up, so no process need hold the whole graph."""

from collections import Counter
from collections.abc import Sequence

import msgspec
import numpy as np

from rwt.arrays import Ints
from rwt.graph import Graph
from rwt.options import WalkOptions
from rwt.walk import flow
from rwt.walk.record import layers_of


class Census(msgspec.Struct, frozen=True):
    """Of a graph, or of a range of its nodes."""

    n_nodes: int
    n_connected: int
    entries: int
    """Of the adjacency lists."""
    layers: tuple[str, ...]
    degrees: dict[int, int]
    """For method paper: how many nodes have each degree."""
    facts: tuple[int, int, float, float]
    """For method flow, as `flow.views.Facts`."""
    sizes: dict[int, int]
    """For method flow: those sums of `flow.views.measure` that aren't 0, by their flat place."""

    @property
    def n_edges(self) -> int:
        return self.entries // 2

    def size_sums(self) -> Ints:
        sums = np.zeros((2, flow.views.EXPONENTS), np.int64)
        sums.flat[list(self.sizes)] = list(self.sizes.values())
        return sums


def census_of(lists: Graph, options: WalkOptions, isolated: int = 0) -> Census:
    """`isolated` counts nodes without edges that `lists` leaves out."""
    entries, degrees = len(lists.neighbours), Counter({0: isolated})
    facts, sizes = (entries, 0, 1.0, 1.0), {}
    if options.method == "paper":
        degrees.update(_by_place(np.bincount(lists.degrees)))
    if options.flow_version and (lists.weights is not None or lists.directions is not None):
        sums = np.zeros((2, flow.views.EXPONENTS), np.int64)
        facts = flow.views.measure(flow.views.lists_of(lists), options.flow_version, sums)
        sizes = _by_place(sums.reshape(-1))
    counts = lists.n_nodes + isolated, lists.n_connected, entries
    return Census(*counts, layers_of(lists), dict(degrees), facts, sizes)


def added(parts: Sequence[Census]) -> Census:
    """The sums are exact, so any split of the nodes gives the same plan."""
    degrees, sizes = Counter[int](), Counter[int]()
    for part in parts:
        degrees.update(part.degrees)
        sizes.update(part.sizes)
    directed, uneven, lowest, highest = zip(*(part.facts for part in parts), strict=True)
    return Census(
        sum(part.n_nodes for part in parts),
        sum(part.n_connected for part in parts),
        sum(part.entries for part in parts),
        max((part.layers for part in parts), key=len),
        dict(degrees),
        (sum(directed), sum(uneven), min(lowest), max(highest)),
        dict(sizes),
    )


def _by_place(counts: Ints) -> dict[int, int]:
    places = np.flatnonzero(counts)
    return dict(zip(places.tolist(), counts[places].tolist(), strict=True))
