"""What a graph should look like, worked out in plain Python."""

import random

import networkx as nx

from rwt import load_graph


def arrays(graph):
    connected = graph.connected()
    return graph.degrees.tolist(), connected.offsets.tolist(), connected.neighbours.tolist()


def expected(edges, nodes=()):
    """The arrays for these edges and further nodes, whose ids must sort as they are."""
    adjacent = {node: set() for node in sorted({*nodes, *(end for edge in edges for end in edge)})}
    for a, b in edges:
        if a != b:
            adjacent[a].add(b)
            adjacent[b].add(a)
    number = {node: at for at, node in enumerate(node for node in adjacent if adjacent[node])}
    offsets, neighbours = [0], []
    for node in number:
        neighbours += sorted(number[other] for other in adjacent[node])
        offsets.append(len(neighbours))
    return [len(others) for others in adjacent.values()], offsets, neighbours


def expected_of(graph):
    return expected(list(graph.edges()), graph)


def pairs(text):
    """`a-b b-c` as edges."""
    return [tuple(edge.split("-")) for edge in text.split()]


def random_graph(seed, names=None, isolated=True):
    """With nodes and edges in a random order. `names` makes a node's id from its number."""
    rng = random.Random(seed)
    n = rng.randint(6, 40)
    plain = nx.gnm_random_graph(n, rng.randint(n // 2, 2 * n), seed=seed)
    if not isolated:
        plain.remove_nodes_from(list(nx.isolates(plain)))
    plain = nx.relabel_nodes(plain, names) if names else plain
    graph = nx.Graph()
    graph.add_nodes_from(rng.sample(list(plain), len(plain)))
    graph.add_edges_from(rng.sample(list(plain.edges), len(plain.edges)))
    return graph


def contents(graph):
    """Its layers by id: each edge's weight (its heavier arc's), and any arcs and labels."""
    ids = graph.ids.tolist()
    arcs = list(
        zip(
            graph.ids.repeat(graph.degrees).tolist(),
            graph.ids[graph.neighbours].tolist(),
            strict=True,
        )
    )
    plain = load_graph(graph, directed=False).weights
    weights = zip(arcs, [1.0] * len(arcs) if plain is None else plain.tolist(), strict=True)
    found = {"weights": {(a, b): weight for (a, b), weight in weights if a < b}}
    if graph.directions is not None:
        found["arcs"] = {arc for arc, way in zip(arcs, graph.directions, strict=True) if way & 1}
    if graph.labels:
        found["labels"] = {
            i: graph.labels.names[c] for i, c in zip(ids, graph.labels.codes, strict=True)
        }
    return found
