"""Making a graph's record of activity."""

import numpy as np
import xxhash

from rwt.arrays import Array, Bytes, Floats, Ints, Ints32
from rwt.graph import OUT, Graph, Ids, read_only
from rwt.native.jit import kernel
from rwt.sources import activity
from rwt.sources.activity import ACTIVITY, PATTERN_BUCKETS, PEAK_BUCKETS
from rwt.walk.draws import subkey

_NO_KEYS, _NO_DIRECTIONS = read_only(np.empty(0, np.int64)), read_only(np.empty(0, np.uint8))
_NO_WEIGHTS = read_only(np.empty(0))


def activity_of(graph: Graph, keys: Ints | None = None) -> bytes:
    """The record of the graph's edges, and then that of its arcs if it is directed.

    `keys` take the place of the `id_keys` of the graph's own ids.
    """
    if keys is None and graph.make_ids:
        keys = id_keys(graph.ids)
    lists = graph.offsets, graph.neighbours, _NO_KEYS if keys is None else read_only(keys)
    edges = bytearray(ACTIVITY.itemsize)
    _sketch(*lists, _whole(_edge_weights(graph)), _NO_DIRECTIONS, edges)
    if graph.directions is None:
        return bytes(edges)
    arcs = bytearray(ACTIVITY.itemsize)
    _sketch(*lists, _whole(graph.weights), _whole(graph.directions), arcs)
    return bytes(edges + arcs)


def _whole(array: Array | None) -> Array:
    """With every entry written out, as a kernel needs. No array stands for weights of 1."""
    return _NO_WEIGHTS if array is None else read_only(np.ascontiguousarray(array))


def _edge_weights(graph: Graph) -> Floats | None:
    """Two arcs as one edge, as stored records have them: summed, unless the arcs only repeat."""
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
    keys: Ints,
    weights: Floats,
    directions: Bytes,
    out: bytearray,
) -> None:
    """Write the record to `out`. Keys, weights and directions may be empty."""
    pattern, peaks = np.zeros(PATTERN_BUCKETS), np.zeros(PEAK_BUCKETS)
    hashes, of_arcs = np.empty(len(offsets) - 1, np.uint64), len(directions) > 0
    for node in range(len(hashes)):
        hashes[node] = subkey(keys[node] if len(keys) else node, 0)
    volume = roots = count = 0.0
    for node in range(len(hashes)):
        source = subkey(hashes[node], 1) if of_arcs else hashes[node]
        for at in range(offsets[node], offsets[node + 1]):
            if not of_arcs and neighbours[at] > node:
                break
            if of_arcs and not directions[at] & OUT:
                continue
            weight = weights[at] if len(weights) else 1.0
            root = np.sqrt(abs(weight))
            volume, roots, count = volume + abs(weight), roots + root, count + 1
            bits = np.int64(subkey(source + hashes[neighbours[at]], 0) >> np.uint64(1))
            pattern[bits & (PATTERN_BUCKETS - 1)] += root * (2 * ((bits >> 62) ^ (weight < 0)) - 1)
            peak = (bits >> 32) & (PEAK_BUCKETS - 1)
            peaks[peak] = max(peaks[peak], root)
    if not volume:
        return
    widest, highest = max(pattern.max(), -pattern.min()), peaks.max()
    record = np.frombuffer(out, ACTIVITY)[0]
    record.volume, record.heaviest = volume, highest**2
    record.typical = (roots / count) ** 2
    for bucket in range(PATTERN_BUCKETS * (widest > 0)):
        record.pattern[bucket] = np.rint(pattern[bucket] * (activity.PATTERN_STEPS / widest))
    for bucket in range(PEAK_BUCKETS):
        record.peaks[bucket] = np.rint(peaks[bucket] * (activity.PEAK_STEPS / highest))
