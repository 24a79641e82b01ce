"""From a shard's letters to its lists."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rwt.arrays import Buffer, Bytes, Ints32
from rwt.frames import decode_frame
from rwt.graph import Graph, read_only
from rwt.native.threads import thread_limit
from rwt.readers.building import csr
from rwt.readers.building.edges import Edges, Nodes
from rwt.readers.building.layers import layered_graph
from rwt.readers.building.lists import large_lists
from rwt.readers.pieces import kernels, keys
from rwt.readers.pieces.table import IdKind, SurveyedTable


class Counts(NamedTuple):
    """What a shard saw besides its lists. Each count adds up over the shards."""

    connected: int
    isolated: int
    listed_arcs: int
    """Two for each row."""
    loops: int
    uneven: int
    """As in `lists.Merged`."""


def build_shard(
    table: SurveyedTable, letters: Iterable[Buffer]
) -> tuple[Graph, list[bytes], Counts]:
    """A draft of the connected nodes' lists, a border for each shard, and counts.

    The draft numbers its neighbours among themselves.
    """
    frames = list(map(decode_frame, letters))
    shard, arrays = frames[0].extra[0], [frame.arrays for frame in frames]
    listed_arcs = sum(frame.extra[1] for frame in frames)
    if table.hints.kind >= IdKind.LONG:
        parts = [keys.Ends(ends, keys.texts_from(*text)) for ends, _, *text in arrays]
        ends, below = keys.number_texts(parts, table.splitters)
        del parts
    else:
        ends = np.concatenate([ends for ends, _ in arrays])
        ends, below = keys.number_integers(ends, list(map(int, table.splitters)))
    choice, own = table.choice, range([0, *below][shard], below[shard])
    weights = [np.concatenate([each[1] for each in arrays])] if table.layout.has_weights else []
    weights = [np.ones(len(ends) // 2)] if choice.counted else weights
    edges = Edges([ends], Nodes(below[-1]))
    del frames, arrays, ends
    with thread_limit(1):
        lists = large_lists(edges, weights, choice.rule, (own.start, own.stop))
    offsets = lists.offsets[own.start : own.stop + 1]
    offsets = offsets[np.diff(offsets, prepend=-1) > 0]
    neighbours, below = keys.number_integers(lists.neighbours, below[:-1])
    draft = layered_graph(offsets, neighbours, lists.layers, choice)
    marks = np.zeros((-(-draft.n_nodes // 8), table.shards), np.uint8)
    kernels.mark_borders(draft.offsets, keys.owners(neighbours, [*below]), marks)
    uneven = lists.layers.uneven if lists.layers else 0
    counts = Counts(draft.n_nodes, len(own) - draft.n_nodes, listed_arcs, lists.loops, uneven)
    return draft, list(map(_border, marks.T)), counts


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
