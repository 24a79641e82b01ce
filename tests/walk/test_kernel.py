import random

import networkx as nx
import numpy as np
import pytest

import rwt
from rwt.options import WalkOptions
from rwt.walk.methods import METHODS
from rwt.walk.sampled.sizes import ALIVE
from rwt.walk.sampled.threads import walk
from tests.walk import oracle

GRAPHS = {
    "karate": nx.karate_club_graph(),
    "ring": nx.watts_strogatz_graph(40, 4, 0),
    "with isolated nodes": nx.gnm_random_graph(50, 45, seed=1),
    "clique": nx.complete_graph(12),
    "hub that wraps a counter": nx.wheel_graph(800),
}


@pytest.mark.parametrize("method", ["paper", "profile"])
@pytest.mark.parametrize("name", GRAPHS)
def test_the_kernel_agrees_with_the_pseudocode_in_mean_and_variance(name, method):
    graph = GRAPHS[name]
    runs = 40_000 // graph.number_of_edges() + 100
    plain = oracle.sample(graph, method, 6, runs, random.Random(0))
    fast = rwt.signature(graph, method=method, iterations=6, runs=20 * runs)
    assert fast.thresholds == pytest.approx(oracle.thresholds(graph, method))

    deviation = fast.spread * np.sqrt(fast.runs)
    # One run in all may show an event too rare for the normal approximation.
    allowed = 4.5 * deviation / np.sqrt(runs) + 1 / runs
    assert np.all(np.abs(fast.rates - plain.mean(axis=0)) <= allowed)
    assert deviation.sum() == pytest.approx(plain.std(axis=0).sum(), rel=0.2)


@pytest.mark.parametrize(
    ("graph", "threshold", "rates"),
    [
        # The leaves are sinks, so the hub's walkers die; the leaves' follow an iteration later.
        (nx.star_graph(5), 1, [0.5, 1, 1]),
        (nx.star_graph(100_000), 1, [0.5, 1, 1]),
        (nx.complete_graph(5), 4, [1, 1, 1]),
        # Two walkers change places for ever.
        (nx.path_graph(2), 0, [0, 0, 0]),
        # Of 8 walkers, the 2 of the lone edge die at once.
        (nx.Graph([(0, 1), (1, 2), (2, 0), (3, 4)]), 1, [0.25]),
    ],
)
def test_certain_outcomes_match_the_rates_worked_out_by_hand(graph, threshold, rates):
    found = rwt.signature(graph, method="paper", threshold=threshold, iterations=len(rates))
    assert found.rates.tolist() == [rates]


def test_chance_outcomes_match_the_rates_worked_out_by_hand():
    # On a path of three, the middle's 2 walkers go to one end half of the time, which makes the
    # other a sink. Of the 4 walkers, the middle's next 2 then each die half of the time.
    found = rwt.signature(nx.path_graph(3), method="paper", threshold=0, iterations=2, runs=50_000)
    assert found.rates[0] == pytest.approx([0, 1 / 8], abs=0.004)
    assert found.sinks[0] == pytest.approx([0, 1 / 6], abs=0.004)


def test_the_survivors_of_a_star_all_stand_on_its_hub():
    found = rwt.signature(nx.star_graph(700), method="paper", iterations=2)
    assert found.walker_degree.tolist() == [[700, 0]]
    assert found.crowding.tolist() == [[1, 0]]


def test_no_walker_is_lost_where_counters_wrap_many_times():
    graph = rwt.load_graph(nx.complete_bipartite_graph(3, 90_000))
    plan = METHODS["paper"].plan(graph, WalkOptions(method="paper", threshold=0, iterations=1))
    for threads in (1, 2):
        tallies = walk(graph, plan, threads, lambda *_: None)
        assert tallies[:, 0, 0, ALIVE].tolist() == [540_000, 540_000]


def test_a_hub_of_millions_of_leaves_gets_all_their_walkers():
    leaves = np.arange(1, 5_250_000)
    found = rwt.signature(np.stack([0 * leaves, leaves], axis=1), method="paper", iterations=2)
    assert found.rates.tolist() == [[0.5, 1]]
    assert found.walker_degree[0, 0] == len(leaves)


@pytest.mark.parametrize("method", ["flow", "profile"])
def test_isolated_nodes_change_no_rate(method):
    graph = nx.relabel_nodes(nx.karate_club_graph(), lambda node: 3 * node)
    before = rwt.signature(graph, method=method)
    graph.add_nodes_from(range(200))
    after = rwt.signature(graph, method=method)
    assert after.n_nodes == 200
    assert np.array_equal(before.rates, after.rates)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("nodes", [0, 1, 5])
def test_a_graph_without_edges_has_no_walker_left(nodes, method):
    found = rwt.signature(nx.empty_graph(nodes), method=method)
    assert np.all(found.rates == 1)
    result = rwt.compare(found, found)
    assert (result.score, result.noise, result.similar) == (0, 0, True)


def test_the_papers_threshold_is_the_degree_at_a_quantile():
    graph = nx.barabasi_albert_graph(100, 3, seed=0)
    degrees = sorted(degree for _, degree in graph.degree)
    for quantile, position in [(None, 20), (0, 0), (0.57, 57), (1, 99)]:
        found = rwt.signature(graph, method="paper", quantile=quantile)
        assert found.thresholds.tolist() == [degrees[position]]
