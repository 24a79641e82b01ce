"""Where two graphs differ."""

import logging

import numpy as np
from msgspec.structs import replace

import rwt
from rwt.analysis.differences import gate
from rwt.analysis.differences.edge_lists import HALF, LOW, EdgeList, aligned, edge_lists
from rwt.analysis.differences.ranking import compare_edges
from rwt.analysis.differences.results import Diff, DiffOptions
from rwt.analysis.nodes.inputs import find_nodes, load, with_shared_layers
from rwt.analysis.nodes.results import Matching
from rwt.errors import MismatchError
from rwt.graph import Graph, Ids
from rwt.native.threads import thread_limit
from rwt.options import take

_TELLING_EDGES = 30  # with fewer, unrelated ids can't be told from a large change
_log = logging.getLogger("rwt")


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
        problems = list(gate.lost_layers(*graphs))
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
    problems += gate.losses(change, ids, before, after, asked.min_overlap)
    doubt = "No trustworthy pairing was found" if matching and not matching.trusted else None
    if asked.match is None and _overlap_is_chance(change, before, after):
        doubt = "The graphs share no more edges than chance gives, so their ids seem unrelated"
    if doubt:
        hint = "" if matching else " --match pairs them by structure; --no-match trusts the ids."
        _log.warning("%s. No nodes are ranked.%s", doubt, hint)
        change = replace(change, nodes=[], edges=[], unrelated=True)
    return replace(change, left_out=left_out, problems=problems)


def _by_partners(graphs: list[Graph], matching: Matching) -> tuple[Ids, list[EdgeList]]:
    """As `aligned`, with each node of the second graph under its partner's id in the first."""
    a, b = graphs
    numbers = np.full(b.n_nodes, -1, np.int32)
    partners = find_nodes(a.ids, matching.first, "The first graph")
    numbers[find_nodes(b.ids, matching.second, "The second graph")] = partners
    new = np.flatnonzero(numbers < 0)
    numbers[new] = a.n_nodes + np.arange(len(new))
    ids = np.array([*a.ids.tolist(), *(f"second:{id_}" for id_ in b.ids[new])], object)
    return ids, edge_lists(graphs, [np.arange(a.n_nodes, dtype=np.int32), numbers], len(ids))


def _overlap_is_chance(change: Diff, a: EdgeList, b: EdgeList) -> bool:
    """Whether a random graph with the second's degrees would share about as many edges."""
    shared, fewest = a.n_edges - change.edges_removed, min(a.n_edges, b.n_edges)
    if fewest < _TELLING_EDGES or shared > fewest / 2:
        return False
    sources, targets, degrees = a.keys >> HALF, a.keys & LOW, b.degrees.astype(float)
    expected = np.minimum(degrees[sources] * degrees[targets] / degrees.sum(), 1).sum()
    turned = np.sort(targets << HALF | sources)  # an arc that has turned still joins its nodes
    still_joined = np.count_nonzero(b.keys.take(b.keys.searchsorted(turned), mode="clip") == turned)
    return bool(max(shared, still_joined) <= 1.5 * expected + 3 * np.sqrt(expected))
