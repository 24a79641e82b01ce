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
    return read_only(_hashes(tuple(labels.names)).take(labels.codes))


def label_counts(labels: Labels) -> bytes:
    """The nodes in each bucket before any round, as a record has them. Isolated nodes count."""
    buckets = first_hashes(labels) % LABEL_BUCKETS
    return np.bincount(buckets, None, LABEL_BUCKETS).astype("<u4").tobytes()


def refine(lists: Graph, first_node: int, earlier: Hashes, counts: NDArray[Any]) -> Hashes:
    """One round for a range of nodes. Adds to each bucket's count, and returns the new hashes."""
    later = np.empty(lists.n_nodes, np.uint32)
    _refine(lists.offsets, lists.neighbours, first_node, earlier, later, counts)
    return read_only(later)


@lru_cache(256)
def _hashes(names: tuple[str, ...]) -> Hashes:
    return np.array(
        [xxh32_intdigest(name.encode(errors="surrogatepass")) for name in names], np.uint32
    )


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
