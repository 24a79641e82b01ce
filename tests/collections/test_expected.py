import networkx as nx
import numpy as np
import pytest
from scipy.special import expit

import rwt
from rwt.local import LocalBackend
from rwt.options import WalkOptions
from tests.collections.support import families, small_graphs

OPTIONS = WalkOptions(method="expected")
ODD_GRAPHS = [nx.empty_graph(3), nx.path_graph(2), nx.star_graph(5_000), nx.complete_graph(60)]


def expected_signatures(graphs, options):
    return list(LocalBackend(threads=2).signatures(graphs, options))


def plain_curves(graph, threshold):
    adjacency = nx.to_numpy_array(graph.subgraph(node for node in graph if graph.degree[node]))
    walkers = degrees = adjacency.sum(axis=1)
    living = np.clip(degrees - threshold, 0, 1)
    for _ in range(OPTIONS.iterations):
        arrivals = adjacency @ (walkers / degrees)
        before, walkers = walkers.sum(), living * arrivals
        shares = walkers / max(walkers.sum(), 1e-300)
        rate = 1 - walkers.sum() / before if before else 1
        yield rate, 1 - living.mean(), shares @ degrees, shares @ shares
        living = living * expit(3.4 * (np.sqrt(arrivals) - np.sqrt(threshold + 0.5)))


@pytest.mark.parametrize("graph", [*small_graphs(6), nx.karate_club_graph().copy()])
def test_the_kernel_follows_the_plain_formulas(graph):
    graph = nx.Graph(list(graph.edges))
    signature = rwt.signature(graph, method="expected")
    for curve, threshold in enumerate(signature.thresholds):
        rates, sinks, degree, crowding = np.array(list(plain_curves(graph, threshold))).T
        assert signature.rates[curve] == pytest.approx(rates, abs=1e-4)
        assert signature.sinks[curve] == pytest.approx(sinks, abs=1e-4)
        some_left = rates < 0.9999
        assert signature.walker_degree[curve, some_left] == pytest.approx(degree[some_left], 1e-2)
        assert signature.crowding[curve, some_left] == pytest.approx(crowding[some_left], 1e-2)


def test_a_signature_is_the_same_bit_for_bit_whatever_it_is_walked_with():
    graphs = [rwt.load_graph(graph) for graph in small_graphs(30) + ODD_GRAPHS]
    alone = [expected_signatures([graph], OPTIONS)[0] for graph in graphs]
    assert expected_signatures(graphs, OPTIONS) == alone
    assert expected_signatures(graphs[::-1], OPTIONS) == alone[::-1]
    assert expected_signatures([], OPTIONS) == []


@pytest.mark.parametrize("graph", ODD_GRAPHS)
def test_extreme_graphs_give_a_valid_signature_after_any_number_of_iterations(graph):
    signature = rwt.signature(graph, method="expected", iterations=1_000)
    assert rwt.Signature.from_dict(signature.to_dict()) == signature
    assert signature.runs == 0
    assert not signature.spread.any()


def test_a_graph_without_edges_has_the_curves_that_sampling_gives():
    sampled, expected = (
        rwt.signature(nx.empty_graph(3), method=m) for m in ("profile", "expected")
    )
    assert np.array_equal(expected.rates, sampled.rates)
    assert np.array_equal(expected.sinks, sampled.sinks)


@pytest.mark.parametrize("name", ["er0", "ba0"])
def test_the_curves_are_near_the_sampled_ones(name):
    graph = families(each=1)[name]
    sampled, expected = (rwt.signature(graph, method=m) for m in ("profile", "expected"))
    assert expected.rates == pytest.approx(sampled.rates, abs=0.03)
    assert expected.sinks == pytest.approx(sampled.sinks, abs=0.05)
    assert expected.walker_degree[:, :2] == pytest.approx(sampled.walker_degree[:, :2], rel=0.03)


def test_neither_node_names_nor_isolated_nodes_change_the_rates():
    graph = nx.barabasi_albert_graph(80, 3, seed=1)
    other = nx.relabel_nodes(graph, {node: (node * 37) % 80 for node in graph})
    other.add_nodes_from(range(100, 120))
    assert rwt.compare(graph, other, method="expected").score < 1e-6
