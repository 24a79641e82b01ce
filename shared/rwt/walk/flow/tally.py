"""A step's sums over the nodes, and the curves that they give.

Each term is scaled and rounded to a whole number, and all sums stay below 2**53. So they are exact,
whatever the order of the nodes and however threads and shards share them out.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rwt.native.floats import WIDTH, doubles, load_doubles, rint
from rwt.native.jit import inlined, kernel
from rwt.native.lanes import store
from rwt.walk.flow.rules import (
    ALIVE,
    COHESION,
    COHESION_SHIFT,
    CURVES,
    DEGREES,
    HUBS,
    LANE_COLUMNS,
    LEAN,
    LEAN_SHIFT,
    OPEN,
    SQUARES,
    Rules,
)

ROOM = 2.0**50
OPEN_SCALE = 2.0**20
Tallies = NDArray[np.float64]


@inlined
def add_to(sums: Any, column: int, terms: Any) -> None:
    """`sums` has `WIDTH` partial sums for each column."""
    store(sums, column * WIDTH, load_doubles(sums, column * WIDTH) + rint(terms))


@inlined
def move_sums(sums: Any, tally: Tallies) -> None:
    """Add the partial sums to a tally, and clear them."""
    for column in range(np.uint64(len(tally))):
        first, total = column * np.uint64(WIDTH), 0.0
        for i in range(np.uint64(WIDTH)):
            total += sums[first + i]
        tally[column] += total
        store(sums, first, doubles(0))


@inlined
def walker_scale(rules: Rules) -> Any:
    return np.float32(ROOM / rules.arcs)


@inlined
def heading_scale(rules: Rules) -> Any:
    return np.float32(ROOM / 128 / rules.arcs)


@inlined
def hub_scale(rules: Rules) -> Any:
    return np.float32(ROOM / rules.arcs / rules.arcs)


@inlined
def crowd_scales(rules: Rules, before: Tallies, curve: int) -> tuple[Any, Any]:
    """For `DEGREES` and `SQUARES`: as fine as the walkers left by the step before allow."""
    most = (before[HUBS] + rules.nodes) / hub_scale(rules)
    alive = max((before[ALIVE + curve] + rules.nodes) / walker_scale(rules), 1e-9)
    return (
        np.float32(ROOM / min(most, alive * math.sqrt(most))),
        np.float32(ROOM / min(most, alive * alive)),
    )


@kernel
def summarise(rules: Rules, tallies: Tallies, record: NDArray[np.float64]) -> None:
    """Fill a zeroed record of curves (see `rwt.walk.record`) with the mean over the runs."""
    iterations, runs = rules.iterations, len(tallies) // (rules.iterations + 1)
    table = CURVES * iterations
    for curve in range(CURVES):
        record[curve] = rules.thresholds[curve]
        for t in range(iterations):
            before, after, at = tallies[t], tallies[t + 1], CURVES + curve * iterations + t
            was, left = before[ALIVE + curve], after[ALIVE + curve]
            record[at] = max(1 - left / was, 0.0) if was else 1.0
            if rules.nodes:
                record[at + 2 * table] = 1 - after[OPEN + curve] / (OPEN_SCALE * rules.nodes)
            if left:
                walkers = left / walker_scale(rules)
                for_degrees, for_squares = crowd_scales(rules, before, curve)
                record[at + 3 * table] = after[DEGREES + curve] / for_degrees / walkers
                squares = after[SQUARES + curve] / for_squares
                record[at + 4 * table] = min(squares / (walkers * walkers), 1.0)
    if not rules.lanes:
        return
    whole = float(heading_scale(rules)) * rules.arcs * runs
    for t in range(iterations):
        at = CURVES + 5 * table + t
        for step in range(t + 1, len(tallies), iterations + 1):
            before, after = tallies[step - 1], tallies[step]
            record[at] += after[COHESION] / whole
            record[at + iterations] += after[LEAN] / whole
            if rules.lanes < rules.nodes:
                record[at + 2 * iterations] += _variance(rules, after, before, COHESION_SHIFT, 0)
                record[at + 3 * iterations] += _variance(rules, after, before, LEAN_SHIFT, 0)
                record[at + 4 * iterations] += _variance(rules, after, before, LEAN_SHIFT, 1)
        for row in range(2, 5):
            record[at + row * iterations] = math.sqrt(record[at + row * iterations]) / whole


@inlined
def _variance(
    rules: Rules, after: Tallies, before: Tallies, column: int, less_before: int
) -> float:
    """The jackknife's: a `SHIFT` column says how far its sum would move without that lane."""
    total = squares = 0.0
    for lane in range(rules.lanes):
        at = column + LANE_COLUMNS * lane
        shift = after[at] - less_before * before[at]
        total += shift
        squares += shift * shift
    return max(squares * rules.lanes - total * total, 0.0) / (rules.lanes - 1)
