"""Where two graphs that share ids differ."""

import logging
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from rwt import readers
from rwt.analysis import differences
from rwt.analysis.differences.results import Diff
from rwt.errors import InputError, MismatchError
from rwt.graph import Graph
from rwt.native.threads import thread_limit
from rwt.options import Options, ReadOptions, parse
from rwt.signatures import Signature, is_signature_file


class _Asked(Options, frozen=True):
    top: Annotated[int, Meta(ge=1)]


def diff(a: Any, b: Any, top: int = 10, *, threads: int | None = None, **options: Any) -> Diff:
    """How much two graphs overlap, and the `top` nodes and edges that changed most from `a` to `b`.

    The graphs and the options are those of `load_graph`. Nodes are matched by their ids.

    >>> change = diff([(1, 2), (2, 3), (3, 4)], [(1, 2), (2, 3), (3, 4), (5, 1), (5, 3)])
    >>> change.node_overlap, change.edge_overlap, change.nodes[0].id
    (0.8, 0.6, 5)
    """
    top = parse(_Asked, {"top": top}).top
    read = msgspec.structs.asdict(parse(ReadOptions, options))
    if any(isinstance(side, Signature) or is_signature_file(side) for side in (a, b)):
        raise InputError("A signature holds no ids; give diff the graphs, or use compare.")
    graphs = [readers.load_graph(side, threads=threads, **read) for side in (a, b)]
    if read["weights"] is None and _has_weights(graphs[0]) != _has_weights(graphs[1]):
        logging.getLogger("rwt").info("Only one graph has weights, so they are left out.")
        graphs = [readers.load_graph(graph, weights=False) for graph in graphs]
    if (graphs[0].directions is None) != (graphs[1].directions is None):
        logging.getLogger("rwt").info("Only one graph has one-way arcs, so direction is left out.")
    with thread_limit(threads):
        ids, (before, after) = differences.aligned(graphs)
    if all(graph.n_nodes for graph in graphs) and len(ids) == sum(g.n_nodes for g in graphs):
        first, second = (graph.ids[:1].tolist()[0] for graph in graphs)
        raise MismatchError(
            f"The graphs have no id in common (one has {first!r}, and the other {second!r}). "
            "`rwt compare` tells how alike they are in structure."
        )
    return differences.compare_edges(ids, before, after, top)


def _has_weights(graph: Graph) -> bool:
    return graph.weights is not None or graph.common_weight != 1
