"""Which shape a JSON document has: nodes and edges, adjacency lists, a matrix or a table."""

from functools import partial
from typing import Any

import numpy as np
from msgspec import Raw, Struct
from msgspec.json import decode, encode

from rwt.readers.building.edges import Edges, require_size
from rwt.readers.building.matrices import NARROW, dense_edges
from rwt.readers.formats.json_forms import neighbours
from rwt.readers.formats.json_forms.decoding import (
    array_pieces,
    decoding,
    is_plain_list,
    kind_of,
    standard,
)
from rwt.readers.formats.json_forms.fields import node_id
from rwt.readers.formats.json_forms.records import decoded_edges, record_edges
from rwt.readers.objects.arrays import array_edges
from rwt.readers.problems import Unreadable, listed
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.columns import named_pairs, names_endpoints
from rwt.signatures import FORMAT as SIGNATURE_FORMAT

_EDGE_KEYS = ("links", "edges", "arcs", "relationships")
_KNOWN_KEYS = (*_EDGE_KEYS, "edge_index", "adjacency", "elements", "graph", "graphs", "data")
_MOST_KEYS = 12
_NUMBERS = {int, float, bool, type(None)}


def read(source: OpenFile) -> Edges:
    text = standard(source.utf8(cost=4))
    with decoding(text):
        return _Document(source, text).edges(Raw(text))


def is_graph(record: dict[str, Any]) -> bool:
    """Whether an object is a whole graph, and neither an edge nor a node with its edges."""
    lists = {key for key, value in record.items() if type(value) in (list, dict)}
    is_node = bool({"id", "name", "node"} & record.keys())
    return bool(lists & {"nodes", "edge_index"} or (lists & {*_EDGE_KEYS} and not is_node))


class _SplitFrame(Struct):
    """pandas's `orient="split"`."""

    columns: list[Any]
    data: list[list[Any]]
    index: list[Any] = []


class _Document:
    """Values stay text until their use is known."""

    def __init__(self, source: OpenFile, text: bytes) -> None:
        self.source, self.text = source, text
        self.directed = False
        self.nodes: list[Any] = []

    def edges(self, value: Raw) -> Edges:
        if kind_of(value) != "{":
            value = decode(value, type=Raw)  # checks the syntax
            if kind_of(value) != "[":
                raise Unreadable("the JSON has a single value where its edges should be")
            return self._array(value)
        parts = decode(value, type=dict[str, Raw])
        key = _edges_key(parts)
        if "format" in parts and decode(parts["format"]) == SIGNATURE_FORMAT:
            raise Unreadable("it is a signature, which `rwt compare`, `search` and `plot` read")
        if key == "children":
            raise Unreadable(neighbours.NESTED)
        self.directed |= _says_directed(parts)
        if key is None:
            return self._mapping(decode(value))
        if key == "data" and "columns" in parts:
            return self._frame(decode(value, type=_SplitFrame))
        self._take_nodes(parts)
        if key == "edge_index":
            return self._edge_index(parts)
        if key == "adjacency" and self.nodes and type(self.nodes[0]) is dict:
            return self._lists(self.nodes, decode(parts[key], type=list[Any]))
        if key in _EDGE_KEYS and kind_of(parts[key]) == "[":
            return self._array(parts[key], plainly_edges=True)
        return self.edges(parts[key])

    def _take_nodes(self, parts: dict[str, Raw]) -> None:
        nodes = decode(parts.get("nodes") or parts.get("vertices") or b"null")
        if type(nodes) is dict:
            nodes = [(v if type(v) is dict else {}) | {"id": name} for name, v in nodes.items()]
        self.nodes = nodes if type(nodes) is list else self.nodes

    def _array(self, array: Raw, plainly_edges: bool = False) -> Edges:
        pieces = partial(array_pieces, array, self.text)
        sample = next(pieces(Any)).items
        first = sample[0] if sample else None
        if type(first) is list and not self.source.options.columns:
            widths = {len(row) if type(row) is list else 0 for row in sample}
            if len(sample) == 2 and min(widths) > 3:
                return self._columns({"source": sample[0], "target": sample[1]})
            if not plainly_edges and (edges := self._matrix_or_lists(array, widths)):
                return edges
        elif type(first) is dict and not plainly_edges:
            if is_graph(first):
                if len(decode(array, type=list[Raw])) > 1:
                    raise Unreadable("it holds several graphs; keep one in each file")
                return self.edges(Raw(encode(first)))
            if type(first.get("data")) is dict:  # Cytoscape's one list of nodes and edges
                items = [item.get("data", {}) for item in decode(array, type=list[dict[str, Any]])]
                self.nodes = [item for item in items if "source" not in item]
                return self._objects(item for item in items if "source" in item)
            square = (
                len(first) > NARROW
                and set(map(type, first.values())) <= _NUMBERS
                and not names_endpoints(list(first))
            )
            if square and len(decode(array, type=list[Raw])) == len(first):  # pandas's records
                return self._lists(list(first), decode(array))
        if not plainly_edges and neighbours.lists_nodes(first):
            return neighbours.listed_nodes(self.source, decode(array), self.directed)
        return record_edges(self.source, sample, pieces, self.nodes, self.directed)

    def _matrix_or_lists(self, array: Raw, widths: set[int]) -> Edges | None:
        """Rows that aren't edges: those of a matrix, or each node's neighbours by position."""
        if widths == {2} or (2 <= min(widths) <= max(widths) <= NARROW and len(array) > 2**20):
            return None
        rows = decode(array)
        if not all(type(row) is list and set(map(type, row)) <= _NUMBERS for row in rows):
            return None
        widths, options = set(map(len, rows)), self.source.options
        if widths == {len(rows)} == {len(self.nodes)}:
            names = list(map(node_id, self.nodes))
            return dense_edges(np.array(rows, float), options.format, [names, names])
        if widths == {len(rows)} or (self.source.bipartite and len(widths) == 1):
            return array_edges(np.array(rows, float), options)
        arcs = {(node, other) for node, row in enumerate(rows) for other in row}
        within = all(type(other) is int and 0 <= other < len(rows) for _, other in arcs)
        uneven = min(widths) < 2 or (max(widths) > NARROW and len(widths) > 1)
        if within and (uneven or all((b, a) in arcs for a, b in arcs)):
            return self._lists(list(range(len(rows))), rows)
        return None

    def _edge_index(self, parts: dict[str, Raw]) -> Edges:
        """As PyTorch Geometric has it."""
        index = decode(parts["edge_index"], type=list[list[Any]])
        sides = index if len(index) == 2 else map(list, zip(*index, strict=False))
        table = dict(zip(("source", "target"), sides, strict=False))
        if weights := decode(parts.get("edge_weight", b"null"), type=list[Any] | None):
            table["weight"] = weights
        if n_nodes := decode(parts.get("num_nodes", b"null"), type=int | None):
            require_size(n_nodes)
            self.nodes = list(range(n_nodes))
        return self._columns(table)

    def _frame(self, frame: _SplitFrame) -> Edges:
        names = list(map(node_id, frame.columns))
        rows = [dict(zip(names, row, strict=False)) for row in frame.data]
        is_matrix = names == list(map(node_id, frame.index)) and len(names) > 2
        return self._lists(names, rows) if is_matrix else self._objects(rows)

    def _mapping(self, mapping: dict[str, Any]) -> Edges:
        """A table by its rows or by its columns, or else adjacency lists."""
        values, options = list(mapping.values()), self.source.options
        shapes = {frozenset(v) if type(v) is dict else type(v) is list and len(v) for v in values}
        if len(shapes) == 1 and all(shapes) and shapes != {frozenset(mapping)}:
            first, named = values[0], options.columns or named_pairs(list(mapping))
            if type(first) is dict and named_pairs(list(first)):
                return self._objects(values)
            # No node has more neighbours than there are nodes.
            if len(first) >= len(values) or (named and not neighbours.are_lists(mapping)):
                places = list(first) if type(first) is dict else range(len(first))
                return self._columns({k: [v[at] for at in places] for k, v in mapping.items()})
        if mapping and (options.format or neighbours.are_lists(mapping)):
            return self._lists(list(mapping), values)
        hint = "; if those are nodes with their neighbours, say --format json"
        raise Unreadable(
            f"the JSON has no list named `links` or `edges`, but {listed(mapping, 4) or 'nothing'}"
            + hint * all(type(value) in (list, dict) for value in values or [None])
        )

    def _columns(self, table: dict[str, list[Any]]) -> Edges:
        if len(set(map(len, table.values()))) > 1:
            raise Unreadable(f"its columns ({listed(table)}) differ in length")
        rows = zip(*table.values(), strict=True)
        return self._objects(dict(zip(table, row, strict=True)) for row in rows)

    def _objects(self, edges: Any) -> Edges:
        return decoded_edges(self.source, iter(edges), self.nodes, self.directed)

    def _lists(self, nodes: list[Any], lists: list[Any]) -> Edges:
        return neighbours.adjacency_edges(self.source, nodes, lists, self.directed)


def _edges_key(parts: dict[str, Raw]) -> str | None:
    """Under which key the edges are, unless the keys themselves are nodes or columns."""
    holders = [key for key, part in parts.items() if kind_of(part) in "[{" and key != "nodes"]
    if len(holders) == 1 and (holders[0] in _EDGE_KEYS or not is_plain_list(parts[holders[0]])):
        return holders[0]
    known = [key for key in _KNOWN_KEYS if key in holders]
    if "nodes" not in parts:  # `graph` and `links` can be nodes too, with lists of neighbours
        known = [key for key in known if not is_plain_list(parts[key]) and len(parts) < _MOST_KEYS]
    return next(iter(known), None)


def _says_directed(parts: dict[str, Raw]) -> bool:
    options = decode(parts.get("options", b"null"))  # graphology's
    in_options = type(options) is dict and options.get("type") in ("directed", "mixed")
    return in_options or decode(parts.get("directed", b"null")) is True
