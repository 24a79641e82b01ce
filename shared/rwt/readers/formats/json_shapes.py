"""JSON in its many shapes, each of which comes down to a matrix or to columns of edges."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, repeat, zip_longest
from types import NoneType
from typing import TypeAlias

import numpy as np

from rwt.options import ReadOptions
from rwt.readers.building.edges import Edges, require_size
from rwt.readers.building.ids import INTEGER
from rwt.readers.building.matrices import NARROW, dense_edges
from rwt.readers.building.weights import holds_numbers
from rwt.readers.formats.records import ID_KEYS, Columns, Key, columns_of, node_id
from rwt.readers.objects.arrays import array_edges
from rwt.readers.problems import Unreadable, damaged, listed
from rwt.readers.tables.columns import named_pairs

Json: TypeAlias = "dict[str, Json] | list[Json] | str | float | None"
Found = Columns | Edges
"""The edges as columns, or else those of a matrix."""
WRAPPERS = ("data", "attributes", "metadata")  # of Cytoscape, graphology and JSON Graph Format
NO_EDGES = "its edges are neither all objects with two ends nor all pairs"
_EDGE_KEYS = ("links", "edges", "arcs", "relationships")
_KNOWN_KEYS = (*_EDGE_KEYS, "edge_index", "adjacency", "elements", "graph", "graphs", "data")
_NEIGHBOURS = re.compile("(?i)neighbo|adj|target|edges|links|children|successors|friends")
_TREE = "it is a tree of nested objects; networkx's tree_graph reads those"
_MOST_KEYS = 12


def item_columns(items: Sequence[object], n_ends: int = 2) -> Columns:
    """From objects, or from rows that begin with this many ends."""
    if (kinds := set(map(type, items))) <= {dict}:
        return _with_attributes(columns_of(items), *WRAPPERS)  # type: ignore[arg-type]
    if kinds != {list}:
        raise Unreadable(NO_EDGES)
    columns = dict[Key, Sequence[object]](enumerate(zip_longest(*items)))  # type: ignore[call-overload]
    return _with_attributes(columns, max(len(columns) - 1, n_ends))  # which networkx puts last


def _with_attributes(columns: dict[Key, Sequence[object]], *holders: Key) -> Columns:
    """With the keys of the objects in these columns as columns of their own."""
    for key in holders:
        if set(map(type, columns.get(key, ()))) - {NoneType} == {dict}:
            inner = columns_of([record or {} for record in columns.pop(key)])  # type: ignore[misc]
            columns |= inner | columns
    return columns


def is_graph(item: Json) -> bool:
    """Whether an array's item is a whole graph, and neither an edge nor a node with its edges."""
    parts = item if type(item) is dict else {}
    lists = {key for key, value in parts.items() if type(value) in (list, dict)}
    is_node = bool({"id", "name", "node"} & parts.keys())
    return bool(lists & {"nodes", "edge_index"} or (lists & {*_EDGE_KEYS} and not is_node))


def neighbours_key(item: Json) -> Key | None:
    """Where an item such as `{"id": 1, "friends": [2, 3]}` or `[1, [2, 3]]` has neighbours."""
    if type(item) is not dict:
        is_pair = type(item) is list and [type(part) is list for part in item] == [False, True]
        return 1 if is_pair else None
    keys = [key for key, value in item.items() if type(value) is list]
    if len(keys) != 1 or named_pairs([key for key in item if key != keys[0]]):
        return None
    return keys[0] if len(item) <= 2 or _NEIGHBOURS.search(keys[0]) else None


@dataclass
class Document:
    """What the outer objects have said, on the way in to the edges."""

    options: ReadOptions
    directed: bool = False
    nodes: Sequence[object] = ()
    all_listed: bool = True
    """Whether `nodes`, unless it is empty, should have every node."""

    def contents(self, value: Json) -> Found:
        if type(value) is not dict:
            return self._array(_list(value))
        if value.get("format") == "rwt-signature":
            raise Unreadable("it is a signature, which `rwt compare`, `search` and `plot` read")
        kind = options.get("type") if type(options := value.get("options")) is dict else None
        self.directed |= value.get("directed") is True or kind in ("directed", "mixed")
        if (key := _edges_key(value)) is None:
            return self._mapping(value)
        inner, nodes = value[key], value.get("nodes") or value.get("vertices")
        if type(nodes) is dict:
            nodes = [(v if type(v) is dict else {}) | {"id": name} for name, v in nodes.items()]
        self.nodes = nodes if type(nodes) is list else self.nodes
        if key == "children":
            raise Unreadable(_TREE)
        if key == "data" and "columns" in value:  # pandas's `orient="split"`
            names, rows = list(map(node_id, _list(value["columns"]))), _list(inner)
            if value["columns"] == value.get("index") and len(names) > 2:
                return self._matrix(rows, names)
            return self._rows([dict(zip(names, _list(row), strict=False)) for row in rows])
        if key == "edge_index":  # as PyTorch Geometric has it
            if type(n_nodes := value.get("num_nodes")) is int:
                require_size(n_nodes)
                self.nodes = range(n_nodes)
            ends = _list(inner)
            sides = map(_list, ends) if len(ends) == 2 else item_columns(ends).values()
            table = dict[Key, Sequence[object]](zip(("source", "target"), sides, strict=False))
            weights = value.get("edge_weight")
            return table | {"weight": _list(weights)} if weights else table
        if key == "adjacency" and self.nodes and type(self.nodes[0]) is dict:
            return self._lists(self.nodes, _list(inner))
        are_rows = key in _EDGE_KEYS and type(inner) is list
        return self._rows(_list(inner)) if are_rows else self.contents(inner)

    def _array(self, items: list[Json]) -> Found:
        first = items[0] if items else None
        if is_graph(first):
            if len(items) > 1:
                raise Unreadable("it holds several graphs; keep one in each file")
            return self.contents(first)
        if (key := neighbours_key(first)) is not None:
            return self._nodes_with_neighbours(items, key)
        if type(first) is dict and type(first.get("data")) is dict:  # Cytoscape's one list
            parts = [item.get("data") if type(item) is dict else None for item in items]
            self.nodes = [part for part in parts if type(part) is dict and "source" not in part]
            return self._rows([p for p in parts if type(p) is not dict or "source" in p])
        names = list(first) if type(first) is dict and holds_numbers([*first.values()]) else []
        if len(items) == len(names) > NARROW and not named_pairs(names):  # pandas's records
            return self._matrix([_list(item, names) for item in items], names)
        rows = list(map(_list, items)) if type(first) is list else []
        if (widths := set(map(len, rows))) <= {2} or self.options.columns:
            return self._rows(items)
        is_oblong = len(widths) == 1 and self.options.format == "bipartite"
        if (widths == {len(rows)} or is_oblong) and holds_numbers([*chain(*rows)]):
            return self._matrix(items, list(map(node_id, self.nodes)))
        return self._lists(range(len(rows)), items) if _are_neighbours(rows) else self._rows(items)

    def _mapping(self, mapping: dict[str, Json]) -> Found:
        """A table by its rows or by its columns, or else adjacency lists."""
        values, options = list(mapping.values()), self.options
        problem = f"the JSON has no list named `links` or `edges`, but {listed(mapping, 4)}"
        lists = [value or [] for value in values if isinstance(value, list | dict | None)]
        if not lists or len(lists) < len(values):
            raise Unreadable(problem if mapping else "the JSON is an empty object")
        shapes = {frozenset(value) if type(value) is dict else len(value) for value in lists}
        if len(shapes) == 1 and all(shapes) and shapes != {frozenset(mapping)}:
            places = list(lists[0]) if type(lists[0]) is dict else []
            if named_pairs(places):
                return self._rows(values)
            is_named = options.columns or named_pairs(list(mapping))
            # No node has more neighbours than there are nodes.
            if len(lists[0]) >= len(lists) or (is_named and not _is_linked(mapping, lists)):
                return {key: _list(value, places) for key, value in mapping.items()}
        # With two sets of nodes no neighbour is a key, but the lists are many and uneven.
        are_many = len(lists) > NARROW and len(set(map(len, lists))) > 1
        if are_many or options.format or _is_linked(mapping, lists):
            return self._lists(list(mapping), values)
        raise Unreadable(f"{problem}; if those are nodes with their neighbours, say --format json")

    def _nodes_with_neighbours(self, items: list[Json], key: Key) -> Found:
        records = [item for item in items if type(item) is dict]
        if len(records) == len(items) and set(map(len, records)) == {1}:  # {"a": ["b", "c"]}
            return self._lists(list(chain(*records)), [v for r in records for v in r.values()])
        columns = item_columns(items)
        name = next((k for k in (*ID_KEYS, "node", *columns) if k in columns and k != key), key)
        if None in (ids := columns[name]):
            raise Unreadable("its nodes aren't all alike: each needs an id and its neighbours")
        nodes = [record | {"id": node} for record, node in zip(records, ids, strict=False)]
        return self._lists(nodes or ids, columns[key], key)

    def _lists(self, nodes: Sequence[object], lists: Sequence[object], key: Key = 0) -> Found:
        """A neighbour is an id, an id with a weight or with attributes, or an object with an id."""
        if len(nodes) != len(lists):
            raise Unreadable("it hasn't a list of neighbours for each node")
        rows: Sequence[Collection[object]]
        objects = [others if type(others) is dict else {} for others in lists]
        if any(objects) and all(type(others or {}) is dict for others in lists):
            # As in a matrix, 0 and null are no edge.
            rows = kept = [{k: v for k, v in o.items() if v or v == {}} for o in objects]
            columns = _with_attributes(
                {0: [*chain(*kept)], 1: [*chain(*map(dict.values, kept))]}, 1
            )
        else:
            others = list(chain(*(rows := [_list(others or []) for others in lists])))
            are_ids = {list, dict}.isdisjoint(map(type, others))
            columns = {0: others} if are_ids else item_columns(others, n_ends=1)
        if 2 in columns or (key and key in columns):
            raise Unreadable(_TREE if key else "a neighbour has more than an id and a weight")
        end = next((k for k in (0, "target", "to", "node", *ID_KEYS) if k in columns), "")
        names = list(map(node_id, nodes))  # keys are text, but numbers are quicker to gather
        ids = names if any(objects) or not all(map(INTEGER.fullmatch, names)) else map(int, names)
        sources = list(chain.from_iterable(map(repeat, ids, map(len, rows))))
        table = {"weight" if k == 1 else k: column for k, column in columns.items() if k != end}
        if set(map(type, columns.get(1, ()))) == {bool}:  # `true` only marks an edge
            del table["weight"]
        self.nodes, self.all_listed = nodes, False
        return table | {"source": sources, "target": columns.get(end, [None] * len(sources))}

    def _matrix(self, rows: list[Json], names: list[str]) -> Found:
        with damaged("matrix"):  # its rows may be uneven, or hold what is no number
            matrix = np.array(rows)
            matrix = matrix if matrix.dtype == bool else matrix.astype(float)
        if matrix.shape == (len(names),) * 2:
            return dense_edges(matrix, self.options.format, [names, names])
        return array_edges(matrix, self.options)

    def _rows(self, items: list[Json]) -> Found:
        are_long = len(items) == 2 and all(type(row) is list and len(row) > 3 for row in items)
        if are_long and not self.options.columns:
            return {"source": _list(items[0]), "target": _list(items[1])}
        return item_columns(items)


def _list(value: object, keys: Iterable[str] = ()) -> list[Json]:
    """An array, or these values of an object."""
    if type(value) is dict and keys:
        return list(map(value.get, keys))
    if type(value) is not list:
        raise Unreadable(f"the JSON has {listed([value])} where a list should be")
    return value


def _is_linked(nodes: dict[str, Json], lists: Iterable[Iterable[Json]]) -> bool:
    """Whether some neighbour, or a part of it, is one of these nodes."""
    others = ([*o.values()] if type(o) is dict else o for o in chain(*lists))
    return any(node_id(part) in nodes for o in others for part in (o if type(o) is list else [o]))


def _are_neighbours(rows: list[list[Json]]) -> bool:
    """Whether row `i` lists the neighbours of node `i`: the rows are unlike edges, or mutual."""
    if not all(type(node) is int and 0 <= node < len(rows) for node in chain(*rows)):
        return False
    widths = set(map(len, rows))
    is_uneven = min(widths) < 2 or (max(widths) > NARROW and len(widths) > 1)
    return is_uneven or all(a in rows[b] for a, row in enumerate(rows) for b in row)  # type: ignore[call-overload]


def _edges_key(parts: dict[str, Json]) -> str | None:
    """Under which key the edges are, unless the keys themselves are nodes or columns."""
    holders = [key for key, part in parts.items() if type(part) in (list, dict) and key != "nodes"]
    firsts = {key: part[:1] if type(part := parts[key]) is list else [part] for key in holders}
    nested = [key for key in holders if {list, dict} & set(map(type, firsts[key]))]
    if len(holders) == 1 and (nested or holders[0] in _EDGE_KEYS):
        return holders[0]
    if "nodes" not in parts:  # `graph` and `links` can be nodes too, with lists of neighbours
        holders = nested if len(parts) < _MOST_KEYS else []
    return next((key for key in _KNOWN_KEYS if key in holders), None)
