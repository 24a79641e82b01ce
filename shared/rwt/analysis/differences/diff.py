"""Where two graphs differ, and whether the second is a sound new build of the first."""

import logging
from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

import rwt
from rwt.analysis.differences.edge_lists import EdgeList, aligned, edge_lists
from rwt.analysis.differences.ranking import compare_edges, highest, overlap_is_chance
from rwt.analysis.differences.results import Diff, DiffOptions
from rwt.analysis.nodes.inputs import load, with_shared_layers
from rwt.analysis.nodes.results import Matching
from rwt.errors import MismatchError
from rwt.graph import Graph, Ids
from rwt.native.threads import thread_limit
from rwt.options import take

_HUBS, _HUB_DEGREE = 10, 10  # the hubs are the largest nodes, if they have so many neighbours
_HUB_SHARE = 0.5  # a hub must keep at least this share of its neighbours


def diff(
    a: object, b: object, top: int = 10, *, threads: int | None = None, **options: object
) -> Diff:
    """How much two graphs overlap, and the `top` nodes and edges that changed most from `a` to `b`.

    The graphs and the options are those of `load_graph`, with `min_overlap` for the result's
    `problems`. Nodes are paired by their ids, or with `match=True` by `rwt.match`.

    >>> change = diff([(1, 2), (2, 3), (3, 4)], [(1, 2), (2, 3), (3, 4), (5, 1), (5, 3)])
    >>> change.node_overlap, change.edge_overlap, change.nodes[0].id
    (0.8, 0.6, 5)
    """
    options["top"] = top
    asked = take(DiffOptions, options)
    with thread_limit(threads):
        graphs = [load(side, options) for side in (a, b)]
        problems = list(_lost_layers(*graphs))
        graphs, left_out = with_shared_layers(graphs)
        matching = rwt.match(*graphs) if asked.match else None
        ids, (before, after) = _by_partners(graphs, matching) if matching else aligned(graphs)
    sizes = [graph.n_nodes for graph in graphs]
    if not matching and all(sizes) and len(ids) == sum(sizes):
        first, second = (graph.ids[:1].tolist()[0] for graph in graphs)
        raise MismatchError(
            f"The graphs have no id in common (one has {first!r}, and the other {second!r}). "
            "--match pairs the nodes by structure, and `rwt compare` tells how alike they are."
        )
    change = compare_edges(ids, before, after, asked.top)
    problems += _losses(change, ids, before, after, asked.min_overlap)
    doubt = "No trustworthy pairing was found" if matching and not matching.trusted else None
    if asked.match is None and overlap_is_chance(change, before, after):
        doubt = "The graphs share no more edges than chance gives, so their ids seem unrelated"
    if doubt:
        hint = "" if matching else " --match pairs them by structure; --no-match trusts the ids."
        logging.getLogger("rwt").warning("%s. No nodes are ranked.%s", doubt, hint)
        change = replace(change, nodes=[], edges=[], unrelated=True)
    return replace(change, left_out=left_out, problems=problems)


def _by_partners(graphs: list[Graph], matching: Matching) -> tuple[Ids, list[EdgeList]]:
    """As `aligned`, with each node of the second graph under its partner's id in the first."""
    partners = dict(zip(matching.second, matching.first, strict=True))
    places = {id_: place for place, id_ in enumerate(graphs[0].ids.tolist())}
    renamed = (partners.get(id_, f"second:{id_}") for id_ in graphs[1].ids.tolist())
    numbers = range(len(places)), [places.setdefault(id_, len(places)) for id_ in renamed]
    return np.array([*places], object), edge_lists(graphs, numbers, len(places))


def _lost_layers(a: Graph, b: Graph) -> Iterator[str]:
    """A line for each layer that only the first graph has."""
    # With weights="auto", a table that has lost its weight column counts 1 for each row.
    if _has_weights(a) and not _has_weights(b) and b.n_edges:
        yield "the weights have gone"
    if a.directions is not None and b.directions is None and b.n_edges:
        yield "the arcs' direction has gone"
    if a.labels and not b.labels:
        yield "the labels have gone"


def _losses(change: Diff, ids: Ids, a: EdgeList, b: EdgeList, min_overlap: float) -> Iterator[str]:
    """A line for each way in which the second list is too far from the first."""
    # Light edges hardly count in the weighted overlap, so edges are also counted alike.
    shared, either = a.n_edges - change.edges_removed, a.n_edges + change.edges_added
    bound = f"below {min_overlap:g}"
    if shared < min_overlap * either:
        yield (
            f"{change.edges_removed:,} of {a.n_edges:,} edges have gone and "
            f"{change.edges_added:,} are new: an overlap of {shared / either:.4f}, {bound}"
        )
    elif change.edge_overlap < min_overlap:
        before, after = (np.abs(side.weights).sum() for side in (a, b))
        yield (
            f"the weights overlap by {change.edge_overlap:.4f}, {bound}; "
            f"their sum was {before:,.6g} and is {after:,.6g}"
        )
    elif change.node_overlap < min_overlap:
        yield f"the nodes overlap by {change.node_overlap:.4f}, {bound}"
    # Even the largest hubs may hold only a hundredth of the edges.
    for hub in highest(a.degrees, a.degrees, _HUBS):
        had, has = a.degrees[hub], max(b.degrees[hub], 0)
        if had >= _HUB_DEGREE and has < min(_HUB_SHARE, min_overlap) * had:
            yield f"the hub {ids[hub]} had {had:,} neighbours and has {has:,}"
            return


def _has_weights(graph: Graph) -> bool:
    """Whether any arc weighs other than 1. An entry of 0 stands for no arc."""
    return graph.weights is not None and bool(((graph.weights != 1) & (graph.weights != 0)).any())
