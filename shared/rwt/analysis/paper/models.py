"""The paper's three random graph models, and rerouting that keeps each one's rule."""

import random
from collections.abc import Iterator
from typing import Literal

import networkx as nx

Model = Literal["ER", "WS", "BA"]
MODELS: tuple[Model, ...] = "ER", "WS", "BA"

# Table 1 gives these. They are what an edge probability of 0.05 would draw.
_ER_EDGES = {100: 263, 200: 1046, 500: 6259, 1000: 24872}
_ER_PROBABILITY = 0.05
_WS_DEGREE = 4
_WS_REWIRING = 0.1  # the paper doesn't give it; this fits Table 1 best


def edge_count(model: Model, nodes: int) -> int:
    """The edges that `generate` makes, which are those of Table 1.

    >>> [edge_count(model, 500) for model in MODELS]
    [6259, 1000, 11875]
    """
    if model == "ER":
        return _ER_EDGES.get(nodes, round(_ER_PROBABILITY * nodes * (nodes - 1) / 2))
    if model == "WS":
        return nodes * _WS_DEGREE // 2
    return (nodes - _attachments(nodes)) * _attachments(nodes)


def generate(model: Model, nodes: int, chance: random.Random) -> nx.Graph:
    """An Erdos-Renyi, Watts-Strogatz or Barabasi-Albert graph."""
    if model == "ER":
        return nx.gnm_random_graph(nodes, edge_count(model, nodes), seed=chance)
    if model == "WS":
        ring = nx.watts_strogatz_graph(nodes, _WS_DEGREE, _WS_REWIRING, seed=chance)
        # Draws go by node number, so rings numbered alike would have much the same luck.
        return nx.relabel_nodes(ring, dict(enumerate(chance.sample(range(nodes), nodes))))
    return nx.barabasi_albert_graph(nodes, _attachments(nodes), seed=chance)


def _attachments(nodes: int) -> int:
    return max(nodes // 20, 2)


def reroutings(model: Model, original: nx.Graph, chance: random.Random) -> Iterator[nx.Graph]:
    """One copy of the graph, yielded again each time that one more of its edges has moved.

    ER draws both ends anew. WS keeps one end and draws the other evenly. BA keeps the younger end
    and draws an older node in proportion to its degree. No edge lands where one has been.
    """
    graph, edges = original.copy(), list(original.edges)
    chance.shuffle(edges)
    for edge in edges:
        if model == "ER":
            kept = chance.randrange(len(graph))
        else:
            kept = max(edge) if model == "BA" else chance.choice(edge)
        taken = {kept, *graph[kept], *original[kept]}
        free = [node for node in range(kept if model == "BA" else len(graph)) if node not in taken]
        weights = [len(graph[node]) if model == "BA" else 1 for node in free]
        if any(weights):
            graph.remove_edge(*edge)
            graph.add_edge(kept, chance.choices(free, weights)[0])
            yield graph
