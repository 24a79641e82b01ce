"""Many small graphs in one compiled call, which plans, walks and summarises each."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rwt.arrays import Array, Floats, Ints, Ints32
from rwt.graph import Graph, end_to_end, read_only
from rwt.native.jit import kernel
from rwt.native.lanes import frozen
from rwt.options import WalkOptions
from rwt.walk.flow.kernel import Tallies, new_state, walk_steps
from rwt.walk.flow.labels import MOST_ENTRIES, Hashes, count_labels, name_hashes
from rwt.walk.flow.rules import (
    CLOSED,
    PLAIN,
    VIEWS,
    Request,
    product_shape,
    request_of,
    rules_for,
    tally_columns,
)
from rwt.walk.flow.summary import flow_record, summarise
from rwt.walk.flow.views import EXPONENTS, Lists, lists_of, make_view, measure, plan_views
from rwt.walk.flow.wedges import closed_weight, draw_wedges
from rwt.walk.record import LABEL_ENTRY, LABELLED_ARCS, LABELS, layers_of, layout_of

_NO_LABELS = read_only(np.empty(0, np.int32)), name_hashes(())


class _Found(NamedTuple):
    """Each graph adds a row of `curves` for each of its views, and rows of `entries`."""

    curves: Floats
    kinds: Ints
    entries: Array
    ends: Ints
    """For each graph: its runs, and where its views, labels and labelled arcs end."""


def walk_pack(graphs: Sequence[Graph], options: WalkOptions) -> list[bytes]:
    """The graphs' records, of their first runs. The method is expected, or flow from version 2."""
    layers, version = list(map(layers_of, graphs)), options.flow_version
    columns: list[Sequence[Array]] = list(zip(*map(lists_of, graphs), strict=True))
    labels = (version and graph.labels for graph in graphs)
    named = (
        (each.codes, name_hashes(tuple(each.names))) if each else _NO_LABELS for each in labels
    )
    columns += zip(*named, strict=True)
    (*lists, codes, names), bounds = end_to_end(columns)

    size, most_views = layout_of(options).curves.itemsize, len(VIEWS) if any(layers) else 1
    found = _Found(
        np.zeros((most_views * len(graphs), size // 8)),
        np.empty(most_views * len(graphs), np.int64),
        np.empty(2 * MOST_ENTRIES * len(graphs) * bool(len(codes)), LABEL_ENTRY),
        np.zeros((len(graphs) + 1, 4), np.int64),
    )
    _walk_pack(request_of(options), Lists(*lists), codes, names, bounds, found)

    ends, row = found.ends.tolist(), LABEL_ENTRY.itemsize
    curves, kinds = found.curves[: ends[-1][1]].tobytes(), found.kinds[: ends[-1][1]].tolist()
    entries, records = found.entries[: ends[-1][3]].tobytes(), []
    for graph, declared, (before, own) in zip(graphs, layers, pairwise(ends), strict=True):
        views = [
            (kinds[at], curves[at * size : at * size + size]) for at in range(before[1], own[1])
        ]
        parts = {}
        if version and graph.labels:
            parts[LABELS] = entries[before[3] * row : own[2] * row]
            if own[3] > own[2]:
                parts[LABELLED_ARCS] = entries[own[2] * row : own[3] * row]
        counts = graph.n_nodes, graph.n_edges, own[0]
        records.append(flow_record(options, counts, declared, views, parts))
    return records


@kernel
def _walk_pack(
    request: Request, pack: Lists, codes: Ints32, names: Hashes, bounds: Ints, found: _Found
) -> None:
    sizes, n_views, n_entries = np.zeros((2, EXPONENTS), np.int64), 0, 0
    for graph in range(len(found.ends) - 1):
        low, high, ends = bounds[:, graph], bounds[:, graph + 1], found.ends[graph + 1]
        lists = Lists(
            pack.offsets[low[0] : high[0]],
            pack.neighbours[low[1] : high[1]],
            pack.weights[low[2] : high[2]],
            pack.in_weights[low[3] : high[3]],
            pack.directions[low[4] : high[4]],
        )
        arcs, facts = len(lists.neighbours), measure(lists, request.version, sizes)
        for follow_arcs in (False, True):
            if high[5] > low[5] and (facts.directed_arcs < arcs or not follow_arcs):
                labels = codes[low[5] : high[5]], names[low[6] : high[6]]
                n_entries += count_labels(lists, *labels, follow_arcs, found.entries[n_entries:])
            ends[2 + follow_arcs] = n_entries
        lists = _connected(lists)
        nodes = len(lists.offsets) - 1
        for kind, view_arcs, mean in plan_views(facts, sizes, arcs, request.version):
            rules = rules_for(request, nodes, arcs // 2, view_arcs)
            steps = np.zeros((rules.runs * rules.steps, tally_columns(rules)))
            tallies = Tallies(steps, np.zeros((rules.runs, *product_shape(rules))))
            if view_arcs:
                view = make_view(lists, 0, kind, mean, rules)
                walk_steps(
                    rules, view, new_state(rules, steps), (0, len(steps)), (0, nodes), tallies
                )
                if kind == PLAIN and rules.settled:
                    steps[1, CLOSED] = closed_weight(view, draw_wedges(rules, view))
            summarise(rules, tallies, found.curves[n_views])
            found.kinds[n_views], n_views = kind, n_views + 1
            ends[0], ends[1] = rules.runs, n_views
        sizes.fill(0)


@kernel
def _connected(lists: Lists) -> Lists:
    """Without the isolated nodes, which no walker ever meets."""
    nodes, count = len(lists.offsets) - 1, 0
    ranks, offsets = np.empty(nodes, np.int32), np.zeros(nodes + 1, np.int64)
    for node in range(nodes):
        ranks[node], offsets[count + 1] = count, lists.offsets[node + 1]
        count += lists.offsets[node + 1] > lists.offsets[node]
    if count == nodes:
        return lists
    neighbours = np.empty(len(lists.neighbours), np.int32)
    for arc in range(len(neighbours)):
        neighbours[arc] = ranks[lists.neighbours[arc]]
    return Lists(frozen(offsets[: count + 1]), frozen(neighbours), *lists[2:])
