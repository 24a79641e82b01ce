"""Graphs in memory. Other libraries' types are known by their methods, and never imported."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np

from rwt.options import ReadOptions
from rwt.readers.building.edges import Edges, interleave
from rwt.readers.building.ids import id_text, named_by, rank_ids
from rwt.readers.objects.arrays import array_edges, numbered_edges, sequence_edges
from rwt.readers.problems import Unreadable
from rwt.readers.tables.adjacency import sparse_edges


def object_edges(source: Any, options: ReadOptions, notes: list[str]) -> tuple[Edges, str]:
    """The edges, and the name of their container."""
    if isinstance(source, dict) and source.keys() == {"edges"}:
        source = source["edges"]
    kind = type(source)
    if hasattr(kind, "adjacency") and hasattr(kind, "is_multigraph"):
        return _networkx_edges(source), "networkx"
    if hasattr(kind, "get_edgelist") and hasattr(kind, "vcount"):
        return _igraph_edges(source), "igraph"
    if hasattr(kind, "tocoo"):
        return sparse_edges(source, options.format), "sparse"
    if hasattr(kind, "columns"):
        from rwt.readers.tables.frames import data_frame_edges

        return data_frame_edges(source, options, notes), "data frame"
    if hasattr(kind, "__array__"):
        array = np.asanyarray(source)
        if array.dtype != object or array.ndim != 1:
            return array_edges(array, options, notes), "array"
    if isinstance(source, Iterable) and not isinstance(source, dict | bytes | bytearray):
        return sequence_edges(source, options, notes), "pairs"
    raise Unreadable(
        "it is no path, open file, networkx or igraph graph, matrix, table or list of edges"
    )


def _networkx_edges(graph: Any) -> Edges:
    nodes, neighbours = zip(*graph.adjacency(), strict=True) if len(graph) else ((), ())
    number = dict(zip(nodes, _ranks(nodes).tolist(), strict=True))
    degrees = np.fromiter(map(len, neighbours), np.int64, len(nodes))
    sources = np.fromiter(number.values(), np.int32, len(nodes)).repeat(degrees)
    targets = np.fromiter(map(number.__getitem__, chain.from_iterable(neighbours)), np.int32)
    records = (record for adjacent in neighbours for record in adjacent.values())
    if graph.is_multigraph():
        copies = np.fromiter(map(len, records), np.int64)
        sources, targets = sources.repeat(copies), targets.repeat(copies)
        records = (record for *_, record in graph.edges(data=True))
    if not graph.is_directed():
        forward = sources <= targets
        sources, targets = sources[forward], targets[forward]
    chunks, weighted = [interleave(sources, targets)], "weight" in next(records, ())
    return Edges(chunks, len(nodes), directed=graph.is_directed(), weighted=weighted)


def _ranks(nodes: tuple[Any, ...]) -> Any:
    """By id. Nodes with the same text, such as `1` and `"1"`, stay apart."""
    if set(map(type, nodes)) == {int}:
        order = sorted(range(len(nodes)), key=nodes.__getitem__)
    else:
        ranks, count = rank_ids(list(map(id_text, nodes)))
        if count == len(nodes):
            return ranks
        order = sorted(range(len(nodes)), key=lambda at: (ranks[at], repr(nodes[at])))
    ranks = np.empty(len(nodes), np.int32)
    ranks[order] = np.arange(len(nodes))
    return ranks


def _igraph_edges(graph: Any) -> Edges:
    ends = np.fromiter(chain.from_iterable(graph.get_edgelist()), np.int64, 2 * graph.ecount())
    edges = numbered_edges(ends.reshape(-1, 2), graph.vcount())
    edges.directed, edges.weighted = graph.is_directed(), "weight" in graph.es.attributes()
    key = next((key for key in ("name", "_nx_name") if key in graph.vs.attributes()), None)
    return named_by(edges, list(map(id_text, graph.vs[key]))) if key else edges
