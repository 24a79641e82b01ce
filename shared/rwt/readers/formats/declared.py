"""What the formats that list edges have in common: weights and direction."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rwt.arrays import Mask
from rwt.options import ReadOptions
from rwt.readers.building.edges import Edges, Nodes, Numbers, WeightField, Weights
from rwt.readers.building.weights import weight_field
from rwt.readers.text.rows import Fields, Rows

OWN_FIELD = ("source", "target", "weight")


class Listed(NamedTuple):
    """Some edges, as a reader finds them."""

    ends: Numbers
    weights: Weights | None = None
    arcs: Mask | bool = False
    """Whether they are directed: one answer for all, or an array."""


def numbered(
    found: Iterable[Listed], n_nodes: int, options: ReadOptions, field: WeightField
) -> Edges:
    """For the formats that count their nodes from 1, and in which a weight left out is 1."""
    parts = list(found)
    edges = Edges([part.ends for part in parts], Nodes(n_nodes, first_id=1))
    return with_layers(edges, parts, options, field, absent=1.0)


def with_layers(
    edges: Edges,
    parts: Sequence[Listed],
    options: ReadOptions,
    field: WeightField,
    absent: float = np.nan,
) -> Edges:
    """Offer the weights and direction of `parts`, of which there is one for each chunk."""
    sizes = [len(chunk) // 2 for chunk in edges.chunks]
    edges.weight_field = field
    if all(part.weights is None or np.isnan(part.weights).all() for part in parts):
        if field.at is not None or field.names == OWN_FIELD:  # it is possible, but never used
            unused = 2 if field.at is None else field.at
            names = [name for at, name in enumerate(field.names) if at != unused]
            edges.weight_field = replace(field, at=None, names=names, declared=False)
    elif field.at is not None:
        edges.weights = [
            np.full(size, absent) if part.weights is None else part.weights
            for part, size in zip(parts, sizes, strict=True)
        ]
    edges.directed = any(np.count_nonzero(part.arcs) for part in parts)
    if edges.directed and options.directed is not False:
        arcs = np.concatenate(list(map(np.full, sizes, (part.arcs for part in parts))))
        if not arcs.all():
            edges.both_ways(~arcs)
    return edges


def own_field(options: ReadOptions) -> WeightField:
    """For a format in which a weight may follow an edge's ends."""
    return weight_field(options, OWN_FIELD, taken=(0, 1))


def own_weights(rows: Rows, values: Fields, field: WeightField) -> Weights:
    """Weights that an option leaves out may be anything."""
    return values.numbers() if field.at is None else rows.weights(values)
