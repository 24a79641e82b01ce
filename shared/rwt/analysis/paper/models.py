"""The paper's three random graph models."""

import random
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
