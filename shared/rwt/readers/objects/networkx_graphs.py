"""networkx's graphs. Their time goes to cache misses, so their dictionaries are read few times."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from itertools import chain, compress, islice, repeat
from operator import methodcaller
from typing import TYPE_CHECKING, Any

import numpy as np

from rwt.options import ReadOptions, id_text
from rwt.readers.building.edges import Edges, Nodes, Numbers, chunked, interleave
from rwt.readers.building.ids import id_array, rank_ids
from rwt.readers.building.interning import Interner
from rwt.readers.building.labels import label_field
from rwt.readers.building.weights import offer_weights, weight_field
from rwt.readers.text.rows import Fields

if TYPE_CHECKING:
    import networkx as nx

_BLOCK_ENDS = 2**12  # whose dictionaries stay in the cache from their keys to their values
_values = methodcaller("values")

Numbering = Callable[[list[Hashable]], Numbers]


def networkx_edges(graph: "nx.Graph", options: ReadOptions) -> Edges:
    nodes = list(graph)
    adjacent = list(map(dict(graph.adjacency()).__getitem__, nodes))
    edges, number = _numbered(nodes)
    edges.directed, edges.unordered = graph.is_directed(), not graph.is_directed()
    degrees = list(map(len, adjacent))
    targets, has_data = _targets(adjacent, sum(degrees), number)
    sources = np.repeat(edges.nodes.listed, degrees)  # type: ignore[arg-type]
    once = (sources <= targets) | graph.is_directed()
    sources, targets = sources[once], targets[once]

    entries = compress(chain.from_iterable(map(_values, adjacent)), once.tobytes())
    needs_all = graph.is_multigraph() or (has_data and options.weights is not False)
    records = list(entries if needs_all else islice(entries, 1))
    if graph.is_multigraph():
        copies = np.fromiter(map(len, records), np.int64, len(sources))
        sources, targets = sources.repeat(copies), targets.repeat(copies)
        records = list(chain.from_iterable(map(_values, records)))
    edges.chunks = chunked(interleave(sources, targets))
    if has_data:
        _offer_attributes(edges, records, options)
    if isinstance(options.labels, str):
        attributes = list(map(graph.nodes.__getitem__, nodes))
        name = label_field(options, dict.fromkeys(chain.from_iterable(attributes)))
        edges.nodes.labels = None if name is None else [each.get(name) for each in attributes]
    return edges


def _numbered(nodes: list[Any]) -> tuple[Edges, Numbering]:
    """Edges that only list the nodes, and the call that numbers some nodes."""
    kinds = set(map(type, nodes))
    if kinds == {int} and min(nodes) >= 0 and (span := max(nodes) + 1) < 4 * len(nodes) + 2**10:
        edges = Edges([], Nodes(span, gaps=span > len(nodes), listed=np.array(nodes, np.int32)))
        return edges, lambda some: np.fromiter(some, np.int32, len(some))
    texts = list(map(id_text, nodes))
    ranks, count = rank_ids(texts)
    if count < len(nodes):  # nodes with the same text, such as `1` and `"1"`, stay apart
        order = sorted(range(len(nodes)), key=lambda at: (ranks[at], repr(nodes[at])))
        ranks[order] = np.arange(len(nodes))
    edges = Edges([], Nodes(len(nodes), listed=ranks, make_ids=partial(id_array, texts, ranks)))
    if kinds == {str} and len(nodes) > _BLOCK_ENDS:
        table = Interner()  # it fetches ahead, where a dictionary waits for each miss
        table.numbers(Fields.of(nodes))
        return edges, lambda some: ranks[table.numbers(Fields.of(some))]
    number = dict(zip(nodes, ranks.tolist(), strict=True)).__getitem__
    return edges, lambda some: np.fromiter(map(number, some), np.int32, len(some))


def _targets(
    adjacent: list[Mapping[Hashable, object]], n_ends: int, number: Numbering
) -> tuple[Numbers, bool]:
    """The numbers of all nodes' neighbours, and whether some edge has any data."""
    parts, has_data = [np.empty(0, np.int32)], False
    step = 1 + _BLOCK_ENDS * len(adjacent) // (n_ends + 1)
    for at in range(0, len(adjacent), step):
        block = adjacent[at : at + step]
        parts.append(number(list(chain.from_iterable(block))))
        has_data = has_data or any(chain.from_iterable(map(_values, block)))
    return np.concatenate(parts), has_data


def _offer_attributes(edges: Edges, records: list[dict[str, object]], options: ReadOptions) -> None:
    keys = list(records[0])
    found = weight_field(options, list(map(str, keys))).name == (options.weights or "weight")
    if not found and options.weights is not False:  # any edge may be the first to have a weight
        keys = list(dict.fromkeys(chain.from_iterable(records)))

    def column(at: int) -> list[object]:
        return list(map(type(records[0]).get, records, repeat(keys[at])))

    offer_weights(edges, options, list(map(str, keys)), column)
