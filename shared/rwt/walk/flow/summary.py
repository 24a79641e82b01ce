"""From the tallies of a flow to its record."""

import math

import numpy as np

from rwt.arrays import Floats
from rwt.native.jit import inlined, kernel
from rwt.native.lanes import u64
from rwt.walk.flow.headings import PRODUCT_ROOM, UNIT
from rwt.walk.flow.kernel import Tallies
from rwt.walk.flow.rules import (
    ALIVE,
    CLOSED,
    COHESION,
    COHESION_SHIFT,
    CURVES,
    DEGREES,
    LANE_COLUMNS,
    LEAN,
    LEAN_SHIFT,
    OPEN,
    SQUARES,
    Rules,
    product_shape,
    tally_columns,
    view_rules,
)
from rwt.walk.flow.tally import OPEN_SCALE, crowd_scales, heading_scale, walker_scale
from rwt.walk.flow.wedges import WHOLE, sampled_nodes
from rwt.walk.plan import Plan, Tally
from rwt.walk.record import (
    AS_PLAIN,
    DIRECTION,
    NEAR_ITERATIONS,
    TABLES,
    WEIGHTED_ARCS,
    WEIGHTS,
    layout_of,
)

_PART_OF_VIEW = "", WEIGHTS, DIRECTION, DIRECTION, WEIGHTED_ARCS, WEIGHTED_ARCS
_TABLES = len(TABLES)


def summarise_plan(plan: Plan, tally: Tally) -> bytes:
    """`tally` has a row for each step of each run."""
    options, layout, runs = plan.options, layout_of(plan.options), len(tally) // plan.run_steps
    declared = plan.layers if options.flow_version > 1 else ()
    parts = {name: AS_PLAIN for name in (WEIGHTS, DIRECTION) if name in declared} | plan.labels
    views = np.split(tally.astype(np.float64), len(plan.views), axis=1)
    for (kind, _, _), rules, own in zip(plan.views, view_rules(plan), views, strict=True):
        steps, products = np.split(own, [tally_columns(rules)], axis=1)
        products = products[rules.settled :: rules.steps].reshape(runs, *product_shape(rules))
        curves = np.zeros(layout.curves.itemsize // 8)
        summarise(rules, Tallies(steps.copy(), products.copy()), curves)
        parts[_PART_OF_VIEW[kind]] = parts.get(_PART_OF_VIEW[kind], b"") + curves.tobytes()
    counts = plan.n_nodes, plan.n_edges, (options.runs or runs) if options.flow_version else 0
    return layout.join(counts, parts.pop(""), parts, () if options.flow_version else plan.layers)


@kernel
def summarise(rules: Rules, tallies: Tallies, record: Floats) -> None:
    """Fill a zeroed record of curves (see `rwt.walk.record`) with the mean over the runs."""
    iterations, steps = rules.iterations, tallies.steps
    _termination(rules, steps, record)
    if not (rules.lanes and rules.arcs):
        return
    rest = record[CURVES + _TABLES * CURVES * iterations :]
    for t in range(iterations):
        rest[t] = _mean(rules, steps, t + 1, COHESION)
        rest[iterations + t] = _mean(rules, steps, t + 1, LEAN)
    rest = rest[2 * iterations :]
    if not rules.settled:
        for t in range(iterations):
            rest[t] = _error(rules, steps, t + 1, COHESION_SHIFT, 0)
            rest[iterations + t] = _error(rules, steps, t + 1, LEAN_SHIFT, 0)
            rest[2 * iterations + t] = _error(rules, steps, t + 1, LEAN_SHIFT, -1)
        return
    far, errors = rest[2 * NEAR_ITERATIONS :], rest[2 * NEAR_ITERATIONS + 3 :]
    for row, (column, shift) in enumerate(((COHESION, COHESION_SHIFT), (LEAN, LEAN_SHIFT))):
        for t in range(NEAR_ITERATIONS):
            rest[row * NEAR_ITERATIONS + t] = _mean(rules, steps, t + 1, column)
        for t in range(2):
            errors[2 * row + t] = _error(rules, steps, t + 1, shift, 0)
            far[row] += _mean(rules, steps, rules.settled - t, column) / 2
        errors[4 + row] = _error(rules, steps, rules.settled, shift, 1) / 2
    for run in range(len(tallies.products)):
        agreement, variance = _agreement(rules, tallies.products[run])
        far[2] += agreement / len(tallies.products)
        errors[6] += variance
    errors[6] = math.sqrt(errors[6]) / len(tallies.products)
    record[-1] = steps[1, CLOSED] / WHOLE / sampled_nodes(rules)


@inlined
def _termination(rules: Rules, steps: Floats, record: Floats) -> None:
    table = CURVES * rules.iterations
    for curve in range(CURVES):
        record[curve] = rules.thresholds[curve]
        for t in range(rules.iterations):
            before, after, at = steps[t], steps[t + 1], CURVES + curve * rules.iterations + t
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


@inlined
def _unit(rules: Rules, steps: Floats) -> float:
    """What a cohesion or a lean of 1 adds up to, over all runs."""
    return float(heading_scale(rules)) * rules.arcs * (len(steps) // rules.steps)


@inlined
def _mean(rules: Rules, steps: Floats, iteration: int, column: int) -> float:
    mean = 0.0
    for step in range(iteration, len(steps), rules.steps):
        mean += steps[step, column] / _unit(rules, steps)
    return mean


@inlined
def _error(rules: Rules, steps: Floats, iteration: int, column: int, before: int) -> float:
    """The jackknife's standard error of a number, plus `before` times that of the step before.

    A `SHIFT` column says how far its sum would move without that lane.
    """
    variance = 0.0
    for step in range(iteration, len(steps) * (rules.lanes < rules.nodes), rules.steps):
        total = squares = 0.0
        for at in range(column, steps.shape[1], LANE_COLUMNS):
            shift = steps[step, at] + before * steps[step - 1, at]
            total += shift
            squares += shift * shift
        variance += max(squares * rules.lanes - total * total, 0.0) / (rules.lanes - 1)
    return math.sqrt(variance) / _unit(rules, steps)


@inlined
def _agreement(rules: Rules, products: Floats) -> tuple[float, float]:
    """The mean squared product of two nodes' headings, and its variance by the jackknife."""
    lanes, first = rules.lanes, CURVES * rules.digits
    is_drawn, total, trace = lanes < rules.nodes, 0.0, 0.0
    for lane in range(lanes):
        trace += products[lane, first + lane] / (PRODUCT_ROOM * UNIT**2)
        row, whole = products[lane], 0  # integers can be added several at a time
        for other in range(u64(first + lane), u64(first + lanes)):
            whole += int(_square(row[other]))
        total += 2 * whole - _square(row[first + lane])
    total /= PRODUCT_ROOM
    if not is_drawn:
        return total, 0.0
    sums = squares = 0.0
    for lane in range(lanes):
        own, crossed = products[lane, first + lane], 0.0
        for other in range(lanes):
            crossed += _square(products[min(lane, other), first + max(lane, other)])
        left = max(trace - own / (PRODUCT_ROOM * UNIT**2), 1e-3)
        without = (total - (2 * crossed - _square(own)) / PRODUCT_ROOM) * (trace / left) ** 2
        sums, squares = sums + without, squares + without * without
    variance = max(squares - sums * sums / lanes, 0.0) * (lanes - 1) / lanes
    # Two unrelated headings have a mean squared product of 1 / lanes.
    return (total - trace * trace / lanes) / (1 - 1 / lanes), variance


@inlined
def _square(product: float) -> float:
    """As a whole number, so that the lanes' order makes no difference to a sum of these."""
    return np.rint((product / UNIT**2) ** 2 / PRODUCT_ROOM)  # type: ignore[no-any-return]
