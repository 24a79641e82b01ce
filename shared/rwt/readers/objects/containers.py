"""Graphs in memory. Other libraries' types are known by their methods, and never imported."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np

from rwt import readers
from rwt.options import ReadOptions, id_text
from rwt.readers.building.edges import Edges
from rwt.readers.building.ids import named_by
from rwt.readers.building.labels import label_field
from rwt.readers.building.matrices import sparse_edges
from rwt.readers.building.weights import offer_weights
from rwt.readers.objects import many, tensors
from rwt.readers.objects.arrays import array_edges, numbered_edges
from rwt.readers.objects.networkx_graphs import networkx_edges
from rwt.readers.objects.sequences import sequence_edges
from rwt.readers.problems import Unreadable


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
        return networkx_edges(source, options), "networkx"
    if hasattr(kind, "get_edgelist") and hasattr(kind, "vcount"):
        return _igraph_edges(source, options), "igraph"
    if tensors.is_geometric(source):
        return tensors.geometric_edges(source, options), "PyTorch Geometric"
    if tensors.is_sparse_tensor(source):
        return sparse_edges(tensors.as_scipy(source), options.format), "sparse"
    if hasattr(kind, "tocoo"):
        return sparse_edges(source, options.format), "sparse"
    if hasattr(kind, "columns") or (hasattr(kind, "iloc") and source.index.nlevels > 1):
        return readers.data_frame_edges(source, options, notes), "data frame"
    if hasattr(kind, "__array__"):
        array = tensors.as_array(source)
        if hasattr(kind, "detach") and array.shape[:1] == (2,) and array.dtype.kind == "i":
            array = array if options.format == "matrix" else array.T  # even a short `edge_index`
        if array.dtype != object or array.ndim != 1:
            return array_edges(array, options), "array"
    if isinstance(source, Iterable) and not isinstance(source, dict | bytes | bytearray):
        return sequence_edges(source, options), "pairs"
    raise Unreadable(
        "it is no path, open file, networkx, igraph or PyTorch Geometric graph, matrix, table or "
        "list of edges"
    )


def _igraph_edges(graph: Any, options: ReadOptions) -> Edges:
    ends = np.fromiter(chain.from_iterable(graph.get_edgelist()), np.int64, 2 * graph.ecount())
    edges = numbered_edges(ends.reshape(-1, 2), graph.vcount())
    edges.directed, edges.unordered = graph.is_directed(), not graph.is_directed()
    names = graph.es.attributes()
    offer_weights(edges, options, names, lambda at: graph.es[names[at]])
    if name := label_field(options, graph.vs.attributes()):
        edges.nodes.labels = graph.vs[name]
    key = next((key for key in ("name", "_nx_name") if key in graph.vs.attributes()), None)
    return named_by(edges, list(map(id_text, graph.vs[key]))) if key else edges
