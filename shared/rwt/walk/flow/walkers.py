"""The expected walkers of a group of nodes. `columns` has a row of lanes for each byte of a row."""

from typing import Any, NamedTuple

import numpy as np

from rwt.native.floats import WIDTH, floats, floor, load_floats, maximum, minimum, sqrt
from rwt.native.jit import inlined
from rwt.native.lanes import store
from rwt.walk.flow.rows import f32, u64
from rwt.walk.flow.rules import ALIVE, CURVES, DEGREES, MAX_DIGITS, OPEN, SQUARES, Rules
from rwt.walk.flow.tally import OPEN_SCALE, add_to, walker_scale

STEEPNESS = 3.4  # the root of a Poisson count is near normal with deviation 1/2
NEGLIGIBLE = 1e-15  # smaller chances become 0, before they reach the slow subnormal numbers


class Nodes(NamedTuple):
    low: Any
    strength: Any
    per_edge: Any
    """One over the strength, and 0 at a dead end."""


@inlined
def start(
    rules: Rules, strength: Any, present: Any, no_sink: Any, low: Any, columns: Any, sums: Any
) -> None:
    """A node starts with a walker for each edge."""
    for curve in range(CURVES):
        chance = minimum(maximum(strength - rules.thresholds[curve], 0), 1) * present
        store(no_sink, low * u64(CURVES) + u64(curve * WIDTH), chance)
        add_to(sums, ALIVE + curve, strength * walker_scale(rules))
        _write_digits(rules, curve, strength > 0, columns)


@inlined
def settle(
    rules: Rules, curve: int, nodes: Nodes, scales: Any, no_sink: Any, columns: Any, sums: Any
) -> None:
    """Arrivals at a sink die, and a node with few arrivals is likely to become a sink."""
    arrived, worth = floats(0), f32(1 / 255)
    for digit in range(MAX_DIGITS):
        if digit < rules.digits:
            arrived = arrived + load_floats(columns, (curve * rules.digits + digit) * WIDTH) * worth
            worth *= f32(1 / 256)
    at = nodes.low * u64(CURVES) + u64(curve * WIDTH)
    chance = load_floats(no_sink, at)
    walkers = arrived * chance
    add_to(sums, ALIVE + curve, walkers * walker_scale(rules))
    add_to(sums, OPEN + curve, chance * OPEN_SCALE)
    add_to(sums, DEGREES + curve, walkers * scales[0] * nodes.strength)
    add_to(sums, SQUARES + curve, walkers * scales[1] * walkers)
    _write_digits(rules, curve, minimum(walkers * nodes.per_edge, 1), columns)
    margin = sqrt(arrived) - np.sqrt(f32(rules.thresholds[curve] + 0.5))
    chance = chance * _logistic(margin * STEEPNESS)
    store(no_sink, at, chance * (chance > NEGLIGIBLE))


@inlined
def _write_digits(rules: Rules, curve: int, sent: Any, columns: Any) -> None:
    """255 times a number from 0 to 1, to the nearest last digit."""
    rest = sent * 255 + f32(128) / f32(1 << 8 * rules.digits)
    for digit in range(MAX_DIGITS):
        if digit < rules.digits:
            store(columns, (curve * rules.digits + digit) * WIDTH, floor(rest))
            rest = (rest - floor(rest)) * 256


@inlined
def _logistic(x: Any) -> Any:
    """`1 / (1 + exp(-x))` to within 1e-5. Libraries' `exp` differ in their last bits."""
    y = minimum(maximum(x, -40), 40) * (-1 / 32)
    power = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24))))
    for _ in range(5):
        power = power * power
    return 1 / (1 + power)
