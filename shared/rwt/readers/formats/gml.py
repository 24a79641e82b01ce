"""GML: nested lists of keys and values.

No library will do. networkx's reader refuses repeated edges and labels, and is ten times as slow.
"""

import html
import re
from collections.abc import Iterator

from rwt.readers.building.edges import Edges
from rwt.readers.formats.records import MAX_DEPTH, SAYS_DIRECTED, Gatherer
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
    gatherer = Gatherer(source, taken={"id", "key"}, own="value")
    ids, nodes, directed = [], [], None
    for path, values, line in _lists(source.text(cost=6)):
        if path == "/graph/edge":
            ends = _pop(values, "source"), _pop(values, "target")
            is_arc = SAYS_DIRECTED.get(values.pop("directed", ""))  # Gephi says it of each edge
            gatherer.add_edge(*ends, values, is_arc, line)
        elif path == "/graph/node":
            ids.append(_pop(values, "id"))
            nodes.append(values)
            if not ids[-1]:
                raise Unreadable("a node lacks its id", line)
        elif path == "/graph":
            if directed is not None:
                raise Unreadable("a second graph begins; keep one in each file", line)
            directed = _pop(values, "directed") == "1"
    if directed is None:
        raise Unreadable("it has no `graph [`; see --format")
    # Writers number the nodes as they come, and keep the real ids as labels.
    names = [_pop(dict(node), "label") or _pop(dict(node), "name") for node in nodes]
    return gatherer.edges(ids, nodes, directed, names)


def _pop(values: Values, key: str) -> str:
    """`Source` stands for `source` only in a list that has no `source`."""
    found = key if key in values else next((k for k in values if k.lower() == key), key)
    return values.pop(found, "")


def _lists(text: str) -> Iterator[tuple[str, Values, int]]:
    """Each list as it closes: its path, such as `/graph/node`, its plain values, and its line."""
    outer: list[tuple[str, Values, int]] = []
    values: Values = {}
    path, line, counted = "", 1, 0
    for item in _ITEM.finditer(text):
        key, word, string, opens, other = item.groups()
        if word or string:
            values.setdefault(key, word or html.unescape(string))
        elif other == "]" and outer:
            outer_path, outer_values, first_line = outer.pop()
            yield path, values, first_line
            path, values = outer_path, outer_values
        elif opens or other:
            line, counted = line + text.count("\n", counted, item.end()), item.end()
            if other:
                rest = quoted(text[counted - 1 : counted + 19].partition("\n")[0])
                raise Unreadable(f"expected a key and a value at {rest}", line)
            if len(outer) == MAX_DEPTH:
                raise Unreadable(f"its lists nest over {MAX_DEPTH} deep", line)
            outer.append((path, values, line))
            path, values = f"{path}/{key[:20].lower()}", {}
    if outer:
        raise Unreadable(f"it is cut short: {quoted(path.rpartition('/')[2])} never closes")
