"""Signatures as rows of numbers, for machine learning."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from rwt.options import WalkOptions
from rwt.score import Floats
from rwt.signatures import Signature
from rwt.signatures.points import layer_records
from rwt.signatures.signature import PLAIN
from rwt.walk.methods import METHODS

_CURVES = "rates", "sinks", "walker_degree", "crowding", "thresholds", "cohesion", "lean"
# A forest prefers columns with many distinct values, so whole curves would crowd out the labels'
# small counts, which hold much of the structure anyway. Beside labels, only these curves' means go.
_BESIDE_LABELS = "rates", "sinks", "cohesion", "lean"
_COUNTS = "n_nodes", "n_edges"


class _Columns(NamedTuple):
    layer: str
    field: str
    shape: tuple[int, ...]
    is_mean: bool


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
    parts = []
    for layer, field, shape, is_mean in _columns(kinds, counts):
        part = records[layer][field].mean(axis=-1) if is_mean else records[layer][field]
        if layer == "labels" and not counts:
            part = part / np.maximum(part.sum(axis=-1, keepdims=True), 1)
        parts.append(part.reshape(len(part), math.prod(shape)))
    return np.hstack(parts, dtype=np.float64)


def feature_names(options: WalkOptions, counts: bool, layers: Sequence[str]) -> list[str]:
    """Any layer, the signature's field, and then its place in that field, counted from 1.

    >>> feature_names(WalkOptions(iterations=2), True, [])[:3]
    ['rates_1_1', 'rates_1_2', 'rates_2_1']
    >>> feature_names(WalkOptions(), False, ["labels"])[5:9]
    ['sinks_3_mean', 'cohesion_mean', 'lean_mean', 'labels_counts_1_1']
    """
    return [
        "_".join(
            [layer] * (layer != PLAIN)
            + [field, *(str(index + 1) for index in place)]
            + ["mean"] * is_mean
        )
        for layer, field, shape, is_mean in _columns(_kinds(options, layers), counts)
        for place in np.ndindex(shape)
    ]


def _kinds(options: WalkOptions, layers: Sequence[str]) -> dict[str, Any]:
    layout = METHODS[options.method].layout(options)
    return {PLAIN: layout.plain} | {n: kind for n, kind in layout.layers.items() if n in layers}


def _columns(kinds: dict[str, Any], counts: bool) -> Iterator[_Columns]:
    means = _BESIDE_LABELS if "labels" in kinds else ()
    for layer, kind in kinds.items():
        for field in (*(means or _CURVES), "counts", *(_COUNTS if counts else ())):
            if field in kind.base.names:
                shape = kind.shape + kind.base[field].shape
                yield _Columns(layer, field, shape[: len(shape) - (field in means)], field in means)
