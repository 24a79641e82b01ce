"""Seeded graphs with layers, and copies of them under other ids."""

import random

import networkx as nx


def social(seed, nodes=300):
    return nx.powerlaw_cluster_graph(nodes, 4, 0.4, seed)


def shuffled(graph, seed, lost=0.0):
    """A copy with new ids, less the share `lost` of its edges; and the new id of each node."""
    chance = random.Random(seed)
    ids = dict(zip(graph, chance.sample(range(len(graph)), len(graph)), strict=True))
    copy = nx.relabel_nodes(graph, ids)
    copy.remove_edges_from([edge for edge in copy.edges if chance.random() < lost])
    return copy, ids


def layered(graph, seed):
    """With random direction, weights and labels. Read it with `LAYERS`."""
    chance, arcs = random.Random(seed), nx.DiGraph()
    arcs.add_nodes_from((node, {"kind": chance.choice("abc")}) for node in graph)
    for u, v in graph.edges:
        for ends in chance.choice([[(u, v)], [(v, u)], [(u, v), (v, u)]]):
            arcs.add_edge(*ends, weight=chance.lognormvariate(0, 1))
    return arcs


LAYERS = {"weights": "weight", "directed": True, "labels": "kind"}
