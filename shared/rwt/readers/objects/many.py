"""Objects that hold many graphs. This module stays light, since every collection asks it."""

from collections.abc import Iterator
from typing import Any

import numpy as np


def is_grouped(source: object) -> bool:
    """Whether it is the groupby of a pandas or polars data frame."""
    return type(source).__name__.endswith("GroupBy") and hasattr(type(source), "__iter__")


def is_batch(source: object) -> bool:
    """Whether it is a PyTorch Geometric `Batch`."""
    return hasattr(type(source), "to_data_list")


def is_data_set(source: object) -> bool:
    """Whether it is a PyTorch Geometric `Dataset`."""
    return all(hasattr(type(source), name) for name in ("len", "get", "num_node_features"))


def has_graphs_last(source: object) -> bool:
    """Whether it is an array of nodes x nodes x graphs. Lists of edges have at most 4 columns."""
    if not (isinstance(source, np.ndarray) and source.ndim == 3):
        return False
    rows, columns, last = source.shape
    return bool(rows == columns != last and (last > 4 or (source == source.swapaxes(0, 1)).all()))


def named_groups(grouped: Any) -> Iterator[tuple[str, object]]:
    """Each group with the name of its key, in the order of the keys."""
    groups = [(key if isinstance(key, tuple) else (key,), group) for key, group in grouped]
    if not hasattr(grouped, "ngroups"):  # polars gives them in no fixed order
        groups.sort(key=lambda item: [(part is None, part) for part in item[0]])
    return ((", ".join(map(str, key)), group) for key, group in groups)
