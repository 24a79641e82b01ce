"""Signatures as rows of numbers, for machine learning."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rwt.options import WalkOptions
from rwt.score import Floats
from rwt.signatures import Signature
from rwt.signatures.points import PLAIN, layer_records
from rwt.walk.methods import METHODS

_CURVES = "rates", "sinks", "walker_degree", "crowding", "thresholds", "cohesion", "lean"
_COUNTS = "n_nodes", "n_edges"


def feature_matrix(
    signatures: Sequence[Signature], options: WalkOptions, counts: bool, layers: Sequence[str]
) -> Floats:
    """A row a graph. Given the layers, it depends on that graph alone.

    A graph without weights or direction has its plain curves in their place, which is what equal
    weights or arcs both ways would give. One without labels has zeros.
    """
    kinds = _kinds(options, layers)
    records = {name: np.zeros(len(signatures), kind) for name, kind in kinds.items()}
    for name, rows, found in layer_records(signatures):
        if name in records:
            records[name][rows] = found
        for layer in {"weights", "direction"} & records.keys() if name == PLAIN else ():
            for field in records[layer].dtype.names or ():
                records[layer][field][rows] = (
                    found[field][:, None] if layer == "direction" else found[field]
                )
    parts = [records[name][field] for name, field, _ in _columns(kinds, counts)]
    if "labels" in layers and not counts:
        parts[-1] = parts[-1] / np.maximum(parts[-1].sum(axis=-1, keepdims=True), 1)
    flat = [part.reshape(len(part), np.prod(part.shape[1:], dtype=int)) for part in parts]
    return np.hstack(flat, dtype=np.float64)


def feature_names(options: WalkOptions, counts: bool, layers: Sequence[str]) -> list[str]:
    """Any layer, the signature's field, and then its place in that field, counted from 1.

    >>> feature_names(WalkOptions(iterations=2), True, [])[:3]
    ['rates_1_1', 'rates_1_2', 'rates_2_1']
    """
    return [
        "_".join([name] * (name != PLAIN) + [field, *(str(index + 1) for index in place)])
        for name, field, shape in _columns(_kinds(options, layers), counts)
        for place in np.ndindex(shape)
    ]


def _kinds(options: WalkOptions, layers: Sequence[str]) -> dict[str, Any]:
    layout = METHODS[options.method].layout(options)
    return {PLAIN: layout.plain} | {n: kind for n, kind in layout.layers.items() if n in layers}


def _columns(kinds: dict[str, Any], counts: bool) -> list[tuple[str, str, tuple[int, ...]]]:
    fields = (*_CURVES, "counts", *(_COUNTS if counts else ()))
    return [
        (name, field, kind.shape + kind.base[field].shape)
        for name, kind in kinds.items()
        for field in fields
        if field in kind.base.names
    ]
