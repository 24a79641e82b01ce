"""Making a graph's record of activity."""

from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from rwt.graph import Graph, Ids
from rwt.native.jit import kernel
from rwt.sources.activity import (
    ACTIVITY,
    PATTERN_BUCKETS,
    PATTERN_STEPS,
    PEAK_BUCKETS,
    PEAK_STEPS,
)
from rwt.walk.draws import subkey


def activity_of(graph: Graph, keys: NDArray[np.int64] | None = None) -> bytes:
    """`keys` stand for those of the graph's own ids."""
    record = np.zeros(1, ACTIVITY)
    keys = id_keys(graph.ids) if keys is None else keys
    _sketch(graph.offsets, graph.neighbours, graph.weights, graph.common_weight, keys, record)
    return record.tobytes()


def id_keys(ids: Ids) -> NDArray[np.int64]:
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
    offsets: Any, neighbours: Any, weights: Any, common: float, keys: Any, records: Any
) -> None:
    pattern, peaks = np.zeros(PATTERN_BUCKETS), np.zeros(PEAK_BUCKETS)
    hashes = np.empty(len(keys), np.uint64)
    for node in range(len(keys)):
        hashes[node] = subkey(keys[node], 0)
    volume = roots = 0.0
    for node in range(len(keys)):
        for at in range(offsets[node], offsets[node + 1]):
            if neighbours[at] > node:
                break
            weight = common if weights is None else weights[at]
            root = np.sqrt(abs(weight))
            volume, roots = volume + abs(weight), roots + root
            bits = np.int64(subkey(hashes[node] + hashes[neighbours[at]], 0) >> np.uint64(1))
            pattern[bits & (PATTERN_BUCKETS - 1)] += root * (2 * ((bits >> 62) ^ (weight < 0)) - 1)
            peak = (bits >> 32) & (PEAK_BUCKETS - 1)
            peaks[peak] = max(peaks[peak], root)
    if not len(neighbours):
        return
    widest = highest = 0.0
    for value in pattern:
        widest = max(widest, abs(value))
    for value in peaks:
        highest = max(highest, value)
    record = records[0]
    record.volume, record.heaviest = volume, highest**2
    record.typical = (2 * roots / len(neighbours)) ** 2
    for bucket in range(PATTERN_BUCKETS * (widest > 0)):
        record.pattern[bucket] = np.rint(pattern[bucket] * (PATTERN_STEPS / widest))
    for bucket in range(PEAK_BUCKETS):
        record.peaks[bucket] = np.rint(peaks[bucket] * (PEAK_STEPS / highest))
