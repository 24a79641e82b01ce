"""PyTorch's tensors and PyTorch Geometric's graphs, known by their methods and never imported."""

from typing import Any

import numpy as np

from rwt.options import ReadOptions
from rwt.readers.building.edges import Edges
from rwt.readers.building.labels import label_field
from rwt.readers.building.weights import offer_weights
from rwt.readers.objects.arrays import numbered_edges
from rwt.readers.problems import Unreadable


def as_array(values: Any) -> Any:
    """A dense tensor, from any device, or whatever else NumPy takes."""
    if hasattr(type(values), "detach"):
        values = values.detach().cpu()
        return (values.float() if "bfloat" in str(values.dtype) else values).numpy()
    return np.asanyarray(values)


def is_sparse_tensor(source: Any) -> bool:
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


def is_geometric(source: Any) -> bool:
    return hasattr(type(source), "num_nodes") and hasattr(type(source), "edge_stores")


def geometric_edges(data: Any, options: ReadOptions) -> Edges:
    """As PyTorch Geometric has it, a graph is directed unless it lists each edge both ways."""
    if hasattr(type(data), "to_homogeneous"):
        raise Unreadable("it has several types of node or edge; pass its to_homogeneous()")
    fields = data.to_dict()
    if getattr(data, "edge_index", None) is not None:
        pairs = as_array(data.edge_index).T
    elif (key := next((key for key in ("adj_t", "adj") if key in fields), None)) is not None:
        matrix = fields.pop(key)
        dense = hasattr(type(matrix), "numpy") and not is_sparse_tensor(matrix)
        matrix = as_scipy(matrix.to_sparse() if dense else matrix)
        pairs = np.column_stack([matrix.row, matrix.col])[:, :: -1 if key == "adj_t" else 1]
        fields["edge_weight"] = matrix.data
    else:
        raise Unreadable("it has no edge_index")
    n_nodes = int(data.num_nodes or 0)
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


def _column(value: Any) -> Any:
    if isinstance(value, list):
        return value
    array = as_array(value)
    return array[:, 0] if array.shape[1:] == (1,) else array


def _labels(values: Any) -> Any:
    """A one-hot row stands for the place of its one, and any other row for itself."""
    if getattr(values, "ndim", 1) != 2:
        return values
    if ((values != 0) == (values == 1)).all() and (values.sum(axis=1) == 1).all():
        return values.argmax(axis=1)
    return list(map(tuple, values.tolist()))
