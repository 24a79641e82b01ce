"""One step of the walk over a range of nodes."""

from typing import Any

import numpy as np

from rwt.jit import inlined, kernel
from rwt.walk.draws import LANES, draw_edges, subkey, u64

BLOCK = 1024
BATCH = 1024
ALIVE, SINKS = 0, 1
u32 = np.uint32


@kernel
def step_nodes(
    offsets, neighbours, first_node, start, stop, thresholds, seed, first_run, step, moving,
    states, inbox, carries_in, outbox, carries_out, carried, tally,
):
    senders, curves, runs, width = inbox.shape
    arrived = np.empty(BLOCK, np.uint32)
    ahead = np.empty(BLOCK, np.uint32)
    movers = np.empty(BLOCK, np.uint32)
    occupied = np.empty(BLOCK + 1, np.uint32)
    edges = np.empty(BATCH + LANES, np.uint64)
    for run in range(runs):
        run_key = subkey(subkey(seed, 0), first_run + run)
        for low in range(start, stop, BLOCK):
            size = u64(min(BLOCK, stop - low))
            base = u64(low)
            for i in range(size):
                ahead[i] = 0
                arrived[i] = 0
            if step == 0:
                key = subkey(run_key, 0)
                for i in range(size):
                    arrived[i] = offsets[base + i + u64(1)] - offsets[base + i]
                    states[run, base + i] = 7
                for curve in range(curves):
                    fraction = u64((thresholds[curve] % 1.0) * 2.0**32)
                    if fraction:
                        for i in range(size):
                            up = subkey(key, u64(first_node) + base + i) >> u64(32) < fraction
                            states[run, base + i] |= up << (4 + curve)
            for curve in range(curves - 1, -1, -1):
                for sender in range(senders):
                    for i in range(size):
                        arrived[i] += inbox[sender, curve, run, base + i]
                        inbox[sender, curve, run, base + i] = 0
                slot = (curve * runs + run) * width + low
                at = np.searchsorted(carries_in, slot) if len(carries_in) else 0
                while at < len(carries_in) and carries_in[at] < slot + np.int64(size):
                    arrived[carries_in[at] - slot] += 256
                    at += 1
                floor = u32(min(thresholds[curve], 2.0**32 - 2))
                bit = u32(1 << curve)
                alive = u64(0)
                sinks = u32(0)
                for i in range(size):
                    state = u32(states[run, base + i])
                    walkers = arrived[i] if state & bit else u32(0)
                    sink = walkers <= u32(floor + u32(u32(state & u32(bit << u32(4))) != 0))
                    states[run, base + i] = u32(state & ~bit) if sink else state
                    movers[i] = walkers - ahead[i]
                    ahead[i] = walkers
                    alive += walkers
                    sinks = u32(sinks + u32(sink))
                tally[run, curve, ALIVE] += alive
                tally[run, curve, SINKS] += sinks
                if not moving or not alive:
                    continue
                count = u64(0)
                for i in range(size):
                    occupied[count] = i
                    count += u64(movers[i] != 0)
                key = subkey(run_key, 1 + step * curves + curve)
                j = u64(0)
                done = u64(0)
                while j < count:
                    filled = u64(0)
                    while j < count and filled < u64(BATCH):
                        i = u64(occupied[j])
                        left = u64(movers[i]) - done
                        first = u64(offsets[base + i])
                        degree = u64(offsets[base + i + u64(1)]) - first
                        draw_edges(edges, filled, subkey(key, u64(first_node) + base + i), done, first, degree)
                        filled += min(left, u64(LANES))
                        last = u64(left <= u64(LANES))
                        done = (done + u64(LANES)) & (last - u64(1))
                        j += last
                    for k in range(filled):
                        target = u32(neighbours[edges[k]])
                        value = np.uint8(outbox[curve, run, target] + 1)
                        outbox[curve, run, target] = value
                        if value == 0:
                            carries_out[carried] = (curve * runs + run) * outbox.shape[2] + target
                            carried += 1
    return carried
