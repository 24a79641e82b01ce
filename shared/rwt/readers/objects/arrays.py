"""NumPy arrays: rows of edges, or an adjacency matrix."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from rwt.arrays import Array
from rwt.options import ReadOptions, id_text, is_missing
from rwt.readers.building import ids
from rwt.readers.building.edges import CHUNK_ENDS, Edges, Nodes, chunked, require_size
from rwt.readers.building.matrices import NARROW, dense_edges
from rwt.readers.building.weights import Column, offer_weights
from rwt.readers.problems import Unreadable, quoted
from rwt.readers.tables.layout import endpoints_of

_FEW = 2**10  # collections bring small lists by the thousand, which need no numbering


def array_edges(array: Array, options: ReadOptions) -> Edges:
    if hasattr(array, "mask") and np.ma.is_masked(array):
        raise Unreadable("the array has masked values")
    array = np.asarray(array)
    if names := array.dtype.names:
        columns = [array[name] for name in names]
        return column_edges(columns, names, endpoints_of(array, names, options), options)
    if not array.size:
        return Edges([], Nodes(0))
    if is_stack(array):
        raise Unreadable("it is a stack of matrices; `rwt index` reads a file of only such stacks")
    if array.ndim != 2:
        raise Unreadable(f"the array's shape is {array.shape}, where edges need (m, 2)")
    if is_matrix(array, options):
        return dense_edges(array, options.format)
    # Edges may have a weight and a time, but a wider or a square array is hardly edges.
    is_doubtful = array.shape[1] > NARROW or array.shape in ((2, 3), (3, 3), (4, 4))
    if len(array) == 2 and array.shape[1] > 3 and not says_rows(options):
        array = array.T  # an `edge_index`
    elif is_doubtful and not says_rows(options) and options.format != "edges":
        raise Unreadable(
            f"an array of shape {array.shape} can be read in several ways; pass an (m, 2) "
            "array of edges, or say format='matrix' or columns=(0, 1)"
        )
    ends = endpoints_of(array, unnamed := [""] * array.shape[1], options)
    pairs = array[:, :2] if ends == (0, 1) else array[:, ends]
    if pairs.dtype.kind in "fc" and not options.columns and ids.whole_values(pairs[:_FEW]) is None:
        raise Unreadable("the array's ids would be fractions, so it is no list of edges")
    return finish_table(pair_edges(pairs), unnamed, ends, list(array.T), options)


def is_stack(array: Array) -> bool:
    """Whether its shape is nodes x nodes x graphs, or graphs x nodes x nodes."""
    return array.ndim == 3 and array.shape[1] in array.shape[::2] and array.dtype.kind in "biufc"


def says_rows(options: ReadOptions) -> bool:
    """Whether an option counts columns, and so says that each row is an edge."""
    return bool(options.columns) or type(options.weights) is int


def finish_table(
    edges: Edges,
    names: Sequence[str],
    ends: Collection[int],
    columns: Sequence[Column],
    options: ReadOptions,
) -> Edges:
    offer_weights(edges, options, names, columns, ends)
    return ids.separate_sides(edges) if options.format == "bipartite" else edges


def is_matrix(array: Array, options: ReadOptions) -> bool:
    if array.dtype.kind not in "biufc" or says_rows(options) or options.format == "edges":
        return False
    n_rows, n_columns = array.shape
    if options.format == "matrix" or array.dtype.kind == "b":
        return True
    if options.format == "bipartite":
        return bool(n_columns > 2)
    if n_rows != n_columns:
        return False
    if n_rows > NARROW or np.isinf(array).any():
        return True
    return n_rows != 2 and bool(
        not array.diagonal().any()
        or np.isin(array, (0, 1)).all()
        or np.allclose(array, array.T, 1e-6, equal_nan=True)
    )


def pair_edges(pairs: Array) -> Edges:
    """From an array of two columns."""
    gathered, step = ids.Numbering(), CHUNK_ENDS // 2
    for at in range(0, len(pairs), step):
        values = ids.whole_values(pairs[at : at + step], at)
        if values is None:
            return listed_edges(pairs.ravel().tolist())
        gathered.add(ids.narrowed(values).ravel())
    return gathered.edges()


def column_edges(
    columns: list[Array], names: Sequence[str], ends: tuple[int, int], options: ReadOptions
) -> Edges:
    sources, targets = (columns[at] for at in ends)
    # NumPy would round integers to put them beside other types.
    kind = sources.dtype if sources.dtype == targets.dtype else object
    edges = pair_edges(np.stack([sources, targets], axis=1, dtype=kind))
    return finish_table(edges, names, ends, columns, options)


def numbered_edges(pairs: Array, n_nodes: int) -> Edges:
    """Pairs of numbers below `n_nodes`, each of which is a node."""
    require_size(n_nodes)
    are_pairs = pairs.shape[1:] == (2,) and pairs.dtype.kind in "iu"
    if pairs.size and not (are_pairs and pairs.min() >= 0 and pairs.max() < n_nodes):
        raise Unreadable(f"its edges are not pairs of numbers below {n_nodes:,}")
    return Edges(chunked(pairs.astype(np.int32, order="C").ravel()), Nodes(n_nodes))


def listed_edges(ends: list[Any]) -> Edges:
    """From Python objects: the two ends of an edge, then those of the next."""
    kinds = set(map(type, ends))
    if kinds == {int}:
        if len(ends) < _FEW and min(ends) >= 0 and (span := max(ends) + 1) < _FEW:
            return Edges([np.fromiter(ends, np.int32, len(ends))], Nodes(span, gaps=True))
        with suppress(OverflowError):
            return pair_edges(np.fromiter(ends, np.int64, len(ends)).reshape(-1, 2))
    if not kinds <= {str, int}:
        ends = list(map(_node, ends))
    number = {node: at for at, node in enumerate(dict.fromkeys(ends))}
    if "" in number:
        raise ids.lacks_an_end(ends.index("") // 2)
    edges = Edges([np.fromiter(map(number.get, ends), np.int32, len(ends))], Nodes(len(number)))
    return ids.named_by(edges, list(map(id_text, number)), merge=True)


def _node(end: Any) -> str:
    if getattr(end, "ndim", None) == 0:  # one number of an array or a tensor
        end = end.item()
    if type(end).__hash__ is None or hasattr(end, "shape"):
        raise Unreadable(f"{quoted(end)} is not a node, so this is no list of edges")
    return "" if is_missing(end) else id_text(end)
