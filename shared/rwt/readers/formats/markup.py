"""GraphML and GEXF. In both, a node has an `id`, an edge two ends, and either may have values."""

from typing import Any

import numpy as np

from rwt.options import ReadOptions, id_text
from rwt.readers.building.edges import Edges, WeightField
from rwt.readers.building.ids import Ids, as_chunk
from rwt.readers.building.labels import label_field
from rwt.readers.building.weights import as_weights, weight_field
from rwt.readers.formats.listing import Listed, note_undeclared, own_field, with_layers
from rwt.readers.formats.xml_attributes import SAYS_DIRECTED, Schema, Values
from rwt.readers.formats.xml_tags import Tags, read_tags, unescaped
from rwt.readers.problems import Unreadable, quoted
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.rows import Fields

_HOLDERS = ("graph", "nodes", "edges")  # elsewhere, a `node` is part of someone's own data


def read(source: OpenFile) -> Edges:
    options, schema, ids = source.options, Schema(), Ids()
    labels, weights = Values("node"), Values("edge")
    arcs, label, field = [], None, None
    for tags in read_tags(source.blocks()):
        schema.learn(tags)
        nodes, edges = tags.named("node", *_HOLDERS), tags.named("edge", *_HOLDERS)
        ids.add(as_chunk(_ids(tags, nodes, "a node lacks its id", "id")), declared=True)
        lacking = "an edge lacks its source or its target"
        ids.add(as_chunk(_ids(tags, edges, lacking, "source", "target")))
        arcs.append(_arcs(tags, edges, schema.graphs))
        if len(nodes) and not labels.size:
            label = label_field(options, {**schema.keys["node"], "label": []}, own="label")
        if len(edges) and not weights.size:
            field = _weight_field(tags, edges, list(schema.keys["edge"]), options)
        labels.add(tags, nodes, label, schema, _labels)
        weights.add(tags, edges, field.name if field else None, schema, _weights)
    if not schema.graphs:
        raise Unreadable("it has no `graph` element")
    graph = ids.edges(lambda names: [id_text(unescaped(name)) for name in names])
    columns: Any = [None] * len(arcs)
    if field and field.name:
        column = weights.summed(as_weights([schema.default("edge", field.name)])[0])
        columns = np.split(column, np.cumsum(list(map(len, arcs)))[:-1])
    if label:
        graph.labels = labels.last(schema.default("node", label))
    parts = [Listed(None, *part) for part in zip(columns, arcs, strict=True)]
    with_layers(graph, parts, options, field or own_field(options))
    return note_undeclared(graph, source.notes)


def _weight_field(tags: Tags, edges: Any, names: list[str], options: ReadOptions) -> WeightField:
    """`weight` needs no declaration, and any later edge may have it."""
    possible = not isinstance(options.weights, bool) or tags.values(edges, "weight").ends.any()
    return weight_field(options, names + ["weight"] * bool(possible and "weight" not in names))


def _ids(tags: Tags, elements: Any, lacking: str, *names: str) -> Fields:
    """These attributes of each element, one element after another."""
    values = [tags.values(elements, name) for name in names]
    starts = np.stack([value.starts for value in values], axis=1).ravel()
    ends = np.stack([value.ends for value in values], axis=1).ravel()
    if (starts == ends).any():
        raise Unreadable(lacking, tags.line(elements[(starts == ends).argmax() // len(names)]))
    return Fields(tags.data, starts, ends)


def _arcs(tags: Tags, edges: Any, graphs: dict[int, bool]) -> Any:
    """Which edges are directed: as each says, or else as its graph does."""
    usual = next(iter(graphs.values()), False)
    contrary = [number for number, directed in graphs.items() if directed != usual]
    arcs = np.isin(tags.parents[edges], contrary) != usual
    for name in ("directed", "type"):
        words = tags.values(edges, name)
        for word, directed in SAYS_DIRECTED.items() if words.ends.any() else ():
            arcs[words.equal_to(word)] = directed
    return arcs


def _labels(tags: Tags, holders: Any, texts: Fields) -> Any:
    return np.array([unescaped(text).strip() for text in texts.texts()], object)


def _weights(tags: Tags, holders: Any, texts: Fields) -> Any:
    weights = texts.numbers(otherwise=np.inf)
    left = np.flatnonzero(np.isinf(weights))
    words = [unescaped(text) for text in texts.take(left).texts()]

    def problem(at: int, wanted: str) -> Unreadable:
        return Unreadable(f"{quoted(words[at])} is not {wanted}", tags.line(holders[left[at]]))

    weights[left] = as_weights(words, problem)
    return weights
