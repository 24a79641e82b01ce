"""A changed fingerprint would make a stored collection take a graph that it has for a new one."""

import networkx as nx
import numpy as np
import pytest

import rwt
from rwt.analysis.collections.fingerprints import content_fingerprint
from rwt.options import WalkOptions

SYMMETRIC = np.array([[0, 1, 2, 0], [1, 0, 3, 1], [2, 3, 0, 1.0], [0, 1, 1, 0]])
SKEWED = np.array([[0, 1, 2, 0], [4, 0, 0, 1], [0, 3, 0, 1.0], [0, 1, 1, 0]])
WITH_ZERO = nx.Graph([(0, 1, {"weight": 0}), (1, 2, {"weight": 3}), (2, 3, {"weight": 1})])


@pytest.mark.parametrize(
    ("source", "options", "stored"),
    [
        (nx.path_graph(5), {}, "55a65b9e070d4dddf627db585d59d168"),
        (SYMMETRIC, {}, "8fc8580fab14f922539bd6f67c92a5fd"),
        (2.0 * (SYMMETRIC > 0), {}, "86b3816eeb6a020a00494870d404917d"),
        (SKEWED, {}, "d7b8e55090b5e45cedf91188083ebdec"),
        (SKEWED, {"weights": False}, "24e657640cb144a15d5eac58656e4bb6"),
        (2.0 * (SKEWED > 0), {}, "0605c4c90af75651f75739645aa8d237"),
        (WITH_ZERO, {}, "ed1fe29b73772302f01d15ceed1cd60f"),
        (2 * (SYMMETRIC > 0), {"labels": list("aébb")}, "0845a349c5e8e1ada72cf0bbdd8c10ec"),
    ],
)
def test_version_1_of_flow_has_the_fingerprints_that_release_0_2_stored(source, options, stored):
    graph = rwt.load_graph(source, **options)
    assert content_fingerprint(graph, WalkOptions(method_version=1)).hex() == stored
