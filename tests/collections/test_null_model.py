"""Shuffles that keep every degree, and `compare_groups(graph, null="degrees")`."""

import json
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from scipy.stats import chisquare

import rwt
from rwt.analysis.two_groups.shuffling import shuffles, swapped
from tests.commands import run_rwt


def as_networkx(graph):
    nodes = np.arange(graph.n_nodes).repeat(graph.degrees)
    arcs = zip(nodes, graph.neighbours, graph.weights, graph.directions, strict=True)
    return nx.DiGraph((a, b, {"weight": w}) for a, b, w, direction in arcs if direction & 1)


@pytest.mark.parametrize("seed", range(5))
def test_a_shuffle_keeps_arcs_in_out_and_mutual_and_all_weights(seed):
    random = np.random.default_rng(seed)
    graph = rwt.load_graph(random.random((40, 40)) * (random.random((40, 40)) < 0.25))
    shuffle = next(shuffles(graph, 1, seed))
    before, after = as_networkx(graph), as_networkx(shuffle)
    assert dict(before.in_degree) == dict(after.in_degree)
    assert dict(before.out_degree) == dict(after.out_degree)
    assert sorted(graph.weights) == sorted(shuffle.weights)
    assert len(before.edges & after.edges) < before.size() / 2
    again = rwt.load_graph(after)
    for name in ("offsets", "neighbours", "weights", "in_weights", "directions"):
        assert np.array_equal(getattr(again, name), getattr(shuffle, name))


def test_shuffles_are_even_over_the_graphs_with_those_degrees():
    ring = rwt.load_graph(nx.cycle_graph(6))
    counts = Counter(swapped(ring, 100, seed).neighbours.tobytes() for seed in range(1_400))
    assert len(counts) == 70 and chisquare(list(counts.values())).pvalue > 0.01


def test_one_swap_reroutes_two_edges():
    graph = rwt.load_graph(nx.gnm_random_graph(300, 900, seed=0))
    assert [rwt.diff(graph, swapped(graph, 999, 0, n)).edges_added for n in (0, 1, 5)] == [0, 2, 10]


def test_a_graph_with_triangles_is_more_than_its_degrees():
    graph = nx.powerlaw_cluster_graph(300, 3, 0.6, seed=0)
    result = rwt.compare_groups(graph, null="degrees", shuffles=19)
    assert result.p_value == 0.05 and "the graph has more triangles" in result.reason
    clustering = next(each for each in result.statistics if each.name == "clustering")
    assert clustering.value == pytest.approx(nx.average_clustering(graph))
    assert clustering.value > clustering.shuffled + 10 * clustering.deviation
    assert result == rwt.compare_groups(graph, null="degrees", shuffles=19, threads=1)
    assert result != rwt.compare_groups(graph, null="degrees", shuffles=19, seed=1)
    assert "assortativity" in result._repr_html_()


@pytest.mark.parametrize("form", [nx.Graph, nx.to_numpy_array])
def test_graphs_that_are_shuffles_get_even_p_values(form):
    graphs = [nx.barabasi_albert_graph(40, 2, seed=seed) for seed in range(50)]
    graphs = [form(nx.double_edge_swap(graph, 400, 9_999, seed=0)) for graph in graphs]
    found = [
        rwt.compare_groups(graph, null="degrees", shuffles=4, seed=seed, threads=1).p_value
        for seed, graph in enumerate(graphs)
    ]
    assert 0.5 < np.mean(found) < 0.7  # of 0.2, 0.4, 0.6, 0.8 and 1


def test_in_a_full_matrix_the_weights_are_shuffled():
    random = np.random.default_rng(0)
    signals = random.normal(size=(3, 80)).repeat(10, axis=0) + random.normal(size=(30, 80))
    assert rwt.compare_groups(np.corrcoef(signals), null="degrees", shuffles=19).p_value == 0.05


def test_the_command_takes_one_graph(tmp_path):
    for name in "ab":
        nx.write_edgelist(nx.karate_club_graph(), tmp_path / f"{name}.txt", data=False)
    command = "compare-groups", tmp_path / "a.txt", "--null", "degrees"
    assert "\ntriangles " in run_rwt(*command).stdout
    assert json.loads(run_rwt(*command, "--json").stdout)["statistics"][0]["value"] == 45
    assert "one graph" in run_rwt("compare-groups", tmp_path, "--null", "degrees").stderr
    assert run_rwt(*command, tmp_path / "b.txt").returncode == run_rwt(*command[:2]).returncode == 2
