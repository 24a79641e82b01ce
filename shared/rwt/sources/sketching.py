"""Making a graph's record of activity."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import xxhash

from rwt.arrays import Bytes, Floats, Ints, Ints32
from rwt.graph import OUT, Graph, Ids, end_to_end, read_only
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

_NO_WEIGHTS, _NO_DIRECTIONS, _NO_KEYS = np.empty(0), np.empty(0, np.uint8), np.empty(0, np.int64)


class _Lists(NamedTuple):
    """The arrays of a graph, or of many end to end. Keys, weights and directions may be empty."""

    offsets: Ints
    neighbours: Ints32
    keys: Ints
    weights: Floats
    directions: Bytes


def activity_of(graph: Graph) -> bytes:
    return activities_of([graph])[0]


def activities_of(graphs: Sequence[Graph], keys: Sequence[Ints] | None = None) -> list[bytes]:
    """For each graph, the record of its edges, and then that of its arcs if it is directed.

    `keys` take the place of the `id_keys` of each graph's own ids.
    """
    if not graphs:
        return []
    keys = keys or [id_keys(graph.ids) if graph.make_ids else _NO_KEYS for graph in graphs]
    rows, stops = [], [0]
    for graph, own in zip(graphs, keys, strict=True):
        lists, weights = (graph.offsets, graph.neighbours, own), _edge_weights(graph)
        rows.append((*lists, _NO_WEIGHTS if weights is None else weights, _NO_DIRECTIONS))
        if graph.directions is not None:
            weights = _NO_WEIGHTS if graph.weights is None else graph.weights
            rows.append((*lists, weights, graph.directions))
        stops.append(len(rows) * ACTIVITY.itemsize)
    joined, bounds = end_to_end(list(zip(*rows, strict=True)))
    records = np.zeros(len(rows), ACTIVITY)
    _sketch_all(_Lists(*(read_only(np.ascontiguousarray(a)) for a in joined)), bounds, records)
    data = records.tobytes()
    return [data[start:stop] for start, stop in pairwise(stops)]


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
def _sketch_all(pack: _Lists, bounds: Ints, records: Activities) -> None:
    """`bounds` has a row for each of the pack's arrays, of where each graph's part begins."""
    for at in range(len(records)):
        low, high = bounds[:, at], bounds[:, at + 1]
        lists = _Lists(
            pack.offsets[low[0] : high[0]],
            pack.neighbours[low[1] : high[1]],
            pack.keys[low[2] : high[2]],
            pack.weights[low[3] : high[3]],
            pack.directions[low[4] : high[4]],
        )
        _sketch(lists, records[at:])


@kernel
def _sketch(lists: _Lists, records: Activities) -> None:
    offsets, neighbours, keys, weights, directions = lists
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
    widest, highest, record = max(pattern.max(), -pattern.min()), peaks.max(), records[0]
    record.volume, record.heaviest = volume, highest**2
    record.typical = (roots / count) ** 2
    for bucket in range(PATTERN_BUCKETS * (widest > 0)):
        record.pattern[bucket] = np.rint(pattern[bucket] * (PATTERN_STEPS / widest))
    for bucket in range(PEAK_BUCKETS):
        record.peaks[bucket] = np.rint(peaks[bucket] * (PEAK_STEPS / highest))
