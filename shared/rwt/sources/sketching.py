"""Making a graph's record of activity."""

import numpy as np
import xxhash

from rwt.arrays import Bytes, Floats, Ints, Ints32
from rwt.graph import OUT, Graph, Ids
from rwt.native.jit import kernel
from rwt.sources.activity import (
    ACTIVITY,
    PATTERN_BUCKETS,
    PATTERN_STEPS,
    PEAK_BUCKETS,
    PEAK_STEPS,
    Activities,
)
from rwt.walk.draws import subkey


def activity_of(graph: Graph, keys: Ints | None = None) -> bytes:
    """The record of the graph's edges, and then that of its arcs if it is directed.

    `keys` stand for those of the graph's own ids.
    """
    keys = id_keys(graph.ids) if keys is None else keys
    edges = _record(graph, _edge_weights(graph), None, keys)
    if graph.directions is None:
        return edges
    return edges + _record(graph, graph.weights, np.ascontiguousarray(graph.directions), keys)


def _record(graph: Graph, weights: Floats | None, directions: Bytes | None, keys: Ints) -> bytes:
    record = np.zeros(1, ACTIVITY)
    weights = None if weights is None else np.ascontiguousarray(weights)
    _sketch(graph.offsets, graph.neighbours, weights, directions, keys, record)
    return record.tobytes()


def _edge_weights(graph: Graph) -> Floats | None:
    """Two arcs as one edge, in the way of stored records: summed, unless they only repeat."""
    out, back = graph.weights, graph.in_weights
    if out is None or back is None or np.array_equal(out, back):
        return out
    either = np.where(out == 0, back, out)
    return out + back if np.ptp(either) else either


def id_keys(ids: Ids) -> Ints:
    """A number for each id, which is the same for 5 in one file and "5" in another."""
    if ids.dtype != object:
        return ids
    keys = (
        int(text)
        if len(text) < 19 and text.removeprefix("-").isdecimal()
        else xxhash.xxh3_64_intdigest(text.encode(errors="surrogatepass")) >> 1
        for text in ids
    )
    return np.fromiter(keys, np.int64, len(ids))


@kernel
def _sketch(
    offsets: Ints,
    neighbours: Ints32,
    weights: Floats | None,
    directions: Bytes | None,
    keys: Ints,
    records: Activities,
) -> None:
    pattern, peaks = np.zeros(PATTERN_BUCKETS), np.zeros(PEAK_BUCKETS)
    hashes = np.empty(len(keys), np.uint64)
    for node in range(len(keys)):
        hashes[node] = subkey(keys[node], 0)
    volume = roots = count = 0.0
    for node in range(len(keys)):
        source = hashes[node] if directions is None else subkey(hashes[node], 1)
        for at in range(offsets[node], offsets[node + 1]):
            if directions is None:
                if neighbours[at] > node:
                    break
            elif not directions[at] & OUT:
                continue
            weight = 1.0 if weights is None else weights[at]
            root = np.sqrt(abs(weight))
            volume, roots, count = volume + abs(weight), roots + root, count + 1
            bits = np.int64(subkey(source + hashes[neighbours[at]], 0) >> np.uint64(1))
            pattern[bits & (PATTERN_BUCKETS - 1)] += root * (2 * ((bits >> 62) ^ (weight < 0)) - 1)
            peak = (bits >> 32) & (PEAK_BUCKETS - 1)
            peaks[peak] = max(peaks[peak], root)
    if not volume:
        return
    widest = highest = 0.0
    for value in pattern:
        widest = max(widest, abs(value))
    for value in peaks:
        highest = max(highest, value)
    record = records[0]
    record.volume, record.heaviest = volume, highest**2
    record.typical = (roots / count) ** 2
    for bucket in range(PATTERN_BUCKETS * (widest > 0)):
        record.pattern[bucket] = np.rint(pattern[bucket] * (PATTERN_STEPS / widest))
    for bucket in range(PEAK_BUCKETS):
        record.peaks[bucket] = np.rint(peaks[bucket] * (PEAK_STEPS / highest))
