"""The graphs of networkx, igraph and PyTorch Geometric, and PyTorch's tensors."""

from collections.abc import Hashable, Iterable
from functools import partial
from itertools import chain, compress
from operator import methodcaller
from typing import TYPE_CHECKING, Any

import numpy as np

from rwt.arrays import Array
from rwt.options import ReadOptions, id_text
from rwt.readers.building.edges import Edges, Nodes, chunked, interleave
from rwt.readers.building.ids import id_array, named_by, rank_ids
from rwt.readers.building.labels import label_field
from rwt.readers.building.weights import offer_weights
from rwt.readers.objects.arrays import numbered_edges
from rwt.readers.problems import Unreadable

if TYPE_CHECKING:
    import networkx as nx

_NOT_OF_EDGES = "x", "y", "pos", "edge_index"
_values = methodcaller("values")


def igraph_edges(graph: Any, options: ReadOptions) -> Edges:
    ends = np.fromiter(chain.from_iterable(graph.get_edgelist()), np.int64, 2 * graph.ecount())
    edges = numbered_edges(ends.reshape(-1, 2), graph.vcount())
    edges.directed, edges.unordered = graph.is_directed(), not graph.is_directed()
    names = graph.es.attributes()
    offer_weights(edges, options, names, [graph.es[name] for name in names])
    if name := label_field(options, graph.vs.attributes()):
        edges.nodes.labels = graph.vs[name]
    key = next((key for key in ("name", "_nx_name") if key in graph.vs.attributes()), None)
    return named_by(edges, list(map(id_text, graph.vs[key]))) if key else edges


def networkx_edges(graph: "nx.Graph", options: ReadOptions) -> Edges:
    """The graph's dictionaries are read directly, as its views are far slower."""
    keys, directed = list(graph), graph.is_directed()
    adjacent = list(map(dict(graph.adjacency()).__getitem__, keys))
    nodes = _numbered(keys)
    assert nodes.listed is not None
    targets: Iterable[Hashable] = chain.from_iterable(adjacent)
    if nodes.make_ids:
        targets = map(dict(zip(keys, nodes.listed.tolist(), strict=True)).__getitem__, targets)
    sources = nodes.listed.repeat(list(map(len, adjacent)))
    pairs = interleave(sources, np.fromiter(targets, np.int32, len(sources))).reshape(-1, 2)
    once = (pairs[:, 0] <= pairs[:, 1]) | directed
    pairs = pairs[once]
    records = list(compress(chain.from_iterable(map(_values, adjacent)), once.tobytes()))
    if graph.is_multigraph():
        pairs = pairs.repeat(list(map(len, records)), axis=0)
        records = list(chain.from_iterable(map(_values, records)))
    edges = Edges(chunked(pairs.ravel()), nodes, directed=directed, unordered=not directed)
    names = list(dict.fromkeys(chain.from_iterable(filter(None, records))))
    columns = [[record.get(name) for record in records] for name in names]
    offer_weights(edges, options, list(map(str, names)), columns)
    node_keys = dict.fromkeys(chain(*graph.nodes.values())) if options.labels else ()
    if name := label_field(options, node_keys):
        nodes.labels = [value for _, value in graph.nodes.data(name)]
    return edges


def _numbered(keys: list[Hashable]) -> Nodes:
    """Small whole numbers stand for themselves, and other nodes go by the order of their ids."""
    numbers = [key for key in keys if type(key) is int and 0 <= key < 4 * len(keys) + 2**10]
    if len(numbers) == len(keys):
        span = max(numbers, default=-1) + 1
        return Nodes(span, gaps=span > len(keys), listed=np.array(numbers, np.int32))
    texts = list(map(id_text, keys))
    ranks, count = rank_ids(texts)
    if count < len(keys):  # nodes with the same text, such as `1` and `"1"`, stay apart
        order = sorted(range(len(keys)), key=lambda at: (ranks[at], repr(keys[at])))
        ranks[order] = np.arange(len(keys))
    return Nodes(len(keys), listed=ranks, make_ids=partial(id_array, texts, ranks))


def geometric_edges(data: Any, options: ReadOptions) -> Edges:
    """PyTorch Geometric lists arcs, and an undirected edge as two of them."""
    if any(kind.__name__ == "HyperGraphData" for kind in type(data).__mro__):
        raise Unreadable("it has hyperedges, which a graph can't hold")
    if hasattr(type(data), "to_homogeneous"):
        raise Unreadable("it has several types of node or edge; pass its to_homogeneous()")
    fields, n_nodes = data.to_dict(), int(data.num_nodes or 0)
    n_rows = n_nodes  # of the nodes' attributes
    if getattr(data, "edge_index", None) is not None:
        pairs = as_array(data.edge_index).T
    elif key := next((key for key in ("adj_t", "adj") if key in fields), None):
        matrix = fields.pop(key)
        dense = hasattr(type(matrix), "numpy") and not is_sparse_tensor(matrix)
        matrix = as_scipy(matrix.to_sparse() if dense else matrix)
        pairs = np.column_stack([matrix.row, matrix.col])[:, :: -1 if key == "adj_t" else 1]
        fields["edge_weight"] = matrix.data
        if dense and "mask" in fields:  # ToDense pads the nodes, and marks the real ones
            n_rows, n_nodes = matrix.shape[0], int(as_array(fields.pop("mask")).sum())
    else:
        raise Unreadable("it has no edge_index")
    edges = numbered_edges(pairs, n_nodes)
    edges.directed = True

    lengths = {k: len(v) for k, v in fields.items() if getattr(v, "ndim", type(v) is list)}
    # With as many nodes as arcs, only its name tells that a value is an edge's.
    names = [k for k in lengths if lengths[k] == len(pairs) and k not in _NOT_OF_EDGES]
    own = names.index("edge_weight") if "edge_weight" in names else None
    offer_weights(edges, options, names, [_column(fields[name]) for name in names], own=own)
    if name := label_field(options, [k for k in lengths if lengths[k] == n_rows]):
        labels = _column(fields[name])[:n_nodes]
        if labels.ndim == 2 and np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all():
            labels = labels.argmax(axis=1)  # a one-hot row stands for the place of its one
        edges.nodes.labels = list(map(tuple, labels.tolist()) if labels.ndim == 2 else labels)
    return edges


def _column(values: object) -> Array:
    array = as_array(values)
    return array[:, 0] if array.shape[1:] == (1,) else array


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
