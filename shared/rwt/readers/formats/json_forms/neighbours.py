"""Adjacency lists in JSON."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, repeat

from rwt.readers.building.edges import Edges
from rwt.readers.formats.json_forms.decoding import Json
from rwt.readers.formats.json_forms.edge_lists import in_batches, listed_edges
from rwt.readers.formats.records import ID_KEYS, Columns, Record, node_id
from rwt.readers.problems import Unreadable
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.columns import named_pairs
from rwt.readers.text.rows import Fields

_NEIGHBOUR_KEYS = (*ID_KEYS, "node", "target", "to")
_NEIGHBOURS = re.compile("(?i)neighbo|adj|target|edges|links|children|successors|friends")
_FEW = 4
NESTED = "it is a tree of nested objects; networkx's tree_graph reads those"


def are_lists(lists: Mapping[str, Json]) -> bool:
    """Whether some neighbour is a node too; or, as with two sets of nodes, the lists are many."""
    sizes = [
        len(others or ()) for others in lists.values() if isinstance(others, list | dict | None)
    ]
    if len(sizes) < len(lists):
        return False
    ends = (edge["target"] for node in lists for edge in _edges(node, lists[node]))
    return (len(lists) > _FEW and len(set(sizes)) > 1) or any(node_id(e) in lists for e in ends)


def adjacency_edges(
    source: OpenFile, nodes: Sequence[object], lists: Sequence[Json], directed: bool = False
) -> Edges:
    """`nodes` are ids, or objects with an `id`. `lists` has the neighbours of each."""
    if len(nodes) != len(lists) or not all(isinstance(o, list | dict | None) for o in lists):
        raise Unreadable("it hasn't a list of neighbours for each node")
    ids = [node_id(node) if type(node) is dict else node for node in nodes]
    batches = in_batches(chain.from_iterable(map(_edges, ids, lists)))
    plain = [others for others in lists if type(others) is list]
    targets = list(chain.from_iterable(plain))
    if len(plain) == len(lists) and set(map(type, targets)) <= {int, str}:  # the usual case
        numbers = Fields.of(list(map(node_id, ids))).integers()  # keys are text, even for numbers
        ids = ids if numbers is None else numbers.tolist()
        sources = list(chain.from_iterable(map(repeat, ids, map(len, plain))))
        columns: Columns = {"source": sources, "target": targets}
        batches = iter([(columns, None)])
    return listed_edges(source, batches, nodes, directed, all_listed=False)


def lists_nodes(first: Json) -> bool:
    """Whether an array's first item is a node with its neighbours, and not an edge."""
    if type(first) is list:  # [1, [2, 3]]
        return len(first) == 2 and type(first[1]) is list and type(first[0]) is not list
    return type(first) is dict and _neighbours_key(first) is not None


def _neighbours_key(record: Record) -> str | None:
    """Of an object such as `{"id": 1, "friends": [2, 3]}` or `{"1": [2, 3]}`."""
    keys = [key for key, value in record.items() if type(value) is list]
    if len(keys) != 1 or named_pairs([key for key in record if key != keys[0]]):
        return None
    return keys[0] if len(record) <= 2 or _NEIGHBOURS.search(keys[0]) else None


def listed_nodes(source: OpenFile, items: list[Json], directed: bool = False) -> Edges:
    """For the items of which `lists_nodes` knows the first."""
    first = items[0] if type(items[0]) is dict else {}
    key = _neighbours_key(first)
    name = next(
        (name for name in (*ID_KEYS, "node", *first) if name in first and name != key), None
    )
    nodes: list[object] = []
    lists: list[Json] = []
    for item in items:
        if type(item) is dict and name and item.get(name) is not None:
            nodes.append(item | {"id": item[name]})
            lists.append(item.get(str(key)))
        elif type(item) is dict and not name:
            nodes += item
            lists += item.values()
        elif type(item) is list and len(item) == 2 and not first:
            nodes.append(item[0])
            lists.append(item[1])
        else:
            raise Unreadable("its nodes aren't all alike: each needs an id and its neighbours")
    if any(type(o) is dict and key in o for each in lists if type(each) is list for o in each):
        raise Unreadable(NESTED)
    return adjacency_edges(source, nodes, lists, directed)


def _edges(node: object, others: Json) -> Iterator[Record]:
    """A neighbour is an id, an id with a weight or with attributes, or an object with an id."""
    if isinstance(others, dict):  # as in a matrix, 0 and null are no edge
        others = [[other, about] for other, about in others.items() if about or about == {}]
    for other in others if isinstance(others, list) else ():
        about: Record = {}
        if isinstance(other, dict):
            key = next((key for key in _NEIGHBOUR_KEYS if key in other), "")
            about, other = {k: v for k, v in other.items() if k != key}, other.get(key)
        elif isinstance(other, list) and len(other) == 2:
            other, value = other
            about = value if type(value) is dict else {} if value is True else {"weight": value}
        yield {**about, "source": node, "target": other}
