"""JSON Lines: an edge on each line, as an object or a row; or a node with its neighbours."""

from functools import partial
from itertools import chain
from typing import Any

from msgspec.structs import replace

from rwt.readers.building.edges import Edges
from rwt.readers.formats import table
from rwt.readers.formats.cells import as_text
from rwt.readers.formats.json_forms import shapes
from rwt.readers.formats.json_forms.decoding import PIECE_BYTES, line_pieces
from rwt.readers.formats.json_forms.neighbours import listed_nodes, lists_nodes
from rwt.readers.formats.json_forms.records import record_edges
from rwt.readers.problems import Empty, Unreadable
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.times import wants_times


def read(source: OpenFile) -> Edges:
    if wants_times(source.options):
        return _read_with_times(source)
    start = source.head[: source.head.find(b"\n", PIECE_BYTES) + 1 or None]
    sample = next(line_pieces([start], Any)).items
    if not sample:
        raise Empty("it has no edges")
    if type(sample[0]) is dict and shapes.is_graph(sample[0]):
        if len(sample) > 1 or start != source.head:
            raise Unreadable("it has a whole graph on each line; keep one in each file")
        return shapes.read(source)
    pieces = partial(line_pieces, source.blocks())
    if lists_nodes(sample[0]):
        return listed_nodes(source, [node for piece in pieces(Any) for node in piece.items])
    return record_edges(source, sample, pieces, [])


def _read_with_times(source: OpenFile) -> Edges:
    """As a text table, which gains a line for its header."""
    pieces = line_pieces(source.blocks(), dict[str, Any])
    first = next(pieces).items
    names = list({name: None for record in first for name in record})
    records = chain(first, chain.from_iterable(piece.items for piece in pieces))
    text = as_text(source, chain([names], (map(record.get, names) for record in records)))
    text.options = replace(text.options, header=True)
    try:
        return table.read(text)
    except Unreadable as problem:
        if problem.line and not problem.__cause__:  # a decoder's lines are the file's own
            problem.line -= 1
        raise
