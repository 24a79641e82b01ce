"""Many small graphs in one compiled call, which plans, walks and summarises each."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from rwt.arrays import Array, Bytes, Ints, Ints32
from rwt.graph import Graph, read_only
from rwt.native.jit import inlined, kernel
from rwt.native.lanes import frozen, u64
from rwt.options import WalkOptions
from rwt.walk.flow.kernel import Tallies, new_scratch, new_state, walk_step
from rwt.walk.flow.labels import Hashes, count_labels, name_hashes
from rwt.walk.flow.rules import (
    CLOSED,
    MAX_AXES,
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
from rwt.walk.record import AS_PLAIN_FLAG, IGNORED_FLAG, LABEL_ENTRY, PARTS, SIZE_BYTES, layout_of

_NO_VALUES = lists_of(Graph(np.zeros(1, np.int64), np.empty(0, np.int32)))[2:]
_NO_LABELS = read_only(np.empty(0, np.int32)), name_hashes(())
# A record's parts, numbered as in its tags. The plain curves, which have no tag, count as the last.
_WEIGHTS, _DIRECTION, _LABELS, _WEIGHTED_ARCS, _LABELLED_ARCS, _PLAIN = range(len(PARTS) + 1)
_PART_OF_VIEW = _PLAIN, _WEIGHTS, _DIRECTION, _DIRECTION, _WEIGHTED_ARCS, _WEIGHTED_ARCS
_ENTRY_BYTES = LABEL_ENTRY.itemsize


class _Pack(NamedTuple):
    """The graphs' arrays, end to end."""

    lists: Lists
    codes: Ints32
    names: Hashes
    bounds: Ints
    """For the offsets, neighbours, codes and names: where each graph's part begins."""
    value_bounds: Ints
    """Likewise for the lists' other arrays. Graphs without weights or direction share the first."""
    layers: Ints
    """For each graph, a bit for each layer that it declares."""


def walk_pack(graphs: Sequence[Graph], options: WalkOptions) -> list[bytes]:
    """The graphs' records, of their first runs. The method is expected, or flow from version 2."""
    layout, pack = layout_of(options), _pack_of(graphs)
    parts = np.empty((_PLAIN + 1, layout.most_bytes // _ENTRY_BYTES), LABEL_ENTRY)
    records = np.empty(len(graphs) * layout.most_bytes, np.uint8)  # untouched pages take no memory
    ends = _walk_pack(request_of(options), pack, layout.curves.itemsize, parts, records).tolist()
    return [records[start:stop].tobytes() for start, stop in pairwise(ends)]


def _pack_of(graphs: Sequence[Graph]) -> _Pack:
    rows, value_rows, layers = [], [_NO_VALUES], []
    for graph in graphs:
        labels = graph.labels
        codes, names = (labels.codes, name_hashes(tuple(labels.names))) if labels else _NO_LABELS
        rows.append((graph.offsets, graph.neighbours, codes, names))
        own = (graph.weights is not None) << _WEIGHTS | (graph.directions is not None) << _DIRECTION
        layers.append(own | 1 << _LABELS if labels else own)
        if own:
            value_rows.append(lists_of(graph)[2:])
    (offsets, neighbours, codes, names), bounds = _end_to_end(rows)
    values, value_bounds = _end_to_end(value_rows)
    lists = Lists(offsets, neighbours, *values)
    return _Pack(lists, codes, names, bounds, value_bounds, np.array(layers))


def _end_to_end(rows: Sequence[Sequence[Array]]) -> tuple[list[Array], Ints]:
    """Each column's arrays as one, and for each column where its arrays begin."""
    columns = list(zip(*rows, strict=True))
    bounds = [[0, *accumulate(map(len, column))] for column in columns]
    return [read_only(np.concatenate(column)) for column in columns], np.array(bounds)


@kernel
def _walk_pack(request: Request, pack: _Pack, curve_bytes: int, parts: Array, out: Bytes) -> Ints:
    """Write the records to `out`, and return their bounds. `parts` has a row of room for each."""
    sizes, ends = np.zeros((2, EXPONENTS), np.int64), np.zeros(len(pack.layers) + 1, np.int64)
    data, lengths = parts.view(np.uint8), np.zeros(len(parts), np.int64)
    counts, valued = np.zeros(3, np.int64), 0  # the first is for the nodes, edges and runs
    scratch = new_scratch(rules_for(request, MAX_AXES, 0, 0))  # the most lanes
    for graph, layers in enumerate(pack.layers):
        has_values = layers & (1 << _WEIGHTS | 1 << _DIRECTION) > 0
        valued += has_values
        own, values = pack.bounds[:, graph:], pack.value_bounds[:, valued * has_values :]
        lists = Lists(
            pack.lists.offsets[own[0, 0] : own[0, 1]],
            pack.lists.neighbours[own[1, 0] : own[1, 1]],
            pack.lists.weights[values[0, 0] : values[0, 1]],
            pack.lists.in_weights[values[1, 0] : values[1, 1]],
            pack.lists.directions[values[2, 0] : values[2, 1]],
        )
        if layers >> _WEIGHTS & 1:  # else the sizes are never read
            sizes.fill(0)
        arcs, facts = len(lists.neighbours), measure(lists, request.version, sizes)
        counts[:] = len(lists.offsets) - 1, arcs // 2, request.runs if request.version else 0
        if request.version and layers >> _LABELS:
            codes, names = pack.codes[own[2, 0] : own[2, 1]], pack.names[own[3, 0] : own[3, 1]]
            for part in (_LABELS, _LABELLED_ARCS):
                if part == _LABELS or facts.directed_arcs < arcs:
                    entries = count_labels(lists, codes, names, part != _LABELS, parts[part])
                    lengths[part] = entries * _ENTRY_BYTES
        lists = _connected(lists)
        nodes = len(lists.offsets) - 1
        for kind, view_arcs, mean in plan_views(facts, sizes, arcs, request.version):
            rules, part = rules_for(request, nodes, arcs // 2, view_arcs), _PART_OF_VIEW[kind]
            steps = np.zeros((rules.runs * rules.steps, tally_columns(rules)))
            tallies = Tallies(steps, np.zeros((rules.runs, *product_shape(rules))))
            if view_arcs:
                view, state = make_view(lists, 0, kind, mean, rules), new_state(rules, steps)
                for step in range(len(steps)):
                    walk_step(rules, view, state, step, (0, nodes), tallies, scratch)
                if kind == PLAIN and rules.settled:
                    steps[1, CLOSED] = closed_weight(view, draw_wedges(rules, view))
            curves = data[part, lengths[part] : lengths[part] + curve_bytes].view(np.float64)
            curves.fill(0)
            summarise(rules, tallies, curves)
            lengths[part] += curve_bytes
        end = _append(out, ends[graph], counts.view(np.uint8))
        ends[graph + 1] = _join(data, lengths, layers, request.version, out, end)
        lengths.fill(0)
    return ends


@inlined
def _join(data: Bytes, lengths: Ints, layers: int, version: int, out: Bytes, end: int) -> int:
    """As `Layout.join` does after the counts. A declared layer with no data gets a flag."""
    end = _append(out, end, data[_PLAIN, : lengths[_PLAIN]])
    for part in range(_PLAIN):
        if lengths[part] or layers >> part & 1:
            has_size = version > 0 and part in (_LABELS, _LABELLED_ARCS)
            flag = 0 if lengths[part] or has_size else AS_PLAIN_FLAG if version else IGNORED_FLAG
            out[end], end = part | flag, end + 1
            for byte in range(SIZE_BYTES * has_size):
                out[end], end = lengths[part] >> 8 * byte, end + 1
            end = _append(out, end, data[part, : lengths[part]])
    return end


@inlined
def _append(out: Bytes, end: int, data: Bytes) -> int:
    for at in range(u64(len(data))):
        out[u64(end) + at] = data[at]
    return end + len(data)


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
