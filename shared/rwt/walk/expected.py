"""Method `expected`: the profile's curves without sampling.

A node carries its expected walkers and the chance that it is not a sink. One iteration is

    arrivals[j] = sum(walkers[i] / degree[i] for each neighbour i)
    walkers = living * arrivals
    living *= P(Poisson(arrivals) > threshold)

The kernel uses only operations that IEEE 754 rounds exactly, so every machine gives the same bits.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rwt.graph import Graph
from rwt.methods import profile_thresholds
from rwt.native.jit import inlined, kernel
from rwt.options import WalkOptions
from rwt.signatures import TABLES, Signature

_CURVES = 3
_STEEPNESS = 3.4  # the root of a Poisson count is near normal with deviation 1/2
_NEGLIGIBLE = 1e-15  # smaller chances become 0, before they reach the slow subnormal numbers
u64 = np.uint64


def expected_signatures(graphs: Sequence[Graph], options: WalkOptions) -> list[Signature]:
    """The graphs' signatures, from one call of the kernel. No graph affects another's."""
    if not graphs:
        return []
    connected = np.array([graph.n_connected for graph in graphs])
    edges = [graph.n_edges for graph in graphs]
    thresholds = profile_thresholds(np.array(edges), connected)
    tables = np.zeros((len(TABLES), len(graphs), _CURVES, options.iterations))
    rates, spread, sinks, degree, crowding = tables
    walked = [graph.connected() for graph in graphs]
    offsets = _joined([graph.offsets for graph in walked])
    neighbours = _joined([graph.neighbours for graph in walked])
    work = np.empty((2, _CURVES, connected.max()))
    sent = np.empty((connected.max(), _CURVES), np.float32)
    _walk_all(connected, offsets, neighbours, thresholds, work[0], work[1], sent, tables)
    return [
        Signature(
            rates[i], spread[i], sinks[i], degree[i], crowding[i],
            thresholds[i], 0, graph.n_nodes, edges[i], options,
        )
        for i, graph in enumerate(graphs)
    ]  # fmt: skip


def _joined(parts: list[NDArray[np.integer]]) -> NDArray[np.integer]:
    """Read-only, so that the kernel is compiled once. A lone graph isn't copied."""
    whole = np.concatenate(parts) if len(parts) > 1 else parts[0].view()
    whole.setflags(write=False)
    return whole


@inlined
def _logistic(x: float) -> float:
    """`1 / (1 + exp(-x))` to within 1e-5, in a form that becomes vector instructions."""
    y = min(max(x, -40.0), 40.0) * (-1 / 32)
    power = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24))))
    for _ in range(5):
        power *= power
    return 1 / (1 + power)


@kernel
def _walk_all(
    connected: NDArray[np.int64],
    offsets: NDArray[np.integer],
    neighbours: NDArray[np.integer],
    thresholds: NDArray[np.float64],
    living: NDArray[np.float64],
    arrivals: NDArray[np.float64],
    sent: NDArray[np.float32],
    tables: NDArray[np.float64],
) -> None:
    """The graphs' arrays lie end to end. `sent[i]` is what node `i` sends along each edge."""
    rates, sinks, walker_degree, crowding = tables[0], tables[2], tables[3], tables[4]
    first_node = first_edge = u64(0)
    for graph in range(len(connected)):
        n = u64(connected[graph])
        ends = offsets[first_node:]
        for i in range(n):
            degree = ends[i + 1] - ends[i]
            for curve in range(_CURVES):
                living[curve, i] = min(max(degree - thresholds[graph, curve], 0.0), 1.0)
                sent[i, curve] = 1.0

        for iteration in range(rates.shape[2]):
            for i in range(n):
                low = middle = high = 0.0
                for edge in range(u64(ends[i]), u64(ends[i + 1])):
                    neighbour = np.uint32(neighbours[first_edge + edge])
                    low += sent[neighbour, 0]
                    middle += sent[neighbour, 1]
                    high += sent[neighbour, 2]
                arrivals[0, i], arrivals[1, i], arrivals[2, i] = low, middle, high

            for curve in range(_CURVES):
                moved = deaths = dead_nodes = survivors = degrees = squares = 0.0
                for i in range(n):
                    alive, arrived = living[curve, i], arrivals[curve, i]
                    moved += arrived
                    deaths += (1 - alive) * arrived
                    dead_nodes += 1 - alive
                    walkers, degree = alive * arrived, ends[i + 1] - ends[i]
                    survivors += walkers
                    degrees += walkers * degree
                    squares += walkers * walkers
                    sent[i, curve] = walkers / degree
                rates[graph, curve, iteration] = deaths / moved if moved > 0 else 1.0
                sinks[graph, curve, iteration] = dead_nodes / max(n, u64(1))
                if survivors > 0:
                    walker_degree[graph, curve, iteration] = degrees / survivors
                    crowding[graph, curve, iteration] = min(squares / (survivors * survivors), 1.0)

                root = np.sqrt(thresholds[graph, curve] + 0.5)
                for i in range(n):
                    above = _logistic(_STEEPNESS * (np.sqrt(arrivals[curve, i]) - root))
                    alive = living[curve, i] * above
                    living[curve, i] = alive if alive > _NEGLIGIBLE else 0.0

        first_edge += u64(ends[n])
        first_node += n + u64(1)
