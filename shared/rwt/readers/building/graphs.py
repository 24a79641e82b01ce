"""From a reader's `Edges` to a graph. The rules of docs/layers.md are here and in `layers`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rwt.graph import Graph, Ids, Labels, read_only
from rwt.options import ReadOptions
from rwt.readers.building.edges import Edges
from rwt.readers.building.labels import SetMember, coded, given_labels, no_labels
from rwt.readers.building.layers import Ruling, Wanted, facts_of, rule_on, ruled_layers
from rwt.readers.building.lists import Lists, adjacency_lists
from rwt.readers.building.weights import AUTO, COUNT
from rwt.readers.problems import Unreadable, listed, quoted

DEFAULTS = ReadOptions()
_PLAIN = Ruling()


def build_graph(
    edges: Edges, options: ReadOptions = DEFAULTS, notes: list[str] | None = None
) -> tuple[Graph, dict[str, Any]]:
    """The graph, and fields of its `Reading`. Empties `edges`, to free its memory."""
    notes = [] if notes is None else notes
    n_listed, declared = edges.n_listed, edges.directed
    wanted, details = choose_layers(edges, options, notes)
    if edges.gaps and edges.listed is not None:
        _mention(edges, edges.listed)
    lists = adjacency_lists(edges, wanted.layered)
    n_edges, loops = len(lists.neighbours) // 2, lists.loops - edges.mentions
    ruling = rule_on(facts_of(lists, wanted), wanted) if wanted.layered else _PLAIN
    graph = Graph(
        read_only(lists.offsets), read_only(lists.neighbours),
        *ruled_layers(lists.weights, lists.directions, ruling),
        common_weight=ruling.common_weight, make_ids=_lazy_ids(edges, lists),
    )  # fmt: skip
    if options.labels not in (None, False):
        labels = _labels(graph, edges, lists.kept, options.labels)
        if labels.names[:1] == [""]:
            notes.append(f"some nodes have no label ({np.count_nonzero(labels.codes == 0):,})")
        graph = replace(graph, labels=labels)
    if declared is None:
        declared = n_listed - loops != 2 * n_edges
    return graph, details | {
        "repeats_merged": n_listed - loops - n_edges,
        "loops_dropped": loops,
        "direction_ignored": declared and options.directed is False,
    }


def with_options(graph: Graph, options: ReadOptions) -> Graph:
    """A graph that is built already keeps its layers, unless options drop or replace them."""
    changes: dict[str, Any] = {}
    if options.weights is False:
        changes |= {"weights": None, "common_weight": 1.0}
    if options.directed is False:
        changes["directions"] = None
    if options.labels is False:
        changes["labels"] = None
    elif isinstance(options.labels, dict | list):
        changes["labels"] = given_labels(options.labels, graph)
    elif options.labels is True and isinstance(graph, SetMember) and graph.own_labels:
        changes["labels"] = graph.own_labels()
    elif options.labels and not graph.labels and graph.n_nodes:
        raise Unreadable(no_labels(options.labels))
    return replace(graph, **changes) if changes else graph


def choose_layers(
    edges: Edges, options: ReadOptions, notes: list[str]
) -> tuple[Wanted, dict[str, Any]]:
    """Also gives fields of the `Reading`."""
    details = _choose_weights(edges, options, notes)
    counted = details["weights"] == COUNT and edges.directed is not None
    directed = _choose_direction(edges, options, notes)
    return Wanted(edges.weights is not None, directed, counted), details


def _choose_weights(edges: Edges, options: ReadOptions, notes: list[str]) -> dict[str, Any]:
    """Leave in `edges` the weights that count, with none missing."""
    asked, field = options.weights, edges.weight_field
    declared = field.declared if field else edges.weights is not None
    name = field.name if field else "values"
    if asked is False:
        edges.weights = None
    elif (asked == COUNT and not (field and name)) or (asked == AUTO and edges.weights is None):
        edges.weights, name = [np.ones(len(chunk) // 2) for chunk in edges.chunks], COUNT
    elif edges.weights is not None:
        fill_missing(edges.weights, notes)
    elif asked is not None and edges.n_listed and edges.directed is not None:
        named = f"--weights names {quoted(asked)}, but " * (asked is not True)
        has = f"its edges have {listed(field.names, 12)}" if field and any(field.names) else ""
        lacks = (
            "it has no such column, counting from 0" if type(asked) is int else "it has no weights"
        )
        raise Unreadable(named + (has or lacks))
    return {
        "weights": None if edges.weights is None else name,
        "weights_ignored": declared and asked is False,
        "possible_weights": field.possible if field else (),
    }


def fill_missing(chunks: list[Any], notes: list[str]) -> None:
    counts = [int(np.count_nonzero(np.isnan(chunk))) for chunk in chunks]
    for at in filter(counts.__getitem__, range(len(chunks))):
        chunks[at] = np.nan_to_num(chunks[at], nan=1.0)
    if 0 < sum(counts) < sum(map(len, chunks)):
        notes.append(f"gave the weight 1 to the edges that have none ({sum(counts):,})")


def _choose_direction(edges: Edges, options: ReadOptions, notes: list[str]) -> bool | None:
    """None if the matrix must show it."""
    edges.settle_triangle()
    if edges.triangle and options.directed is None:
        notes.append("read a matrix that fills one triangle as undirected; --directed reads arcs")
        return False
    if options.directed and edges.unordered:
        notes.append("it is undirected, so --directed changes nothing")
        return False
    return edges.directed if options.directed is None else options.directed


def _mention(edges: Edges, numbers: Any) -> None:
    edges.chunks.append(numbers.repeat(2))
    edges.mentions += len(numbers)
    if edges.weights is not None:
        edges.weights.append(np.ones(len(numbers)))


def _labels(graph: Graph, edges: Edges, kept: Any, wanted: Any) -> Labels:
    order = edges.listed
    if order is not None:
        order = (kept.cumsum(dtype=np.int32) - 1)[order - edges.low]
    if isinstance(wanted, dict | list):
        return given_labels(wanted, graph, order)
    if edges.labels is None and graph.n_nodes:
        raise Unreadable(no_labels(wanted))
    return coded([] if edges.labels is None else edges.labels, order, graph.n_nodes)


def _lazy_ids(edges: Edges, lists: Lists) -> Callable[[], Ids] | None:
    first = edges.first_id + edges.low
    kept = lists.kept if len(lists.offsets) <= edges.span else None
    if not (edges.make_ids or first or edges.sides) and kept is None:
        return None
    return partial(node_ids, first, edges.span, kept, edges.make_ids, edges.sides)


def node_ids(
    first: int,
    span: int,
    kept: Any,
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
