"""`diff_groups`: the nodes and edges at which two groups of graphs on the same nodes differ.

An edge's effect is the share of the variation in its weight's root that lies between the groups.
A node's effect is the same share, summed over its edges. Each effect is held against the greatest
of every permutation, which corrects for the many tests (Westfall and Young's max-T).
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from msgspec.structs import asdict
from scipy.sparse import csc_array

from rwt.analysis.differences.edge_lists import HALF, LOW, aligned, signed_roots
from rwt.analysis.differences.ranking import highest
from rwt.analysis.differences.results import DiffOptions
from rwt.analysis.nodes.inputs import load, with_shared_layers
from rwt.analysis.two_groups.design import Design, Splits, p_values
from rwt.analysis.two_groups.results import LEVEL, EdgeEffect, GroupDiff, NodeEffect
from rwt.arrays import Array, Floats, Floats32, Ints
from rwt.backend import Progress
from rwt.errors import InputError, MismatchError
from rwt.graph import Graph, Ids
from rwt.native.threads import in_threads, thread_limit
from rwt.options import ReadOptions, WalkOptions, parse
from rwt.sources.listing import NamedSource

MAX_CELLS = 250_000_000  # graphs times distinct edges
_ROUNDING = 1e-5  # effects are summed in single precision
_EDGES_AT_ONCE, _CELLS_AT_ONCE, _LEAST_SPLITS = 1_024, 1 << 18, 16


def diff_groups(
    graphs_a: object,
    graphs_b: object = None,
    top: int = 10,
    *,
    threads: int | None = None,
    progress: Progress | None = None,
    **options: object,
) -> GroupDiff:
    """Test whether two groups of graphs on the same nodes differ, and at which nodes and edges.

    A group is a folder, a glob, a mapping or a list of graphs. The options are `seed`, those of
    `load_graph`, and those of `DesignOptions`, such as `paired` and `strata`.

    >>> path = [(0, 1), (1, 2), (2, 3)]
    >>> edge = diff_groups([path] * 5, [[*path, (0, 3)]] * 5).edges[0]
    >>> edge.source, edge.target, edge.direction, edge.p_value == 2 / 252
    (0, 3, 'higher', True)
    """
    design, top = Design(options), parse(DiffOptions, {"top": top}).top
    seed = parse(WalkOptions, {"seed": options.pop("seed", 0)}).seed
    read = asdict(parse(ReadOptions, options))
    names, groups = zip(*design.groups(graphs_a, graphs_b), strict=True)
    first, second = map(list, groups)
    sizes = len(first), len(second)
    splits = design.splits([s.name for s in first], [s.name for s in second], seed)
    with thread_limit(threads):
        graphs, left_out = with_shared_layers(_load([*first, *second], read))
        ids, keys, weights = _weight_table(graphs)
    del graphs

    ends = np.column_stack([keys >> HALF, keys & LOW])
    columns = np.ones(ends.size), ends.ravel(), 2 * np.arange(len(keys) + 1)
    incidence = csc_array(columns, (len(ids), len(keys)))
    # With each stratum's mean taken out, a split's sum over one side is the gap between its sides.
    in_second = splits.centred(np.repeat([[0.0], [1.0]], sizes, axis=0))[:, 0]
    roots, variations = _standard_roots(weights, splits, float(in_second @ in_second))
    node_variations = incidence @ variations
    # A node's effect is the mean of its edges' effects, each weighted by its variation.
    shares = csc_array(incidence * variations * _inverse(node_variations)[:, None], dtype="f4")
    edge_effects = np.minimum((roots @ in_second.astype(np.float32)) ** 2, 1)
    node_effects = np.minimum(shares @ edge_effects, 1)
    null = _null_effects(roots, shares, node_variations, splits, progress)
    node_p = p_values(node_effects, null[1], _ROUNDING).clip(splits.smallest_p)
    edge_p = p_values(edge_effects, null[2], _ROUNDING).clip(splits.smallest_p)
    # A change may be spread thin, or lie at one node or edge. The clearest of the three counts.
    least_p = np.min([p_values(each, each, _ROUNDING) for each in null], axis=0)

    # The gap within strata, laid around the mean. Without strata these are the plain means.
    gaps = in_second @ weights / (in_second @ in_second)
    means = weights.mean(axis=0) + np.outer([-sizes[1], sizes[0]], gaps) / len(weights)
    means = means.clip(weights.min(axis=0), weights.max(axis=0))
    nodes = _ranked([ids], means @ incidence.T, node_effects, node_p, top)
    edges = _ranked([*ids[ends.T]], means, edge_effects, edge_p, top)
    return GroupDiff(
        p_value=float(np.mean(least_p <= least_p[0])),
        effect=min(float(null[0, 0]), 1.0),
        significant_nodes=int(np.count_nonzero(node_p <= LEVEL)),
        significant_edges=int(np.count_nonzero(edge_p <= LEVEL)),
        nodes=list(map(NodeEffect, *(column.tolist() for column in nodes))),
        edges=list(map(EdgeEffect, *(column.tolist() for column in edges))),
        names=names,
        sizes=sizes,
        smallest_p=splits.smallest_p,
        exact=splits.exact,
        left_out=left_out,
    )


def _load(sources: Sequence[NamedSource], read: dict[str, object]) -> list[Graph]:
    graphs = in_threads(lambda source: load(source.load(**read), {}), sources)
    # The two arcs of a symmetric matrix would give each edge twice, with the same p-value.
    if all(g.in_weights is not None and (g.in_weights == g.weights).all() for g in graphs):
        return [replace(graph, directions=None, in_weights=None) for graph in graphs]
    return graphs


def _weight_table(graphs: Sequence[Graph]) -> tuple[Ids, Ints, Floats]:
    """The nodes' ids, the keys of the edges that any graph has, and each graph's row of weights."""
    ids, lists = aligned(graphs)
    if len(ids) == sum(graph.n_nodes for graph in graphs):
        raise MismatchError("The graphs have no id in common; compare-groups needs none.")
    encoded = pa.chunked_array([each.keys for each in lists]).combine_chunks().dictionary_encode()
    keys, columns = encoded.dictionary.to_numpy(), encoded.indices.to_numpy()
    if len(keys) * len(graphs) > MAX_CELLS:
        raise InputError(f"{len(graphs):,} graphs times {len(keys):,} edges is over {MAX_CELLS:,}.")
    weights = np.zeros((len(graphs), len(keys)))
    rows = np.arange(len(lists), dtype=np.int32).repeat([len(each.keys) for each in lists])
    weights[rows, columns] = np.concatenate([each.weights for each in lists])
    return ids, keys, weights


def _standard_roots(weights: Floats, splits: Splits, scale: float) -> tuple[Floats32, Floats]:
    """Edges x graphs of roots, whose squared sum over a side is the effect; and their variation."""
    roots, variations = np.empty(weights.shape[::-1], np.float32), np.empty(weights.shape[1])
    for start in range(0, len(roots), _EDGES_AT_ONCE):
        own = signed_roots(weights[:, (at := np.s_[start : start + _EDGES_AT_ONCE])])
        centred = splits.centred(own)
        centred[abs(centred) <= 1e-9 * abs(own)] = 0  # rounding is no variation
        variations[at] = (centred**2).sum(axis=0)
        roots[at] = (centred * np.sqrt(_inverse(scale * variations[at]))).T
    return roots, variations


def _null_effects(
    roots: Floats32, shares: csc_array, variation: Floats, splits: Splits, progress: Progress | None
) -> Floats:
    """For each split: the whole graph's effect, the greatest of a node and that of an edge."""
    step, found = max(_EDGES_AT_ONCE, len(variation)), list[Floats]()
    parts = [(roots[i : i + step], shares[:, i : i + step]) for i in range(0, len(roots), step)]
    for block in splits.blocks(_LEAST_SPLITS + _CELLS_AT_ONCE // step):
        of_nodes, greatest = np.zeros((len(variation), len(block)), "f4"), np.zeros(len(block))
        sides = np.ascontiguousarray(block.T, np.float32)
        for own_roots, own_shares in parts:
            of_edges = (own_roots @ sides) ** 2
            of_nodes += own_shares @ of_edges
            greatest = np.maximum(greatest, of_edges.max(axis=0))
        whole = variation @ of_nodes / (variation.sum() or 1)
        found.extend(np.column_stack([whole, of_nodes.max(axis=0), greatest]))
        if progress:
            progress(len(found), splits.count)
    return np.array(found).T


def _inverse(totals: Floats) -> Floats:
    """0 for what never varies, which then has no effect."""
    return np.divide(1, totals, out=np.zeros(len(totals)), where=totals > 0)


def _ranked(ids: list[Ids], means: Floats, effects: Floats, p: Floats, top: int) -> list[Array]:
    """The result's columns, for the nodes or edges of the greatest effects."""
    rows = highest(effects.round(6), np.abs(means[1] - means[0]), top)
    rows = rows[effects[rows] > _ROUNDING]
    directions = np.where(means[1] > means[0], "higher", "lower")
    return [column[rows] for column in (*ids, directions, *means, effects, p)]
