"""The labels layer: each round hashes a node's label with the sum of its neighbours' hashes.

This is the colour refinement of Weisfeiler and Lehman, with buckets in place of a dictionary, so
that no graph's counts depend on another's.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh32_intdigest

from rwt.graph import Graph, Labels, read_only
from rwt.native.jit import kernel
from rwt.walk.draws import subkey, u64
from rwt.walk.record import LABEL_BUCKETS

Hashes = NDArray[np.uint32]


def first_hashes(labels: Labels) -> Hashes:
    return read_only(np.array(list(map(_hash, labels.names)), np.uint32)[labels.codes])


def label_counts(labels: Labels) -> tuple[int, ...]:
    """The nodes in each bucket, before any round. Isolated nodes count here."""
    return tuple(np.bincount(first_hashes(labels) % LABEL_BUCKETS, None, LABEL_BUCKETS).tolist())


def refine(lists: Graph, first_node: int, earlier: Hashes) -> tuple[Hashes, NDArray[np.int64]]:
    """One round for a range of nodes: their new hashes, and how many fall in each bucket."""
    later, counts = np.empty(lists.n_nodes, np.uint32), np.zeros(LABEL_BUCKETS, np.int64)
    _refine(lists.offsets, lists.neighbours, first_node, earlier, later, counts)
    return read_only(later), counts


@lru_cache(4096)
def _hash(name: str) -> int:
    return xxh32_intdigest(name.encode(errors="surrogatepass"))


@kernel
def _refine(
    offsets: Any, neighbours: Any, first_node: int, earlier: Any, later: Any, counts: Any
) -> None:
    for node in range(u64(len(later))):
        total = u64(0)
        for arc in range(u64(offsets[node]), u64(offsets[node + u64(1)])):
            total += earlier[np.uint32(neighbours[arc])]
        later[node] = subkey(total, earlier[u64(first_node) + node]) >> u64(32)
        counts[later[node] % LABEL_BUCKETS] += 1
