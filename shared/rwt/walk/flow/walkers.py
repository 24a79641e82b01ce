"""The expected walkers of a group of nodes. `columns` has a row of lanes for each byte of a row."""

from typing import NamedTuple

import numpy as np

from rwt.arrays import Floats, Floats32
from rwt.native.floats import WIDTH, floats, floor, load_floats, maximum, minimum, sqrt
from rwt.native.jit import inlined
from rwt.native.lanes import Vector, f32, store, u64
from rwt.walk.flow.rules import ALIVE, CURVES, DEGREES, MAX_DIGITS, OPEN, SQUARES, Rules
from rwt.walk.flow.tally import OPEN_SCALE, add_to, walker_scale

STEEPNESS = 3.4  # the root of a Poisson count is near normal with deviation 1/2
NEGLIGIBLE = 1e-15  # smaller chances become 0, before they reach the slow subnormal numbers


class Nodes(NamedTuple):
    low: int
    strength: Vector
    per_edge: Vector
    """One over the strength, and 0 at a dead end."""


@inlined
def start(
    rules: Rules,
    strength: Vector,
    present: Vector,
    no_sink: Floats32,
    low: int,
    columns: Floats32,
    sums: Floats,
) -> None:
    """A node starts with a walker for each edge."""
    for curve in range(CURVES):
        chance = minimum(maximum(strength - rules.thresholds[curve], 0), 1) * present
        store(no_sink, low * u64(CURVES) + u64(curve * WIDTH), chance)
        add_to(sums, ALIVE + curve, strength * walker_scale(rules))
        _write_digits(rules, curve, strength > 0, columns)


@inlined
def arrive(
    rules: Rules,
    curve: int,
    nodes: Nodes,
    scales: tuple[float, float],
    no_sink: Floats32,
    columns: Floats32,
    sums: Floats,
) -> Vector:
    """Arrivals at a sink die. Gives how far the arrivals' root lies above the threshold's."""
    arrived, worth = floats(0), f32(1 / 255)
    for digit in range(MAX_DIGITS):
        if digit < rules.digits:
            arrived = arrived + load_floats(columns, (curve * rules.digits + digit) * WIDTH) * worth
            worth *= f32(1 / 256)
    chance = load_floats(no_sink, nodes.low * u64(CURVES) + u64(curve * WIDTH))
    walkers = arrived * chance
    add_to(sums, ALIVE + curve, walkers * walker_scale(rules))
    add_to(sums, OPEN + curve, chance * OPEN_SCALE)
    add_to(sums, DEGREES + curve, walkers * scales[0] * nodes.strength)
    add_to(sums, SQUARES + curve, walkers * scales[1] * walkers)
    _write_digits(rules, curve, minimum(walkers * nodes.per_edge, 1), columns)
    return sqrt(arrived) - np.sqrt(f32(rules.thresholds[curve] + 0.5))  # type: ignore[no-any-return]


@inlined
def sink(margins: tuple[Vector, Vector, Vector], no_sink: Floats32, low: int) -> None:
    """A node with few arrivals is likely to become a sink, by `1 / (1 + exp(-x))`.

    That is computed to within 1e-5, since libraries' `exp` differ in their last bits. The three
    curves go side by side, as each is one long chain of operations.
    """
    a, b, c = _root_of_exp(margins[0]), _root_of_exp(margins[1]), _root_of_exp(margins[2])
    for _ in range(5):
        a, b, c = a * a, b * b, c * c
    powers = a, b, c
    for curve in range(CURVES):
        at = low * u64(CURVES) + u64(curve * WIDTH)
        chance = load_floats(no_sink, at) * (1 / (1 + powers[curve]))
        store(no_sink, at, chance * (chance > NEGLIGIBLE))


@inlined
def _write_digits(rules: Rules, curve: int, sent: Vector, columns: Floats32) -> None:
    """255 times a number from 0 to 1, to the nearest last digit."""
    rest = sent * 255 + f32(128) / f32(1 << 8 * rules.digits)
    for digit in range(MAX_DIGITS):
        if digit < rules.digits:
            store(columns, (curve * rules.digits + digit) * WIDTH, floor(rest))
            rest = (rest - floor(rest)) * 256


@inlined
def _root_of_exp(margin: Vector) -> Vector:
    """The 32nd root of `exp(-STEEPNESS * margin)`."""
    y: Vector = minimum(maximum(margin * STEEPNESS, -40), 40) * (-1 / 32)
    return 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24))))
