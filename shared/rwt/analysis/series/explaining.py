"""Naming the nodes and edges behind a snapshot's surprise."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from rwt.analysis.differences.edge_lists import aligned, average_edges
from rwt.analysis.differences.ranking import compare_edges
from rwt.analysis.differences.results import EdgeChange, NodeChange
from rwt.arrays import Ints, Mask
from rwt.graph import Graph
from rwt.options import MIN_SIZE_RATIO

TOP, MOST_PEERS = 5, 14
_PEER_EDGES = 500_000  # large snapshots vary less, so fewer peers make a baseline

Names = tuple[list[NodeChange], list[EdgeChange]]


@dataclass
class Explainer:
    """Holds a snapshot against the average of its peers, as `diff` would, when first asked."""

    graph: Callable[[int], Graph | None]
    edges: Ints
    shifts: list[int]
    events: list[int]
    phases: Ints
    by_burst: Mask
    known: dict[int, Names] = field(default_factory=dict)

    def __call__(self, index: int) -> Names:
        if index not in self.known:
            self.known[index] = self._explain(index)
        return self.known[index]

    def __getstate__(self) -> dict[str, object]:
        """A copy keeps the names of the events and of any snapshots asked for, and no graph."""
        known = self.known | {index: self(index) for index in self.events}
        return {"known": known, "graph": {}.get, "events": []}

    def _explain(self, index: int) -> Names:
        own = self.graph(index)
        if own is None or not (peers := [*filter(None, map(self.graph, self._peers(index)))]):
            return [], []
        ids, (*others, edges) = aligned([*peers, own])
        *before, after = (np.abs(each.weights).sum() for each in (*others, edges))
        rose = self.by_burst[index] or MIN_SIZE_RATIO * after > np.mean(before)
        sign = 1 if rose else -int(after < MIN_SIZE_RATIO * np.mean(before))
        change = compare_edges(ids, average_edges(others), edges, TOP, sign)
        return change.nodes, change.edges

    def _peers(self, index: int) -> list[int]:
        """Snapshots like those that this snapshot was judged by."""
        peers = np.setdiff1d(np.flatnonzero(self.edges), index, assume_unique=True)
        size = max(self.edges[index], np.median(self.edges[peers]))
        most = int(np.clip(_PEER_EDGES / size, 2, MOST_PEERS))
        # A shift is held against the stretch before it, and a burst against the whole series.
        stretches = np.searchsorted(self.shifts, peers, "right")
        inside = (stretches == np.searchsorted(self.shifts, index)) | self.by_burst[index]
        in_step = self.phases[peers] == self.phases[index]
        alike = next((peers[each] for each in (inside & in_step, inside) if each.sum() > 1), peers)
        if self.by_burst[index]:  # the second half shows which edges are busy at any time
            return [int(at) for half in (alike, peers) for at in half[:: 1 + len(half) // most]]
        return list(alike[np.abs(alike - index).argsort()[:most]].tolist())
