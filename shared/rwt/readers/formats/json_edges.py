"""JSON's edges, once they are columns: which two are the ends, and which nodes those name."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from types import NoneType

from rwt.readers.building.edges import Edges
from rwt.readers.building.ids import separate_sides
from rwt.readers.formats import records
from rwt.readers.formats.records import ID_KEYS, Columns, Key, Record, columns_of, node_id
from rwt.readers.problems import Unreadable, listed
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.head import Head
from rwt.readers.tables.layout import decide, sure_ends

_WRAPPERS = ("data", "attributes", "metadata")  # of Cytoscape, graphology and JSON Graph Format
# The keys by which an edge says whether it is directed, and what their values mean.
_DIRECTIONS = {
    "directed": records.SAYS_DIRECTED,
    "undirected": {"true": False, "false": True},
    "type": {"directed": True, "undirected": False},
}
_NO_EDGES = "its edges are neither all objects with two ends nor all pairs"
_SAMPLE_EDGES = 999


def item_columns(items: Sequence[object], n_ends: int = 2) -> Columns:
    """From objects, or from rows that begin with this many ends."""
    if (kinds := set(map(type, items))) <= {dict}:
        return with_attributes(columns_of(items), *_WRAPPERS)  # type: ignore[arg-type]
    if kinds != {list}:
        raise Unreadable(_NO_EDGES)
    columns = dict[Key, Sequence[object]](enumerate(zip_longest(*items)))  # type: ignore[call-overload]
    return with_attributes(columns, max(len(columns) - 1, n_ends))  # which networkx puts last


def with_attributes(columns: dict[Key, Sequence[object]], *holders: Key) -> Columns:
    """With the keys of the objects in these columns as columns of their own."""
    for key in holders:
        if set(map(type, columns.get(key, ()))) - {NoneType} == {dict}:
            inner = columns_of([record or {} for record in columns.pop(key)])  # type: ignore[misc]
            columns |= inner | columns
    return columns


def _unwrapped(node: object) -> Record:
    inner = [node.get(key) for key in _WRAPPERS] if type(node) is dict else []
    return {k: v for part in (*inner, node) if type(part) is dict for k, v in part.items()}


def column_edges(
    source: OpenFile,
    batches: Iterable[tuple[Columns, records.LineOf]],
    nodes: Sequence[object] = (),
    directed: bool = False,
    all_listed: bool = True,
) -> Edges:
    """`all_listed` if `nodes`, unless it is empty, should have every node."""
    gatherer = records.Gatherer(source, taken={"id", "key", "index", *_DIRECTIONS, *_WRAPPERS})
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
                are_arcs = list(
                    map(words.get, map(str.lower, map(str, column)), are_arcs or absent)
                )
        sources, targets = (columns.get(end, absent) for end in ends)
        gatherer.add_edges(sources, targets, columns, are_arcs or [None], line_of)
    about = list(map(_unwrapped, nodes))
    ids = _node_ids(about, used if all_listed else set()) if dict in map(type, nodes) else nodes
    edges = gatherer.edges(ids, about, directed, all_listed=all_listed)
    return separate_sides(edges) if source.bipartite and not (nodes and all_listed) else edges


def _ends(source: OpenFile, columns: Columns, has_nodes: bool) -> tuple[Key, Key]:
    """From the first edges, as for any table."""
    keys, given = list(columns), source.options.columns
    if len(keys) < 2:
        raise Unreadable(_NO_EDGES)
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
