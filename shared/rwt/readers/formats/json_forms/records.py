"""Edges as JSON objects or rows, of which only ends, weight and direction are decoded."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from rwt.options import id_text
from rwt.readers.building.edges import Edges
from rwt.readers.building.ids import Chunk, Ids, as_chunk, narrowed, separate_sides
from rwt.readers.building.labels import label_field
from rwt.readers.building.weights import as_weights
from rwt.readers.formats.declared import Listed, note_undeclared, own_field, with_layers
from rwt.readers.formats.json_forms.decoding import Piece, Pieces
from rwt.readers.formats.json_forms.fields import (
    ID_KEYS,
    Choice,
    choose,
    flat,
    node_id,
    record_type,
    unwrapped,
)
from rwt.readers.problems import Unreadable, quoted
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.text.rows import Fields

_BATCH_EDGES = 2**12


def record_edges(
    source: OpenFile,
    sample: list[Any],
    pieces: Pieces,
    nodes: list[Any],
    directed: bool = False,
    all_listed: bool = True,
) -> Edges:
    """`sample` has the first edges, decoded whole. `all_listed` if `nodes` should be all."""
    options, ids, parts = source.options, Ids(), []
    nodes = list(map(unwrapped, nodes))
    choice = choose(sample, options, bool(nodes)) if sample else None
    ends = [choice.paths[end] for end in ("source", "target")] if choice else []
    checked = map(flat, sample[:999] if nodes and all_listed else ())
    used = {node_id(edge.get(end)) for edge in checked for end in ends} - {""}
    ids.add(id_chunk(_node_ids(nodes, used)), declared=True)
    if choice:
        parts = list(_add_edges(ids, choice, pieces, directed))
    edges = ids.edges(lambda texts: list(map(id_text, texts)))
    with_layers(edges, parts, options, choice.weights if choice else own_field(options))
    keys = {key: None for node in nodes if type(node) is dict for key in node}
    if (label := label_field(options, keys, own="label")) in keys:
        edges.labels = [node.get(label) if type(node) is dict else None for node in nodes]
    if all_listed:
        note_undeclared(edges, source.notes)
    return separate_sides(edges) if source.bipartite and not (nodes and all_listed) else edges


def decoded_edges(
    source: OpenFile,
    edges: Iterator[Any],
    nodes: list[Any],
    directed: bool,
    all_listed: bool = True,
) -> Edges:
    """As `record_edges`, for edges that are Python's objects already."""
    sample = list(islice(edges, _BATCH_EDGES))

    def pieces(item: Any) -> Iterator[Piece]:
        some = sample
        while some:
            yield Piece(msgspec.convert(some, list[item]), some.copy)
            some = list(islice(edges, _BATCH_EDGES))

    return record_edges(source, sample, pieces, nodes, directed, all_listed)


def _add_edges(ids: Ids, choice: Choice, pieces: Pieces, directed: bool) -> Iterator[Listed]:
    record, names = record_type(**choice.paths)
    for piece in pieces(record):
        values = {role: list(map(attrgetter(name), piece.items)) for role, name in names.items()}
        ends = values["source"] + values["target"]
        ends[0::2], ends[1::2] = values["source"], values["target"]
        chunk = id_chunk(ends)
        if isinstance(chunk, Fields) and (empty := chunk.starts == chunk.ends).any():
            at = int(empty.argmax()) // 2
            raise Unreadable(f"the edge {quoted(piece.text(at))} lacks an endpoint", piece.line(at))
        ids.add(chunk)
        said = (str(word).lower() for word in values.get("direction", ()))
        arcs = np.array([choice.directions.get(word, directed) for word in said], bool)
        given = values.get("weight", [])
        weights = as_weights(given, piece.line) if given.count(None) < len(given) else None
        yield Listed(None, weights, arcs if choice.directions else directed)


def id_chunk(ids: list[Any]) -> Chunk:
    """JSON's values as `Ids` takes them."""
    kinds = set(map(type, ids))
    if kinds <= {int}:
        with suppress(OverflowError):
            return narrowed(np.array(ids, np.int64))
    return as_chunk(Fields.of(ids if kinds == {str} else list(map(node_id, ids))))


def _node_ids(nodes: list[Any], used: set[str]) -> list[str]:
    """By the first key that the edges use; or else by position, as in early D3."""
    choices = [
        [node_id(node[key]) for node in nodes]
        for key in ID_KEYS
        if all(isinstance(node, dict) and key in node for node in nodes)
    ]
    if not any(isinstance(node, dict) for node in nodes):
        choices = [list(map(node_id, nodes))]
    for ids in [*choices, list(map(str, range(len(nodes))))]:
        if used <= set(ids) and (
            len(set(ids)) == len(ids) or (ids is choices[0] and "id" in str(nodes[0]))
        ):
            return ids
    if not choices:
        raise Unreadable("its edges name nodes that its `nodes` don't identify")
    return max(choices, key=lambda ids: len(used.intersection(ids)))
