"""networkx's and igraph's graphs."""

from collections.abc import Hashable, Iterable
from functools import partial
from itertools import chain, compress
from operator import methodcaller
from typing import TYPE_CHECKING, Any

import numpy as np

from rwt.options import ReadOptions, id_text
from rwt.readers.building.edges import Edges, Nodes, chunked, interleave
from rwt.readers.building.ids import id_array, named_by, rank_ids
from rwt.readers.building.labels import label_field
from rwt.readers.building.weights import offer_weights
from rwt.readers.objects.arrays import numbered_edges

if TYPE_CHECKING:
    import networkx as nx

_values = methodcaller("values")


def igraph_edges(graph: Any, options: ReadOptions) -> Edges:
    ends = np.fromiter(chain.from_iterable(graph.get_edgelist()), np.int64, 2 * graph.ecount())
    edges = numbered_edges(ends.reshape(-1, 2), graph.vcount())
    edges.directed, edges.unordered = graph.is_directed(), not graph.is_directed()
    names = graph.es.attributes()
    offer_weights(edges, options, names, lambda at: graph.es[names[at]])
    if name := label_field(options, graph.vs.attributes()):
        edges.nodes.labels = graph.vs[name]
    key = next((key for key in ("name", "_nx_name") if key in graph.vs.attributes()), None)
    return named_by(edges, list(map(id_text, graph.vs[key]))) if key else edges


def networkx_edges(graph: "nx.Graph", options: ReadOptions) -> Edges:
    """The graph's dictionaries are read directly, as its views are far slower."""
    keys = list(graph)
    adjacent = list(map(dict(graph.adjacency()).__getitem__, keys))
    nodes = _numbered(keys)
    assert nodes.listed is not None
    targets: Iterable[Hashable] = chain.from_iterable(adjacent)
    if nodes.make_ids:
        targets = map(dict(zip(keys, nodes.listed.tolist(), strict=True)).__getitem__, targets)
    sources = nodes.listed.repeat(list(map(len, adjacent)))
    pairs = interleave(sources, np.fromiter(targets, np.int32, len(sources))).reshape(-1, 2)
    once = (pairs[:, 0] <= pairs[:, 1]) | graph.is_directed()
    pairs = pairs[once]
    records = list(compress(chain.from_iterable(map(_values, adjacent)), once.tobytes()))
    if graph.is_multigraph():
        pairs = pairs.repeat(list(map(len, records)), axis=0)
        records = list(chain.from_iterable(map(_values, records)))
    edges = Edges(chunked(pairs.ravel()), nodes)
    edges.directed, edges.unordered = graph.is_directed(), not graph.is_directed()
    names = list(dict.fromkeys(chain.from_iterable(filter(None, records))))
    offer_weights(edges, options, [*map(str, names)], lambda k: [r.get(names[k]) for r in records])
    if isinstance(options.labels, str):
        attributes = list(map(graph.nodes.__getitem__, keys))
        name = label_field(options, dict.fromkeys(chain.from_iterable(attributes)))
        nodes.labels = None if name is None else [each.get(name) for each in attributes]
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
