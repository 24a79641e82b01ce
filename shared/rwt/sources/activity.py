"""A graph's volume and a sketch of its edges, in a record of fixed size.

A signature leaves both out on purpose. A collection keeps the record beside each signature, so that
a series can be judged without reading its past again. Each edge is hashed by its ends' ids. A
directed graph has a second record, of its arcs, which collections of release 0.2 lack.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

PATTERN_BUCKETS, PEAK_BUCKETS = 256, 128
PATTERN_STEPS, PEAK_STEPS = 127, 65_535

# This layout and the hashes of `sketching` are part of the collection file's format.
ACTIVITY = np.dtype(
    [
        ("volume", "<f8"),  # the summed size of the weights
        ("typical", "<f8"),  # the square of the weights' mean root
        ("heaviest", "<f8"),
        # A count sketch of the weights' roots, scaled to fill a byte. The cosine between two
        # patterns estimates the Bhattacharyya overlap of the graphs' edges.
        ("pattern", "i1", PATTERN_BUCKETS),
        # The root of each bucket's greatest weight, in steps up to that of `heaviest`.
        ("peaks", "<u2", PEAK_BUCKETS),
    ]
)
Activities = NDArray[np.void]


def activities(records: Sequence[bytes]) -> Activities:
    """The graphs' records of arcs if every graph with edges has one, and else those of edges.

    A graph that has no record gets zeros.
    """
    size, blank = ACTIVITY.itemsize, bytes(ACTIVITY.itemsize)
    of_arcs = all(len(record) != size or record == blank for record in records)
    parts = (record[size:] if of_arcs else record[:size] for record in records)
    return np.frombuffer(b"".join(part or blank for part in parts), ACTIVITY)
