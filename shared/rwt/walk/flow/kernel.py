"""The steps of methods `flow` and `expected`, for threads and for workers alike.

`rwt.walk.pseudocode.flow` is the same walk in NumPy. Here nodes are taken `WIDTH` at a time. Their
neighbours' rows are added up and turned into columns, so that each line of `walkers` and
`headings` serves the whole group.
"""

from typing import NamedTuple

import numpy as np

from rwt.arrays import Bytes, Floats, Floats32
from rwt.native.floats import (
    WIDTH,
    aligned_bytes,
    aligned_zeros,
    bytes_to_columns,
    bytes_to_rows,
    floats_to_columns,
    load_floats,
    maximum,
)
from rwt.native.jit import inlined, kernel, share_with_kernels
from rwt.native.lanes import frozen, u64
from rwt.walk.draws import subkey
from rwt.walk.flow import headings, walkers
from rwt.walk.flow.rows import (
    LOOK_ARCS,
    RUNNING_ARCS,
    WIDE,
    ZERO,
    Ahead,
    Group,
    View,
    gather,
    look_ahead,
    stream_past,
)
from rwt.walk.flow.rules import CURVES, HUBS, Rules, row_bytes, tally_columns, used_bytes
from rwt.walk.flow.tally import add_to, crowd_scales, hub_scale, move_sums

Range = tuple[int, int]
CACHED_NODES = 200_000  # the rows of more are fetched ahead of their use


class State(NamedTuple):
    """In one process the first two are views of one array, whose halves take turns."""

    earlier: Bytes
    """1 or 2 x all nodes and `WIDTH` more x bytes: the rows of the step before."""
    later: Bytes
    """The same for the view's nodes: the rows of this step, over those of two steps ago."""
    no_sink: Floats32
    """Groups x curves x `WIDTH`: the chance that a node is no sink."""
    totals: Floats
    """Steps x columns, over the whole graph, or only the step before."""


class Tallies(NamedTuple):
    """What a range of nodes adds to. Each array has a row for every step or run, or only one."""

    steps: Floats
    products: Floats
    """Runs x `product_shape`."""


def new_state(rules: Rules, totals: Floats) -> State:
    """For all nodes, in one process. Called from Python, it gets huge pages, which are quicker."""
    groups = rules.nodes // WIDTH + 1
    rows = aligned_bytes(2 * groups * WIDTH * row_bytes(rules)).reshape(2, groups * WIDTH, -1)
    return State(frozen(rows), rows, np.empty((groups, CURVES, WIDTH), np.float32), totals)


class Scratch(NamedTuple):
    """Working space for one group. The first three are a row's bytes x `WIDTH`."""

    columns: Floats32
    old: Bytes
    older: Bytes
    sums: Floats
    """`WIDTH` partial sums for each column of the tally. They are 0 between steps."""
    copies: Floats
    mean: Floats32
    places: Floats32
    """0, 1, 2 and so on."""
    group: Group


def new_scratch(rules: Rules) -> Scratch:
    """It also serves rules with fewer lanes."""
    size, tally_size = row_bytes(rules), tally_columns(rules)
    notes = aligned_zeros(5 * size).reshape(5, size)
    tables = aligned_zeros(2 * size * WIDTH).reshape(2, size, WIDTH)
    olds = aligned_bytes(2 * size * WIDTH).reshape(2, size, WIDTH)
    wide = aligned_zeros(2 * (tally_size + size + WIDTH) * WIDTH).view(np.float64)
    sums, copies = wide[: tally_size * WIDTH], wide[tally_size * WIDTH :]
    running = aligned_bytes(2 * (RUNNING_ARCS + 2) * WIDE).view(np.uint16)
    group = Group(notes[0], tables[1], running, notes[1], notes[2])
    scratch = Scratch(tables[0], olds[0], olds[1], sums, copies, notes[3], notes[4], group)
    for byte in range(size):
        is_heading = byte >= CURVES * rules.digits
        group.centres[byte], group.signs[byte] = (ZERO, 1) if is_heading else (0, -1)
        scratch.places[byte] = byte
    return scratch


share_with_kernels(new_state, new_scratch)


@kernel
def walk_range(
    rules: Rules, view: View, state: State, step: int, nodes: Range, tallies: Tallies
) -> None:
    """Take a range of nodes, which starts a group, through one step, and tally it."""
    walk_step(rules, view, state, step, nodes, tallies, new_scratch(rules))


@inlined
def walk_step(
    rules: Rules,
    view: View,
    state: State,
    step: int,
    nodes: Range,
    tallies: Tallies,
    scratch: Scratch,
) -> None:
    columns, old, older, sums, copies, mean, places, group = scratch
    run, iteration = divmod(step, rules.steps)
    has_momentum = rules.settled > 0 and iteration >= headings.FIRST_WITH_MOMENTUM
    has_walkers = iteration <= rules.iterations
    is_scored = not rules.settled or iteration <= 2 or 0 <= rules.settled - iteration < 2
    has_noise = is_scored and rules.lanes < rules.nodes
    before = state.totals[(step - 1) % len(state.totals)]
    earlier = state.earlier[(step + 1) % len(state.earlier)]
    later = state.later[step % len(state.later)]
    size, used = u64(later.shape[1]), u64(used_bytes(rules))
    gathered = group.sums[: later.shape[1]].reshape(WIDTH, later.shape[1])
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
            for piece in range(u64(0), used, u64(WIDTH)):
                ahead = look_ahead(view, earlier, ahead)
                floats_to_columns(gathered, piece, columns, piece * u64(WIDTH))
                bytes_to_columns(earlier, node * size + piece, old, piece * u64(WIDTH))
                if has_momentum:
                    bytes_to_columns(later, low * size + piece, older, piece * u64(WIDTH))
            here = walkers.Nodes(low, strength, (strength > 0) / maximum(strength, 1e-30))
            margins = strength, strength, strength
            if has_walkers:
                margins = (
                    walkers.arrive(rules, 0, here, scales[0], state.no_sink, columns, sums),
                    walkers.arrive(rules, 1, here, scales[1], state.no_sink, columns, sums),
                    walkers.arrive(rules, 2, here, scales[2], state.no_sink, columns, sums),
                )
            ahead = look_ahead(view, earlier, look_ahead(view, earlier, ahead))
            pulled = headings.pull(rules, here, per_byte, mean, old, columns, sums)
            ahead, stretch = look_ahead(view, earlier, ahead), pulled.stretch
            if iteration < rules.iterations:
                walkers.sink(margins, state.no_sink, low)
            ahead = look_ahead(view, earlier, ahead)
            if has_noise:
                headings.tally_noise(rules, pulled, per_byte, old, columns, sums)
            if has_momentum:
                stretch = headings.add_momentum(rules, pulled, older, columns)
            for lane in range(u64(rules.lanes)):
                ahead = look_ahead(view, earlier, ahead)
                headings.turn(rules, lane, pulled.weight, stretch, columns, sums)
        for piece in range(u64(0), used, u64(WIDTH)):
            bytes_to_rows(columns, piece * u64(WIDTH), later, low * size + piece)
        if iteration and iteration == rules.settled:
            products = tallies.products[run % len(tallies.products)]
            headings.add_products(rules, later, low, group, copies, products)
    move_sums(sums, tallies.steps[step % len(tallies.steps)], has_noise)


@inlined
def _fetch_ahead(
    rules: Rules, view: View, later: Bytes, no_sink: Floats32, low: int, count: int
) -> Ahead:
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
