"""JSON Lines: an edge on each line, as an object or a row; or a node with its neighbours."""

from functools import partial
from typing import Any

from rwt.readers.building.edges import Edges
from rwt.readers.formats import json_shapes
from rwt.readers.formats.json_adjacency import listed_nodes, lists_nodes
from rwt.readers.formats.json_records import record_edges
from rwt.readers.formats.json_text import PIECE_BYTES, line_pieces
from rwt.readers.problems import Empty, Unreadable
from rwt.readers.streams.open_file import OpenFile


def read(source: OpenFile) -> Edges:
    start = source.head[: source.head.find(b"\n", PIECE_BYTES) + 1 or None]
    sample = next(line_pieces([start], Any)).items
    if not sample:
        raise Empty("it has no edges")
    if type(sample[0]) is dict and json_shapes.is_graph(sample[0]):
        if len(sample) > 1 or start != source.head:
            raise Unreadable("it has a whole graph on each line; keep one in each file")
        return json_shapes.read(source)
    pieces = partial(line_pieces, source.blocks())
    if lists_nodes(sample[0]):
        return listed_nodes(source, [node for piece in pieces(Any) for node in piece.items])
    return record_edges(source, sample, pieces, [])
