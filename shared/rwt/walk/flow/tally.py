"""A step's sums over the nodes.

Each term is scaled and rounded to a whole number, and all sums stay below 2**53. So they are exact,
whatever the order of the nodes and however threads and shards share them out.
"""

import math

from rwt.arrays import Floats
from rwt.native.floats import WIDTH, doubles, load_doubles, rint, whole_sum
from rwt.native.jit import inlined, share_with_kernels
from rwt.native.lanes import Vector, f32, store, u64
from rwt.walk.flow import rules as sizes
from rwt.walk.flow.rules import ALIVE, HUBS, LANE_COLUMNS, MEAN, Rules

ROOM = 2.0**50
OPEN_SCALE = 2.0**20
share_with_kernels(
    *(sizes.rules_for, sizes.degree_thresholds, sizes.heading_lanes, sizes.settling_iterations),
    *(sizes.used_bytes, sizes.row_bytes, sizes.tally_columns, sizes.product_shape),
    *(sizes.view_columns, sizes.step_work),
)


@inlined
def add_to(sums: Floats, column: int, terms: Vector) -> None:
    """`sums` has `WIDTH` partial sums for each column."""
    store(sums, column * WIDTH, load_doubles(sums, column * WIDTH) + rint(terms))


@inlined
def move_sums(sums: Floats, tally: Floats, has_noise: bool) -> None:
    """Add the partial sums to a tally, and clear them. Without noise, the `SHIFT`s are all 0."""
    column = u64(0)
    while column < u64(len(tally)):
        tally[column] += whole_sum(load_doubles(sums, column * u64(WIDTH)))
        store(sums, column * u64(WIDTH), doubles(0))
        column += u64(1 if has_noise or column < MEAN else LANE_COLUMNS)


@inlined
def walker_scale(rules: Rules) -> float:
    return f32(ROOM / rules.arcs)


@inlined
def heading_scale(rules: Rules) -> float:
    return f32(ROOM / 128 / rules.arcs)


@inlined
def hub_scale(rules: Rules) -> float:
    return f32(ROOM / rules.arcs / rules.arcs)


@inlined
def crowd_scales(rules: Rules, before: Floats, curve: int) -> tuple[float, float]:
    """For `DEGREES` and `SQUARES`: as fine as the walkers left by the step before allow."""
    most = (before[HUBS] + rules.nodes) / hub_scale(rules)
    alive = max((before[ALIVE + curve] + rules.nodes) / walker_scale(rules), 1e-9)
    return (
        f32(ROOM / min(most, alive * math.sqrt(most))),
        f32(ROOM / min(most, alive * alive)),
    )
