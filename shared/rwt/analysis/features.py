"""Signatures as rows of numbers, for machine learning."""

import numpy as np
from numpy.typing import NDArray

from rwt.analysis.records import Records


def feature_matrix(records: Records, counts: bool) -> NDArray[np.float64]:
    parts = [records["rates"], records["sinks"]]
    if counts:
        parts += [records["n_nodes"], records["n_edges"]]
    return np.hstack([part.reshape(len(records), -1) for part in parts], dtype=np.float64)
