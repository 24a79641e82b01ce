"""JSON Lines: an edge on each line, as an object or a row; or a node with its neighbours."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

from msgspec.structs import replace

from rwt.readers.building.edges import Edges
from rwt.readers.formats import table
from rwt.readers.formats.cells import as_text
from rwt.readers.formats.json_forms import shapes
from rwt.readers.formats.json_forms.decoding import Json, decode_lines
from rwt.readers.formats.json_forms.edge_lists import edge_columns, listed_edges
from rwt.readers.formats.json_forms.neighbours import listed_nodes, lists_nodes
from rwt.readers.formats.records import Key
from rwt.readers.problems import Empty, Unreadable
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.times import wants_times

Blocks = Iterator[tuple[list[Json], bytes, int]]
"""The values of some lines, their text, and the number of the first line."""


def read(source: OpenFile) -> Edges:
    blocks = _decoded(source)
    if not (head := next(blocks, None)):
        raise Empty("it has no edges")
    blocks, first = chain([head], blocks), head[0][0]
    if type(first) is dict and shapes.is_graph(first):
        if len(head[0]) > 1 or len(list(blocks)) > 1:
            raise Unreadable("it has a whole graph on each line; keep one in each file")
        return shapes.Document(source, head[1]).edges(first)
    if lists_nodes(first):
        return listed_nodes(source, [node for items, *_ in blocks for node in items])
    if wants_times(source.options):
        return _read_with_times(source, list(edge_columns(head[0])), blocks)
    batches = ((edge_columns(items), partial(_line_of, text, at)) for items, text, at in blocks)
    return listed_edges(source, batches)


def _decoded(source: OpenFile) -> Blocks:
    line = 1
    for block in source.blocks():
        if items := decode_lines(block, line):
            yield items, block, line
        line += block.count(b"\n") or block.count(b"\r")


def _line_of(block: bytes, first_line: int, at: int) -> int | None:
    filled = [number for number, line in enumerate(block.splitlines(), first_line) if line.strip()]
    return filled[at] if at < len(filled) else None


def _read_with_times(source: OpenFile, keys: list[Key], blocks: Blocks) -> Edges:
    """As a text table, which gains a line for its header."""

    def rows(items: list[Json]) -> Iterator[tuple[object, ...]]:
        columns = edge_columns(items)
        return zip(*(columns.get(key, [None] * len(items)) for key in keys), strict=True)

    text = as_text(source, chain([keys], chain.from_iterable(rows(items) for items, *_ in blocks)))
    text.options = replace(text.options, header=True)
    try:
        return table.read(text)
    except Unreadable as problem:
        if problem.line and not problem.__cause__:  # a decoder's lines are the file's own
            problem.line -= 1
        raise
