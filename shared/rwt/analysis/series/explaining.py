"""Naming the nodes and edges behind a snapshot's surprise."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from rwt.analysis.differences.results import EdgeChange, NodeChange
from rwt.analysis.series.snapshots import Snapshots
from rwt.analysis.series.windows import NEIGHBOURS
from rwt.arrays import Ints, Mask
from rwt.graph import Graph
from rwt.options import MIN_SIZE_RATIO

TOP = 5
_MOST_PEERS = 30
_PEER_EDGES = 500_000  # large snapshots vary less, so fewer peers make a baseline

Names = tuple[list[NodeChange], list[EdgeChange]]


class Explainer:
    """Holds a snapshot against the average of its peers, as `diff` would, when first asked."""

    def __init__(
        self,
        snapshots: Snapshots,
        edges: Ints,
        shifts: list[int],
        events: list[int],
        phases: Ints,
        by_burst: Mask,
    ) -> None:
        self._graph: Callable[[int], Graph | None] = lru_cache(2 * NEIGHBOURS)(snapshots.graph)
        self._edges, self._phases, self._by_burst = edges, phases, by_burst
        self._events, self._usual_edges = events, int(np.median(edges[edges > 0]))
        self._cuts = np.array([0, *shifts, len(edges)])
        self._known: dict[int, Names] = {}

    def __call__(self, index: int) -> Names:
        if index not in self._known:
            self._known[index] = self._explain(index)
        return self._known[index]

    def __getstate__(self) -> dict[str, object]:
        """A copy keeps the names of the events and of any snapshots asked for, and no graph."""
        for index in self._events:
            self(index)
        return {"_known": self._known, "_graph": {}.get, "_events": []}

    def _explain(self, index: int) -> Names:
        from rwt.analysis.differences import edge_lists, ranking  # stored signatures need no Numba

        if (own := self._graph(index)) is None:
            return [], []
        peers = [graph for graph in map(self._graph, self._peers(index)) if graph is not None]
        if not peers:
            return [], []
        ids, (*others, edges) = edge_lists.aligned([*peers, own])
        usual = edge_lists.average_edges(others)
        *before, after = (np.nansum(each.strengths) for each in (*others, edges))
        rose = self._by_burst[index] or MIN_SIZE_RATIO * after > np.mean(before)
        sign = 1 if rose else -int(after < MIN_SIZE_RATIO * np.mean(before))
        change = ranking.compare_edges(ids, usual, edges, TOP, sign)
        return change.nodes, change.edges

    def _peers(self, index: int) -> list[int]:
        """Snapshots like those that this snapshot was judged by."""
        everyone = np.flatnonzero(self._edges)
        everyone = everyone[everyone != index]
        in_step = self._phases[everyone] == self._phases[index]
        edges = max(int(self._edges[index]), self._usual_edges)
        most = min(max(_PEER_EDGES // edges, 2), _MOST_PEERS)
        if self._by_burst[index]:
            # Half are in step with the snapshot, and half show which edges are busy at any time.
            halves = everyone[in_step], everyone[~in_step] if self._phases.any() else everyone[1:]
            count = min(most // 2, len(halves[0])) or most
            return [int(at) for half in halves for at in half[:: -(-len(half) // count) or 1]]
        place = np.searchsorted(self._cuts, index, "right")
        place -= index == self._cuts[place - 1] > 0  # a shift is held against the stretch before it
        inside = (everyone >= self._cuts[place - 1]) & (everyone < self._cuts[place])
        for chosen in (inside & in_step, inside, everyone >= 0):
            if np.count_nonzero(chosen) > 1:
                break
        peers = everyone[chosen]
        return list(peers[np.abs(peers - index).argsort()[: min(most, 2 * NEIGHBOURS)]].tolist())
