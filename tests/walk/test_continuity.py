"""A small edit makes a small change in the score, and what is declared always counts."""

import networkx as nx
import numpy as np
import pytest

import rwt
from benchmarks import models
from tests.walk.support import layered
from tests.walk.test_layers import correlations

TRIANGLES = nx.to_numpy_array(nx.powerlaw_cluster_graph(500, 4, 0.5, seed=0))


def edited(matrix, value, both_ways=False, entry=900):
    (row, column), matrix = np.argwhere(matrix - np.diag(matrix.diagonal()))[entry], matrix.copy()
    matrix[row, column] = value
    matrix[column, row] = value if both_ways else matrix[column, row]
    return matrix


def varied(matrix, seed=0):
    upper = np.triu(matrix * np.random.default_rng(seed).lognormal(0, 1, matrix.shape))
    return upper + upper.T


def test_a_full_matrix_differs_from_its_transpose():
    trade = np.random.default_rng(0).uniform(1, 2, (40, 40))
    trade[:, :3] *= 30
    result = rwt.compare(trade, trade.T)
    assert not result.similar
    assert result.aspects["direction"] == pytest.approx(result.score)


def test_mutual_arcs_differ_from_acyclic_ones_as_much_as_nearly_mutual_ones_do():
    acyclic = models.uniform(300, 8, 0)
    mutual = np.vstack([acyclic, acyclic[:, ::-1]])
    whole, less_one = (rwt.compare(m, acyclic, directed=True) for m in (mutual, mutual[:-1]))
    assert whole.score == pytest.approx(less_one.score, abs=0.05)
    assert whole.score > 3 * whole.alpha


def test_equal_weights_are_a_layer_that_costs_no_walk():
    ones = rwt.signature(TRIANGLES)
    assert (list(ones.layers), list(ones.walks())) == (["weights", "direction"], ["plain"])
    for other in varied(TRIANGLES), edited(TRIANGLES, 900, both_ways=True):
        result = rwt.compare(ones, other)
        assert not result.similar
        nearly = rwt.compare(edited(TRIANGLES, 1.001, both_ways=True), other)
        assert nearly.score == pytest.approx(result.score, abs=0.02)


def test_a_search_among_equal_weights_sees_the_querys_varied_ones():
    library = rwt.Collection.build(
        {"ones": TRIANGLES, "other": nx.to_numpy_array(nx.path_graph(9))}
    )
    query = rwt.signature(varied(TRIANGLES))
    wanted = sorted(rwt.compare(query, each).score for each in library.values())
    assert [match.score for match in library.search(query)] == wanted
    assert library.neighbours(queries=[query]).scores[0] == pytest.approx(wanted)


def test_positive_weights_differ_from_negative_ones():
    assert not rwt.compare(TRIANGLES, -TRIANGLES).similar


@pytest.mark.parametrize("groups", [2, 15])
def test_a_zeroed_correlation_changes_no_verdict(groups):
    pair = correlations(2, 0), correlations(groups, 1)
    whole, zeroed = rwt.compare(*pair), rwt.compare(*(edited(each, 0) for each in pair))
    assert whole.similar == zeroed.similar == (groups == 2)
    assert zeroed.score == pytest.approx(whole.score, abs=0.05)


@pytest.mark.parametrize("nudge", [1e-9, 0.01])
def test_opposite_arcs_that_cancel_are_no_cliff(nudge):
    trade = np.random.default_rng(0).uniform(1, 9, (40, 40))
    net = trade - trade.T
    assert rwt.compare(net, edited(net, net[net != 0][900] + nudge)).score < 0.05


def test_weights_of_zero_differ_from_equal_ones():
    ones, zeros = ([(*edge, w) for edge in nx.karate_club_graph().edges] for w in (1, 0))
    assert not rwt.compare(ones, zeros, columns=(0, 1), weights=2).similar


def test_a_graph_may_have_more_names_of_labels_than_nodes():
    graph = nx.empty_graph(100_000)
    nx.add_path(graph, range(4))
    few = rwt.load_graph(graph, labels=list(range(100_000))).connected()
    assert rwt.signature(few) == rwt.signature(nx.path_graph(4), labels=list(range(4)))


def test_labels_follow_the_arcs():
    steps, chain = ["read", "parse", "write"], nx.DiGraph([(0, 1), (1, 2)])
    forth, back = (rwt.signature(chain, labels=labels) for labels in (steps, steps[::-1]))
    assert not rwt.compare(forth, back).similar
    assert rwt.compare(forth, back, directed=False).score == 0


def test_labels_that_differ_never_pass_for_each_other():
    iron, zinc = (rwt.signature(nx.cycle_graph(6), labels=[atom] * 6) for atom in ("Fe", "Zn"))
    assert not rwt.compare(iron, zinc).similar
    graph = rwt.load_graph(nx.cycle_graph(20_000))
    a, b = (rwt.signature(graph, labels=[f"{x}{at}" for at in range(20_000)]) for x in "ab")
    assert rwt.compare(a, b).reason.endswith("their labels differ")


def test_a_layer_that_agrees_softens_none_that_does_not():
    a, b = (layered(models.MODELS[name](300, 8, 0)) for name in ("uniform", "geometric"))
    plain = rwt.compare(a, b, weights=False, directed=False, labels=False).score
    assert rwt.compare(a, b).score >= plain


@pytest.mark.parametrize("off", [["weights"], ["directed"], ["labels"], ["weights", "directed"]])
def test_a_signature_without_a_layer_is_that_of_the_graph_without_it(off):
    graph, options = layered(models.uniform(200, 6, 0)), dict.fromkeys(off, False)
    stored = rwt.api.stored_or_source(rwt.signature(graph), options)
    assert stored == rwt.signature(graph, **options)


@pytest.mark.parametrize("seed", range(24))
def test_one_edit_moves_the_score_against_any_graph_by_a_small_share_of_alpha(seed):
    random = np.random.default_rng(seed)
    name = random.choice(["uniform", "Barabási-Albert", "geometric", "10 blocks", "regular"])
    nodes, degree = [(110, 50), (500, 10), (1_000, 6)][seed % 3]
    ones = nx.to_numpy_array(nx.Graph(models.MODELS[name](nodes, degree, seed).tolist()))
    starts = [ones, varied(ones, seed), varied(ones, seed) * (random.random(ones.shape) < 0.8)]
    matrix, labels = starts[seed // 3 % 3], random.integers(1 + seed % 4, size=len(ones))
    entry = int(random.integers(3_000))
    old = matrix[matrix != 0][entry]
    before = rwt.signature(matrix, labels=labels)
    edits = [
        rwt.signature(edited(matrix, old + 0.001, entry=entry), labels=labels),
        rwt.signature(edited(matrix, 0, entry=entry), labels=labels),
        rwt.signature(matrix, labels=np.where(np.arange(len(ones)) == len(ones) // 2, 9, labels)),
    ]
    third = rwt.signature(varied(TRIANGLES, seed), labels=random.integers(3, size=500))
    for after in edits:
        result = rwt.compare(before, after)
        assert result.score < 0.15 * result.alpha
        moved = rwt.compare(after, third).score - rwt.compare(before, third).score
        assert abs(moved) < 0.15 * result.alpha
