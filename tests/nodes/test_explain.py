import networkx as nx
import numpy as np
import pytest

import rwt
from benchmarks.planting import PLANTS, planted_pair
from tests.nodes.support import LAYERS, layered, shuffled, social

EDGES = np.array(social(0, 2_000).edges)
MODELS = {
    "uniform": lambda seed: nx.gnm_random_graph(1_000, 4_000, seed),
    "hubs": lambda seed: nx.barabasi_albert_graph(1_000, 3, seed),
    "ring": lambda seed: nx.watts_strogatz_graph(1_000, 6, 0.1, seed),
    "social": lambda seed: social(seed, 1_000),
}


@pytest.mark.parametrize("kind", PLANTS)
def test_planted_nodes_are_named_as_one_group(kind):
    first, second, planted = planted_pair(EDGES, kind, np.random.default_rng(1))
    why = rwt.explain(first, second, top=len(planted))
    assert len(planted & {node.id for node in why.only_in_second}) >= 0.9 * len(planted)
    if kind != "chain":  # which lost edges cut into pieces
        assert len(planted & set(why.groups_in_second[0].ids)) >= 0.9 * len(planted)
    assert all(node.id in why.groups_in_second[node.group].ids for node in why.only_in_second)
    assert rwt.explain(second, first, top=len(planted)).only_in_first == why.only_in_second


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("seed", [10, 20])
def test_two_draws_of_a_model_raise_no_alarm(model, seed):
    why = rwt.explain(MODELS[model](seed), MODELS[model](seed + 1))
    assert why.only_in_first == why.only_in_second == []


@pytest.mark.parametrize("seed", range(3))
def test_a_graph_has_every_counterpart_in_its_own_copy(seed):
    graph = layered(social(seed, 20 + 100 * seed), seed)
    why = rwt.explain(graph, shuffled(graph, seed)[0], **LAYERS)
    assert why.summary() == "Every node has a counterpart in the other graph."
    assert all(ours == pytest.approx(theirs) for ours, theirs in why.statistics.values())


def test_a_clique_is_set_apart_by_its_triangles():
    grid = nx.grid_2d_graph(20, 20)
    why = rwt.explain(grid, nx.disjoint_union(grid, nx.complete_graph(5)), top=2)
    assert [node.degree for node in why.only_in_second] == [4, 4]
    assert "more triangles" in why.groups_in_second[0].reason
    assert why.statistics["triangles"] == (0, 10)


@pytest.mark.parametrize("words", ["heavier edges", "another label", "arcs"])
def test_a_change_in_one_layer_is_named(words):
    before = nx.cycle_graph(400).to_directed()
    nx.set_edge_attributes(before, 1, "weight")
    nx.set_node_attributes(before, "Fe", "kind")
    after = before.copy()
    for node in range(100, 120):
        if words == "heavier edges":
            after[node][node + 1]["weight"] = after[node + 1][node]["weight"] = 50
        elif words == "another label":
            after.nodes[node]["kind"] = "Zn"
        else:
            after.remove_edge(node, node + 1)
    (group,) = rwt.explain(before, after, **LAYERS).groups_in_second
    assert set(range(101, 120)) <= set(group.ids) <= set(range(98, 123))
    assert words in group.reason


def test_a_layer_that_agrees_or_that_one_graph_lacks_changes_nothing(caplog):
    plain = [social(1), nx.disjoint_union(social(2), nx.complete_graph(12))]
    expected = [node.score for node in rwt.explain(*plain).only_in_second]
    matrices = [*map(nx.to_numpy_array, plain)]
    with caplog.at_level("INFO", "rwt"):
        for pair in matrices, (plain[0], matrices[1]):
            scores = [node.score for node in rwt.explain(*pair).only_in_second]
            assert len(scores) >= 12
            assert scores == pytest.approx(expected, abs=1e-3)
    assert "weights, so that layer is left out" in caplog.text


@pytest.mark.timeout(60)
def test_equal_nodes_by_the_hundred_thousand_cost_no_square_and_threads_change_nothing():
    star = np.c_[np.zeros(100_000, int), np.arange(1, 100_001)]
    one, three = (rwt.explain(star, star[:10_000], threads=count) for count in (1, 3))
    assert one == three
    assert len(one.groups_in_first[0].ids) >= 100_000


@pytest.mark.parametrize("other", [nx.empty_graph(0), nx.empty_graph(2), np.zeros((2, 2))])
def test_a_graph_without_edges_can_be_explained(other):
    assert rwt.explain(other, social(1)).statistics["edges"] == (0, social(1).number_of_edges())


def test_hubs_of_random_trees_raise_no_alarm_but_a_planted_fan_of_leaves_does():
    for seed in 101, 104, 105, 106:  # in each pair, one tree has a hub unlike any of the other's
        trees = (nx.barabasi_albert_graph(1_000, 1, seed + more) for more in (0, 50))
        assert not [*rwt.explain(*trees).rows()]
    fan = np.c_[np.full(300, 1_999), np.arange(2_000, 2_300)]
    why = rwt.explain(EDGES, np.vstack([EDGES, fan]))
    assert set(fan[:, 1]) <= set(why.groups_in_second[0].ids)
