"""JSON with `nodes` and `links` or `edges`, as networkx, D3 and Cytoscape write it."""

import json
from typing import Any

from rwt.readers.building.edges import Edges
from rwt.readers.building.ids import id_text
from rwt.readers.formats.declared import declared_edges
from rwt.readers.problems import Unreadable, quoted
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables import columns
from rwt.readers.tables.layout import endpoints_of
from rwt.signatures import FORMAT as SIGNATURE_FORMAT

_ID_KEYS = ("id", "key", "name", "label")


def read(source: OpenFile) -> Edges:
    try:
        document = json.loads(source.text(cost=16))
    except json.JSONDecodeError as error:
        raise Unreadable(f"the JSON is damaged or cut short ({error.msg})", error.lineno) from error
    except (RecursionError, ValueError) as error:
        raise Unreadable("the JSON nests too deep, or has too long a number") from error
    graph = _graph(document)
    links = _list(graph, "links" if "links" in graph else "edges")
    ends = _ends(links, source)
    nodes = _node_ids(_list(graph, "nodes"), ends)
    edges = declared_edges(source, [_id(end) for end in ends], nodes)
    edges.directed = graph.get("directed") is True

    return edges


def _graph(document: Any) -> dict[str, Any]:
    if isinstance(document, list):
        return {"edges": document}
    if isinstance(document, dict):
        if document.get("format") == SIGNATURE_FORMAT:
            raise Unreadable("it is a signature, which `rwt compare`, `search` and `plot` read")
        for graph in (document, document.get("elements"), document.get("graph")):
            if isinstance(graph, dict) and ("links" in graph or "edges" in graph):
                return graph
    raise Unreadable("the JSON has no list named `links` or `edges`")


def _list(graph: dict[str, Any], key: str) -> list[Any]:
    items = graph.get(key, [])
    if key == "nodes" and isinstance(items, dict):
        return list(items)
    if not isinstance(items, list):
        raise Unreadable(f"the JSON's `{key}` is not a list")
    wrapped = all(isinstance(item, dict) and isinstance(item.get("data"), dict) for item in items)
    if wrapped and not any("id" in item or "source" in item for item in items):
        return [item["data"] for item in items]
    return items


def _ends(links: list[Any], source: OpenFile) -> list[Any]:
    keys: list[Any] = [0, 1]
    if links and isinstance(links[0], dict):
        names = list(links[0])
        if not source.options.columns and not columns.named_pairs(names):
            raise Unreadable("its edges have no `source` and `target`; name them with --columns")
        pair = endpoints_of([], names, source.options)
        keys = [names[column] for column in pair]
    ends = []
    for number, link in enumerate(links, 1):
        try:
            ends += [link[key] for key in keys] if not isinstance(link, str) else [None]
        except (LookupError, TypeError):
            ends.append(None)
        if any(end is None or end == "" or end != end for end in ends[-2:]):
            raise Unreadable(f"edge {number:,}, {quoted(link)}, lacks an endpoint")
    if links and keys == [0, 1] and len(links) == len(links[0]) > 3:
        raise Unreadable("the JSON is a square of values, not a list of edges; save it as CSV")
    return ends


def _node_ids(nodes: list[Any], ends: list[Any]) -> list[str]:
    """By the first key that the edges use; or else by position, as in early D3."""
    used = set(map(_id, ends))
    choices = [
        [_id(node[key]) for node in nodes]
        for key in _ID_KEYS
        if all(isinstance(node, dict) and key in node for node in nodes)
    ]
    if not any(isinstance(node, dict) for node in nodes):
        choices = [[_id(node) for node in nodes]]
    positions = [str(position) for position in range(len(nodes))]
    for ids in [*choices, positions]:
        if used <= set(ids) and (
            len(set(ids)) == len(ids) or (ids is choices[0] and "id" in str(nodes[0]))
        ):
            return ids
    if not choices:
        raise Unreadable("its edges name nodes that its `nodes` don't identify")
    return max(choices, key=lambda ids: len(used.intersection(ids)))


def _id(value: Any) -> str:
    if isinstance(value, dict):  # D3 replaces an end with the node itself
        value = next((value[key] for key in _ID_KEYS if key in value), value)
    return f"({', '.join(map(_id, value))})" if isinstance(value, list) else id_text(value)
