"""What is settled about a walk before it starts."""

import math
from collections.abc import Callable

import msgspec
import numpy as np
from numpy.typing import NDArray

from rwt.options import WalkOptions

Tally = NDArray[np.int64]
"""A step's sums over the nodes, in a shape that the method chooses."""
Progress = Callable[[int, int], None]
"""Called with the work done and the work in all."""


class Plan(msgspec.Struct, frozen=True, kw_only=True):
    """All that a shard needs to know of the whole graph. It travels as JSON."""

    options: WalkOptions
    n_nodes: int
    n_connected: int
    n_edges: int
    runs: int
    first_run: int = 0
    steps: int
    """A run has one for each iteration, and a step 0 that only sends the walkers off."""
    work: int
    """The size of a step, in moves of a walker or reads of a row."""
    ignored: tuple[str, ...] = ()
    """The layers that the graph has and the method doesn't walk."""

    thresholds: tuple[float, ...] = ()
    """For a sampled walk: ascending, one for each curve."""

    lanes: int = 0
    """This and the rest are for a flow. Each is 0 or empty if that part isn't walked."""
    mean_weight: float = 0.0
    directed_arcs: int = 0
    label_counts: bytes = b""

    @property
    def curves(self) -> int:
        return len(self.thresholds)


def degree_thresholds(arcs: int, nodes: int) -> tuple[float, float, float]:
    """Three ascending thresholds from the mean degree of the nodes that have an edge.

    >>> degree_thresholds(arcs=90, nodes=10)
    (1.0, 4.0, 8.0)
    """
    d = max(arcs / max(nodes, 1), 1.0)
    return (d - 1) / 8, max((d - 1) / 2, d - 2 * math.sqrt(d)), d - 1
