"""What the verdicts promise: the default method's, and the profile's."""

from itertools import combinations

import networkx as nx
import numpy as np
import pytest

import rwt
from benchmarks import models, shapes
from benchmarks.sharding import sharded_signature
from rwt.options import WalkOptions


def edges_of(graph):
    return np.array(nx.convert_node_labels_to_integers(graph).edges)


def relabelled(edges, count):
    random = np.random.default_rng(0)
    return [rwt.load_graph(random.permutation(edges.max() + 1)[edges]) for _ in range(count)]


def seeded_signatures(graphs, **options):
    return [rwt.signature(graph, seed=seed, **options) for seed, graph in enumerate(graphs)]


def relabelled_signatures(edges, count, **options):
    return seeded_signatures(relabelled(edges, count), **options)


def results_between(signatures):
    return [rwt.compare(a, b) for a, b in combinations(signatures, 2)]


def assert_noise_is_honest(results):
    noise, score = np.mean([(result.noise, result.score) for result in results], axis=0)
    is_rounding = max(noise, score) < 1e-3 * results[0].alpha
    assert is_rounding or 0.5 < noise / score < 2


both_methods = pytest.mark.parametrize("method", ["flow", "profile"])


FAMILIES = {
    "path": nx.path_graph,
    "sparse": lambda n: nx.gnm_random_graph(n, n // 2 + 1, seed=n),
    "heavy-tailed": lambda n: nx.barabasi_albert_graph(n, 3, seed=n),
    "small world": lambda n: nx.watts_strogatz_graph(n, min(10, n - 1), 0.1, seed=n),
    "clique": lambda n: nx.complete_graph(min(n, 400)),
}


@pytest.mark.parametrize("nodes", [5, 8, 30, 300, pytest.param(5_000, marks=pytest.mark.slow)])
@both_methods
def test_a_relabelled_copy_under_another_seed_is_similar(nodes, method):
    verdicts = []
    for family in FAMILIES.values():
        results = results_between(relabelled_signatures(edges_of(family(nodes)), 12, method=method))
        assert_noise_is_honest(results)
        verdicts += [result.similar for result in results]
    assert np.mean(verdicts) >= 0.99


@pytest.mark.slow
@pytest.mark.parametrize("shape", shapes.SHAPES)
def test_noise_is_honest_where_one_run_is_enough(shape):
    graphs = relabelled(shapes.SHAPES[shape](1_100_000), 8)
    for method in ("flow", "profile"):
        signatures = seeded_signatures(graphs, method=method)
        results = results_between(signatures)
        assert min(signature.runs for signature in signatures) == 1, method
        assert_noise_is_honest(results)
        assert all(result.similar for result in results), method


@pytest.mark.parametrize("nodes", [100, 3_000])
def test_noise_is_honest_for_the_papers_single_run(nodes):
    edges = edges_of(nx.gnm_random_graph(nodes, 4 * nodes, seed=0))
    assert_noise_is_honest(results_between(relabelled_signatures(edges, 20, method="paper")))


@pytest.mark.parametrize(
    ("side", "method"),
    [(10, "flow"), (20, "flow"), (30, "flow"), (100, "flow"), (30, "profile"), (100, "profile")],
)
def test_regular_graphs_of_one_degree_differ(side, method):
    nodes = side * side
    random_regular = rwt.signature(nx.random_regular_graph(4, nodes, seed=0), method=method)
    for other in (
        nx.grid_2d_graph(side, side, periodic=True),
        nx.grid_2d_graph(side, side),
        nx.watts_strogatz_graph(nodes, 4, 0),
        nx.caveman_graph(nodes // 5, 5),
    ):
        result = rwt.compare(random_regular, other)
        assert result.score > result.alpha


@both_methods
def test_a_few_more_edges_across_the_papers_step_change_little(method):
    a, b = (nx.gnm_random_graph(20_000, edges, seed=0) for edges in (78_500, 79_000))
    assert rwt.compare(a, b, method=method).similar


@both_methods
def test_a_clustered_network_survives_losing_a_few_edges_but_not_a_shuffle(method):
    graph = nx.relaxed_caveman_graph(300, 12, 0.1, seed=0)
    graph.add_edges_from(nx.barabasi_albert_graph(6_000, 1, seed=0).edges)
    original, edges = rwt.signature(graph, method=method), edges_of(graph)
    kept = np.random.default_rng(0).random(len(edges)) > 0.01
    assert rwt.compare(original, edges[kept]).similar
    shuffled = nx.configuration_model([degree for _, degree in graph.degree], seed=0)
    assert not rwt.compare(original, shuffled).similar


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        ("Barabási-Albert", "Holme-Kim 0.9", "the second has more triangles (clustering about 0.4"),
        ("10 blocks", "uniform", "the first has stronger communities (modularity about 0."),
        ("uniform", "2 blocks", "the second has stronger communities"),
        ("uniform", "bipartite", "the second is more two-sided"),
        ("Barabási-Albert", "uniform", "the first has more hubs"),
    ],
)
def test_the_reason_says_what_differs_and_which_way(first, second, words):
    result = rwt.compare(*(models.MODELS[name](2_000, 8, 0) for name in (first, second)))
    assert not result.similar
    assert words in result.reason
    assert list(result.aspects) == ["termination", "hubs", "triangles", "communities", "sides"]
    assert sum(result.aspects.values()) == pytest.approx(result.score)


@pytest.mark.parametrize("hubs", [2, 4, 16])
@pytest.mark.parametrize("shared", [False, True])
def test_a_few_hubs_that_hold_all_the_edges_get_runs_enough(hubs, shared):
    leaves = np.arange(hubs, 2_000 + hubs)
    pairs = [np.column_stack([(leaves + at) % hubs, leaves]) for at in range(1 + shared)]
    signatures = relabelled_signatures(np.vstack(pairs), 12)
    assert all(results_between(signatures))
    graph = rwt.load_graph(np.vstack(pairs))
    assert sharded_signature(graph, WalkOptions(), 2) == rwt.signature(graph)


def test_two_sides_are_no_communities():
    result = rwt.compare(*(models.MODELS[name](2_000, 8, 0) for name in ("uniform", "bipartite")))
    assert result.aspects["sides"] > 0.8 * result.score
    assert "communities" not in result.reason


def test_more_iterations_change_no_score():
    pair = [models.MODELS[name](3_000, 4, 0) for name in ("uniform", "2 blocks")]
    scores = [rwt.compare(*pair, iterations=count).score for count in (3, 10, 20, 60)]
    assert scores[1:] == [scores[1]] * 3
    assert scores[0] == pytest.approx(scores[1], rel=0.02)


@pytest.mark.slow
def test_large_graphs_part_by_their_model_and_not_by_their_size():
    kinds = [
        models.uniform,
        models.bipartite,
        *(models.blocks(k, 0.2 / k**0.5) for k in (2, 4, 10)),
    ]
    small, large = (
        [rwt.signature(make(nodes, 6, 0)) for make in kinds] for nodes in (3_000, 200_000)
    )
    assert not any(results_between(large))
    assert all(rwt.compare(*pair, size_filter=False) for pair in zip(small, large, strict=True))


def test_draws_from_one_model_are_similar_and_from_two_are_not():
    verdicts = {True: [], False: []}
    drawn = [(name, seed) for name in models.MODELS for seed in range(3)]
    signatures = {key: rwt.signature(models.MODELS[key[0]](600, 6, 100 + key[1])) for key in drawn}
    for a, b in combinations(drawn, 2):
        verdicts[a[0] == b[0]].append(rwt.compare(signatures[a], signatures[b]).similar)
    assert np.mean(verdicts[True]) >= 0.97
    assert np.mean(verdicts[False]) <= 0.03


def test_a_star_is_no_path_even_at_five_nodes():
    assert not rwt.compare(nx.star_graph(4), nx.path_graph(5)).similar


def test_alpha_follows_the_smaller_graphs_connected_nodes():
    ring = nx.cycle_graph(900)
    ring.add_nodes_from(range(5_000))
    assert rwt.compare(ring, nx.cycle_graph(2_000)).alpha == pytest.approx(0.77)
    assert rwt.compare(ring, nx.cycle_graph(9)).alpha == 1.5
    assert rwt.compare(ring, ring, alpha=0.2).alpha == 0.2


def test_rings_with_different_skips_differ_and_their_renumberings_do_not():
    rings = [
        edges_of(nx.circulant_graph(41, [1, skip])) for skip in (2, 3, 4, 5, 6, 9, 11, 12, 13, 16)
    ]
    copies = [relabelled_signatures(edges, 2) for edges in rings]
    assert max(rwt.compare(*pair).score for pair in copies) < 1e-5
    assert min(rwt.compare(a[0], b[0]).score for a, b in combinations(copies, 2)) > 1e-2
