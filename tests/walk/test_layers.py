"""Weights, direction and labels count."""

import logging
from itertools import product

import networkx as nx
import numpy as np
import pytest

import rwt
from benchmarks import models
from rwt.options import LAYER_OPTIONS
from tests.walk.support import layered

KARATE = nx.karate_club_graph()


def correlations(groups, seed, nodes=90):
    random = np.random.default_rng(seed)
    shared = random.normal(size=(groups, 200))[np.arange(nodes) % groups]
    return np.corrcoef(shared + random.normal(size=shared.shape))


def test_correlation_matrices_differ_by_their_groups():
    result = rwt.compare(correlations(2, 0), correlations(15, 1))
    assert not result.similar
    assert result.aspects["weights"] == pytest.approx(result.score)
    assert result.reason.endswith("their weights differ")
    assert rwt.compare(correlations(5, 0), correlations(5, 1)).similar


@pytest.mark.parametrize("factor", [1e-300, 1e-7, 3, 1e12, 1e300])
def test_the_unit_of_the_weights_changes_nothing_but_rounding(factor):
    matrix = nx.to_numpy_array(nx.les_miserables_graph())
    assert rwt.compare(matrix, factor * matrix).score < 0.002


@pytest.mark.parametrize("seed", range(6))
def test_weights_of_any_span_give_a_valid_signature(seed):
    random, edges = np.random.default_rng(seed), models.uniform(200, 4, seed)
    span = [7.5, 150, 308][seed % 3]
    weights = 10 ** random.uniform(-span, span, len(edges)) * random.choice(
        [-1, 0, 1, 1], len(edges)
    )
    rows = [(*ends, w) for ends, w in zip(edges.tolist(), weights.tolist(), strict=True)]
    found = rwt.signature(rows, columns=(0, 1), weights=2)
    assert "weights" in found.layers
    assert rwt.Signature.from_dict(found.to_dict()) == found
    assert rwt.compare(found, found).score == 0


def test_a_tree_differs_from_its_reverse():
    tree = nx.bfs_tree(nx.balanced_tree(2, 5), 0)
    result = rwt.compare(tree, tree.reverse())
    assert not result.similar
    assert "the first has more nodes with few arcs out" in result.reason
    assert rwt.compare(tree, tree.reverse(), directed=False).score == 0


def test_a_random_digraph_differs_from_an_acyclic_one_on_the_same_edges():
    acyclic = models.uniform(300, 8, 0)
    flips = np.random.default_rng(0).random((2, len(acyclic), 1)) < 0.5
    random, other = np.where(flips, acyclic, acyclic[:, ::-1])
    assert not rwt.compare(acyclic, random, directed=True).similar
    assert rwt.compare(other, random, directed=True).similar


def test_a_layer_that_one_graph_lacks_is_left_out_and_named():
    result = rwt.compare(list(KARATE.edges), KARATE)
    assert (result.similar, result.score, result.left_out) == (True, 0, ["weights"])
    assert result.reason.endswith("weights were left out")
    assert "weights" not in result.aspects


def test_labels_count_when_they_are_named():
    ring, marked = (
        nx.cycle_graph(6),
        [
            rwt.signature(nx.cycle_graph(6), labels=list(s))
            for s in ("CCCCCN", "NCCCCC", "CCCCCC", "OOOOOO")
        ],
    )
    scores = [rwt.compare(marked[0], other).score for other in marked[1:]]
    assert scores[0] == 0 < scores[1] < scores[2]
    assert not rwt.compare(marked[2], marked[3]).similar
    assert rwt.signature(ring).layers == {}


def test_the_label_of_an_isolated_node_counts():
    salt = nx.disjoint_union(nx.path_graph(3), nx.empty_graph(1))
    a, b = (rwt.signature(salt, labels=["C", "C", "O", ion]) for ion in ("Na", "K"))
    assert rwt.compare(a, b).score > 0


@pytest.mark.parametrize("method", ["paper", "profile", "expected"])
def test_the_other_methods_say_what_they_ignore(method, caplog):
    with caplog.at_level(logging.WARNING):
        found = rwt.signature(KARATE.to_directed().edge_subgraph(KARATE.edges), method=method)
        rwt.Collection.build([KARATE] * 3, method=method)
    assert [message.split(";")[0] for message in caplog.messages] == [
        f"Method {method} ignores the graph's weights and direction",
        f"Method {method} ignores the graph's weights",
    ]
    assert rwt.Signature.from_dict(found.to_dict()).ignored == ("weights", "direction")
    assert rwt.compare(found, found).left_out == ["weights", "direction"]


@pytest.fixture(scope="module")
def mixed():
    """Forty graphs, with every choice of layers."""
    graphs = []
    for seed, kept in enumerate(list(product([False, True], repeat=3)) * 5):
        whole = layered(models.uniform(20 + seed, 4, seed), seed)
        off = {name: False for name, keep in zip(LAYER_OPTIONS, kept, strict=True) if not keep}
        graphs.append(rwt.load_graph(whole, **off))
    return rwt.Collection.build(graphs)


def test_a_collection_scores_each_pair_on_the_layers_that_both_have(mixed):
    wanted = np.array([[rwt.compare(a, b).score for b in mixed.values()] for a in mixed.values()])
    assert mixed.matrix() == pytest.approx(wanted, abs=1e-12)
    for name, row in zip(mixed.names[:8], wanted, strict=False):
        assert [match.score for match in mixed.search(name, top=5)] == pytest.approx(
            np.sort(row)[:5]
        )
    np.fill_diagonal(wanted, np.inf)
    assert mixed.neighbours(3).scores == pytest.approx(np.sort(wanted)[:, :3], abs=1e-12)


def test_labelled_graphs_without_edges_are_scored_in_a_collection_as_in_a_pair(mixed):
    bare = [rwt.signature(nx.empty_graph(len(names)), labels=list(names)) for names in ("", "aab")]
    signatures = [bare[0], *mixed.values(), bare[1]]
    library = rwt.Collection.build(signatures)
    wanted = np.array([[rwt.compare(a, b).score for b in signatures] for a in bare])
    assert library.matrix()[[0, -1]] == pytest.approx(wanted, abs=1e-12)
    assert library.points.scores(library.points, len(library) - 1) == pytest.approx(wanted[1])


def test_a_collection_keeps_its_layers_and_gives_them_as_features(mixed, tmp_path):
    mixed.save(tmp_path / "mixed.rwtc")
    assert rwt.Collection.load(tmp_path / "mixed.rwtc") == mixed
    assert mixed.layers == ["weights", "direction", "labels"]
    transformer = rwt.RWTTransformer("flow")
    features = transformer.fit_transform(mixed)
    assert np.array_equal(features, mixed.features())
    columns = dict(zip(transformer.get_feature_names_out(), features.T, strict=True))
    for row, signature in enumerate(mixed.values()):
        layers = signature.layers
        weighted = layers.get("weights", signature.plain)
        against = layers["direction"][1] if "direction" in layers else signature.plain
        names = "lean_mean", "weights_lean_mean", "direction_rates_2_1_mean"
        assert [columns[name][row] for name in names] == pytest.approx(
            [signature.lean.mean(), weighted["lean"].mean(), against["rates"][0].mean()]
        )
        first_round = sum(columns[f"labels_counts_1_{bucket}"][row] for bucket in range(1, 257))
        assert first_round == signature.n_nodes * ("labels" in layers)
