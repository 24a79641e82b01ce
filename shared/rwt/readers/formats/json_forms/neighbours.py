"""Adjacency lists in JSON. They become edges as objects, for the reader of those."""

import re
from collections.abc import Iterable
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from rwt.options import id_text
from rwt.readers.building.edges import Edges, interleave
from rwt.readers.building.ids import Ids
from rwt.readers.formats.json_forms.fields import ID_KEYS, node_id
from rwt.readers.formats.json_forms.records import decoded_edges, id_chunk
from rwt.readers.problems import Unreadable, quoted
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables import columns

_NEIGHBOUR_KEYS = (*ID_KEYS, "node", "target", "to")
_ENDS = ("source", "target", "to")
_NEIGHBOURS = re.compile("(?i)neighbo|adj|target|edges|links|children|successors|friends")
FEW = 4
NESTED = "it is a tree of nested objects; networkx's tree_graph reads those"


def are_lists(lists: dict[str, Any]) -> bool:
    """Whether some neighbour is a node too; or, as with two sets of nodes, the lists are many."""
    if not all(isinstance(others, list | dict | None) for others in lists.values()):
        return False
    if len(lists) > FEW and len({len(others or ()) for others in lists.values()}) > 1:
        return True
    ends = (edge["target"] for node in lists for edge in _edges(node, lists[node]))
    return any(node_id(end) in lists for end in ends)


def adjacency_edges(
    source: OpenFile, nodes: list[Any], lists: list[Any], directed: bool = False
) -> Edges:
    """`nodes` are ids, or objects with an `id`. `lists` has the neighbours of each."""
    if len(nodes) != len(lists) or not all(isinstance(o, list | dict | None) for o in lists):
        raise Unreadable("it hasn't a list of neighbours for each node")
    if set(map(type, lists)) == {list} and set(map(type, nodes)) <= {int, str}:
        others = list(chain.from_iterable(lists))
        if set(map(type, others)) <= {int, str} and "" not in others and not source.bipartite:
            return _plain_edges(nodes, list(map(len, lists)), others, directed)
    edges = chain.from_iterable(map(_edges, map(node_id, nodes), lists))
    return decoded_edges(source, edges, nodes, directed, all_listed=False)


def _plain_edges(nodes: list[Any], degrees: list[int], others: list[Any], directed: bool) -> Edges:
    """The usual case, in which a neighbour is just an id, needs no object for each edge."""
    ids = Ids()
    ids.add(id_chunk(nodes), declared=True)
    ids.add(id_chunk(others))
    edges = ids.edges(lambda texts: list(map(id_text, texts)))
    edges.chunks = [interleave(np.repeat(edges.listed, degrees), edges.chunks[0])]  # type: ignore[arg-type]
    edges.directed = directed
    return edges


def lists_nodes(first: Any) -> bool:
    """Whether an array's first item is a node with its neighbours, and not an edge."""
    if type(first) is list:  # [1, [2, 3]]
        return len(first) == 2 and type(first[1]) is list and type(first[0]) is not list
    return type(first) is dict and _neighbours_key(first) is not None


def _neighbours_key(record: dict[str, Any]) -> str | None:
    """Of an object such as `{"id": 1, "friends": [2, 3]}` or `{"1": [2, 3]}`."""
    keys = [key for key, value in record.items() if type(value) is list]
    if len(keys) != 1 or columns.named_pairs([key for key in record if key != keys[0]]):
        return None
    return keys[0] if len(record) <= 2 or _NEIGHBOURS.search(keys[0]) else None


def listed_nodes(source: OpenFile, items: list[Any], directed: bool = False) -> Edges:
    """For the items of which `lists_nodes` knows the first."""
    first = items[0]
    if type(first) is list or len(first) == 1:
        shape = list[tuple[Any, Any]] if type(first) is list else list[dict[str, Any]]
        rows: Any = _converted(items, shape)
        pairs = rows if type(first) is list else [pair for row in rows for pair in row.items()]
        return adjacency_edges(source, [p[0] for p in pairs], [p[1] for p in pairs], directed)
    key, records = _neighbours_key(first), _converted(items, list[dict[str, Any]])
    name = next(name for name in (*ID_KEYS, "node", *first) if name in first and name != key)
    if any(record.get(name) is None for record in records):
        raise Unreadable(f"some of its nodes lack their {quoted(name)}")
    lists = [record.pop(key, None) for record in records]
    if any(type(o) is dict and key in o for each in lists if type(each) is list for o in each):
        raise Unreadable(NESTED)
    return adjacency_edges(source, [r | {"id": r[name]} for r in records], lists, directed)


def _converted(items: list[Any], shape: Any) -> Any:
    try:
        return msgspec.convert(items, shape)
    except msgspec.ValidationError as error:
        raise Unreadable(f"its nodes aren't all alike ({error})") from error


def _edges(node: str, others: Any) -> Iterable[dict[str, Any]]:
    """A neighbour is an id, an id with a weight or with attributes, or an object with an id."""
    if isinstance(others, dict):  # as in a matrix, 0 and null are no edge
        others = [[other, about] for other, about in others.items() if about or about == {}]
    for other in others or ():
        if not isinstance(other, dict | list):
            yield {"source": node, "target": other}
            continue
        about = {}
        if isinstance(other, dict):
            about, other = other, next((other[k] for k in _NEIGHBOUR_KEYS if k in other), None)
        elif len(other) == 2:
            other, about = other[0], other[1] if type(other[1]) is dict else {"weight": other[1]}
        yield {"source": node, "target": other} | {k: v for k, v in about.items() if k not in _ENDS}
