"""Many small graphs in one compiled call, which plans, walks and summarises each."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rwt.arrays import Bytes, Floats, Ints, Ints32
from rwt.graph import Graph, end_to_end, read_only
from rwt.native.jit import inlined, kernel
from rwt.native.lanes import frozen, u64
from rwt.options import WalkOptions
from rwt.walk import record
from rwt.walk.flow.kernel import Tallies, new_state, walk_steps
from rwt.walk.flow.labels import MOST_ENTRIES, Hashes, count_labels, name_hashes
from rwt.walk.flow.rules import (
    CLOSED,
    PLAIN,
    Request,
    product_shape,
    request_of,
    rules_for,
    tally_columns,
)
from rwt.walk.flow.summary import summarise
from rwt.walk.flow.views import EXPONENTS, Lists, lists_of, make_view, measure, plan_views
from rwt.walk.flow.wedges import closed_weight, draw_wedges
from rwt.walk.record import LABEL_ENTRY, layout_of

_NO_LABELS = read_only(np.empty(0, np.int32)), name_hashes(())
_WEIGHTS, _DIRECTION, _LABELS, _WEIGHTED_ARCS, _LABELLED_ARCS = range(len(record.PARTS))
_PLAIN_PART = -1
_PART_OF_VIEW = _PLAIN_PART, _WEIGHTS, _DIRECTION, _DIRECTION, _WEIGHTED_ARCS, _WEIGHTED_ARCS
_AS_PLAIN, _IGNORED = record._AS_PLAIN, record._IGNORED


class _Pack(NamedTuple):
    """The graphs' arrays, end to end."""

    lists: Lists
    codes: Ints32
    names: Hashes
    bounds: Ints
    """For each of those seven arrays, where each graph's part begins."""
    layers: Bytes
    """For each graph, a bit for each layer that it declares."""


def walk_pack(graphs: Sequence[Graph], options: WalkOptions) -> list[bytes]:
    """The graphs' records, of their first runs. The method is expected, or flow from version 2."""
    labels = (graph.labels for graph in graphs)
    named = ((it.codes, name_hashes(tuple(it.names))) if it else _NO_LABELS for it in labels)
    columns = [*zip(*map(lists_of, graphs), strict=True), *zip(*named, strict=True)]
    (*lists, codes, names), bounds = end_to_end(columns)
    layers = [
        (graph.weights is not None) << _WEIGHTS
        | (graph.directions is not None) << _DIRECTION
        | (graph.labels is not None) << _LABELS
        for graph in graphs
    ]
    pack, layout = (
        _Pack(Lists(*lists), codes, names, bounds, np.array(layers, np.uint8)),
        layout_of(options),
    )
    records = np.empty(len(graphs) * layout.most_bytes, np.uint8)  # untouched pages take no memory
    ends = _walk_pack(request_of(options), pack, np.empty(layout.curves.itemsize // 8), records)
    data = records[: ends[-1]].tobytes()
    return [data[start:stop] for start, stop in pairwise(ends.tolist())]


@kernel
def _walk_pack(request: Request, pack: _Pack, curves: Floats, records: Bytes) -> Ints:
    """Write the records, as `rwt.walk.record` lays them out, and return where each begins."""
    sizes, ends = np.zeros((2, EXPONENTS), np.int64), np.zeros(len(pack.layers) + 1, np.int64)
    entries, counts, end = np.empty(MOST_ENTRIES, LABEL_ENTRY), np.empty(3, np.int64), 0
    for graph, layers in enumerate(pack.layers):
        low, high = pack.bounds[:, graph], pack.bounds[:, graph + 1]
        lists = Lists(
            pack.lists.offsets[low[0] : high[0]],
            pack.lists.neighbours[low[1] : high[1]],
            pack.lists.weights[low[2] : high[2]],
            pack.lists.in_weights[low[3] : high[3]],
            pack.lists.directions[low[4] : high[4]],
        )
        codes, names = pack.codes[low[5] : high[5]], pack.names[low[6] : high[6]]
        arcs, facts = len(lists.neighbours), measure(lists, request.version, sizes)
        views, connected = plan_views(facts, sizes, arcs, request.version), _connected(lists)
        sizes.fill(0)
        counts[0], counts[1] = len(lists.offsets) - 1, arcs // 2
        counts[2] = request.runs if request.version else 0
        end = _append(records, end, counts.view(np.uint8))
        for part in range(_PLAIN_PART, _LABELLED_ARCS + 1):
            tag_at, end = end, end + (part != _PLAIN_PART)
            for view in views:
                if _PART_OF_VIEW[view[0]] == part:
                    _walk_view(request, connected, view, curves)
                    end = _append(records, end, curves.view(np.uint8))
            is_of_arcs = part == _LABELLED_ARCS and facts.directed_arcs < arcs
            if request.version and layers >> _LABELS and (part == _LABELS or is_of_arcs):
                data = entries[: count_labels(lists, codes, names, is_of_arcs, entries)].view(
                    np.uint8
                )
                end = _append(records, end, np.full(1, len(data), np.uint32).view(np.uint8))
                end = _append(records, end, data)
            if part == _PLAIN_PART:
                continue
            if end > tag_at + 1:
                records[tag_at] = part
            elif layers >> part & 1:
                records[tag_at] = part | (_AS_PLAIN if request.version else _IGNORED)
            else:
                end = tag_at
        ends[graph + 1] = end
    return ends


@inlined
def _append(records: Bytes, end: int, data: Bytes) -> int:
    for at in range(u64(len(data))):
        records[u64(end) + at] = data[at]
    return end + len(data)


@kernel
def _walk_view(
    request: Request, lists: Lists, planned: tuple[int, int, float], curves: Floats
) -> None:
    (kind, arcs, mean), nodes = planned, len(lists.offsets) - 1
    rules = rules_for(request, nodes, len(lists.neighbours) // 2, arcs)
    steps = np.zeros((rules.runs * rules.steps, tally_columns(rules)))
    tallies = Tallies(steps, np.zeros((rules.runs, *product_shape(rules))))
    if arcs:
        view = make_view(lists, 0, kind, mean, rules)
        walk_steps(rules, view, new_state(rules, steps), (0, len(steps)), (0, nodes), tallies)
        if kind == PLAIN and rules.settled:
            steps[1, CLOSED] = closed_weight(view, draw_wedges(rules, view))
    curves.fill(0)
    summarise(rules, tallies, curves)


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
