"""What is settled about a walk before it starts."""

from collections.abc import Callable

import msgspec

from rwt.arrays import Ints
from rwt.options import WalkOptions

Tally = Ints
"""A step's sums over the nodes, in a shape that the method chooses."""
Progress = Callable[[int, int], None]
"""Called with the work done and the work in all."""


class Plan(msgspec.Struct, frozen=True, kw_only=True):
    """All that a shard needs to know of the whole graph. It travels as JSON."""

    options: WalkOptions
    n_nodes: int
    n_connected: int
    n_edges: int
    layers: tuple[str, ...]
    """The layers that the graph declares."""
    runs: int = 1
    first_run: int = 0
    run_steps: int
    """A run has one for each iteration, and a step 0 that only sends the walkers off."""
    steps: int
    work: int
    """The size of a step, in moves of a walker or reads of a row."""

    thresholds: tuple[float, ...] = ()
    """For a sampled walk: ascending, one for each curve."""

    views: tuple[tuple[int, int, float], ...] = ()
    """For a flow: the kind of each view that is walked, its arcs, and their mean weight."""
    labels: dict[str, bytes] = {}
    """For a flow: the finished parts of the record that labels give."""

    @property
    def curves(self) -> int:
        return len(self.thresholds)
