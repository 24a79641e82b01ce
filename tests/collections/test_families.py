import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

import rwt
from rwt.analysis.collections.groups import find_families

MODELS = [
    lambda n, seed: nx.gnm_random_graph(n, 3 * n, seed),
    lambda n, seed: nx.random_regular_graph(6, n, seed),
    lambda n, seed: nx.barabasi_albert_graph(n, 3, seed),
    lambda n, seed: nx.powerlaw_cluster_graph(n, 3, 0.8, seed),
    lambda n, seed: nx.watts_strogatz_graph(n, 6, 0.05, seed),
    lambda n, seed: nx.watts_strogatz_graph(n, 6, 0.4, seed),
    lambda n, seed: nx.bipartite.gnmk_random_graph(n // 2, n // 2, 3 * n, seed),
    lambda n, seed: nx.random_labeled_tree(n, seed=seed),
]
ODD = [
    nx.star_graph(200),
    nx.complete_graph(30),
    nx.barbell_graph(25, 25),
    nx.wheel_graph(150),
    nx.complete_bipartite_graph(8, 90),
]


@pytest.fixture(scope="module")
def signatures():
    graphs = [model(150 + 30 * seed, seed) for model in MODELS for seed in range(6)]
    return list(rwt.Collection.build(graphs + ODD).values())


def families_of(points):
    return find_families(cdist(points, points, "cityblock"), np.ones(len(points)))


@pytest.mark.parametrize("odd", [0, 5])
def test_eight_models_are_recovered_and_odd_graphs_kept_out_of_them(signatures, odd):
    labels = rwt.Collection.build(signatures[: 48 + odd]).cluster().labels
    assert adjusted_rand_score(np.arange(8).repeat(6), labels[:48]) == 1
    assert not set(labels[:48]) & set(labels[48:])


@pytest.mark.parametrize("model", range(8))
def test_one_family_is_one_group(signatures, model):
    assert len(rwt.Collection.build(signatures[6 * model : 6 * model + 6]).cluster()) == 1


def test_far_outliers_leave_the_grouping_of_the_rest_as_it_was():
    cloud = np.random.default_rng(0).random((200, 2)) * 6
    alone = families_of(cloud)
    beside = families_of(np.vstack([cloud, [[300, 0], [0, 200], [0, 200.1]]]))
    assert alone.max() > 0
    assert adjusted_rand_score(alone, beside[:200]) == 1
    assert beside[200] != beside[201] == beside[202]


def test_a_small_distant_family_leaves_no_mixed_rest_in_one_group():
    cloud = np.random.default_rng(0).random((200, 2)) * 6
    labels = families_of(np.vstack([cloud, 100 + cloud[:12] / 20]))
    assert len(set(labels[200:])) == 1
    assert np.bincount(labels).max() < 160


def test_a_distant_family_merges_no_near_ones():
    truth = np.arange(4).repeat(15)
    points = np.array([0, 1, 2, 100])[truth, None] + np.random.default_rng(0).random((60, 5)) / 9
    assert adjusted_rand_score(truth, families_of(points / [1, 5, 5, 5, 5])) == 1


@pytest.mark.parametrize(
    ("places", "count"), [([0, 0], 1), ([0, 5], 2), ([0] * 9, 1), ([0, 0, 5], 2)]
)
def test_the_smallest_collections(places, count):
    assert len(set(families_of(np.array(places, float)[:, None]))) == count
