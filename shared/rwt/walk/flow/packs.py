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
from rwt.walk.flow.kernel import Tallies, new_state, walk_steps
from rwt.walk.flow.labels import Hashes, count_labels, name_hashes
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
from rwt.walk.record import AS_PLAIN_FLAG, IGNORED_FLAG, LABEL_ENTRY, PARTS, SIZE_BYTES, layout_of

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
    """For each of those seven arrays, where each graph's part begins."""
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
    labels = (graph.labels for graph in graphs)
    named = ((it.codes, name_hashes(tuple(it.names))) if it else _NO_LABELS for it in labels)
    columns = [*zip(*map(lists_of, graphs), strict=True), *zip(*named, strict=True)]
    *lists, codes, names = (read_only(np.concatenate(column)) for column in columns)
    bounds = [[0, *accumulate(map(len, column))] for column in columns]
    layers = [
        (graph.weights is not None) << _WEIGHTS
        | (graph.directions is not None) << _DIRECTION
        | (graph.labels is not None) << _LABELS
        for graph in graphs
    ]
    return _Pack(Lists(*lists), codes, names, np.array(bounds), np.array(layers))


@kernel
def _walk_pack(request: Request, pack: _Pack, curve_bytes: int, parts: Array, out: Bytes) -> Ints:
    """Write the records to `out`, and return their bounds. `parts` has a row of room for each."""
    sizes, ends = np.zeros((2, EXPONENTS), np.int64), np.zeros(len(pack.layers) + 1, np.int64)
    data, lengths = parts.view(np.uint8), np.zeros(len(parts), np.int64)
    counts = np.zeros(3, np.int64)  # the nodes, edges and runs
    for graph, layers in enumerate(pack.layers):
        low, high = pack.bounds[:, graph], pack.bounds[:, graph + 1]
        lists = Lists(
            pack.lists.offsets[low[0] : high[0]],
            pack.lists.neighbours[low[1] : high[1]],
            pack.lists.weights[low[2] : high[2]],
            pack.lists.in_weights[low[3] : high[3]],
            pack.lists.directions[low[4] : high[4]],
        )
        arcs, facts = len(lists.neighbours), measure(lists, request.version, sizes)
        counts[:] = len(lists.offsets) - 1, arcs // 2, request.runs if request.version else 0
        if request.version and layers >> _LABELS:
            codes, names = pack.codes[low[5] : high[5]], pack.names[low[6] : high[6]]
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
                walk_steps(rules, view, state, (0, len(steps)), (0, nodes), tallies)
                if kind == PLAIN and rules.settled:
                    steps[1, CLOSED] = closed_weight(view, draw_wedges(rules, view))
            curves = data[part, lengths[part] : lengths[part] + curve_bytes].view(np.float64)
            curves.fill(0)
            summarise(rules, tallies, curves)
            lengths[part] += curve_bytes
        end = _append(out, ends[graph], counts.view(np.uint8))
        ends[graph + 1] = _join(data, lengths, layers, request.version, out, end)
        sizes.fill(0)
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
