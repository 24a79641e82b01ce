"""From a reader's `Edges` to a graph. It gets the layers that docs/layers.md describes."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rwt.arrays import Array, Bytes, Floats, Mask
from rwt.graph import IN, Graph, Labels, read_only
from rwt.options import ReadOptions
from rwt.readers.building import csr, lists
from rwt.readers.building.edges import Edges, Nodes
from rwt.readers.building.labels import SetMember, coded, given_labels, no_labels
from rwt.readers.building.lists import LayerChoice
from rwt.readers.building.weights import AUTO, COUNT, unused_numbers
from rwt.readers.problems import Unreadable, listed, quoted

DEFAULTS = ReadOptions()
STRAY_SHARE = 0.001
"""A matrix still fills one triangle if the other has at most this share of its entries."""


def build_graph(
    edges: Edges, options: ReadOptions = DEFAULTS, notes: list[str] | None = None
) -> tuple[Graph, dict[str, Any]]:
    """The graph, and fields of its `Reading`. Empties `edges`, to free its memory."""
    notes = [] if notes is None else notes
    n_listed, field, nodes = edges.n_listed, edges.weight_field, edges.nodes
    declares_weights = field.declared if field else edges.weights is not None
    choice = choose_layers(edges, options, notes)
    if choice.counted or not choice.weights or all((w == 1).all() for w in edges.weights or []):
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
    from_zero = nodes.first_id + nodes.low == 0 and len(offsets) - 1 == nodes.span
    make_ids = partial(nodes.ids, kept) if nodes.make_ids or nodes.sides or not from_zero else None
    graph = lists.layered_graph(offsets, arcs, choice, make_ids)
    uneven = 0 if edges.directed is None else arcs.uneven
    notes += weight_notes(choice, options, missing, uneven)
    if options.labels not in (None, False):
        labels = _labels(graph, nodes, kept, options)
        if labels.names[:1] == [""]:
            notes.append(f"some nodes have no label ({np.count_nonzero(labels.codes == 0):,})")
        graph = replace(graph, labels=labels)
    nodes.listed = nodes.labels = None  # the graph keeps `nodes`, for its ids
    loops = arcs.loops - edges.mentions
    return graph, {
        "weights": choice.weights,
        "weights_ignored": declares_weights and options.weights is False,
        "possible_weights": field.possible if field else (),
        "repeats_merged": n_listed - loops - graph.n_edges,
        "loops_dropped": loops,
        "direction_ignored": edges.directed is not False and options.directed is False,
    }


def choose_layers(edges: Edges, options: ReadOptions, notes: list[str]) -> LayerChoice:
    weights, counted = _choose_weights(edges, options)
    notes += unused_numbers(edges.weight_field, options)
    directed = edges.directed is not False if options.directed is None else options.directed
    if options.directed is None and edges.directed is None and _fills_one_triangle(edges):
        notes.append("read a matrix that fills one triangle as undirected; --directed reads arcs")
        directed = False
    if options.directed and edges.unordered:
        notes.append("it is undirected, so --directed changes nothing")
        directed = False
    # Counts and "auto" read a list as a log, in which every row is an event of its own.
    is_log = (counted or options.weights == AUTO) and edges.directed is not None
    undirected = csr.ADD_UP if is_log else csr.TAKE_LARGER
    rule = csr.KEEP_ARCS if directed else None if weights is None else undirected
    return LayerChoice(weights, directed, counted, rule)


def _choose_weights(edges: Edges, options: ReadOptions) -> tuple[str | None, bool]:
    asked, field = options.weights, edges.weight_field
    name = field.name if field else None
    if asked is False:
        return None, False
    if (asked == COUNT and not name) or (asked == AUTO and edges.weights is None):
        return COUNT, True
    if edges.weights is not None:
        return name or "values", False
    if asked is None or not edges.n_listed:
        return None, False
    if edges.directed is None:  # a matrix of truth values, whose entries all weigh 1
        return COUNT, True
    named = f"--weights names {quoted(asked)}, but " * (asked is not True)
    has = f"its edges have {listed(field.names, 12)}" if field and any(field.names) else ""
    lacks = "it has no such column, counting from 0" if type(asked) is int else "it has no weights"
    raise Unreadable(named + (has or lacks))


def _fills_one_triangle(edges: Edges) -> bool:
    """In the matrix's own order of nodes, which its names may have changed."""
    order = edges.nodes.listed
    chunks = edges.chunks if order is None else list(map(order.argsort().take, edges.chunks))
    above = sum(np.count_nonzero(ends[0::2] < ends[1::2]) for ends in chunks)
    below = sum(np.count_nonzero(ends[0::2] > ends[1::2]) for ends in chunks)
    return bool(above != below and min(above, below) <= STRAY_SHARE * max(above, below))


def fill_missing(chunks: list[Floats]) -> int:
    """Give the weight 1 to the rows that have none, and count those rows."""
    if missing := sum(np.count_nonzero(np.isnan(chunk)) for chunk in chunks):
        chunks[:] = [np.nan_to_num(chunk, nan=1.0) for chunk in chunks]
    return int(missing)


def weight_notes(choice: LayerChoice, options: ReadOptions, missing: int, uneven: int) -> list[str]:
    """`missing` is from `fill_missing`, and `uneven` from `lists.Arcs`. Both add up over shards."""
    notes = [f"gave the weight 1 to the edges that have none ({missing:,})"] if missing else []
    if uneven and choice.rule == csr.TAKE_LARGER and options.directed is None:
        notes.append(
            f"took the larger weight for the edges that are listed from both ends with different "
            f"weights ({uneven // 2:,}); --directed keeps both"
        )
    return notes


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
    make_ids = partial(Nodes(span, low).ids, kept) if low or len(offsets) <= span else None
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
            positive = np.maximum(weights, in_weights).clip(min=0)  # as `csr.TAKE_LARGER` does
            weights = lists.compact(positive + np.minimum(weights, in_weights).clip(max=0))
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
        raise Unreadable(no_labels(wanted))
    return coded([] if nodes.labels is None else nodes.labels, order, graph.n_nodes)
