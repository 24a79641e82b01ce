"""GML: nested lists of keys and values. networkx's reader refuses repeated edges and labels."""

import html
from typing import Any

import numpy as np

from rwt.options import ReadOptions, id_text
from rwt.readers.building.edges import Edges, WeightField
from rwt.readers.building.ids import Ids, as_chunk, named_by
from rwt.readers.building.labels import label_field
from rwt.readers.building.weights import weight_field
from rwt.readers.formats.declared import Listed, note_undeclared, with_layers
from rwt.readers.formats.nested.elements import Elements
from rwt.readers.formats.nested.gml_tags import read_elements
from rwt.readers.problems import Unreadable
from rwt.readers.streams.open_file import OpenFile


def read(source: OpenFile) -> Edges:
    lists, options, ids = read_elements(source.utf8(cost=6)), source.options, Ids()
    graphs = lists.named("graph", "")
    if not len(graphs):
        raise Unreadable("it has no `graph [`; see --format")
    if len(graphs) > 1:
        raise lists.problem(graphs[1], "a second graph begins; keep one in each file")
    nodes, links = (lists.named(kind, "graph") for kind in ("node", "edge"))
    nodes, links = (found[lists.parents[found] == graphs[0]] for found in (nodes, links))
    ids.add(as_chunk(lists.ids(nodes, "a node", "id")), declared=True)
    ids.add(as_chunk(lists.ids(links, "an edge", "source", "target")))
    edges = ids.edges()
    note_undeclared(edges, source.notes)

    def texts(key: str) -> list[str]:
        return list(map(html.unescape, lists.values(nodes, key).texts()))

    names = [id_text(a or b) for a, b in zip(texts("label"), texts("name"), strict=True)]
    edges = _named(edges, names)
    keys = _keys(lists, nodes) if options.labels else []
    if (label := label_field(options, keys, own="label")) in keys:
        edges.labels = texts(label)
    field, weights = _weight_field(lists, links, options), None
    if field.name:
        weights = lists.weights(links, lists.values(links, field.name))
    # Gephi says it of each edge.
    arcs = _says_directed(lists, links, _says_directed(lists, graphs, False)[0])
    return with_layers(edges, [Listed(None, weights, arcs)], options, field)


def _named(edges: Edges, names: list[str]) -> Edges:
    """Writers number the nodes as they come, and keep the real ids as labels."""
    if edges.listed is None or len(set(names)) < len(names) or not all(names):
        return edges
    places = np.full(edges.span, -1, np.int32)
    places[edges.listed - edges.low] = np.arange(len(names))
    ends = places[edges.chunks[0] - edges.low]
    sound = np.count_nonzero(places >= 0) == len(names) and (ends >= 0).all()
    return named_by(Edges([ends], len(names)), names) if sound else edges


def _keys(lists: Elements, elements: Any) -> list[str]:
    """Those that any of these elements has."""
    chosen = np.zeros(len(lists.names), bool)
    chosen[elements] = True
    keys: list[str] = []
    left = np.flatnonzero(chosen[lists.attributes[1]])
    while len(left) and len(keys) < 999:
        keys.append(lists.word_at(lists.attributes[4][left[0]]).lower())
        left = left[lists.attributes[0][left] != lists.attributes[0][left[0]]]
    return keys


def _weight_field(lists: Elements, links: Any, options: ReadOptions) -> WeightField:
    """`value` is GML's own word for a weight, if it holds numbers."""
    keys = [key for key in _keys(lists, links) if key not in ("source", "target")]
    numeric = "value" in keys and np.isfinite(lists.values(links[:99], "value").numbers()).any()
    return weight_field(options, keys, own=keys.index("value") if numeric else None)


def _says_directed(lists: Elements, elements: Any, usual: bool) -> Any:
    words = lists.values(elements, "directed")
    return np.where(words.starts < words.ends, words.numbers() == 1, usual)
