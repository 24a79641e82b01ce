import networkx as nx
import numpy as np
import pytest

import rwt
from tests.nodes.support import LAYERS, layered, shuffled, social

SYMMETRIC = {
    "grid": nx.grid_2d_graph(10, 13),
    "square": nx.grid_2d_graph(12, 12),
    "honeycomb": nx.hexagonal_lattice_graph(8, 9),
    "caves": nx.connected_caveman_graph(20, 6),
    "ring": nx.cycle_graph(200),
    "tree": nx.balanced_tree(3, 5),
    "star": nx.star_graph(1_200),
    "clique": nx.complete_graph(80),
    "many paths": nx.disjoint_union_all([nx.path_graph(3)] * 100 + [nx.path_graph(4)] * 14),
    "one edge": nx.path_graph(2),
}


def share_right(found, ids):
    return np.mean([found.pairs.get(node) == partner for node, partner in ids.items()])


@pytest.mark.parametrize("seed", range(4))
def test_a_noisy_copy_is_matched_one_to_one_and_sure_pairs_are_right(seed):
    copy, ids = shuffled(social(seed), seed, lost=0.1)
    found = rwt.match(social(seed), copy)
    assert found.trusted
    assert share_right(found, ids) >= 0.95
    assert len(set(found.pairs.values())) == len(found.pairs) == len(found.first)
    sure = {node: ids[node] for node, chance in found.confidence.items() if chance >= 0.9}
    assert len(sure) > 150
    assert share_right(found, sure) >= 0.99


@pytest.mark.parametrize("name", SYMMETRIC)
def test_a_symmetric_graph_keeps_every_edge_but_no_twin_is_sure(name):
    graph = nx.convert_node_labels_to_integers(SYMMETRIC[name])
    copy = shuffled(graph, 1)[0]
    found = rwt.match(graph, copy)
    assert (found.trusted, found.edges_kept) == (True, 1)
    assert nx.utils.edges_equal(nx.relabel_nodes(graph, found.pairs).edges, copy.edges)
    assert sum(chance > 0.5 for chance in found.confidences) <= 1  # a root or a centre


@pytest.mark.parametrize(
    "model",
    [
        social,
        lambda seed: nx.random_geometric_graph(300, 0.12, seed=seed),
        lambda seed: nx.gnp_random_graph(60, 0.5, seed),
        lambda seed: nx.barabasi_albert_graph(300, 1, seed),
    ],
)
def test_two_draws_of_a_model_are_not_trusted(model):
    found = rwt.match(model(1), model(2))
    assert not found.trusted
    assert max(found.confidences) < 0.5


def test_nodes_with_no_partner_are_mostly_left_out_whichever_graph_is_first():
    graphs = [social(1), social(1)]
    for seed, (graph, count) in enumerate(zip(graphs, (20, 40), strict=True)):
        ends = np.random.default_rng(seed).integers(300, size=(count, 6)).tolist()
        graph.add_edges_from((300 + new, old) for new in range(count) for old in ends[new])
    for found in rwt.match(*graphs), rwt.match(*graphs[::-1]):
        assert share_right(found, {node: node for node in range(300)}) >= 0.98
        assert sum(node >= 300 for node in found.pairs) <= 3


def test_seeds_match_a_graph_whose_nodes_all_look_alike():
    graph = nx.random_regular_graph(8, 600, 1)
    first, (second, ids) = shuffled(graph, 0, 0.15), shuffled(graph, 1, 0.15)
    truth = {first[1][node]: ids[node] for node in graph}
    seeds = dict([*truth.items()][:60])
    assert not rwt.match(first[0], second).trusted
    found = rwt.match(first[0], second, seeds=seeds)
    assert share_right(found, truth) >= 0.98
    assert {found.confidence[node] for node in seeds} == {1}


@pytest.mark.parametrize("layer", LAYERS)
def test_each_layer_tells_apart_the_nodes_of_a_symmetric_graph(layer):
    graph = layered(nx.circular_ladder_graph(60), 1)
    copy, ids = shuffled(graph, 1)
    options = dict.fromkeys(LAYERS, False) | {layer: LAYERS[layer]}
    assert share_right(rwt.match(graph, copy, **options), ids) >= 0.98


def test_nodes_whose_neighbours_are_all_hubs_find_their_partners():
    graph = nx.bipartite.random_graph(20, 2_000, 0.3, seed=1)
    assert rwt.match(graph, shuffled(graph, 1, 0.05)[0]).edges_kept > 0.8


def test_one_seed_fixes_a_ring():
    found = rwt.match(nx.cycle_graph(200), nx.cycle_graph(200), seeds={150: 7})
    assert (found.pairs[150], found.pairs[50], found.edges_kept) == (7, 107, 1)


def test_noisy_weights_match_a_complete_graph():
    random = np.random.default_rng(0)
    first, order = random.lognormal(0, 1, (80, 80)), random.permutation(80)
    second = (first * random.lognormal(0, 0.5, (80, 80)))[order][:, order]
    assert share_right(rwt.match(first, second), dict(zip(order, range(80), strict=True))) == 1


def test_threads_change_nothing_and_progress_reaches_its_end():
    graph, steps = social(1, 700), []
    copy = shuffled(graph, 1, 0.2)[0]
    one = rwt.match(graph, copy, threads=1, progress=lambda *step: steps.append(step))
    assert one == rwt.match(graph, copy, threads=3)
    assert steps == [(done, len(steps)) for done in range(1, len(steps) + 1)]


@pytest.mark.parametrize("other", [nx.empty_graph(0), nx.empty_graph(1), np.zeros((2, 2))])
def test_a_graph_without_edges_is_not_trusted(other):
    assert not rwt.match(other, nx.path_graph(4)).trusted
    assert not rwt.match(other, other).trusted


@pytest.mark.parametrize(
    ("seeds", "cause"),
    [({0: 9}, "second graph has no node '9'"), ([(0, 1), (2, 1)], "two different"), ([1], "pairs")],
)
def test_bad_seeds_are_refused(seeds, cause):
    with pytest.raises(rwt.OptionError, match=cause):
        rwt.match(nx.path_graph(4), nx.path_graph(4), seeds=seeds)
