"""The headings of a group of nodes. `columns` has a row of lanes for each byte of a row."""

from typing import Any

import numpy as np

from rwt.native.floats import WIDTH, floats, load_floats, rint, sqrt
from rwt.native.jit import inlined
from rwt.native.lanes import LANES, counting, load, store
from rwt.walk.draws import subkey
from rwt.walk.flow.rows import ZERO, Group, f32, u64
from rwt.walk.flow.rules import (
    COHESION,
    COHESION_SHIFT,
    CURVES,
    LANE_COLUMNS,
    LEAN,
    LEAN_SHIFT,
    MEAN,
    Rules,
)
from rwt.walk.flow.tally import Tallies, add_to, heading_scale
from rwt.walk.flow.walkers import Nodes

SLACK = 1e-4  # keeps a mean heading of nearly 0 from being stretched to length 1
UNIT = 127  # a heading's length, in the bytes of a row


@inlined
def _level(rules: Rules) -> int:
    """The size of each lane of a heading that is drawn."""
    return round(UNIT / np.sqrt(max(rules.lanes, 1)))  # type: ignore[no-any-return]


@inlined
def start(rules: Rules, key: Any, first_node: Any, group: Group, columns: Any, sums: Any) -> None:
    """Each lane is up or down by a hash of the node, unless every node can have its own axis."""
    first_lane, level = CURVES * rules.digits, _level(rules)
    strength, bits = load_floats(group.strengths, 0), group.running
    for i in range(WIDTH):
        drawn = subkey(key, first_node + u64(i))
        for quarter in range(4):
            bits[quarter * WIDTH + i] = drawn >> u64(16 * quarter)
    for i in range(0, WIDTH, LANES):
        for lane in range(rules.lanes):
            if rules.lanes < rules.nodes:
                is_up = load(bits, (lane >> 4) * WIDTH + i) >> (lane & 15) & 1
                byte = is_up * (2 * level) + (ZERO - level)
            else:
                byte = ((counting() + first_node + i ^ lane) < 1) & UNIT | ZERO
            store(columns, (first_lane + lane) * WIDTH + i, byte)
    for lane in range(rules.lanes):
        heading = load_floats(columns, (first_lane + lane) * WIDTH) - ZERO
        add_to(sums, MEAN + LANE_COLUMNS * lane, strength * heading_scale(rules) * heading)


@inlined
def whole_mean(rules: Rules, iteration: int, before: Tallies, mean: Any) -> Any:
    """Fill in the graph's mean heading, and return what one unit of a row's byte is worth."""
    # Rounding leaves a heading that was drawn a little longer or shorter than the others.
    is_drawn = iteration == 1 and 0 < rules.lanes < rules.nodes
    per_byte = f32(1 / (_level(rules) * np.sqrt(rules.lanes)) if is_drawn else 1 / UNIT)
    for lane in range(rules.lanes):
        mean[lane] = (
            before[MEAN + LANE_COLUMNS * lane] / heading_scale(rules) / rules.arcs * per_byte
        )
    return per_byte


@inlined
def pull(
    rules: Rules, nodes: Nodes, per_byte: Any, mean: Any, old: Any, columns: Any, sums: Any
) -> Any:
    """Turn the neighbours' sum into their mean less the graph's, and tally cohesion and lean."""
    squares = lean = floats(0)
    centre, scale, moves = nodes.strength * ZERO, nodes.per_edge * per_byte, nodes.strength > 0
    for lane in range(u64(rules.lanes)):
        at = (u64(CURVES * rules.digits) + lane) * u64(WIDTH)
        heading = (load_floats(old, at) - ZERO) * per_byte
        towards = (load_floats(columns, at) - centre) * scale - mean[lane]
        towards = towards * moves + heading * (1 - moves)  # a dead end keeps its heading
        store(columns, at, towards)
        store(old, at, heading)
        squares, lean = squares + towards * towards, lean + towards * heading
    cohesion, weight = sqrt(squares), nodes.strength * heading_scale(rules)
    add_to(sums, COHESION, weight * cohesion)
    add_to(sums, LEAN, weight * lean)
    return weight, weight * cohesion * 0.5, lean, 1 / (cohesion + SLACK)


@inlined
def turn(rules: Rules, lane: Any, pulled: Any, old: Any, columns: Any, sums: Any) -> None:
    """Write one lane of the new heading, and tally what the next step and the noise need of it."""
    weight, half_cohesion, lean, stretch = pulled
    at, column = (u64(CURVES * rules.digits) + lane) * u64(WIDTH), lane * u64(LANE_COLUMNS)
    towards, heading = load_floats(columns, at), load_floats(old, at)
    new = towards * stretch
    byte = rint(new * UNIT)
    store(columns, at, byte + ZERO)
    add_to(sums, column + u64(MEAN), weight * byte)
    if rules.lanes < rules.nodes:
        add_to(sums, column + u64(COHESION_SHIFT), half_cohesion * (new * new - heading * heading))
        add_to(sums, column + u64(LEAN_SHIFT), weight * heading * (towards - lean * heading))
