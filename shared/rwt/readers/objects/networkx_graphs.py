"""networkx's graphs. Every pass over their dictionaries is slow, so all run inside Python's C."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, compress, islice
from operator import methodcaller
from typing import Any

import numpy as np

from rwt.options import ReadOptions, id_text
from rwt.readers.building.edges import Edges, interleave
from rwt.readers.building.ids import CHUNK_ENDS, id_array, rank_ids
from rwt.readers.building.labels import label_field
from rwt.readers.building.weights import offer_weights, weight_field

_values = methodcaller("values")


def networkx_edges(graph: Any, options: ReadOptions) -> Edges:
    nodes = list(graph)
    adjacent = list(map(dict(graph.adjacency()).__getitem__, nodes))
    degrees = np.fromiter(map(len, adjacent), np.int64, len(nodes))
    edges, targets = _numbered(nodes, chain.from_iterable(adjacent), int(degrees.sum()))
    sources = np.repeat(edges.listed, degrees)  # type: ignore[arg-type]
    edges.directed, edges.unordered = graph.is_directed(), not graph.is_directed()
    once = (sources <= targets) | graph.is_directed()
    sources, targets = sources[once], targets[once]

    def entries() -> Iterator[Any]:
        return compress(chain.from_iterable(map(_values, adjacent)), once.tobytes())

    def records() -> Iterator[Any]:
        return chain.from_iterable(map(_values, entries())) if graph.is_multigraph() else entries()

    if graph.is_multigraph():
        copies = np.fromiter(map(len, entries()), np.int64, len(sources))
        sources, targets = sources.repeat(copies), targets.repeat(copies)
    ends = interleave(sources, targets)
    edges.chunks = np.split(ends, range(CHUNK_ENDS, len(ends), CHUNK_ENDS))

    keys = list(dict.fromkeys(chain.from_iterable(islice(records(), 1))))
    settled = weight_field(options, list(map(str, keys))).name == (options.weights or "weight")
    if not settled and options.weights is not False:  # any edge may be the first to have a weight
        keys = list(dict.fromkeys(chain.from_iterable(filter(None, records()))))
    offer_weights(
        edges,
        options,
        list(map(str, keys)),
        lambda at: list(map(methodcaller("get", keys[at]), records())),
    )
    if isinstance(options.labels, str):
        attributes = list(map(graph.nodes.__getitem__, nodes))
        name = label_field(options, dict.fromkeys(chain.from_iterable(attributes)))
        edges.labels = None if name is None else [each.get(name) for each in attributes]
    return edges


def _numbered(nodes: list[Any], ends: Iterator[Any], n_ends: int) -> tuple[Edges, Any]:
    """Edges that list the nodes and have no chunks yet, and the number of each of `ends`."""
    if set(map(type, nodes)) == {int} and min(nodes) >= 0 and max(nodes) < 4 * len(nodes) + 2**10:
        listed = np.array(nodes, np.int32)
        edges = Edges([], max(nodes) + 1, gaps=max(nodes) >= len(nodes), listed=listed)
        return edges, np.fromiter(ends, np.int32, n_ends)
    texts = list(map(id_text, nodes))
    ranks, count = rank_ids(texts)
    if count < len(nodes):  # nodes with the same text, such as `1` and `"1"`, stay apart
        order = sorted(range(len(nodes)), key=lambda at: (ranks[at], repr(nodes[at])))
        ranks[order] = np.arange(len(nodes))
    number = dict(zip(nodes, ranks.tolist(), strict=True))
    edges = Edges([], len(nodes), listed=ranks, make_ids=partial(id_array, texts, ranks))
    return edges, np.fromiter(map(number.__getitem__, ends), np.int32, n_ends)
