"""Which node of one graph is which node of another, by structure alone."""

from collections.abc import Iterable, Mapping

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from rwt.analysis.nodes import aligning, inputs
from rwt.analysis.nodes.results import Matching, NodeId
from rwt.analysis.nodes.statistics import adjacency, graph_statistics
from rwt.arrays import Ints
from rwt.errors import OptionError
from rwt.graph import Graph
from rwt.native.threads import thread_limit
from rwt.options import id_text

Seeds = Mapping[NodeId, NodeId] | Iterable[tuple[NodeId, NodeId]]
_GOOD_SHARE = 0.75  # of a node's edges: a pair that keeps fewer is less sure
_LEAST_SHARE = 0.4  # of the share that all pairs keep: a pair that keeps less is left out


def match(
    a: object,
    b: object,
    *,
    seeds: Seeds | None = None,
    threads: int | None = None,
    progress: inputs.Progress | None = None,
    **options: object,
) -> Matching:
    """Pair the nodes of two graphs one to one, so that as many edges as possible are kept.

    The graphs and the options are those of `load_graph`. Ids play no part, except in `seeds`:
    pairs that are known, as a mapping from ids in `a` to ids in `b`, or as a list.

    >>> found = match([(1, 2), (2, 3), (3, 4), (4, 2)], [(5, 6), (6, 7), (7, 5), (7, 8)])
    >>> found.pairs[1], found.pairs[2], found.trusted
    (8, 7, True)
    """
    with thread_limit(threads):
        first, second = inputs.load_pair(a, b, options)
        known = _seed_nodes(first, second, () if seeds is None else seeds)
        if not (first.n_nodes and second.n_nodes):
            return Matching(False, 0.0, first.n_nodes, second.n_nodes, [], [], [])
        step_done = inputs.stepper(progress, aligning.STEPS)
        if first.n_nodes <= second.n_nodes:
            ours, theirs, sureness = aligning.align(first, second, known, step_done)
        else:
            theirs, ours, sureness = aligning.align(second, first, known[:, ::-1], step_done)
        parts = adjacency(first)[ours][:, ours], adjacency(second)[theirs][:, theirs]
        kept = parts[0].multiply(parts[1]).sum(axis=1)
        evidence = _evidence(parts, kept.sum() / 2)

    degrees = np.sqrt(first.degrees[ours].astype(float) * second.degrees[theirs])
    shares = np.where(first.degrees[ours] + second.degrees[theirs], kept / degrees.clip(1), 1)
    around = (parts[0] @ shares + shares) / (first.degrees[ours] + 1)
    confidence = sureness * np.minimum(np.minimum(shares, around) / _GOOD_SHARE, 1)
    confidence *= expit(100 * evidence)
    seeded = np.isin(ours, known[:, 0])
    confidence[seeded] = 1
    has_partner = seeded | (shares >= _LEAST_SHARE * kept.sum() / max(degrees.sum(), 1))
    order = np.lexsort((ours, -confidence))
    order = order[has_partner[order]]
    return Matching(
        trusted=bool(evidence > 0),
        edges_kept=float(kept.sum() / 2 / max(min(first.n_edges, second.n_edges), 1)),
        first_nodes=first.n_nodes,
        second_nodes=second.n_nodes,
        first=first.ids[ours[order]].tolist(),
        second=second.ids[theirs[order]].tolist(),
        confidences=confidence[order].clip(0, 1).round(4).tolist(),
    )


def _evidence(parts: tuple[csr_array, csr_array], kept: float) -> float:
    """Above 0 if the paired nodes keep clearly more edges than those of unrelated graphs would.

    Unrelated graphs can be made to share most of a spanning forest, and beyond it about the share
    of edges that their transitivity gives. Small and sparse graphs often share more by luck.
    """
    both = [graph_statistics(Graph(p.indptr.astype(np.int64), p.indices)) for p in parts]
    edges = (both[0]["edges"] * both[1]["edges"]) ** 0.5
    if not edges:
        return -1
    forest = 0.8 * min(each["nodes"] - each["components"] for each in both)
    lost_by_chance = (edges - forest) * (1 - min(each["transitivity"] for each in both))
    beyond_chance = 1 - (edges - kept) / max(lost_by_chance, 1e-9)
    luck = 0.25 + 0.4 * forest / edges + 1.5 / both[0]["nodes"] ** 0.5
    return float(beyond_chance - min(luck, 0.9))


def _seed_nodes(first: Graph, second: Graph, seeds: Seeds) -> Ints:
    listed = seeds.items() if hasattr(seeds, "items") else seeds  # a pandas column too
    try:
        pairs = [(ours, theirs) for ours, theirs in listed]
    except (TypeError, ValueError):
        raise OptionError("Bad seeds: expected pairs of an id in each graph.") from None
    if len(pairs) > 1 and not any(map(_has, (first, second), pairs[0])):
        del pairs[0]  # the header of a file
    ours = inputs.find_nodes(first.ids, (pair[0] for pair in pairs), "The first graph")
    theirs = inputs.find_nodes(second.ids, (pair[1] for pair in pairs), "The second graph")
    known = np.unique(np.c_[ours, theirs], axis=0)
    if len(known) > min(len(set(ours)), len(set(theirs))):
        raise OptionError("Bad seeds: a node is in two different pairs.")
    return known


def _has(graph: Graph, node: object) -> bool:
    return id_text(node) in map(str, graph.ids.tolist())
