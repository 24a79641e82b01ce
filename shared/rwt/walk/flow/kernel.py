"""The steps of methods `flow` and `expected`, for threads and for workers alike.

`rwt.walk.pseudocode.flow` is the same walk in NumPy. Here nodes are taken `WIDTH` at a time. Their
neighbours' rows are added up and turned into columns, so that each line of `walkers` and
`headings` serves the whole group.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rwt.native.floats import WIDTH, aligned_zeros, load_floats, maximum, transpose
from rwt.native.jit import inlined, kernel
from rwt.walk.draws import subkey
from rwt.walk.flow import headings, walkers
from rwt.walk.flow.rows import (
    LOOK_ARCS,
    RUNNING_ARCS,
    WIDE,
    ZERO,
    Group,
    View,
    gather,
    look_ahead,
    stream_past,
    u64,
)
from rwt.walk.flow.rules import CURVES, HUBS, Rules
from rwt.walk.flow.tally import Tallies, add_to, crowd_scales, hub_scale, move_sums

CACHED_NODES = 200_000  # the rows of more are fetched ahead of their use


class State(NamedTuple):
    """In one process the first two are views of one array, whose halves take turns."""

    earlier: NDArray[np.uint8]
    """1 or 2 x all nodes and `WIDTH` more x bytes: the rows of the step before."""
    later: NDArray[np.uint8]
    """The same for the view's nodes: the rows of this step."""
    no_sink: NDArray[np.float32]
    """Groups x curves x `WIDTH`: the chance that a node is no sink."""
    totals: Tallies
    """Steps x columns, over the whole graph, or only the step before."""


@kernel
def walk_steps(
    rules: Rules, view: View, state: State, steps: Any, nodes: Any, tallies: Tallies
) -> None:
    """Take a range of nodes, which starts a group, through a range of steps, and tally each.

    Several steps at once must cover all nodes, with `state.totals` as their `tallies`.
    """
    size, tally_size = state.later.shape[2], tallies.shape[1]
    notes = aligned_zeros(5 * size).reshape(5, size)
    columns = aligned_zeros(size * WIDTH).reshape(size, WIDTH)
    old = aligned_zeros(size * WIDTH).reshape(size, WIDTH)
    sums = aligned_zeros(2 * tally_size * WIDTH).view(np.float64)
    running = np.empty((RUNNING_ARCS + 2) * WIDE, np.uint16)
    added = aligned_zeros(size * WIDTH).reshape(WIDTH, size)
    group, mean, places = Group(notes[0], added, running, notes[1], notes[2]), notes[3], notes[4]
    for byte in range(size):
        is_heading = byte >= CURVES * rules.digits
        group.centres[byte], group.signs[byte] = (ZERO, 1) if is_heading else (0, -1)
        places[byte] = byte

    for step in range(steps[0], steps[1]):
        run, iteration = divmod(step, rules.iterations + 1)
        before = state.totals[(step - 1) % len(state.totals)]
        earlier = state.earlier[(step + 1) % len(state.earlier)]
        later = state.later[step % len(state.later)]
        per_byte = headings.whole_mean(rules, iteration, before, mean)
        scales = (
            crowd_scales(rules, before, 0),
            crowd_scales(rules, before, 1),
            crowd_scales(rules, before, 2),
        )
        for low in range(u64(nodes[0]), u64(nodes[1]), u64(WIDTH)):
            count, node = min(u64(nodes[1]) - low, u64(WIDTH)), u64(view.first_node) + low
            gather(view, earlier, low, count, group, iteration == 0)
            strength = load_floats(group.strengths, 0)
            add_to(sums, HUBS, strength * strength * hub_scale(rules))
            ahead = _fetch_ahead(rules, view, later, state.no_sink, low, count)
            if iteration == 0:
                present = load_floats(places, 0) < count
                walkers.start(rules, strength, present, state.no_sink, low, columns, sums)
                key = subkey(rules.seed, rules.first_run + run)
                headings.start(rules, key, node, group, columns, sums)
            else:
                for piece in range(u64(0), u64(size), u64(WIDTH)):
                    ahead = look_ahead(view, earlier, ahead)
                    transpose(group.sums, piece, columns, piece * u64(WIDTH))
                    transpose(earlier, node * u64(size) + piece, old, piece * u64(WIDTH))
                here = walkers.Nodes(low, strength, (strength > 0) / maximum(strength, 1e-30))
                for curve in range(CURVES):
                    ahead = look_ahead(view, earlier, ahead)
                    walkers.settle(rules, curve, here, scales[curve], state.no_sink, columns, sums)
                pulled = headings.pull(rules, here, per_byte, mean, old, columns, sums)
                for lane in range(u64(rules.lanes)):
                    ahead = look_ahead(view, earlier, ahead)
                    headings.turn(rules, lane, pulled, old, columns, sums)
            for piece in range(u64(0), u64(size), u64(WIDTH)):
                transpose(columns, piece * u64(WIDTH), later, low * u64(size) + piece)
        move_sums(sums, tallies[step % len(tallies)])


@inlined
def _fetch_ahead(rules: Rules, view: View, later: Any, no_sink: Any, low: Any, count: Any) -> Any:
    """The next group's arcs, for `look_ahead`. Only the rows are left to fill the large cache."""
    if rules.nodes <= CACHED_NODES:
        return u64(0), u64(0), u64(0)
    first, arc, high = u64(view.offsets[low]), u64(view.offsets[low + count]), low + count
    stream_past(view.neighbours, first, min(arc, first + u64(RUNNING_ARCS)))
    if len(view.weights):
        stream_past(view.weights, first, min(arc, first + u64(RUNNING_ARCS)))
    stream_past(view.offsets, low, high)
    stream_past(later, low * u64(WIDTH), high * u64(WIDTH))
    stream_past(no_sink, low * u64(CURVES), high * u64(CURVES))
    next_end = view.offsets[min(high + u64(WIDTH), u64(len(view.offsets) - 1))]
    stop = max(min(next_end, np.int64(arc) + RUNNING_ARCS, len(view.neighbours) - LOOK_ARCS), 0)
    return arc, u64(stop), u64(24 if rules.lanes else 88)
