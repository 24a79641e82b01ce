"""Naming the nodes and edges behind a snapshot's surprise."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rwt.analysis import differences
from rwt.analysis.differences.results import EdgeChange, NodeChange
from rwt.analysis.series.snapshots import Snapshots
from rwt.analysis.series.windows import NEIGHBOURS, Positions

TOP = 5
_MOST_PEERS = 30
_PEER_EDGES = 500_000  # large snapshots vary less, so fewer of them make a baseline

Names = tuple[list[NodeChange], list[EdgeChange]]


class Explainer:
    """Holds a snapshot against the average of its peers, as `diff` would, when first asked."""

    def __init__(
        self,
        snapshots: Snapshots,
        edges: Positions,
        shifts: list[int],
        events: list[int],
        period: int,
        by_burst: NDArray[np.bool_],
    ) -> None:
        self._graph: Any = lru_cache(2 * NEIGHBOURS)(snapshots.graph)
        self._edges, self._period, self._by_burst = edges, period, by_burst
        self._events = events
        self._cuts = np.array([0, *shifts, len(edges)])
        self._known: dict[int, Names] = {}

    def __call__(self, index: int) -> Names:
        if index not in self._known and self._graph:
            self._known[index] = self._explain(index)
        return self._known.get(index, ([], []))

    def __getstate__(self) -> dict[str, Any]:
        """A copy keeps the names of the events and of any that were asked for, and no graph."""
        for index in self._events:
            self(index)
        return {"_known": self._known, "_graph": None, "_events": []}

    def _explain(self, index: int) -> Names:
        if (own := self._graph(index)) is None:
            return [], []
        peers = [graph for graph in map(self._graph, self._peers(index)) if graph is not None]
        if not peers:
            return [], []
        ids, (*others, edges) = differences.aligned([*peers, own])
        usual = differences.usual_edges(others)
        change = differences.compare_edges(ids, usual, edges, TOP, self._by_burst[index])
        return change.nodes, change.edges

    def _peers(self, index: int) -> list[int]:
        """The snapshots like those that it was judged by."""
        place = np.searchsorted(self._cuts, index, "right")
        start, stop = self._cuts[place - 1 : place + 1]
        if self._by_burst[index]:
            start, stop = 0, len(self._edges)
        elif index == start > 0:  # a shift, which is held against the stretch before it
            start, stop = self._cuts[place - 2], index
        for first, last, period in ((start, stop, self._period), (start, stop, 1), (0, None, 1)):
            first += (index - first) % period
            peers = first + period * np.flatnonzero(self._edges[first:last:period])
            if len(peers := peers[peers != index]) > (period > 1):
                break
        most = np.clip(
            _PEER_EDGES // max(self._edges[index], *self._edges[peers[:1]], 1), 2, _MOST_PEERS
        )
        if self._by_burst[index]:
            return list(peers[:: -(-len(peers) // most) or 1].tolist())
        nearest = np.abs(peers - index).argsort(kind="stable")[: min(most, 2 * NEIGHBOURS)]
        return list(peers[nearest].tolist())
