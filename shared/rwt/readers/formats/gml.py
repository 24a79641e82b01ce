"""GML: nested lists of keys and values. networkx's reader refuses repeated edges and labels."""

import html
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from rwt.options import id_text
from rwt.readers.building.edges import Edges
from rwt.readers.building.ids import edges_between, named_by
from rwt.readers.building.labels import label_field
from rwt.readers.building.weights import as_weights, weight_field
from rwt.readers.formats.listing import Listed, note_undeclared, with_layers
from rwt.readers.problems import Unreadable, quoted
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.values import read_number

_YES = ("1", "true")
_ITEM = re.compile(
    r"""(?: \s | \#[^\n]*+ )*+
    (?: (\])
      | ([^\s\[\]"]++) \s*+ (\[ | "(?: [^"\\] | \\"(?![ \t]*[\n\]]) | \\ )*+" | [^\s\[\]"]++)
      | (.|\Z)
    )""",
    re.VERBOSE,
)


def read(source: OpenFile) -> Edges:
    text, options = source.text(cost=12), source.options
    ends: list[str] = []
    nodes: list[dict[str, str]] = []
    positions = array("q")
    attributes: dict[str, dict[int, str]] = defaultdict(dict)
    for kind, record, position in _records(text):
        if kind == "graph":
            directed = record.get("directed", "") in _YES
        elif kind == "node":
            if not record.get("id"):
                raise _problem("a node lacks its id", text, position)
            nodes.append(record)
        else:
            ends += record.pop("source", ""), record.pop("target", "")
            if not (ends[-2] and ends[-1]):
                lacking = "target" if ends[-2] else "source"
                raise _problem(f"an edge lacks its {lacking}", text, position)
            for key, value in record.items():
                attributes[key][len(positions)] = value
            positions.append(position)
    edges = note_undeclared(edges_between(ends, [node["id"] for node in nodes]), source.notes)
    # Writers number the nodes as they come, and keep the real ids as labels.
    names = [id_text(html.unescape(node.get("label") or node.get("name", ""))) for node in nodes]
    if edges.listed is not None and len(set(names)) == len(nodes) == edges.span and all(names):
        order = edges.listed
        named_by(edges, [names[at] for at in order.argsort().tolist()])
        edges.listed = edges.listed[order]
    if label := label_field(options, {key: 0 for node in nodes for key in node}, own="label"):
        edges.labels = [html.unescape(node.get(label, "")) for node in nodes]

    keys, weights = list(attributes), None
    numeric = "value" in keys and read_number(next(iter(attributes["value"].values()))) is not None
    field = weight_field(options, keys, own=keys.index("value") if numeric else None)
    if field.name:
        values = list(map(attributes[field.name].get, range(len(positions))))
        weights = as_weights(
            values,
            lambda at, wanted: _problem(
                f"{quoted(values[at])} is not {wanted}", text, positions[at]
            ),
        )
    arcs = np.full(len(positions), directed)
    for at, word in attributes.get("directed", {}).items():  # Gephi says it of each edge
        arcs[at] = word in _YES
    return with_layers(edges, [Listed(None, weights, arcs)], options, field)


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
