"""The headings of a group of nodes. `columns` has a row of lanes for each byte of a row."""

from typing import NamedTuple

import numpy as np

from rwt.arrays import Bytes, Floats, Floats32
from rwt.native.floats import (
    WIDTH,
    doubles,
    floats,
    load_doubles,
    load_floats,
    rint,
    sqrt,
    whole_product_sum,
)
from rwt.native.jit import inlined
from rwt.native.lanes import LANES, Vector, counting, f32, load, store, u64
from rwt.walk.draws import subkey
from rwt.walk.flow.rows import ZERO, Group
from rwt.walk.flow.rules import (
    COHESION,
    COHESION_SHIFT,
    CURVES,
    LANE_COLUMNS,
    LEAN,
    LEAN_SHIFT,
    MEAN,
    Rules,
    used_bytes,
)
from rwt.walk.flow.tally import add_to, heading_scale
from rwt.walk.flow.walkers import Nodes

UNIT = 127  # a heading's length, in the bytes of a row
MOMENTUM, FIRST_WITH_MOMENTUM = 0.7, 3
# A slack keeps a vector of nearly no length from being stretched to length 1.
PULL_SLACK, HEADING_SLACK = 1e-4, 1e-3
# Terms are rounded to whole multiples of 1 / GRID, so their sum over the lanes is exact. The lanes'
# order, which in a small graph is the nodes' numbering, then makes no difference.
GRID, NO_GRID = 2.0**21, 2.0**100
GRID_SLACK = 5e-3  # the most length that this rounding can hide
PRODUCT_ROOM = 2.0**38


class Pull(NamedTuple):
    """What the later passes over the lanes need of each node's pull."""

    weight: Vector
    half_cohesion: Vector
    lean: Vector
    stretch: Vector
    """Brings the pull to length 1."""


@inlined
def _level(rules: Rules) -> int:
    """The size of each lane of a heading that is drawn."""
    return round(UNIT / np.sqrt(max(rules.lanes, 1)))  # type: ignore[no-any-return]


@inlined
def _place(rules: Rules, lane: int) -> int:
    return (u64(CURVES * rules.digits) + lane) * u64(WIDTH)


@inlined
def start(
    rules: Rules, key: int, first_node: int, group: Group, columns: Floats32, sums: Floats
) -> None:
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
def whole_mean(rules: Rules, iteration: int, before: Floats, mean: Floats32) -> float:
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
    rules: Rules,
    nodes: Nodes,
    per_byte: float,
    mean: Floats32,
    old: Bytes,
    columns: Floats32,
    sums: Floats,
) -> Pull:
    """Turn the neighbours' sum into their mean less the graph's, and tally cohesion and lean."""
    squares = lean = floats(0)
    is_exact = rules.settled > 0 and rules.lanes == rules.nodes
    grid = f32(GRID if is_exact else NO_GRID)
    centre, scale, moves = nodes.strength * ZERO, nodes.per_edge * per_byte, nodes.strength > 0
    for lane in range(u64(rules.lanes)):
        at = _place(rules, lane)
        heading = (load_floats(old, at) - ZERO) * per_byte
        towards = (load_floats(columns, at) - centre) * scale - mean[lane]
        if rules.is_directed:  # a dead end keeps its heading
            towards = towards * moves + heading * (1 - moves)
        store(columns, at, towards)
        squares = squares + rint(towards * grid * towards)
        lean = lean + rint(towards * grid * heading)
    cohesion, lean = sqrt(squares * (1 / grid)), lean * (1 / grid)
    weight = nodes.strength * heading_scale(rules)
    add_to(sums, COHESION, weight * cohesion)
    add_to(sums, LEAN, weight * lean)
    slack = GRID_SLACK if is_exact else PULL_SLACK
    return Pull(weight, weight * cohesion * 0.5, lean, 1 / (cohesion + slack))


@inlined
def tally_noise(
    rules: Rules, pulled: Pull, per_byte: float, old: Bytes, columns: Floats32, sums: Floats
) -> None:
    """How far cohesion and lean would move without each lane."""
    for lane in range(u64(rules.lanes)):
        at, column = _place(rules, lane), lane * u64(LANE_COLUMNS)
        towards, heading = load_floats(columns, at), (load_floats(old, at) - ZERO) * per_byte
        new = towards * pulled.stretch
        shift = pulled.half_cohesion * (new * new - heading * heading)
        add_to(sums, column + u64(COHESION_SHIFT), shift)
        shift = pulled.weight * heading * (towards - pulled.lean * heading)
        add_to(sums, column + u64(LEAN_SHIFT), shift)


@inlined
def add_momentum(rules: Rules, pulled: Pull, older: Bytes, columns: Floats32) -> Vector:
    """Overshoot the pull, away from the heading of two iterations ago. Gives the new stretch."""
    squares, stretch = floats(0), pulled.stretch * (1 + MOMENTUM)
    for lane in range(u64(rules.lanes)):
        at = _place(rules, lane)
        behind = (load_floats(older, at) - ZERO) * (MOMENTUM / UNIT)
        new = load_floats(columns, at) * stretch - behind
        store(columns, at, new)
        squares = squares + rint(new * GRID * new)
    return 1 / (sqrt(squares * (1 / GRID)) + HEADING_SLACK)  # type: ignore[no-any-return]


@inlined
def turn(
    rules: Rules, lane: int, weight: Vector, stretch: Vector, columns: Floats32, sums: Floats
) -> None:
    """Write one lane of the new heading, and tally it for the graph's mean."""
    byte = rint(load_floats(columns, _place(rules, lane)) * stretch * UNIT)
    store(columns, _place(rules, lane), byte + ZERO)
    add_to(sums, lane * u64(LANE_COLUMNS) + u64(MEAN), weight * byte)


@inlined
def add_products(
    rules: Rules, rows: Bytes, low: int, group: Group, copies: Floats, products: Floats
) -> None:
    """Add each heading's outer product with itself, weighted by strength, in whole numbers.

    Only the upper triangle is sure to be filled. `copies` is room for squares of `WIDTH` nodes by
    `WIDTH` bytes: one for the piece in hand, weighted, and then one for each piece of the rows.
    """
    size, first_lane = u64(rows.shape[1]), u64(CURVES * rules.digits)
    for piece in range(u64(0), u64(used_bytes(rules)), u64(WIDTH)):
        for i in range(u64(WIDTH)):
            own = load_doubles(rows, (low + i) * size + piece) - ZERO
            weight = np.rint(group.strengths[i] * (PRODUCT_ROOM / rules.arcs))
            store(copies, i * u64(WIDTH), own * weight)
            store(copies, _copy_of(piece, i), own)
        lanes = min(piece + u64(WIDTH) - first_lane, u64(rules.lanes))
        for a in range(u64(0), lanes, u64(2)):  # two lanes share each load; an odd one goes twice
            b = min(a + u64(1), lanes - u64(1))
            total_a = load_doubles(products, a * size + piece)
            total_b = load_doubles(products, b * size + piece)
            for i in range(u64(WIDTH)):
                weighted = load_doubles(copies, i * u64(WIDTH))
                own_a, own_b = (
                    copies[_copy_of(first_lane + a, i)],
                    copies[_copy_of(first_lane + b, i)],
                )
                total_a = whole_product_sum(weighted, doubles(own_a), total_a)
                total_b = whole_product_sum(weighted, doubles(own_b), total_b)
            store(products, a * size + piece, total_a)
            store(products, b * size + piece, total_b)


@inlined
def _copy_of(byte: int, node: int) -> int:
    """The place in `copies` of a byte of a node's row."""
    square, within = byte // u64(WIDTH) + u64(1), byte % u64(WIDTH)
    return square * u64(WIDTH * WIDTH) + within + node * u64(WIDTH)
