"""The default method's promises."""

from itertools import combinations

import networkx as nx
import numpy as np
import pytest

import rwt
from benchmarks import shapes


def edges_of(graph):
    return np.array(nx.convert_node_labels_to_integers(graph).edges)


def relabelled_signatures(edges, count, **options):
    random = np.random.default_rng(0)
    return [
        rwt.signature(random.permutation(edges.max() + 1)[edges], seed=seed, **options)
        for seed in range(count)
    ]


def results_between(signatures):
    return [rwt.compare(a, b) for a, b in combinations(signatures, 2)]


def assert_noise_is_honest(results):
    ratio = np.mean([result.noise for result in results]) / np.mean([r.score for r in results])
    assert 0.5 < ratio < 2


FAMILIES = {
    "path": nx.path_graph,
    "sparse": lambda n: nx.gnm_random_graph(n, n // 2 + 1, seed=n),
    "heavy-tailed": lambda n: nx.barabasi_albert_graph(n, 3, seed=n),
    "small world": lambda n: nx.watts_strogatz_graph(n, min(10, n - 1), 0.1, seed=n),
    "clique": lambda n: nx.complete_graph(min(n, 400)),
}


@pytest.mark.parametrize("nodes", [5, 8, 30, 300, pytest.param(5_000, marks=pytest.mark.slow)])
def test_a_relabelled_copy_under_another_seed_is_similar(nodes):
    verdicts = []
    for family in FAMILIES.values():
        results = results_between(relabelled_signatures(edges_of(family(nodes)), 12))
        assert_noise_is_honest(results)
        verdicts += [result.similar for result in results]
    assert np.mean(verdicts) >= 0.99


@pytest.mark.slow
@pytest.mark.parametrize("shape", shapes.SHAPES)
def test_noise_is_honest_where_one_run_is_enough(shape):
    signatures = relabelled_signatures(shapes.SHAPES[shape](1_100_000), 8)
    results = results_between(signatures)
    assert min(signature.runs for signature in signatures) == 1
    assert_noise_is_honest(results)
    assert all(result.similar for result in results)


@pytest.mark.parametrize("nodes", [100, 3_000])
def test_noise_is_honest_for_the_papers_single_run(nodes):
    edges = edges_of(nx.gnm_random_graph(nodes, 4 * nodes, seed=0))
    assert_noise_is_honest(results_between(relabelled_signatures(edges, 20, method="paper")))


@pytest.mark.parametrize("side", [30, 100])
def test_regular_graphs_of_one_degree_differ(side):
    nodes = side * side
    random_regular = rwt.signature(nx.random_regular_graph(4, nodes, seed=0))
    for other in (
        nx.grid_2d_graph(side, side, periodic=True),
        nx.grid_2d_graph(side, side),
        nx.watts_strogatz_graph(nodes, 4, 0),
        nx.caveman_graph(nodes // 5, 5),
    ):
        assert rwt.compare(random_regular, other).score > 0.1


def test_a_few_more_edges_across_the_papers_step_change_little():
    a, b = (nx.gnm_random_graph(20_000, edges, seed=0) for edges in (78_500, 79_000))
    assert rwt.compare(a, b).similar


def test_a_clustered_network_survives_losing_a_few_edges_but_not_a_shuffle():
    graph = nx.relaxed_caveman_graph(300, 12, 0.1, seed=0)
    graph.add_edges_from(nx.barabasi_albert_graph(6_000, 1, seed=0).edges)
    original, edges = rwt.signature(graph), edges_of(graph)
    kept = np.random.default_rng(0).random(len(edges)) > 0.01
    assert rwt.compare(original, edges[kept]).similar
    shuffled = nx.configuration_model([degree for _, degree in graph.degree], seed=0)
    assert not rwt.compare(original, shuffled).similar
