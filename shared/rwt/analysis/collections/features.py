"""Signatures as rows of numbers, for machine learning."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rwt.arrays import Floats
from rwt.options import WalkOptions
from rwt.signatures import Signature
from rwt.signatures.signature import PLAIN
from rwt.signatures.tables import LABEL_PARTS, blocks_of, label_counts
from rwt.walk import record
from rwt.walk.record import DIRECTION, LABELLED_ARCS, LABELS, WEIGHTED_ARCS, WEIGHTS, layout_of

_CURVES = "rates", "sinks", "walker_degree", "crowding", "thresholds", "cohesion", "lean"
# A forest prefers columns with many distinct values, so whole curves would crowd out the labels'
# small counts, which hold much of the structure anyway. Beside labels, only these curves' means go.
_BESIDE_LABELS = "rates", "sinks", "cohesion", "lean"
_COUNTS = "n_nodes", "n_edges"
_BUCKETS = np.dtype([("counts", "<f8", (record.LABEL_ROUNDS, record.LABEL_BUCKETS))])
# What a graph that lacks a part would have there, if its weights were equal and its arcs mutual.
# The last that it has counts.
_STAND_INS = {WEIGHTS: [PLAIN], DIRECTION: [PLAIN], WEIGHTED_ARCS: [PLAIN, WEIGHTS, DIRECTION]}
Kinds = dict[str, np.dtype[np.void]]


class _Columns(NamedTuple):
    part: str
    field: str
    shape: tuple[int, ...]
    is_mean: bool


def layers_of(signatures: Iterable[Signature]) -> list[str]:
    """Those that any of them has."""
    found = {name for each in signatures for name in each.layout.split(each.record)[0]}
    return [name for name in record.LAYERS if name in found]


def feature_matrix(
    signatures: Sequence[Signature], options: WalkOptions, counts: bool, layers: Sequence[str]
) -> Floats:
    """A row a graph. Given the layers, it depends on that graph alone.

    A graph without labels has zeros in their place. Labels' hashes are folded into buckets.
    """
    kinds, stored = _kinds(options, layers), layout_of(options).parts
    records = {name: np.zeros(len(signatures), kind) for name, kind in kinds.items()}
    for rows, plain, parts in blocks_of(signatures):
        found = {PLAIN: (list(range(len(plain))), plain)}
        for name in parts.keys() - LABEL_PARTS:
            found[name] = parts[name][0], np.frombuffer(b"".join(parts[name][1]), stored[name])
        for name in records.keys() - {LABELS}:
            for places, curves in (
                found[n] for n in (*_STAND_INS.get(name, ()), name) if n in found
            ):
                own = curves[:, None] if records[name].ndim > curves.ndim else curves
                records[name][rows][places] = own[list(kinds[name].base.names or ())]
        if LABELS in records and LABELS in parts:
            data = dict(zip(*parts[LABELS], strict=True))
            if DIRECTION in layers and LABELLED_ARCS in parts:
                data.update(zip(*parts[LABELLED_ARCS], strict=True))
            labels = label_counts(list(data.values()), options.flow_version)
            cells = (
                np.array([*data])[labels.owners],
                labels.rounds,
                labels.keys % record.LABEL_BUCKETS,
            )
            np.add.at(
                records[LABELS]["counts"][rows],
                cells,
                labels.counts.astype(kinds[LABELS]["counts"].base),
            )
    columns = []
    for name, field, shape, is_mean in _columns(kinds, counts):
        part = records[name][field].mean(axis=-1) if is_mean else records[name][field]
        if name == LABELS and not counts:
            part = part / np.maximum(part.sum(axis=-1, keepdims=True), 1)
        columns.append(part.reshape(len(part), math.prod(shape)))
    return np.hstack(columns, dtype=np.float64)


def feature_names(options: WalkOptions, counts: bool, layers: Sequence[str]) -> list[str]:
    """Any layer, the signature's field, and then its place in that field, counted from 1.

    >>> feature_names(WalkOptions(iterations=2), True, [])[:3]
    ['rates_1_1', 'rates_1_2', 'rates_2_1']
    >>> feature_names(WalkOptions(), False, ["labels"])[7:12]
    ['lean_mean', 'far_1', 'far_2', 'far_3', 'labels_counts_1_1']
    """
    return [
        "_".join(
            [name] * (name != PLAIN)
            + [field, *(str(index + 1) for index in place)]
            + ["mean"] * is_mean
        )
        for name, field, shape, is_mean in _columns(_kinds(options, layers), counts)
        for place in np.ndindex(shape)
    ]


def _kinds(options: WalkOptions, layers: Sequence[str]) -> Kinds:
    layout = layout_of(options)
    return {PLAIN: layout.plain} | {
        name: _BUCKETS if kind is record.LABEL_ENTRY else kind
        for name, kind in layout.parts.items()
        if record.NEEDED_LAYERS[name] <= set(layers) and name != LABELLED_ARCS
    }


def _columns(kinds: Kinds, counts: bool) -> Iterator[_Columns]:
    means = _BESIDE_LABELS if LABELS in kinds else ()
    for name, kind in kinds.items():
        for field in (*(means or _CURVES), "far", "counts", *(_COUNTS if counts else ())):
            if field in (kind.base.names or ()):
                shape = kind.shape + kind.base[field].shape
                yield _Columns(name, field, shape[: len(shape) - (field in means)], field in means)
