"""`diff_groups`: the nodes and edges at which two groups of graphs on the same nodes differ.

An edge's effect is the share of the variation in its weight's root that lies between the groups.
A node's effect is the same share, summed over its edges. Each effect is held against the greatest
of every permutation, which corrects for the many tests (Westfall and Young's max-T).
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np
import pyarrow as pa
from msgspec import Meta
from msgspec.structs import asdict

from rwt.analysis.differences.edge_lists import HALF, LOW, aligned, node_sums, signed_roots
from rwt.analysis.differences.ranking import highest
from rwt.analysis.nodes.inputs import load, with_shared_layers
from rwt.analysis.two_groups.design import Design
from rwt.analysis.two_groups.results import EdgeEffect, GroupDiff, NodeEffect
from rwt.analysis.two_groups.splits import LEVEL, Splits, p_values
from rwt.arrays import Array, Floats, Floats32, Ints
from rwt.backend import Progress
from rwt.errors import InputError, MismatchError
from rwt.graph import Graph, Ids
from rwt.native.jit import kernel
from rwt.native.threads import in_threads, thread_limit
from rwt.options import Options, ReadOptions, parse, take
from rwt.sources.listing import NamedSource, named_sources

MAX_CELLS = 250_000_000  # graphs times distinct edges
_ROUNDING = 1e-5  # effects are summed in single precision
_EDGES_AT_ONCE, _SPLITS_AT_ONCE, _NODE_CELLS = 1_024, 512, 1 << 24


class _Options(Options, frozen=True):
    top: Annotated[int, Meta(ge=1)]
    seed: Annotated[int, Meta(ge=0)] = 0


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
    options["top"] = top
    design, asked = Design(options), take(_Options, options)
    read = asdict(parse(ReadOptions, options))
    names, groups = zip(*design.groups(graphs_a, graphs_b), strict=True)
    first, second = sources = [list(named_sources(group)) for group in groups]
    for name, group in zip(names, sources, strict=True):
        if not group:
            raise InputError(f"Found no graphs in {name}.")
    sizes = len(first), len(second)
    splits = design.splits([s.name for s in first], [s.name for s in second], asked.seed)
    with thread_limit(threads):
        graphs, left_out = with_shared_layers(_load([*first, *second], read))
        ids, keys, weights = _weight_table(graphs)
    del graphs

    # With each stratum's mean taken out, a split's sum over one side is the gap between its sides.
    in_second = splits.centred(np.repeat([[0.0], [1.0]], sizes, axis=0))[:, 0]
    roots, means = _roots_and_means(weights, splits, in_second, len(first))
    totals = np.einsum("ij,ij->i", roots, roots, dtype=float) * (in_second @ in_second)
    node_totals = node_sums(keys, totals, len(ids))
    between = (roots @ in_second.astype(np.float32)).astype(float) ** 2
    edge_effects = np.minimum(between * _inverse(totals), 1)
    node_effects = np.minimum(node_sums(keys, between, len(ids)) * _inverse(node_totals), 1)
    null = _null_effects(keys, roots, totals, node_totals, splits, progress)
    node_p = p_values(node_effects, null[1], _ROUNDING).clip(splits.smallest_p)
    edge_p = p_values(edge_effects, null[2], _ROUNDING).clip(splits.smallest_p)
    # A change may be spread thin, or lie at one node or edge. The clearest of the three counts.
    least_p = np.min([p_values(each, each, _ROUNDING) for each in null], axis=0)

    node_means = np.array([node_sums(keys, side, len(ids)) for side in means])
    nodes = _ranked([ids], node_means, node_effects, node_p, asked.top)
    edges = _ranked([ids[keys >> HALF], ids[keys & LOW]], means, edge_effects, edge_p, asked.top)
    return GroupDiff(
        p_value=float(np.mean(least_p <= least_p[0])),
        effect=float(null[0, 0]),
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
        raise InputError(
            f"{len(graphs):,} graphs times {len(keys):,} distinct edges is over {MAX_CELLS:,}."
        )
    weights = np.zeros((len(graphs), len(keys)))
    stops = np.cumsum([len(each.keys) for each in lists])
    for row, own, each in zip(weights, np.split(columns, stops[:-1]), lists, strict=True):
        row[own] = each.weights
    return ids, keys, weights


def _roots_and_means(
    weights: Floats, splits: Splits, in_second: Floats, n_first: int
) -> tuple[Floats32, Floats]:
    """Edges x graphs of roots less their stratum's mean; and each group's mean weights."""
    roots, means = np.empty(weights.shape[::-1], np.float32), np.empty((2, weights.shape[1]))
    largest, share = max(weights.max(initial=0), -weights.min(initial=0)), n_first / len(weights)
    for start in range(0, len(roots), _EDGES_AT_ONCE):
        part = weights[:, (at := np.s_[start : start + _EDGES_AT_ONCE])]
        own = signed_roots(part / largest)
        centred = splits.centred(own)
        roots[at] = np.where(abs(centred) > 1e-9 * abs(own), centred, 0).T  # the rest is rounding
        # The gap within strata, laid around the mean. Without strata these are the plain means.
        gap = in_second @ part / (in_second @ in_second)
        adjusted = part.mean(axis=0) + np.outer([share - 1, share], gap)
        means[:, at] = adjusted.clip(part.min(axis=0), part.max(axis=0))
    return roots, means


def _null_effects(
    keys: Ints,
    roots: Floats32,
    totals: Floats,
    node_totals: Floats,
    splits: Splits,
    progress: Progress | None,
) -> Floats:
    """For each split: the whole graph's effect, the greatest of a node and that of an edge."""
    scales, found, done = _inverse(totals).clip(max=1e30).astype(np.float32), [], 0
    for block in splits.blocks(min(_SPLITS_AT_ONCE, _NODE_CELLS // len(node_totals) + 1)):
        sides = np.ascontiguousarray(block.T, np.float32)
        between = np.zeros((len(node_totals), len(block)))
        greatest = np.zeros(len(block), np.float32)
        for start in range(0, len(keys), _EDGES_AT_ONCE):
            at = np.s_[start : start + _EDGES_AT_ONCE]
            _add_gaps(keys[at], roots[at] @ sides, scales[at], between, greatest)
        whole = between.sum(axis=0) / (node_totals.sum() or 1)
        found.append([whole, (between * _inverse(node_totals)[:, None]).max(axis=0), greatest])
        if progress:
            progress(done := done + len(block), splits.count)
    return np.hstack(found)


@kernel
def _add_gaps(
    keys: Ints, gaps: Floats32, scales: Floats32, between: Floats, greatest: Floats32
) -> None:
    """`gaps` is edges x splits. Adds the gaps' squares to both ends' rows of `between`."""
    for edge in range(len(keys)):
        row, scale = gaps[edge], scales[edge]
        source, target = between[keys[edge] >> HALF], between[keys[edge] & LOW]
        for split in range(len(row)):
            square = row[split] * row[split]
            source[split] += square
            target[split] += square
            greatest[split] = max(greatest[split], square * scale)


def _inverse(totals: Floats) -> Floats:
    """0 for what never varies, which then has no effect."""
    return np.divide(1, totals, out=np.zeros(len(totals)), where=totals > 0)


def _ranked(ids: list[Ids], means: Floats, effects: Floats, p: Floats, top: int) -> list[Array]:
    """The result's columns, for the nodes or edges of the greatest effects."""
    rows = highest(effects.round(6), np.abs(means[1] - means[0]), top)
    rows = rows[effects[rows] > _ROUNDING]
    directions = np.where(means[1] > means[0], "higher", "lower")
    return [column[rows] for column in (*ids, directions, *means, effects, p)]
