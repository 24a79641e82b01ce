"""What GraphML, GEXF, GML, DOT and JSON have in common: nodes and edges with attributes."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from operator import itemgetter

import numpy as np

from rwt.arrays import Mask
from rwt.options import id_text
from rwt.readers.building.edges import Edges, Nodes, WeightField
from rwt.readers.building.ids import Chunk, Ids, as_chunk, named_by, narrowed
from rwt.readers.building.labels import label_field
from rwt.readers.building.weights import SAMPLE_VALUES, as_weights, holds_numbers, weight_field
from rwt.readers.formats.declared import Listed, with_layers
from rwt.readers.problems import Unreadable, listed, quoted
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.spelling import MAX_TYPED_IDS, doubts
from rwt.readers.text.rows import Fields

BATCH_EDGES = 2**13
MAX_DEPTH = 256
MAX_ATTRIBUTES = 256
ID_KEYS = ("id", "key", "name", "label")
SAYS_DIRECTED = dict.fromkeys(("true", "1", "directed"), True)
SAYS_DIRECTED |= dict.fromkeys(("false", "0", "undirected", "mutual"), False)
_GATHERED = np.empty(0, np.int32)  # `Ids` holds the ends

Key = str | int
"""An attribute's name, or a position in a row."""
Record = Mapping[str, object]
Columns = Mapping[Key, Sequence[object]]
"""Each attribute of some edges, with None where an edge lacks it."""


def keys_of(records: Iterable[Record]) -> list[str]:
    return list(islice(dict.fromkeys(chain.from_iterable(records)), MAX_ATTRIBUTES))


def columns_of(records: Sequence[Record]) -> dict[Key, Sequence[object]]:
    if len(set(map(len, records))) == 1:
        with suppress(KeyError):  # mostly, all have the keys of the first
            return {key: list(map(itemgetter(key), records)) for key in keys_of(records[:1])}
    return {key: [record.get(key) for record in records] for key in keys_of(records)}


def node_id(value: object) -> str:
    if isinstance(value, dict):  # D3 replaces an end with the node itself
        value = next((value[key] for key in ID_KEYS if key in value), None)
    if isinstance(value, list):
        return f"({', '.join(map(node_id, value))})"
    return "" if value is None else id_text(value)


@dataclass
class Gatherer:
    """Takes the edges a batch at a time, since Python's objects are far larger than numbers."""

    source: OpenFile
    text: bytes = b""
    """The file, to find the line of a bad weight if the reader knows no lines."""
    own_weight: str | None = None
    """The format's own word for a weight, which counts if it holds numbers."""
    taken: set[Key] = field(default_factory=set)
    """Attributes that have another use."""

    def __post_init__(self) -> None:
        self._ids = Ids()
        self._numeric: dict[Key, bool] = {}
        self._batches: list[tuple[int | None, Listed]] = []

    def add_edges(
        self,
        sources: Sequence[object],
        targets: Sequence[object],
        columns: Columns,
        arcs: Mask | bool,
        line_of: Callable[[int], int | None] | None = None,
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
                given = (value for value in columns[key] if value not in (None, ""))
                sample = list(islice(given, SAMPLE_VALUES))
                self._numeric[key] = key not in self.taken and holds_numbers(sample)
        place, weights = self._weight_field().at, None
        if place is not None and (key := list(self._numeric)[place]) in columns:
            values = columns[key]
            weights = as_weights(values, line_of or (lambda at: self._find(key, values[at])))
        self._batches.append((place, Listed(_GATHERED, weights, arcs)))

    def edges(
        self,
        ids: Sequence[object],
        nodes: Sequence[Record],
        names: Sequence[object] = (),
        all_listed: bool = True,
    ) -> Edges:
        """With the nodes that the file lists, and their attributes.

        `names` replace `ids` that only count the nodes, if each node has a name of its own.
        """
        options, chosen = self.source.options, self._weight_field()
        self._ids.add(_id_chunk(list(ids)), declared=True)
        edges = self._ids.edges(lambda texts: list(map(id_text, texts)))
        if all_listed and _lists_each_once(edges, self.source.notes):
            edges = _renamed(edges, list(map(node_id, names)))
        keys = keys_of(nodes) if options.labels else []
        own = max((key for key in keys if key.lower() == "label"), default=None)  # lower case wins
        if label := label_field(options, keys, own):
            edges.nodes.labels = [node.get(label) for node in nodes]
        # A later batch may have brought the attribute that holds the weights.
        parts = [p if at == chosen.at else p._replace(weights=None) for at, p in self._batches]
        return with_layers(edges, parts, options, chosen)

    def _weight_field(self) -> WeightField:
        keys = list(self._numeric)
        names = [key if isinstance(key, str) else "" for key in keys]
        numeric = [at for at, key in enumerate(keys) if self._numeric[key]]
        own = next((at for at in numeric if names[at].lower() == self.own_weight), None)
        asked = str(self.source.options.weights)
        taken = [at for at, key in enumerate(keys) if key in self.taken and key != asked]
        return weight_field(self.source.options, names, taken, own, numeric)

    def _find(self, key: Key, value: object) -> int | None:
        pattern = rf'{re.escape(str(key))}"?\s*[=:]\s*"?{re.escape(str(value))}'
        found = re.search(pattern.encode(errors="replace"), self.text)
        return self.text.count(b"\n", 0, found.start()) + 1 if found else None


def _id_chunk(ids: list[object]) -> Chunk:
    kinds = set(map(type, ids))
    if kinds <= {int}:
        with suppress(OverflowError):
            return narrowed(np.array(ids, np.int64))
    return as_chunk(Fields.of(list(map(str if kinds <= {int, str} else node_id, ids))))


def _lists_each_once(edges: Edges, notes: list[str]) -> bool:
    """Where a file lists its nodes, they should be distinct, and the edges should name no more."""
    nodes, n_notes = edges.nodes, len(notes)
    if nodes.listed is None or not len(nodes.listed):
        nodes.listed = None
        if nodes.make_ids and nodes.span <= MAX_TYPED_IDS:
            notes += doubts(list(map(str, nodes.make_ids())))
        return False
    known = np.bincount(nodes.listed - nodes.low, minlength=nodes.span) > 0
    if repeats := len(nodes.listed) - np.count_nonzero(known):
        notes.append(f"merged {repeats:,} nodes that repeat another's id")
    if not known.all():
        ends = np.concatenate([nodes.listed, *edges.chunks]) - nodes.low
        if len(unknown := np.unique(ends[~known[ends]])):
            ids = nodes.make_ids()[unknown] if nodes.make_ids else unknown + nodes.low
            notes.append(f"added nodes that only its edges name: {listed(ids, 3)}")
    return len(notes) == n_notes


def _renamed(edges: Edges, names: list[str]) -> Edges:
    nodes = edges.nodes
    if nodes.listed is None or len(nodes.listed) != len(set(names) - {""}):
        return edges
    places = np.empty(nodes.span, np.int32)
    places[nodes.listed - nodes.low] = np.arange(len(names))
    return named_by(Edges([places[c - nodes.low] for c in edges.chunks], Nodes(len(names))), names)
