"""GML: nested lists of keys and values.

No library will do. networkx's reader refuses repeated edges and labels, and is ten times as slow.
"""

import html
import re
from collections.abc import Sequence

import numpy as np

from rwt.readers.building.edges import Edges
from rwt.readers.formats.records import MAX_DEPTH, Gatherer, Key, columns_of
from rwt.readers.problems import Unreadable, quoted
from rwt.readers.streams.open_file import OpenFile

# A backslash escapes a quote, unless the line or the list ends there, as after a path.
_STRING = r'(?>(?:[^"\\]++|\\"(?![ \t]*[\n\]])|\\)*)'
# A key with its value or its `[`; or else one other character, which should be `]`.
_ITEM = re.compile(
    r'\s*+(?>(?:#[^\n]*+\s*+)*)(?:([^\s\[\]"#]++)\s*+'
    rf'(?:([^\s\[\]"]++)|"({_STRING})"|(\[))|(\S)|\Z)'
)
Values = dict[str, str]


def read(source: OpenFile) -> Edges:
    text = source.text(cost=12)
    graph, nodes, links, places = _lists(text)
    of_nodes, columns = columns_of(nodes), columns_of(links)
    ids = _pop(of_nodes, "id", len(nodes))
    if not all(ids):
        raise Unreadable("a node lacks its id", _line(text, places["node"][ids.index(None)]))
    sources, targets, own = (
        _pop(columns, key, len(links)) for key in ("source", "target", "directed")
    )
    usual = _pop(columns_of([graph]), "directed", 1)[0]
    arcs = np.array([(word or usual) == "1" for word in own], bool)  # Gephi says it of each edge
    gatherer = Gatherer(source, own_weight="value", taken={"id", "key"})
    gatherer.add_edges(sources, targets, columns, arcs, lambda at: _line(text, places["edge"][at]))
    # Writers number the nodes as they come, and keep the real ids as labels.
    pairs = zip(*(_pop(of_nodes, key, len(nodes)) for key in ("label", "name")), strict=True)
    return gatherer.edges(ids, nodes, [label or name for label, name in pairs])


def _pop(columns: dict[Key, Sequence[object]], key: str, size: int) -> Sequence[object]:
    """`Source` stands for `source` only in a file that has no `source`."""
    found = key if key in columns else next((k for k in columns if str(k).lower() == key), key)
    return columns.pop(found, [None] * size)


def _lists(text: str) -> tuple[Values, list[Values], list[Values], dict[str, list[int]]]:
    """The plain values of the graph, of its nodes and of its edges, and where those lists begin."""
    found: dict[str, list[Values]] = {"graph": [], "node": [], "edge": []}
    places: dict[str, list[int]] = {"graph": [], "node": [], "edge": []}
    outer: list[tuple[str, Values]] = []
    kind = ""
    values: Values = {}
    for item in _ITEM.finditer(text):
        key, word, string, opens, other = item.groups()
        if word:
            values.setdefault(key, word)
        elif opens:
            outer.append((kind, values))
            parent, kind, values = kind, key.lower(), {}
            if (len(outer), parent) == (
                (1, "") if kind == "graph" else (2, "graph")
            ) and kind in found:
                found[kind].append(values)
                places[kind].append(item.start(1))
            elif len(outer) > MAX_DEPTH:
                raise Unreadable(f"its lists nest over {MAX_DEPTH} deep", _line(text, item.end()))
        elif other == "]" and outer:
            kind, values = outer.pop()
        elif string:
            values.setdefault(key, html.unescape(string))
        elif other:
            rest = quoted(text[item.start(5) :][:20].partition("\n")[0])
            raise Unreadable(f"expected a key and a value at {rest}", _line(text, item.end()))
    if outer:
        raise Unreadable(f"it is cut short: {quoted(kind)} never closes")
    if not found["graph"]:
        raise Unreadable("it has no `graph [`; see --format")
    if len(found["graph"]) > 1:
        line = _line(text, places["graph"][1])
        raise Unreadable("a second graph begins; keep one in each file", line)
    return found["graph"][0], found["node"], found["edge"], places


def _line(text: str, place: int) -> int:
    return text.count("\n", 0, place) + 1
