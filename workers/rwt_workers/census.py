"""A census that adds up over shards, until `rwt.walk.census` has one."""

import msgspec
import numpy as np

from rwt.walk import census, flow


class Census(msgspec.Struct):
    degrees: list[int]
    weight_sum: float
    directed_arcs: int


def census_of(lists, options, isolated):
    weights, directions = lists.weights, lists.directions
    return Census(
        [0] * isolated + lists.degrees.tolist(),
        0.0 if weights is None else float(np.abs(weights / 2.0**40).sum()),
        0 if directions is None else int(np.count_nonzero(directions & 1)),
    )


def added(parts):
    degrees = sorted(degree for part in parts for degree in part.degrees)
    total, arcs = sum(part.weight_sum for part in parts), sum(degrees)
    return census.Census(
        len(degrees),
        len(degrees) - degrees.count(0),
        arcs // 2,
        degrees.__getitem__,
        flow.views.mean_weight(total / arcs * 2.0**40) if total else 0.0,
        sum(part.directed_arcs for part in parts),
    )
