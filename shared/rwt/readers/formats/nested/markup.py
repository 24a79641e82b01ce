"""GraphML and GEXF. In both, a node has an `id`, an edge two ends, and either may have values."""

from typing import Any

import numpy as np

from rwt.options import ReadOptions, id_text
from rwt.readers.building.edges import Edges, WeightField
from rwt.readers.building.ids import Ids, as_chunk
from rwt.readers.building.labels import label_field
from rwt.readers.building.weights import as_weights, weight_field
from rwt.readers.formats.declared import Listed, note_undeclared, own_field, with_layers
from rwt.readers.formats.nested.elements import Elements
from rwt.readers.formats.nested.xml_attributes import SAYS_DIRECTED, Schema, Values
from rwt.readers.formats.nested.xml_tags import read_tags, unescaped
from rwt.readers.problems import Unreadable
from rwt.readers.streams.open_file import OpenFile

_HOLDERS = ("graph", "nodes", "edges")  # elsewhere, a `node` is part of someone's own data


def read(source: OpenFile) -> Edges:
    options, schema, ids = source.options, Schema(), Ids()
    labels, weights = Values("node"), Values("edge")
    arcs, label, field = [], None, None
    for tags in read_tags(source.blocks()):
        schema.learn(tags)
        nodes, edges = tags.named("node", *_HOLDERS), tags.named("edge", *_HOLDERS)
        ids.add(as_chunk(tags.ids(nodes, "a node", "id")), declared=True)
        ids.add(as_chunk(tags.ids(edges, "an edge", "source", "target")))
        arcs.append(_arcs(tags, edges, schema.graphs))
        if len(nodes) and not labels.size:
            label = label_field(options, {**schema.keys["node"], "label": ()}, own="label")
        if len(edges) and not weights.size:
            field = _weight_field(tags, edges, schema, options)
        labels.add(tags, nodes, label, schema)
        weights.add(tags, edges, field.name if field else None, schema)
    if not schema.graphs:
        raise Unreadable("it has no `graph` element")
    graph = ids.edges(lambda names: [id_text(unescaped(n)) if "&" in n else n for n in names])
    columns: Any = [None] * len(arcs)
    if field and field.name and (weights.given or schema.default("edge", field.name)):
        column = weights.summed(as_weights([schema.default("edge", field.name)])[0])
        columns = np.split(column, np.cumsum(list(map(len, arcs)))[:-1])
    if label:
        graph.labels = labels.last(schema.default("node", label))
    parts = [Listed(None, *part) for part in zip(columns, arcs, strict=True)]
    with_layers(graph, parts, options, field or own_field(options))
    return note_undeclared(graph, source.notes)


def _weight_field(tags: Elements, edges: Any, schema: Schema, options: ReadOptions) -> WeightField:
    """`weight` needs no declaration, and any later edge may have it."""
    names = list(schema.keys["edge"])
    possible = not isinstance(options.weights, bool) or tags.values(edges, "weight").ends.any()
    return weight_field(options, names + ["weight"] * bool(possible and "weight" not in names))


def _arcs(tags: Elements, edges: Any, graphs: dict[int, bool]) -> Any:
    """Which edges are directed: as each says, or else as its graph does."""
    usual = next(iter(graphs.values()), False)
    contrary = [number for number, directed in graphs.items() if directed != usual]
    arcs = np.full(len(edges), usual)
    if contrary:
        arcs ^= np.isin(tags.parents[edges], contrary)
    for name in ("directed", "type"):
        words = tags.values(edges, name)
        for word, directed in SAYS_DIRECTED.items() if words.ends.any() else ():
            arcs[words.equal_to(word)] = directed
    return arcs
