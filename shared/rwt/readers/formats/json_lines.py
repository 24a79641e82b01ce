"""JSON Lines: the items of an array, one on each line. Edges are read a block at a time."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, zip_longest

import msgspec

from rwt.readers.building.edges import Edges
from rwt.readers.formats import table
from rwt.readers.formats.cells import as_text
from rwt.readers.formats.json_edges import column_edges, item_columns
from rwt.readers.formats.json_shapes import Document, Json, decode, is_graph, neighbours_key
from rwt.readers.formats.records import LineOf
from rwt.readers.problems import Empty, Unreadable
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.layout import TimedOptions


def read(source: OpenFile) -> Edges:
    blocks = _decoded(source)
    if not (head := next(blocks, None)):
        raise Empty("it has no edges")
    blocks, first = chain([head], blocks), head[0][0]
    if is_graph(first) or neighbours_key(first) is not None:
        return Document(source).edges([item for items, _ in blocks for item in items])
    batches = ((item_columns(items), line_of) for items, line_of in blocks)
    if not isinstance(source.options, TimedOptions):
        return column_edges(source, batches)
    # Only a table has times. As text, it gains a line for its header.
    keys = list(item_columns(head[0]))
    rows = (row for c, _ in batches for row in zip_longest(*(c.get(key, ()) for key in keys)))
    text = as_text(source, chain([keys], rows))
    text.options = msgspec.structs.replace(text.options, header=True)
    try:
        return table.read(text)
    except Unreadable as problem:
        if problem.line and not problem.__cause__:  # a decoder's lines are the file's own
            problem.line -= 1
        raise


def _decoded(source: OpenFile) -> Iterator[tuple[list[Json], LineOf]]:
    line = 1
    for block in source.blocks():
        try:
            items = msgspec.json.Decoder().decode_lines(block)
        except (msgspec.DecodeError, RecursionError):
            items = [decode(text, number) for number, text in _filled(block, line)]
        if items:
            yield items, partial(_line_of, block, line)
        line += block.count(b"\n") or block.count(b"\r")


def _filled(block: bytes, first_line: int) -> list[tuple[int, bytes]]:
    return [line for line in enumerate(block.splitlines(), first_line) if line[1].strip()]


def _line_of(block: bytes, first_line: int, at: int) -> int:
    return _filled(block, first_line)[: at + 1][-1][0]  # a line may hold several values
