"""Signatures as rows of numbers, for machine learning."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rwt.arrays import Floats
from rwt.options import WalkOptions
from rwt.signatures.signature import PLAIN
from rwt.signatures.tables import LABEL_PARTS, Block, label_counts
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


class _Columns(NamedTuple):
    part: str
    field: str
    shape: tuple[int, ...]
    is_mean: bool
    span: slice


def layers_of(blocks: Iterable[Block]) -> list[str]:
    """Those that any of the signatures has."""
    found = {name for block in blocks for name in block.parts}
    return [name for name in record.LAYERS if name in found]


def feature_matrix(
    blocks: Sequence[Block], options: WalkOptions, counts: bool, layers: Sequence[str]
) -> Floats:
    """A row a graph. Given the layers, it depends on that graph alone.

    A graph without labels has zeros in their place. Labels' hashes are folded into buckets.
    """
    columns, kinds = list(_columns(options, counts, layers)), layout_of(options).parts
    matrix = np.zeros((sum(len(block.plain) for block in blocks), columns[-1].span.stop))
    for block in blocks:
        rows, walks = matrix[block.rows], {PLAIN: (np.arange(len(block.plain)), block.plain)}
        for name in block.parts.keys() - LABEL_PARTS:
            places, data = block.parts[name]
            walks[name] = np.array(places), np.frombuffer(b"".join(data), kinds[name])
        for part, field, shape, is_mean, span in columns:
            for name in (name for name in (*_STAND_INS.get(part, ()), part) if name in walks):
                owners, curves = walks[name]
                values = curves[field].mean(axis=-1) if is_mean else curves[field]
                values = values.reshape(len(values), -1)
                rows[owners, span] = np.tile(values, math.prod(shape) // values.shape[1])
            if part == LABELS and LABELS in block.parts:
                _add_labels(block, options, DIRECTION in layers, rows, span.start)
                if not counts:
                    rounds = rows[:, span].reshape(len(rows), *shape)
                    rounds /= np.maximum(rounds.sum(axis=-1, keepdims=True), 1)
    return matrix


def _add_labels(
    block: Block, options: WalkOptions, by_arcs: bool, rows: Floats, start: int
) -> None:
    """To the buckets of each round, which begin at column `start`."""
    data = dict(zip(*block.parts[LABELS], strict=True))
    if by_arcs and LABELLED_ARCS in block.parts:
        data.update(zip(*block.parts[LABELLED_ARCS], strict=True))
    labels = label_counts(list(data.values()), options.flow_version)
    firsts = np.array([*data]) * rows.shape[1] + start
    buckets = labels.rounds * record.LABEL_BUCKETS + (labels.keys & record.LABEL_BUCKETS - 1)
    np.add.at(rows.reshape(-1), firsts[labels.owners] + buckets, labels.counts)


def feature_names(options: WalkOptions, counts: bool, layers: Sequence[str]) -> list[str]:
    """Any layer, the signature's field, and then its place in that field, counted from 1.

    >>> feature_names(WalkOptions(iterations=2), True, [])[:3]
    ['rates_1_1', 'rates_1_2', 'rates_2_1']
    >>> feature_names(WalkOptions(), False, ["labels"])[7:12]
    ['lean_mean', 'far_1', 'far_2', 'far_3', 'labels_counts_1_1']
    """
    names = []
    for part, field, shape, is_mean, _ in _columns(options, counts, layers):
        stem, end = field if part == PLAIN else f"{part}_{field}", "_mean" * is_mean
        names += [stem + "".join(f"_{at + 1}" for at in place) + end for place in np.ndindex(shape)]
    return names


def _columns(options: WalkOptions, counts: bool, layers: Sequence[str]) -> Iterator[_Columns]:
    layout, end = layout_of(options), 0
    kinds = {PLAIN: layout.plain} | {
        name: _BUCKETS if kind is record.LABEL_ENTRY else kind
        for name, kind in layout.parts.items()
        if record.NEEDED_LAYERS[name] <= set(layers) and name != LABELLED_ARCS
    }
    means = _BESIDE_LABELS if LABELS in kinds else ()
    for name, kind in kinds.items():
        for field in (*(means or _CURVES), "far", "counts", *(_COUNTS if counts else ())):
            if field in (kind.base.names or ()):
                shape = kind.shape + kind.base[field].shape[: -1 if field in means else None]
                start, end = end, end + math.prod(shape)
                yield _Columns(name, field, shape, field in means, slice(start, end))
