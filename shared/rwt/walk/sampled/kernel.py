"""One step of the walk over a range of nodes, for threads and for workers alike.

The paper's loop asks of each walker whether its target is a sink. Here a sender only counts
arrivals, and the next step settles the deaths of each node, so no sender needs remote state.

All curves share their walkers. Thresholds ascend, so a walker that is alive on one curve is alive
on all earlier curves. Cohort `c` is the walkers that are alive on curves 0 to `c` and no others.
Each walker moves once, with its cohort.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rwt.arrays import Bytes, Floats, Ints, Ints32
from rwt.native.jit import inlined, kernel
from rwt.native.lanes import (
    LANES,
    counting,
    load,
    lowest_bit,
    nonzero_bits,
    prefetch,
    rarely,
    store,
    total,
    u64,
    widen,
)
from rwt.walk.draws import first_walkers, next_walkers, node_words, pick_neighbours, subkey
from rwt.walk.plan import Plan, Tally
from rwt.walk.sampled.counters import CARRY, Outbox, arrive
from rwt.walk.sampled.sizes import ALIVE, DEGREES, SINKS, SQUARES

BLOCK_NODES = 1024
EDGES_AHEAD = 1024
BATCH_WALKERS = 2048  # this many edges are drawn before any is followed
# In a node's state, bit `c` says that the node is no sink on curve `c`, and `ROUNDS_UP << c`
# says that the node rounds that curve's threshold up.
ROUNDS_UP = 16


class Nodes(NamedTuple):
    """A shard's nodes. Rows of `states` and `inbox` are padded to a multiple of `LANES`."""

    first: int
    offsets: Ints
    neighbours: Ints32
    states: Bytes
    """Runs x nodes."""
    inbox: Bytes
    """Senders x cohorts x runs x nodes. A step leaves the inbox zero."""
    carries: Ints
    """The inbox's carries, ascending, each as `(run * nodes + node) * cohorts + cohort`."""


class Step(NamedTuple):
    number: int
    is_last: bool
    thresholds: Floats
    seed: int
    first_run: int


class _Block(NamedTuple):
    """Working rows for the current block of nodes."""

    degrees: NDArray[np.uint32]
    arrived: NDArray[np.uint32]
    """Arrivals that were alive on the current curve."""
    moved: NDArray[np.uint32]
    """Survivors on later curves, which have left with their own cohorts."""
    movers: NDArray[np.uint32]
    occupied: NDArray[np.uint64]
    """A bit for each node that has movers."""
    words: NDArray[np.uint32]
    salts: NDArray[np.uint32]
    edges: NDArray[np.uint64]


def padded(nodes: int) -> int:
    """The length of a row that has a byte for each node."""
    return -(-nodes // LANES) * LANES


def describe_step(plan: Plan, number: int, skipped_runs: int = 0) -> Step:
    is_last, first_run = number == plan.steps - 1, plan.first_run + skipped_runs
    return Step(number, is_last, np.array(plan.thresholds), plan.options.seed, first_run)


@kernel
def step_nodes(nodes: Nodes, start: int, stop: int, step: Step, out: Outbox, tally: Tally) -> None:
    """Settle the arrivals at nodes `start` to `stop`, add to the tally, and move the survivors.

    `start` is a multiple of `LANES`, and so is `stop` unless it is the shard's end.
    """
    _, curves, runs, width = nodes.inbox.shape
    rows = np.empty((6, BLOCK_NODES), np.uint32)
    wide = np.empty((2, BATCH_WALKERS + LANES), np.uint64)
    block = _Block(rows[0], rows[1], rows[2], rows[3], wide[0], rows[4], rows[5], wide[1])
    carry = 0
    for run in range(runs):
        run_key = subkey(subkey(step.seed, 0), step.first_run + run)
        for low in range(start, stop, BLOCK_NODES):
            size, here = min(BLOCK_NODES, stop - low), run * width + low
            if run == 0 or stop - start > BLOCK_NODES:
                for i in range(u64(size)):
                    node = u64(low) + i
                    block.degrees[i] = nodes.offsets[node + u64(1)] - nodes.offsets[node]
            if step.number == 0:
                _round_thresholds(nodes, low, size, here, step.thresholds, subkey(run_key, 0))
            any_state = counting() & 0
            for i in range(0, size, LANES):
                # A node starts with a walker for each edge.
                store(block.arrived, i, load(block.degrees, i) * int(step.number == 0))
                store(block.moved, i, 0)
                any_state = any_state | load(nodes.states, here + i)
            while carry < len(nodes.carries) and nodes.carries[carry] < here * curves:
                carry += 1
            for curve in range(curves - 1, -1, -1):
                _collect(nodes, size, here, curve, carry, block)
                if not nonzero_bits(any_state & 1 << curve):
                    tally[run, curve, SINKS] += size
                    continue
                _settle(nodes, size, here, curve, step.thresholds[curve], block, tally[run, curve])
                if not step.is_last and _has_movers(block, size):
                    key = subkey(run_key, 1 + step.number * curves + curve)
                    _move(nodes, low, size, key, block, out, curve, run)


@inlined
def _round_thresholds(
    nodes: Nodes, low: int, size: int, here: int, thresholds: Floats, key: int
) -> None:
    """Once a run, each node rounds a threshold up with a probability equal to its fraction."""
    for i in range(0, size, LANES):
        # One draw serves all curves, which keeps a node's thresholds ascending.
        draws = node_words(key, nodes.first + low + i)[0]
        state = (counting() + i < size) & (ROUNDS_UP - 1)
        for curve in range(len(thresholds)):
            fraction = thresholds[curve] - np.floor(thresholds[curve])
            state = state | (draws < u64(fraction * 2.0**32)) & (ROUNDS_UP << curve)
        store(nodes.states, here + i, state)


@inlined
def _collect(nodes: Nodes, size: int, here: int, cohort: int, carry: int, block: _Block) -> None:
    """Add a cohort's arrivals to those of the later cohorts, and empty its counters."""
    senders, cohorts, runs, width = nodes.inbox.shape
    for sender in range(senders):
        at = (sender * cohorts + cohort) * runs * width + here
        for i in range(0, size, LANES):
            store(block.arrived, i, load(block.arrived, i) + load(nodes.inbox, at + i))
            store(nodes.inbox, at + i, 0)
    while carry < len(nodes.carries) and nodes.carries[carry] < (here + size) * cohorts:
        position = np.uint32(nodes.carries[carry] - here * cohorts)
        node, carried_cohort = divmod(position, np.uint32(cohorts))
        block.arrived[node] += CARRY * (carried_cohort == cohort)
        carry += 1


@inlined
def _settle(
    nodes: Nodes, size: int, here: int, curve: int, threshold: float, block: _Block, tally: Tally
) -> None:
    """Arrivals at a sink die, and a node left with at most its threshold becomes a sink."""
    is_open, floor = 1 << curve, int(min(threshold, 2.0**32 - 2))
    alive = degrees = squares = widen(0)
    still_open, occupied = counting() & 0, u64(0)
    for i in range(0, size, LANES):
        state = load(nodes.states, here + i)
        walkers = load(block.arrived, i) & (state & is_open > 0)
        stays_open = walkers > ((state & (ROUNDS_UP << curve) > 0) & 1) + floor
        store(nodes.states, here + i, state & (stays_open | ~is_open))
        movers = walkers - load(block.moved, i)
        store(block.movers, i, movers)
        store(block.moved, i, walkers)
        alive, still_open = alive + widen(walkers), still_open + (stays_open & 1)
        degrees = degrees + widen(walkers) * load(block.degrees, i)
        squares = squares + widen(walkers) * walkers
        occupied = (occupied if i & 63 else u64(0)) | nonzero_bits(movers) << u64(i & 63)
        block.occupied[u64(i >> 6)] = occupied
    tally[ALIVE] += total(alive)
    tally[SINKS] += size - total(widen(still_open))
    tally[DEGREES] += total(degrees)
    tally[SQUARES] += total(squares)


@inlined
def _has_movers(block: _Block, size: int) -> bool:
    occupied = u64(0)
    for group in range(u64((size + 63) >> 6)):
        occupied |= block.occupied[group]
    return bool(occupied)


@inlined
def _move(
    nodes: Nodes, low: int, size: int, key: int, block: _Block, out: Outbox, cohort: int, run: int
) -> None:
    """Each walker takes a uniformly chosen edge.

    Edges are drawn `LANES` at a time, and the next node overwrites those that weren't needed.
    After each full draw, as many earlier edges are followed: waiting for memory then overlaps
    with hashing, and the loop has one hard branch a node.
    """
    _, runs, width = out.counts.shape
    row, edges = u64((cohort * runs + run) * width), block.edges
    for i in range(0, size, LANES):
        words, salts = node_words(key, nodes.first + low + i)
        store(block.words, i, words)
        store(block.salts, i, salts)
    done = filled = u64(0)
    for group in range(u64((size + 63) >> 6)):
        occupied = block.occupied[group]
        while occupied:
            at = group * u64(64) + lowest_bit(occupied)
            occupied &= occupied - u64(1)
            first_edge, degree = nodes.offsets[u64(low) + at], block.degrees[at]
            walkers, salt = first_walkers(block.words[at]), block.salts[at]
            left, ahead = u64(block.movers[at]), first_edge + EDGES_AHEAD
            while True:
                if rarely(filled >= u64(BATCH_WALKERS)):
                    arrive(out, row, nodes.neighbours, edges, done, filled - done)
                    done = filled = u64(0)
                # Picks jump about within a node's list, which defeats the processor's read-ahead.
                prefetch(nodes.neighbours, ahead, 0)
                store(edges, filled, pick_neighbours(walkers, salt, degree) + first_edge)
                if left <= u64(LANES):
                    break
                arrive(out, row, nodes.neighbours, edges, done, u64(LANES))
                done, filled, left = done + u64(LANES), filled + u64(LANES), left - u64(LANES)
                walkers, ahead = next_walkers(walkers), ahead + LANES
            filled += left
    arrive(out, row, nodes.neighbours, edges, done, filled - done)
