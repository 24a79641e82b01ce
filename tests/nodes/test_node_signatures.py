import networkx as nx
import numpy as np
import pytest

import rwt
from rwt.analysis.nodes.columns import COLUMNS
from tests.nodes.support import LAYERS, layered, shuffled, social


def column(nodes, name):
    return nodes.values[:, nodes.columns.index(name)]


def test_the_columns_are_what_the_manual_says():
    graph = nx.compose(social(1, 57), nx.Graph([(3, 57), (3, 58), (9, 59)]))
    adjacency = nx.to_numpy_array(graph, range(60))
    degrees = adjacency.sum(axis=1)
    step, log = adjacency / degrees[:, None], np.log1p
    triangles, clustering = (np.array([*f(graph).values()]) for f in (nx.triangles, nx.clustering))
    arrivals = step.T @ np.ones(60)
    expected = {
        "degree": log(degrees),
        "triangles": log(triangles),
        "arrivals": log(arrivals),
        "second_arrivals": log(step.T @ arrivals),
        "reach": log(adjacency @ degrees),
        "log_reach": log(adjacency @ log(degrees)),
        "triangle_reach": log(adjacency @ triangles),
        "largest": log((adjacency * degrees).max(axis=1)),
        "clustering_1": step @ clustering,
        "spread_1": step @ np.sqrt(step @ log(arrivals) ** 2 - (step @ log(arrivals)) ** 2),
        "degree_2": step @ step @ log(degrees),
        "leaves_2": step @ step @ log(adjacency @ (degrees == 1)),
        "reach_2": step @ step @ log(adjacency @ degrees),
        "smallest_3": step @ step @ step @ log(np.where(adjacency, degrees, 99).min(axis=1)),
        "clustering_4": step @ step @ step @ step @ clustering,
    }
    found = rwt.node_signatures(graph)
    assert found.columns == [*expected]
    assert np.allclose(found.values.T, [*expected.values()], atol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_a_row_depends_on_no_numbering(seed):
    graph = layered(social(seed), seed)
    copy, ids = shuffled(graph, seed)
    ours, theirs = (rwt.node_signatures(each, **LAYERS) for each in (graph, copy))
    assert ours.columns == [*COLUMNS]
    assert np.array_equal(ours.values, theirs.values[[ids[node] for node in ours.ids]])


def test_equivalent_nodes_get_equal_rows_and_others_do_not():
    values = rwt.node_signatures(nx.balanced_tree(3, 4)).values
    assert sorted(np.unique(values, axis=0, return_counts=True)[1]) == [1, 3, 9, 27, 81]


def test_a_row_means_the_same_beside_another_component():
    alone = rwt.node_signatures(social(1)).values
    beside = rwt.node_signatures(nx.disjoint_union(social(1), nx.star_graph(99))).values
    assert np.array_equal(alone, beside[: len(alone)])


def test_threads_change_nothing():
    edges = (20_000 * np.random.default_rng(0).random((200_000, 2)) ** 3).astype(int)
    one, three = (rwt.node_signatures(edges, threads=count).values for count in (1, 3))
    assert np.array_equal(one, three)


@pytest.mark.parametrize("seed", range(3))
def test_equal_weights_and_mutual_arcs_are_no_cliff(seed):
    matrix = nx.to_numpy_array(social(seed))
    row, other = np.argwhere(matrix)[seed]
    nudged, one_way = matrix.copy(), matrix.copy()
    nudged[row, other], one_way[row, other] = 1.001, 0
    even, nearly, cut = map(rwt.node_signatures, (matrix, nudged, one_way))
    assert even.columns == nearly.columns == cut.columns
    assert np.allclose(even.values, nearly.values, atol=2e-3)
    assert np.allclose(even.values, rwt.node_signatures(1e200 * matrix).values, atol=2e-3)
    assert np.median(abs(even.values - cut.values).max(axis=1)) < 0.01


def test_each_layer_tells_apart_nodes_that_the_edges_do_not():
    matrix = np.array([[0, 100, 0], [1, 0, -4], [0, 0, 0]])
    found = rwt.node_signatures(matrix, labels=["Fe", "Fe", "Zn"])
    assert column(found, "out").tolist() == [1, 1, 0]
    assert column(found, "sent")[0] == pytest.approx(10 / 11, abs=0.01)
    assert column(found, "negative") == pytest.approx([0, 2 / 13, 1], abs=0.01)
    assert column(found, "weight")[0] > column(found, "weight")[2]
    assert column(found, "label_a")[0] == column(found, "label_a")[1] != column(found, "label_a")[2]


@pytest.mark.parametrize("graph", [nx.empty_graph(0), nx.empty_graph(2), np.zeros((3, 3))])
def test_nodes_without_edges_have_rows_of_zeros(graph):
    found = rwt.node_signatures(graph)
    assert (len(found.values), found.values.any()) == (len(graph), False)


def test_like_finds_the_rest_of_a_farm_here_and_in_another_graph():
    here, there = (nx.disjoint_union(social(s), nx.gnp_random_graph(30, 0.7, s)) for s in (1, 2))
    nodes = rwt.node_signatures(here)
    assert {node.id for node in nodes.like([300, "301"], top=28)} == set(range(302, 330))
    nx.set_edge_attributes(there, 2, "weight")
    elsewhere = nodes.like(300, top=30, within=rwt.node_signatures(there, weights="weight"))
    assert {node.id for node in elsewhere} == set(range(300, 330))
    assert [node.score for node in elsewhere] == sorted(node.score for node in elsewhere)


@pytest.mark.parametrize(("ids", "top", "cause"), [(9, 1, "'9'"), ([], 1, "one id"), (1, 0, "top")])
def test_like_refuses_what_it_cannot_answer(ids, top, cause):
    with pytest.raises(rwt.OptionError, match=cause):
        rwt.node_signatures(nx.path_graph(3)).like(ids, top)
