"""The gatherer to which formats hand their nodes and edges, with the attributes of each."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from operator import itemgetter

import numpy as np

from rwt.arrays import Array, Floats
from rwt.options import id_text
from rwt.readers.building.edges import Edges, Nodes, WeightField
from rwt.readers.building.ids import Chunk, Numbering, as_chunk, named_by, narrowed
from rwt.readers.building.labels import label_field
from rwt.readers.building.weights import as_weights, holds_numbers, weight_field
from rwt.readers.formats.numbered import set_arcs
from rwt.readers.problems import Unreadable, listed, quoted
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.gathering import MAX_TYPED_IDS, doubts
from rwt.readers.text.values import Fields

BATCH_EDGES = 2**13
MAX_DEPTH = 256
MAX_ATTRIBUTES = 256
ID_KEYS = ("id", "key", "name", "label")
SAYS_DIRECTED = dict.fromkeys(("true", "1", "directed"), True)
SAYS_DIRECTED |= dict.fromkeys(("false", "0", "undirected", "mutual"), False)

Key = str | int
"""An attribute's name, or a position in a row."""
Record = Mapping[str, object]
Columns = Mapping[Key, Sequence[object]]
"""Each attribute of some edges, with None where an edge lacks it."""
LineOf = Callable[[int], int] | None
"""Gives the line of the edge at a place, if the reader knows lines."""


def columns_of(records: Sequence[Record]) -> dict[Key, Sequence[object]]:
    if len(set(map(len, records))) == 1:
        with suppress(KeyError):  # mostly, all have the keys of the first
            return {key: list(map(itemgetter(key), records)) for key in records[0]}
    keys = islice(dict.fromkeys(chain.from_iterable(records)), MAX_ATTRIBUTES)
    return {key: [record.get(key) for record in records] for key in keys}


def node_id(value: object) -> str:
    if isinstance(value, dict):  # D3 replaces an end with the node itself
        value = next((value[key] for key in ID_KEYS if key in value), None)
    if isinstance(value, list):
        return f"({', '.join(map(node_id, value))})"
    return "" if value is None else id_text(value)


class Gatherer:
    """Turns the edges into arrays a batch at a time, since Python's objects are far larger."""

    def __init__(self, source: OpenFile, taken: Iterable[Key] = (), own: str | None = None) -> None:
        """`taken` attributes have another use. `own` is the format's word for a weight."""
        self.source, self.taken, self.own_weight = source, set(taken), own
        self._ids = Numbering()
        self._waiting: list[tuple[object, object, Record, bool | None, int]] = []
        self._numeric: dict[Key, bool] = {}
        self._batches: list[tuple[dict[int | None, Floats], Array]] = []
        """Any weights, by the place of their attribute; and whether each edge is an arc."""

    def add_edge(
        self, source: object, target: object, attributes: Record, is_arc: bool | None, line: int
    ) -> None:
        """`is_arc` is None if the edge leaves that to the graph. `line` is 0 if it isn't known."""
        self._waiting.append((source, target, attributes, is_arc, line))
        if len(self._waiting) == BATCH_EDGES:
            self._flush()

    def add_edges(
        self,
        sources: Sequence[object],
        targets: Sequence[object],
        columns: Columns,
        are_arcs: Sequence[bool | None] = (None,),
        line_of: LineOf = None,
    ) -> None:
        ends = [*sources, *targets]
        ends[0::2], ends[1::2] = sources, targets
        chunk = _id_chunk(ends)
        if isinstance(chunk, Fields) and (empty := chunk.starts == chunk.ends).any():
            at = int(empty.argmax())
            other = f" of {quoted(ends[at ^ 1])}" * bool(node_id(ends[at ^ 1]))
            raise Unreadable(f"an edge{other} lacks an endpoint", line_of and line_of(at // 2))
        self._ids.add(chunk)
        for key in columns:
            if key not in self._numeric:
                self._numeric[key] = key not in self.taken and holds_numbers(columns[key])
        place = self._weight_field().at
        values = None if place is None else columns.get(list(self._numeric)[place])
        weights = {} if values is None else {place: as_weights(values, line_of)}
        self._batches.append((weights, np.broadcast_to(np.array(are_arcs, "f2"), len(sources))))

    def edges(
        self,
        ids: Sequence[object],
        nodes: Sequence[Record],
        directed: bool,
        names: Sequence[object] = (),
        all_listed: bool = True,
        usual_weight: float = np.nan,
    ) -> Edges:
        """With the nodes that the file lists, and their attributes.

        `names` replace `ids` that only count the nodes, if each node has a name of its own.
        """
        self._flush()
        if ids:
            self._ids.add(_id_chunk(list(ids)))
        edges = self._ids.edges(lambda texts: list(map(id_text, texts)))
        edges.nodes.listed = edges.chunks.pop() if ids else None
        if ids and all_listed:
            edges = _with_listed(edges, list(map(node_id, names)), self.source.notes)
        elif edges.nodes.make_ids and edges.nodes.span <= MAX_TYPED_IDS:
            self.source.notes += doubts(list(map(str, edges.nodes.ids())))
        keys = dict.fromkeys(chain.from_iterable(nodes)) if self.source.options.labels else ()
        if label := label_field(self.source.options, keys, own="label"):
            edges.nodes.labels = [node.get(label) for node in nodes]
        edges.weight_field = chosen = self._weight_field()
        if chosen.at is not None:  # a later batch may have brought that attribute
            found = (w.get(chosen.at, np.full(len(arcs), np.nan)) for w, arcs in self._batches)
            edges.weights = [np.nan_to_num(weights, nan=usual_weight) for weights in found]
        set_arcs(edges, [np.nan_to_num(arcs, nan=directed) > 0 for _, arcs in self._batches])
        return edges

    def _flush(self) -> None:
        if self._waiting:
            sources, targets, records, are_arcs, lines = zip(*self._waiting, strict=True)
            self._waiting.clear()
            line_of = lines.__getitem__ if lines[0] else None
            self.add_edges(sources, targets, columns_of(records), are_arcs, line_of)

    def _weight_field(self) -> WeightField:
        keys = list(self._numeric)
        names = [key if isinstance(key, str) else "" for key in keys]
        numeric = [at for at, key in enumerate(keys) if self._numeric[key]]
        own = next((at for at in numeric if names[at].lower() == self.own_weight), None)
        asked = str(self.source.options.weights)
        taken = [at for at, key in enumerate(keys) if key in self.taken and key != asked]
        return weight_field(self.source.options, names, taken, own, numeric)


def _id_chunk(ids: list[object]) -> Chunk:
    kinds = set(map(type, ids))
    if kinds <= {int}:
        with suppress(OverflowError):
            return narrowed(np.array(ids, np.int64))
    return as_chunk(Fields.of(list(map(str if kinds <= {int, str} else node_id, ids))))


def _with_listed(edges: Edges, names: list[str], notes: list[str]) -> Edges:
    """Where a file lists its nodes, they should be distinct, and the edges should name no more."""
    nodes = edges.nodes
    assert nodes.listed is not None
    places = np.full(nodes.span, -1, np.int32)
    places[nodes.listed - nodes.low] = np.arange(len(nodes.listed))
    if repeats := len(nodes.listed) - np.count_nonzero(places >= 0):
        notes.append(f"merged {repeats:,} nodes that repeat another's id")
    ends = np.concatenate([nodes.listed, *edges.chunks]) - nodes.low
    if len(unknown := np.unique(ends[places[ends] < 0])):
        notes.append(f"added nodes that only its edges name: {listed(nodes.ids()[unknown], 3)}")
    if repeats or len(unknown) or len(nodes.listed) != len(set(names) - {""}):
        return edges
    return named_by(Edges([places[c - nodes.low] for c in edges.chunks], Nodes(len(names))), names)
