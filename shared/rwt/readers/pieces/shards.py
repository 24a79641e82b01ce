"""From a shard's letters to its lists."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rwt.arrays import Array, Buffer, Bytes, Ints, Ints32
from rwt.frames import decode_frame
from rwt.graph import Graph, read_only
from rwt.native.jit import kernel
from rwt.native.threads import thread_limit
from rwt.readers.building import csr
from rwt.readers.building.edges import Edges, Nodes, chunked
from rwt.readers.building.ids import Numbering, narrowed
from rwt.readers.building.lists import bucketed_arcs, layered_graph
from rwt.readers.pieces import keys
from rwt.readers.pieces.table import IdKind, SurveyedTable

u64 = np.uint64


class Counts(NamedTuple):
    """What a shard saw besides its lists. Each count adds up over the shards."""

    connected: int
    isolated: int
    listed_arcs: int
    """Two for each row."""
    loops: int
    uneven: int
    """As in `lists.Arcs`."""


def build_shard(
    table: SurveyedTable, letters: Iterable[Buffer]
) -> tuple[Graph, list[bytes], Counts]:
    """A draft of the connected nodes' lists, a border for each shard, and counts.

    The draft numbers its neighbours among themselves.
    """
    frames = list(map(decode_frame, letters))
    shard, listed_arcs = frames[0].extra[0], sum(frame.extra[1] for frame in frames)
    with thread_limit(1):
        edges, bounds = _numbered(table, [frame.arrays for frame in frames])
        if table.layout.has_weights and not table.choice.counted:
            edges.set_weights(np.concatenate([frame.arrays[1] for frame in frames]))
        del frames
        arcs, degrees, kept = bucketed_arcs(edges, table.choice, range(*bounds[shard : shard + 2]))
    offsets = np.append(0, degrees[degrees > 0].cumsum(dtype=np.int64))
    connected = len(offsets) - 1
    marks = np.zeros((-(-connected // 8), table.shards), np.uint8)
    _mark_borders(offsets, keys.owners(arcs.neighbours, [*bounds[1:-1]]), marks)
    keys.close_gaps(arcs.neighbours, edges.nodes.span)
    isolated = int(np.count_nonzero(degrees[kept.view(bool)] == 0))
    counts = Counts(connected, isolated, listed_arcs, arcs.loops, arcs.uneven)
    return layered_graph(offsets, arcs, table.choice), list(map(_border, marks.T)), counts


def _numbered(table: SurveyedTable, letters: list[list[Array]]) -> tuple[Edges, list[int]]:
    """The rows with numbers for their ends, and the bounds of each shard's numbers."""
    if table.hints.kind is not IdKind.INTEGERS:
        parts = [keys.Ends(ends, keys.texts_from(*text)) for ends, _, *text in letters]
        chunks, texts = keys.number_texts(parts)
        counts = np.bincount(keys.owners(texts, table.splitters), minlength=table.shards)
        return Edges(chunks, Nodes(len(texts), gaps=True)), [0, *counts.cumsum().tolist()]
    numbering = Numbering()
    for ends, _ in letters:
        for chunk in chunked(ends):
            numbering.add(narrowed(chunk))
    nodes = (edges := numbering.edges()).nodes
    ids = nodes.make_ids() if nodes.make_ids else range(nodes.low, nodes.low + nodes.span)
    nodes.gaps = True  # so that only nodes with loops are kept
    return edges, [0, *(bisect_left(ids, int(mark)) for mark in table.splitters), nodes.span]


@kernel
def _mark_borders(offsets: Ints, owners: Array, marks: Bytes) -> None:
    """`marks` has a row for each eight nodes, and a byte in it for each shard that they meet."""
    for node in range(u64(len(offsets) - 1)):
        row, bit = node >> u64(3), np.uint8(u64(1) << (node & u64(7)))
        for arc in range(u64(offsets[node]), u64(offsets[node + u64(1)])):
            marks[row, owners[arc]] |= bit


def finish_shard(draft: Graph, borders: Iterable[Buffer], bounds: Sequence[int]) -> Graph:
    """`borders` come from each shard that has nodes, and `bounds` are those shards'."""
    ranks = []
    for border, first, end in zip(borders, bounds, bounds[1:], strict=False):
        data = np.frombuffer(border, np.uint8)
        ranks.append(first + (_marked(data) if 8 * len(data) >= end - first else data.view("i4")))
    neighbours = draft.neighbours.copy()
    csr.renumber(neighbours, np.concatenate(ranks))
    return replace(draft, neighbours=read_only(neighbours))


def _border(marks: Bytes) -> bytes:
    """The marks, or the nodes that they stand for if that is shorter."""
    marks = np.ascontiguousarray(marks)
    return (_marked(marks) if 4 * np.bitwise_count(marks).sum() < len(marks) else marks).tobytes()


def _marked(marks: Bytes) -> Ints32:
    return np.flatnonzero(np.unpackbits(marks, bitorder="little").view(bool)).astype(np.int32)
