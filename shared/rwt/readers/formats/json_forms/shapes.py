"""Which shape a JSON document has: nodes and edges, adjacency lists, a matrix or a table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from rwt.readers.building.edges import Edges, require_size
from rwt.readers.building.matrices import NARROW, dense_edges
from rwt.readers.formats.json_forms import neighbours
from rwt.readers.formats.json_forms.decoding import Json, decode
from rwt.readers.formats.json_forms.edge_lists import in_batches, listed_edges
from rwt.readers.formats.records import Key, Record, node_id
from rwt.readers.objects.arrays import array_edges
from rwt.readers.problems import Unreadable, damaged, listed
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.columns import named_pairs

_EDGE_KEYS = ("links", "edges", "arcs", "relationships")
_KNOWN_KEYS = (*_EDGE_KEYS, "edge_index", "adjacency", "elements", "graph", "graphs", "data")
_MOST_KEYS = 12
_NUMBERS = {int, float, bool, type(None)}


def read(source: OpenFile) -> Edges:
    text = source.utf8(cost=12)
    return Document(source, text).edges(decode(text))


def is_graph(record: Record) -> bool:
    """Whether an object is a whole graph, and neither an edge nor a node with its edges."""
    lists = {key for key, value in record.items() if type(value) in (list, dict)}
    is_node = bool({"id", "name", "node"} & record.keys())
    return bool(lists & {"nodes", "edge_index"} or (lists & {*_EDGE_KEYS} and not is_node))


@dataclass
class Document:
    """What the outer objects have said, on the way in to the edges."""

    source: OpenFile
    text: bytes
    directed: bool = False
    nodes: Sequence[object] = ()

    def edges(self, value: Json) -> Edges:
        if isinstance(value, list):
            return self._array(value)
        if not isinstance(value, dict):
            raise Unreadable("the JSON has a single value where its edges should be")
        if value.get("format") == "rwt-signature":
            raise Unreadable("it is a signature, which `rwt compare`, `search` and `plot` read")
        self.directed |= _says_directed(value)
        if (key := _edges_key(value)) is None:
            return self._mapping(value)
        inner, nodes = value[key], value.get("nodes") or value.get("vertices")
        if type(nodes) is dict:
            nodes = [(v if type(v) is dict else {}) | {"id": name} for name, v in nodes.items()]
        self.nodes = nodes if type(nodes) is list else self.nodes
        if key == "children":
            raise Unreadable(neighbours.NESTED)
        if key == "data" and "columns" in value:
            return self._split_frame(value)
        if key == "edge_index":
            return self._edge_index(value)
        if key == "adjacency" and self.nodes and type(self.nodes[0]) is dict:
            return self._lists(self.nodes, _list(inner))
        if key in _EDGE_KEYS and type(inner) is list:
            return self._rows(inner)
        return self.edges(inner)

    def _array(self, items: list[Json]) -> Edges:
        first = items[0] if items else None
        if type(first) is dict and is_graph(first):
            if len(items) > 1:
                raise Unreadable("it holds several graphs; keep one in each file")
            return self.edges(first)
        if type(first) is dict and type(first.get("data")) is dict:  # Cytoscape's one list
            parts = [item.get("data") if type(item) is dict else None for item in items]
            self.nodes = [part for part in parts if type(part) is dict and "source" not in part]
            return self._rows([p for p in parts if type(p) is not dict or "source" in p])
        if type(first) is dict and len(items) == len(first) > NARROW:  # pandas's records
            names = list(first)
            rows = [list(map(item.get, names)) for item in items if type(item) is dict]
            if not named_pairs(names) and (edges := self._matrix(rows, names)):
                return edges
        if type(first) is list and (edges := self._matrix_or_lists(items)):
            return edges
        if neighbours.lists_nodes(first):
            return neighbours.listed_nodes(self.source, items, self.directed)
        return self._rows(items)

    def _rows(self, items: list[Json]) -> Edges:
        if _are_two_columns(items) and not self.source.options.columns:
            return self._columns({"source": _list(items[0]), "target": _list(items[1])})
        return listed_edges(self.source, in_batches(items), self.nodes, self.directed, self.text)

    def _matrix_or_lists(self, items: list[Json]) -> Edges | None:
        """Rows that aren't edges: those of a matrix, or each node's neighbours by position."""
        rows = [row for row in items if type(row) is list]
        widths = set(map(len, rows))
        if widths == {2} or len(rows) < len(items) or self.source.options.columns:
            return None
        if len(widths) == 1 and (len(rows) in widths or self.source.bipartite):
            return self._matrix(rows, list(map(node_id, self.nodes)))
        if _are_two_columns(items) or not all(
            type(node) is int and 0 <= node < len(rows) for node in chain(*rows)
        ):
            return None
        uneven = min(widths) < 2 or (max(widths) > NARROW and len(widths) > 1)
        if uneven or all(node in rows[b] for node, row in enumerate(rows) for b in row):  # type: ignore[call-overload]
            return self._lists(range(len(rows)), items)
        return None

    def _matrix(self, rows: list[list[Json]], names: list[str]) -> Edges | None:
        kinds, options = set(map(type, chain(*rows))), self.source.options
        if not kinds <= _NUMBERS or len(set(map(len, rows))) > 1:
            return None
        with damaged("matrix"):  # an integer may be too large
            matrix = np.array(rows, bool if kinds == {bool} else float)
        if matrix.shape == (len(names),) * 2:
            return dense_edges(matrix, options.format, [names, names])
        return array_edges(matrix, options)

    def _edge_index(self, parts: dict[str, Json]) -> Edges:
        """As PyTorch Geometric has it."""
        index = list(map(_list, _list(parts["edge_index"])))
        sides = index if len(index) == 2 else zip(*index, strict=False)
        table: dict[Key, Sequence[object]] = dict(zip(("source", "target"), sides, strict=False))
        if weights := parts.get("edge_weight"):
            table["weight"] = _list(weights)
        if type(n_nodes := parts.get("num_nodes")) is int:
            require_size(n_nodes)
            self.nodes = range(n_nodes)
        return self._columns(table)

    def _split_frame(self, frame: dict[str, Json]) -> Edges:
        """pandas's `orient="split"`."""
        names, index = (list(map(node_id, _list(frame.get(k, [])))) for k in ("columns", "index"))
        rows = list(map(_list, _list(frame["data"])))
        if names == index and len(names) > 2 and (edges := self._matrix(rows, names)):
            return edges
        return self._rows([dict(zip(names, row, strict=False)) for row in rows])

    def _mapping(self, mapping: dict[str, Json]) -> Edges:
        """A table by its rows or by its columns, or else adjacency lists."""
        values, options = list(mapping.values()), self.source.options
        shapes = {frozenset(v) if type(v) is dict else type(v) is list and len(v) for v in values}
        if len(shapes) == 1 and all(shapes) and shapes != {frozenset(mapping)}:
            places = list(values[0]) if type(values[0]) is dict else None
            if places and named_pairs(places):
                return self._rows(values)
            named = options.columns or named_pairs(list(mapping))
            # No node has more neighbours than there are nodes.
            is_long = len(places or _list(values[0])) >= len(values)
            if is_long or (named and not neighbours.are_lists(mapping)):
                return self._columns({k: _list(v, places or ()) for k, v in mapping.items()})
        if mapping and (options.format or neighbours.are_lists(mapping)):
            return self._lists(list(mapping), values)
        hint = "; if those are nodes with their neighbours, say --format json"
        raise Unreadable(
            f"the JSON has no list named `links` or `edges`, but {listed(mapping, 4) or 'nothing'}"
            + hint * all(type(value) in (list, dict) for value in values or [None])
        )

    def _columns(self, table: dict[Key, Sequence[object]]) -> Edges:
        if len(set(map(len, table.values()))) > 1:
            raise Unreadable(f"its columns ({listed(table)}) differ in length")
        batches = [(table, None)] if any(table.values()) else []
        return listed_edges(self.source, batches, self.nodes, self.directed)

    def _lists(self, nodes: Sequence[object], lists: list[Json]) -> Edges:
        return neighbours.adjacency_edges(self.source, nodes, lists, self.directed)


def _list(value: Json, keys: Iterable[str] = ()) -> list[Json]:
    """An array, or these values of an object."""
    if type(value) is dict and keys:
        return list(map(value.get, keys))
    if type(value) is not list:
        raise Unreadable(f"the JSON has {listed([value])} where a list should be")
    return value


def _are_two_columns(items: list[Json]) -> bool:
    return len(items) == 2 and all(type(row) is list and len(row) > 3 for row in items)


def _edges_key(parts: dict[str, Json]) -> str | None:
    """Under which key the edges are, unless the keys themselves are nodes or columns."""

    def is_nested(key: str) -> bool:
        part = parts[key]
        return type(part) is not list or (bool(part) and type(part[0]) in (list, dict))

    holders = [key for key, part in parts.items() if type(part) in (list, dict) and key != "nodes"]
    if len(holders) == 1 and (holders[0] in _EDGE_KEYS or is_nested(holders[0])):
        return holders[0]
    known = [key for key in _KNOWN_KEYS if key in holders]
    if "nodes" not in parts:  # `graph` and `links` can be nodes too, with lists of neighbours
        known = [key for key in known if is_nested(key) and len(parts) < _MOST_KEYS]
    return next(iter(known), None)


def _says_directed(parts: dict[str, Json]) -> bool:
    options = parts.get("options")  # graphology's
    in_options = type(options) is dict and options.get("type") in ("directed", "mixed")
    return in_options or parts.get("directed") is True
