"""JSON and JSON Lines: decoding them, and then which columns of the edges name which nodes."""

import json
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, zip_longest

import msgspec

from rwt.readers.building.edges import Edges
from rwt.readers.building.ids import separate_sides
from rwt.readers.formats import json_shapes, records, table
from rwt.readers.formats.json_shapes import NO_EDGES, WRAPPERS, Document, Json, item_columns
from rwt.readers.formats.records import ID_KEYS, Columns, Key, LineOf, Record, node_id
from rwt.readers.problems import Empty, Unreadable, listed
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.head import Head
from rwt.readers.tables.layout import TimedOptions, decide, sure_ends

# The keys by which an edge says whether it is directed, and what their values mean.
_DIRECTIONS = {
    "directed": records.SAYS_DIRECTED,
    "undirected": {"true": False, "false": True},
    "type": {"directed": True, "undirected": False},
}
_SAMPLE_EDGES = 999


def read(source: OpenFile) -> Edges:
    return _document_edges(source, _decode(source.utf8(cost=12)))


def read_lines(source: OpenFile) -> Edges:
    """The items of an array, one on each line. Edges are read a block at a time."""
    blocks = _decoded_lines(source)
    if not (head := next(blocks, None)):
        raise Empty("it has no edges")
    blocks, first = chain([head], blocks), head[0][0]
    if json_shapes.is_graph(first) or json_shapes.neighbours_key(first) is not None:
        return _document_edges(source, [item for items, _ in blocks for item in items])
    batches = ((item_columns(items), line_of) for items, line_of in blocks)
    if not isinstance(source.options, TimedOptions):
        return _column_edges(source, Document(source.options), batches)
    # Only a table has times. As text, it gains a line for its header.
    keys = list(item_columns(head[0]))
    rows = (row for c, _ in batches for row in zip_longest(*(c.get(key, ()) for key in keys)))
    text = table.as_text(source, chain([keys], rows))
    text.options = msgspec.structs.replace(text.options, header=True)
    try:
        return table.read(text)
    except Unreadable as problem:
        if problem.line and not problem.__cause__:  # a decoder's lines are the file's own
            problem.line -= 1
        raise


def _decode(text: bytes, first_line: int = 1) -> Json:
    """msgspec is quicker, but only `json` takes Python's `NaN` and gives a fault's line."""
    try:
        try:
            value: Json = msgspec.json.decode(text)
        except msgspec.DecodeError:
            value = json.loads(text.decode(), parse_constant=lambda c: None if c == "NaN" else c)
            msgspec.json.encode(value)  # refuses half a surrogate pair, which is no text
    except RecursionError as error:
        raise Unreadable("the JSON nests too deep") from error
    except ValueError as error:
        cause = f"it is cut short or isn't standard JSON ({getattr(error, 'msg', error)})"
        raise Unreadable(cause, first_line - 1 + getattr(error, "lineno", 1)) from error
    return value


def _decoded_lines(source: OpenFile) -> Iterator[tuple[list[Json], LineOf]]:
    line = 1
    for block in source.blocks():
        try:
            items = msgspec.json.Decoder().decode_lines(block)
        except (msgspec.DecodeError, RecursionError):
            items = [_decode(text, number) for number, text in _filled(block, line)]
        if items:
            yield items, partial(_line_of, block, line)
        line += block.count(b"\n") or block.count(b"\r")


def _filled(block: bytes, first_line: int) -> list[tuple[int, bytes]]:
    return [line for line in enumerate(block.splitlines(), first_line) if line[1].strip()]


def _line_of(block: bytes, first_line: int, at: int) -> int:
    return _filled(block, first_line)[: at + 1][-1][0]  # a line may hold several values


def _document_edges(source: OpenFile, value: Json) -> Edges:
    document = Document(source.options)
    if isinstance(found := document.contents(value), Edges):
        return found
    if len(set(map(len, found.values()))) > 1:
        raise Unreadable(f"its columns ({listed(found)}) differ in length")
    return _column_edges(source, document, [(found, None)] if any(found.values()) else [])


def _column_edges(
    source: OpenFile, document: Document, batches: Iterable[tuple[Columns, LineOf]]
) -> Edges:
    nodes, all_listed = document.nodes, document.all_listed
    gatherer = records.Gatherer(source, taken={"id", "key", "index", *_DIRECTIONS, *WRAPPERS})
    ends: tuple[Key, ...] = ()
    used: set[str] = set()
    for columns, line_of in batches:
        if not ends:
            ends = _ends(source, columns, bool(nodes))
            gatherer.taken |= {*ends}
            used = {node_id(node) for end in ends for node in columns[end][:_SAMPLE_EDGES]}
        absent = [None] * len(next(iter(columns.values()), [None]))
        are_arcs: list[bool | None] = []
        for key, column in columns.items():
            if words := _DIRECTIONS.get(str(key).lower()):
                said = map(str.lower, map(str, column))
                are_arcs = list(map(words.get, said, are_arcs or absent))
        sources, targets = (columns.get(end, absent) for end in ends)
        gatherer.add_edges(sources, targets, columns, are_arcs or [None], line_of)
    about = list(map(_unwrapped, nodes))
    ids = _node_ids(about, used if all_listed else set()) if dict in map(type, nodes) else nodes
    edges = gatherer.edges(ids, about, document.directed, all_listed=all_listed)
    return separate_sides(edges) if source.bipartite and not (nodes and all_listed) else edges


def _unwrapped(node: object) -> Record:
    inner = [node.get(key) for key in WRAPPERS] if type(node) is dict else []
    return {k: v for part in (*inner, node) if type(part) is dict for k, v in part.items()}


def _ends(source: OpenFile, columns: Columns, has_nodes: bool) -> tuple[Key, Key]:
    """From the first edges, as for any table."""
    keys, given = list(columns), source.options.columns
    if len(keys) < 2:
        raise Unreadable(NO_EDGES)
    if not given and {"source", "target"} <= set(keys):
        return "source", "target"
    if not given and keys[:2] == [0, 1] and (has_nodes or 2 not in keys):
        return 0, 1
    names = [key if isinstance(key, str) else "" for key in keys]
    cells = (map(node_id, column[: records.BATCH_EDGES]) for column in columns.values())
    rows = list(map(list, zip(*cells, strict=True)))
    layout = decide(Head(rows, names=names), source.options)
    if layout.matrix:
        raise Unreadable("it is a matrix with an object for each row; save it as CSV")
    first, second = sure_ends(layout)
    apart = {row[first] for row in rows}.isdisjoint(row[second] for row in rows)
    if apart and names[first] in ID_KEYS and not given:
        raise Unreadable(
            f"its objects have {listed(names)}, and seem to be no edges; "
            "if they are, name their ends with --columns"
        )
    return keys[first], keys[second]


def _node_ids(nodes: list[Record], used: set[str]) -> list[str]:
    """By the first key that the edges use; or else by position, as in early D3."""
    keys = [key for key in ID_KEYS if all(key in node for node in nodes)]
    choices = {key: [node_id(node[key]) for node in nodes] for key in keys}
    for key, ids in [*choices.items(), ("", list(map(str, range(len(nodes)))))]:
        if used <= set(ids) and (key == "id" or len(set(ids)) == len(ids)):
            return ids
    if not choices:
        raise Unreadable("its edges name nodes that its `nodes` don't identify")
    return max(choices.values(), key=lambda ids: len(used.intersection(ids)))
