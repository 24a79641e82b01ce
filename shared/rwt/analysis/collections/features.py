"""Signatures as rows of numbers, for machine learning."""

import math

import numpy as np
from numpy.typing import NDArray

from rwt.options import WalkOptions
from rwt.sources.records import Records, record_type

_CURVES = "rates", "sinks", "walker_degree", "crowding", "thresholds"
_COUNTS = "n_nodes", "n_edges"


def _fields(counts: bool) -> tuple[str, ...]:
    return _CURVES + _COUNTS if counts else _CURVES


def feature_matrix(records: Records, counts: bool) -> NDArray[np.float64]:
    """A row a graph. It depends on that graph alone."""
    parts = [records[field] for field in _fields(counts)]
    flat = [part.reshape(len(part), math.prod(part.shape[1:])) for part in parts]
    return np.hstack(flat, dtype=np.float64)


def feature_names(options: WalkOptions, counts: bool) -> list[str]:
    """The signature's field, then the curve and the iteration, counted from 1.

    >>> feature_names(WalkOptions(iterations=2), counts=True)[:3]
    ['rates_1_1', 'rates_1_2', 'rates_2_1']
    """
    layout = record_type(options)
    return [
        "_".join([field, *(str(index + 1) for index in place)])
        for field in _fields(counts)
        for place in np.ndindex(layout[field].shape)
    ]
