"""From a reader's `Edges` to a graph. The rules of docs/layers.md are here and in `layers`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rwt.arrays import Array, Bytes, Mask
from rwt.graph import IN, Graph, Ids, Labels, is_constant, read_only
from rwt.options import ReadOptions
from rwt.readers.building import csr, lists
from rwt.readers.building.edges import Edges, Nodes
from rwt.readers.building.labels import SetMember, coded, given_labels, no_labels
from rwt.readers.building.layers import choose_layers, fill_missing, weight_notes
from rwt.readers.building.merging import undirected_weights
from rwt.readers.problems import Unreadable

DEFAULTS = ReadOptions()


def build_graph(
    edges: Edges, options: ReadOptions = DEFAULTS, notes: list[str] | None = None
) -> tuple[Graph, dict[str, Any]]:
    """The graph, and fields of its `Reading`. Empties `edges`, to free its memory."""
    notes = [] if notes is None else notes
    n_listed, field, nodes = edges.n_listed, edges.weight_field, edges.nodes
    declares_weights = field.declared if field else edges.weights is not None
    choice = choose_layers(edges, options, notes)
    all_ones = all(is_constant(w) and w[0] == 1 for w in edges.weights or [] if len(w))
    if all_ones or choice.counted or choice.weights is None:
        edges.weights = None  # each row weighs 1, so no weights need be sorted with the arcs
    missing = fill_missing(edges.weights or [])
    if choice.directed and edges.two_way is not None:
        _add_reverses(edges, edges.two_way)
    if nodes.gaps and nodes.listed is not None:  # a loop keeps a listed node that has no edge
        edges.chunks.append(nodes.listed.repeat(2))
        edges.mentions += len(nodes.listed)
        if edges.weights is not None:
            edges.weights.append(np.ones(len(nodes.listed)))
    offsets, arcs, kept = lists.adjacency_lists(edges, choice)
    graph = lists.layered_graph(offsets, arcs, choice, _lazy_ids(nodes, kept, len(offsets) - 1))
    uneven = 0 if edges.directed is None else arcs.uneven
    notes += weight_notes(choice, options, missing, uneven)
    if options.labels not in (None, False):
        labels = _labels(graph, nodes, kept, options)
        if labels.names[:1] == [""]:
            notes.append(f"some nodes have no label ({np.count_nonzero(labels.codes == 0):,})")
        graph = replace(graph, labels=labels)
    loops = arcs.loops - edges.mentions
    return graph, {
        "weights": choice.weights,
        "weights_ignored": declares_weights and options.weights is False,
        "possible_weights": field.possible if field else (),
        "repeats_merged": n_listed - loops - graph.n_edges,
        "loops_dropped": loops,
        "direction_ignored": edges.directed is not False and options.directed is False,
    }


def small_graph(pairs: Array) -> Graph | None:
    """The plain graph of a few pairs of integers that lie close together. None for other arrays."""
    if pairs.shape[1:] != (2,) or pairs.dtype.char not in "bhilqBHI":
        return None
    if not 0 < pairs.size <= lists.SMALL_ENDS:
        return None
    low, high = pairs.item(pairs.argmin()), pairs.item(pairs.argmax())  # quicker than `min`
    if (span := high - low + 1) > lists.SMALL_ENDS:
        return None
    ends = pairs.astype(np.int64).ravel()
    offsets, neighbours, kept, _, _ = csr.small_lists(ends, lists.NO_WEIGHTS, low, span, True)
    make_ids = partial(node_ids, low, span, kept)
    return Graph(read_only(offsets), read_only(neighbours), make_ids=make_ids)


def with_options(graph: Graph, options: ReadOptions) -> Graph:
    """A graph that is built already keeps its layers, unless options drop or replace them."""
    labels = None if options.labels is False else graph.labels
    if isinstance(options.labels, dict | list):
        labels = given_labels(options.labels, graph)
    elif options.labels is True and isinstance(graph, SetMember) and graph.own_labels:
        labels = graph.own_labels()
    elif options.labels and not graph.labels and graph.n_nodes:
        raise Unreadable(no_labels(options.labels))
    if options.weights is False:
        graph = replace(graph, weights=None, in_weights=None)
    if options.directed is False:
        weights, in_weights = graph.weights, graph.in_weights
        if weights is not None and in_weights is not None and in_weights is not weights:
            weights = lists.compact(undirected_weights(weights, in_weights))
        graph = replace(graph, weights=weights, in_weights=None, directions=None)
    return graph if labels is graph.labels else replace(graph, labels=labels)


def weight_range(graph: Graph) -> tuple[float, float] | None:
    """The least and the greatest weight, leaving out the zeros that stand for no arc."""
    if graph.weights is None or not graph.n_edges:
        return None
    weights = graph.weights if graph.directions is None else graph.weights[graph.directions != IN]
    return float(weights.min()), float(weights.max())


def _add_reverses(edges: Edges, undirected: Mask) -> None:
    pairs = np.concatenate([np.empty(0, np.int32), *edges.chunks]).reshape(-1, 2)
    chosen = np.flatnonzero(undirected)
    chosen = chosen[pairs[chosen, 0] != pairs[chosen, 1]]
    edges.chunks.append(pairs[chosen, ::-1].ravel())
    if edges.weights:
        edges.weights.append(np.concatenate(edges.weights)[chosen])


def _labels(graph: Graph, nodes: Nodes, kept: Bytes, options: ReadOptions) -> Labels:
    order, wanted = nodes.listed, options.labels
    if order is not None:
        order = (kept.cumsum(dtype=np.int32) - 1)[order - nodes.low]
    if isinstance(wanted, dict | list):
        return given_labels(wanted, graph, order)
    if nodes.labels is None and graph.n_nodes:
        raise Unreadable(no_labels(wanted or ""))
    return coded([] if nodes.labels is None else nodes.labels, order, graph.n_nodes)


def _lazy_ids(nodes: Nodes, kept: Bytes, n_nodes: int) -> Callable[[], Ids] | None:
    first, some = nodes.first_id + nodes.low, kept if n_nodes < nodes.span else None
    if not (nodes.make_ids or first or nodes.sides) and some is None:
        return None
    return partial(node_ids, first, nodes.span, some, nodes.make_ids, nodes.sides)


def node_ids(
    first: int,
    span: int,
    kept: Bytes | None,
    make_ids: Callable[[], Ids] | None = None,
    sides: bool = False,
) -> Ids:
    """The ids of the numbers that are `kept`, or of all."""
    numbers = np.arange(span) if kept is None else np.flatnonzero(kept)
    side, numbers = np.divmod(numbers, span // 2) if sides else (numbers, numbers)
    ids = make_ids()[numbers] if make_ids else numbers + first
    if sides and len(set(ids.tolist())) < len(ids):
        return np.array([f"{at + 1}:{node}" for at, node in zip(side, ids, strict=True)], object)
    return ids
