"""PyTorch's tensors and PyTorch Geometric's graphs, known by their methods and never imported."""

from typing import Any

import numpy as np

from rwt.arrays import Array
from rwt.options import ReadOptions
from rwt.readers.building.edges import Edges
from rwt.readers.building.labels import label_field
from rwt.readers.building.weights import offer_weights
from rwt.readers.objects.arrays import numbered_edges
from rwt.readers.problems import Unreadable


def as_array(values: Any) -> Array:
    """A dense tensor, from any device; an array; or a list, whose items stay as they are."""
    if not hasattr(values, "__array__"):
        return np.fromiter(values, object)
    if hasattr(type(values), "detach"):
        values = values.detach().cpu()
        values = (values.float() if "bfloat" in str(values.dtype) else values).numpy()
    array: Array = np.asanyarray(values)
    return array


def is_sparse_tensor(source: object) -> bool:
    return hasattr(type(source), "detach") and "sparse" in str(getattr(source, "layout", ""))


def as_scipy(tensor: Any) -> Any:
    from scipy.sparse import coo_array

    if hasattr(tensor, "to_scipy"):  # torch_sparse's own type
        return tensor.detach().to_scipy(layout="coo")
    entries = tensor.detach().to_sparse_coo().coalesce()
    values = as_array(entries.values())
    if entries.ndim != 2 or values.ndim != 1:
        raise Unreadable("a sparse matrix must have two dimensions")
    values = values.astype(np.promote_types(values.dtype, np.float32))  # SciPy has no half floats
    return coo_array((values, tuple(as_array(entries.indices()))), tuple(entries.shape))


def is_geometric(source: object) -> bool:
    return hasattr(type(source), "num_nodes") and hasattr(type(source), "edge_stores")


def geometric_edges(data: Any, options: ReadOptions) -> Edges:
    """PyTorch Geometric lists arcs, and an undirected edge as two of them."""
    if any(kind.__name__ == "HyperGraphData" for kind in type(data).__mro__):
        raise Unreadable("it has hyperedges, which a graph can't hold")
    if hasattr(type(data), "to_homogeneous"):
        raise Unreadable("it has several types of node or edge; pass its to_homogeneous()")
    fields, n_nodes = data.to_dict(), int(data.num_nodes or 0)
    if getattr(data, "edge_index", None) is not None:
        pairs = as_array(data.edge_index).T
    elif (key := next((key for key in ("adj_t", "adj") if key in fields), None)) is not None:
        matrix = fields.pop(key)
        dense = hasattr(type(matrix), "numpy") and not is_sparse_tensor(matrix)
        matrix = as_scipy(matrix.to_sparse() if dense else matrix)
        pairs = np.column_stack([matrix.row, matrix.col])[:, :: -1 if key == "adj_t" else 1]
        fields["edge_weight"] = matrix.data
        if dense and "mask" in fields:  # ToDense pads the nodes, and marks the real ones
            padded, n_nodes = matrix.shape[0], int(as_array(fields.pop("mask")).sum())
            of_nodes = [k for k, v in fields.items() if _length(v) == padded and k != "edge_weight"]
            fields |= {name: fields[name][:n_nodes] for name in of_nodes}
    else:
        raise Unreadable("it has no edge_index")
    edges = numbered_edges(pairs, n_nodes)
    edges.directed = True

    names = [name for name, value in fields.items() if _length(value) == len(pairs)]
    # With as many nodes as arcs, only its name tells that a value is an edge's.
    names = [name for name in names if name not in ("x", "y", "pos", "edge_index")]
    own = names.index("edge_weight") if "edge_weight" in names else None
    offer_weights(edges, options, names, lambda at: _column(fields[names[at]]), own=own)
    of_nodes = [name for name, value in fields.items() if _length(value) == n_nodes]
    if name := label_field(options, of_nodes):
        edges.nodes.labels = _labels(_column(fields[name]))
    return edges


def _length(value: Any) -> int | None:
    return len(value) if isinstance(value, list) or getattr(value, "ndim", 0) > 0 else None


def _column(values: object) -> Array:
    array = as_array(values)
    return array[:, 0] if array.shape[1:] == (1,) else array


def _labels(values: Array) -> list[object]:
    """A one-hot row stands for the place of its one, and any other row for itself."""
    if values.ndim == 2 and np.isin(values, (0, 1)).all() and (values.sum(axis=1) == 1).all():
        values = values.argmax(axis=1)
    return list(map(tuple, values.tolist()) if values.ndim == 2 else values)
