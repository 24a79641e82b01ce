"""Graphs in memory. Other libraries' types are known by their methods, and never imported."""

from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from rwt import readers
from rwt.options import ReadOptions
from rwt.readers.building.edges import Edges, Nodes
from rwt.readers.building.matrices import NARROW, dense_edges, sparse_edges
from rwt.readers.objects import arrays, graphs, many
from rwt.readers.problems import Unreadable, quoted
from rwt.readers.tables.layout import endpoints_of


def object_edges(source: Any, options: ReadOptions, notes: list[str]) -> tuple[Edges, str]:
    """The edges, and the name of their container."""
    if isinstance(source, dict) and source.keys() == {"edges"}:
        source = source["edges"]
    kind = type(source)
    if many.is_grouped(source) or many.is_batch(source) or many.is_data_set(source):
        raise Unreadable(
            "it holds many graphs; pass one of them, or give it to rwt.Collection.build, "
            "rwt.changes or RWTTransformer"
        )
    if hasattr(kind, "adjacency") and hasattr(kind, "is_multigraph"):
        return graphs.networkx_edges(source, options), "networkx"
    if hasattr(kind, "get_edgelist") and hasattr(kind, "vcount"):
        return graphs.igraph_edges(source, options), "igraph"
    if hasattr(kind, "num_nodes") and hasattr(kind, "edge_stores"):
        return graphs.geometric_edges(source, options), "PyTorch Geometric"
    if graphs.is_sparse_tensor(source):
        source = graphs.as_scipy(source)
    if hasattr(type(source), "tocoo"):
        return sparse_edges(source, options.format), "sparse"
    if hasattr(kind, "columns") or (hasattr(kind, "iloc") and source.index.nlevels > 1):
        return readers.data_frame_edges(source, options, notes), "data frame"
    if hasattr(kind, "__array__"):
        array = graphs.as_array(source)
        if hasattr(kind, "detach") and array.shape[:1] == (2,) and array.dtype.kind == "i":
            array = array if options.format == "matrix" else array.T  # even a short `edge_index`
        if array.dtype != object or array.ndim != 1:
            return arrays.array_edges(array, options), "array"
    if isinstance(source, Iterable) and not isinstance(source, dict | bytes | bytearray):
        return _sequence_edges(source, options), "pairs"
    raise Unreadable(
        "it is no path, open file, networkx, igraph or PyTorch Geometric graph, matrix, table or "
        "list of edges"
    )


def _sequence_edges(items: Iterable[object], options: ReadOptions) -> Edges:
    """Rows of edges, `(sources, targets)`, or the rows of a matrix."""
    rows: list[Any] = items if isinstance(items, list) else list(items)
    for row in () if set(map(type, rows)) <= {tuple, list} else rows:
        is_row = isinstance(row, Sequence | Set) or hasattr(row, "__array__")
        if not is_row or getattr(row, "ndim", 1) != 1 or isinstance(row, str | bytes | bytearray):
            raise Unreadable(f"{quoted(row)} is not a pair of nodes")
    widths = set(map(len, rows))
    if widths == {len(rows)} or (options.format == "matrix" and len(widths) == 1):
        numeric = all(isinstance(cell, Real | np.bool_) for row in rows for cell in row)
        if numeric and arrays.is_matrix(matrix := np.array(rows), options):
            return dense_edges(matrix, options.format)
    if len(widths) == 1 and _are_columns(rows, isinstance(items, tuple), options):
        names = ["", "", "weight"][: len(rows)]
        return arrays.column_edges(list(map(graphs.as_array, rows)), names, (0, 1), options)
    return _row_edges(rows, widths, options) if rows else Edges([], Nodes(0))


def _are_columns(rows: list[Any], in_tuple: bool, options: ReadOptions) -> bool:
    """Whether these are `(sources, targets)` or `(sources, targets, weights)`, and not edges."""
    if len(rows) not in (2, 3) or arrays.says_rows(options) or options.format == "matrix":
        return False
    length, are_arrays = len(rows[0]), all(hasattr(row, "ndim") for row in rows)
    if length > NARROW or (in_tuple and are_arrays and length != 3):
        return in_tuple or len(rows) == 2
    # An edge's row may mix names with numbers, or end in a weight or in attributes.
    mixed = any(len({isinstance(cell, str) for cell in row}) > 1 for row in rows)
    ends = chain(*rows[:2])
    weighted = not are_arrays and any(isinstance(cell, Mapping | float | None) for cell in ends)
    if length == 2 or mixed or weighted or (len(rows) == 3 and not in_tuple):
        return False
    if in_tuple and not isinstance(rows[0], tuple) and (len(rows), length) != (3, 3):
        return True
    if length > 2 and options.weights is not True:
        raise Unreadable(
            f"{len(rows)} rows of {length} may be {len(rows)} edges or the columns of {length}; "
            "say columns=(0, 1) if each is an edge, or else pass zip(*columns)"
        )
    return False


def _row_edges(rows: list[Any], widths: set[int], options: ReadOptions) -> Edges:
    width = max(widths)
    names = getattr(rows[0], "_fields", [""] * width)
    named = options.columns or any(names)
    if widths == {2} and not named:
        edges = arrays.listed_edges(list(chain.from_iterable(rows)))
        return arrays.finish_table(edges, ["", ""], (0, 1), (), options)
    if width > NARROW and not named:
        raise Unreadable(f"{quoted(max(rows, key=len))} is not a pair of nodes")
    rows = list(map(tuple, rows))
    columns = [[row[at] if at < len(row) else None for row in rows] for at in range(width)]
    ends = endpoints_of(rows, names, options)
    pairs = zip(columns[ends[0]], columns[ends[1]], strict=True)
    edges = arrays.listed_edges(list(chain.from_iterable(pairs)))
    # networkx lists an edge's attributes last. Their keys count as further columns.
    records = [row[-1] if isinstance(row[-1], dict) else {} for row in rows]
    keys = dict.fromkeys(chain.from_iterable(records))
    columns += [[record.get(key) for record in records] for key in keys]
    taken = range(width) if keys else ends
    return arrays.finish_table(edges, [*names, *map(str, keys)], taken, columns, options)
