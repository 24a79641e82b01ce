"""GML: nested lists of keys and values. networkx's reader refuses repeated edges and labels."""

import html
import re
from collections.abc import Iterator

from rwt.readers.building.edges import Edges
from rwt.readers.building.ids import id_text
from rwt.readers.formats.declared import declared_edges
from rwt.readers.problems import Unreadable, quoted
from rwt.readers.streams.open_file import OpenFile

_ITEM = re.compile(
    r"""(?: \s | \#[^\n]*+ )*+
    (?: (\])
      | ([^\s\[\]"]++) \s*+ (\[ | "(?: [^"\\] | \\"(?![ \t]*[\n\]]) | \\ )*+" | [^\s\[\]"]++)
      | (.|\Z)
    )""",
    re.VERBOSE,
)


def read(source: OpenFile) -> Edges:
    text = source.text(cost=12)
    ends: list[str] = []
    nodes: list[str] = []
    labels: list[str] = []
    directed = weighted = False
    for kind, record, position in _records(text):
        if kind == "graph":
            directed = record.get("directed") == "1"
            continue
        for key in ("id",) if kind == "node" else ("source", "target"):
            if not record.get(key):
                raise _problem(f"a {kind} lacks its {key}".replace("a e", "an e"), text, position)
        if kind == "node":
            nodes.append(record["id"])
            labels.append(id_text(html.unescape(record.get("label") or record.get("name", ""))))
        else:
            ends += record["source"], record["target"]
            weighted |= "weight" in record or "value" in record
    # Writers number the nodes as they come, and keep the real ids as labels.
    label_of = dict(zip(nodes, labels, strict=True))
    if (
        all(labels)
        and len(set(labels)) == len(label_of) == len(nodes)
        and label_of.keys() >= set(ends)
    ):
        ends, nodes = [label_of[end] for end in ends], labels
    edges = declared_edges(source, ends, nodes)
    edges.directed, edges.weighted = directed, weighted
    return edges


def _records(text: str) -> Iterator[tuple[str, dict[str, str], int]]:
    """The graph's nodes and edges, then the graph itself: kind, plain values and position."""
    stack: list[tuple[str, dict[str, str]]] = []
    record: dict[str, str] = {}
    n_graphs = 0
    for item in _ITEM.finditer(text):
        closing, key, value, stray = item.groups()
        if value == "[":
            if len(stack) > 256:
                raise _problem("its lists nest more than 256 deep", text, item.end())
            stack.append((key.lower(), record))
            record = {}
        elif value:
            record[key.lower()] = value.strip('"')
        elif closing and stack:
            kind, outer = stack.pop()
            if kind == "graph" and not stack:
                n_graphs += 1
                if n_graphs > 1:
                    raise _problem("a second graph ends; keep one in each file", text, item.end())
                yield kind, record, item.end()
            elif kind in ("node", "edge") and len(stack) == 1 and stack[0][0] == "graph":
                yield kind, record, item.end()
            record = outer
        elif closing or stray:
            found = quoted(text[item.end() - 1 :][:20].partition("\n")[0])
            raise _problem(f"expected a key and a value at {found}", text, item.end())
    if stack:
        raise Unreadable(f"it is cut short: {quoted(stack[-1][0])} never closes")
    if not n_graphs:
        raise Unreadable("it has no `graph [`; see --format")


def _problem(cause: str, text: str, position: int) -> Unreadable:
    return Unreadable(cause, text.count("\n", 0, position) + 1)
