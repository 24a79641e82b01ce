"""`rwt.diff` and `rwt diff`."""

import csv
import io
import json
import random
from collections import Counter
from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest
from msgspec.structs import astuple

import rwt
from tests.commands import run_rwt


def weighted(weights, kind=nx.Graph):
    return kind((*edge, {"weight": weight}) for edge, weight in weights.items())


def named(change):
    return [node.id for node in change.nodes]


@pytest.mark.parametrize("seed", range(30))
def test_every_figure_agrees_with_a_count_by_hand(seed):
    chance = random.Random(seed)
    kind = chance.choice([nx.Graph, nx.DiGraph])
    pairs, key = (combinations, frozenset) if kind is nx.Graph else (permutations, tuple)
    # Whole numbers on one side may meet the same ids as text, in another order, on the other.
    pools = [[*range(5, 14), *chance.choice([[], ["x", "é"]])] for _ in range(2)]
    sides = [
        {edge: chance.choice([1, 2, 5, 0.25]) for edge in chance.sample([*pairs(p, 2)], 20)}
        for p in pools
    ]
    change = rwt.diff(*(weighted(side, kind) for side in sides), top=100)
    a, b = (Counter({key(map(str, e)): w for e, w in side.items()}) for side in sides)
    a_nodes, b_nodes = (set().union(*side) for side in (a, b))
    assert change.node_overlap == pytest.approx(len(a_nodes & b_nodes) / len(a_nodes | b_nodes))
    assert change.edge_overlap == pytest.approx((a & b).total() / (a | b).total())
    assert (change.nodes_added, change.nodes_removed) == (
        len(b_nodes - a_nodes),
        len(a_nodes - b_nodes),
    )
    assert (change.edges_added, change.edges_removed) == (len(b.keys() - a), len(a.keys() - b))
    found = {key(map(str, astuple(edge)[:2])): astuple(edge)[2:4] for edge in change.edges}
    assert found == {edge: (a[edge], b[edge]) for edge in a | b if a[edge] != b[edge]}
    assert set(map(str, named(change))) == set().union(*found)
    for node in change.nodes:
        sums = [
            sum(w for e, w in side.items() if str(node.id) in e) for side in (a, b, b - a, a - b)
        ]
        assert list(astuple(node)[1:5]) == pytest.approx(sums)
    for ranked in (change.nodes, change.edges):
        assert [each.score for each in ranked] == sorted((e.score for e in ranked), reverse=True)


@pytest.mark.parametrize("seed", range(3))
def test_a_new_clique_is_named_ahead_of_hubs_that_lost_more_edges(seed):
    chance, before = random.Random(seed), nx.barabasi_albert_graph(3_000, 8, seed=seed)
    after = nx.Graph(edge for edge in before.edges if chance.random() > 0.15)
    clique = chance.sample(range(100, 3_000), 20)
    after.add_edges_from(combinations(clique, 2))
    assert max(before.degree[node] - after.degree[node] for node in after) > 19
    change = rwt.diff(before, after, top=20)
    assert set(named(change)) == set(clique)
    assert all({edge.source, edge.target} <= set(clique) for edge in change.edges)


def test_a_quiet_edge_that_bursts_comes_before_a_heavy_one_that_wavers():
    before = dict.fromkeys(nx.cycle_graph(30).edges, 2) | {(0, 1): 10_000}
    after = before | {(0, 1): 10_200, (7, 8): 60}
    for a, b in ((before, after), (after, before)):
        for unit in (1, 1e-9, 1e9):
            change = rwt.diff(*(weighted({e: unit * w for e, w in s.items()}) for s in (a, b)))
            assert astuple(change.edges[0])[:2] == (7, 8) and set(named(change)[:2]) == {7, 8}


def test_where_all_weights_grow_the_edge_that_grew_out_of_step_comes_first():
    before = {edge: 10 + 30 * edge[0] for edge in nx.path_graph(40).edges}
    after = {edge: 3 * weight for edge, weight in before.items()} | {(2, 3): 900}
    change = rwt.diff(weighted(before), weighted(after))
    assert astuple(change.edges[0])[:2] == (2, 3) and set(named(change)[:2]) == {2, 3}


def test_a_turned_arc_or_sign_is_a_change():
    arcs = [(1, 2), (2, 3), (3, 1)]
    turned = rwt.diff(arcs, [(2, 1), *arcs[1:]], directed=True)
    assert {astuple(edge)[:4] for edge in turned.edges} == {(1, 2, 1, 0), (2, 1, 0, 1)}
    assert rwt.diff(arcs, [(2, 1), *arcs[1:]]).edge_overlap == 1
    signs = rwt.diff(weighted({(1, 2): 1, (2, 3): 2}), weighted({(1, 2): -1, (2, 3): 2}))
    assert signs.edge_overlap == 0.5 and astuple(signs.edges[0])[:4] == (1, 2, 1, -1)


def test_a_graph_equals_its_copy_without_weights():
    karate = nx.karate_club_graph()
    change = rwt.diff(karate, list(karate.edges))
    assert (change.node_overlap, change.edge_overlap, change.nodes, change.edges) == (1, 1, [], [])


def test_each_arc_has_its_own_weight():
    a = weighted({("a", "b"): 100, ("b", "a"): 1, ("b", "c"): 5}, nx.DiGraph)
    b = weighted({("a", "b"): 1, ("b", "a"): 100, ("b", "c"): 5}, nx.DiGraph)
    assert rwt.diff(a, b).edge_overlap == pytest.approx(7 / 205)


def test_a_full_matrix_differs_from_its_transpose():
    trade = np.random.default_rng(0).uniform(1, 2, (40, 40))
    trade[:, :3] *= 30
    change = rwt.diff(trade, trade.T, top=3)
    assert change.edge_overlap < 0.2 and set(named(change)) == {0, 1, 2}


def test_one_asymmetric_entry_changes_one_edge():
    matrix = nx.to_numpy_array(nx.les_miserables_graph())
    nudged = matrix.copy()
    nudged[0, 1] += 0.001
    grid = nx.convert_node_labels_to_integers(nx.grid_2d_graph(9, 9)).to_directed()
    nx.set_edge_attributes(grid, 2.5, "weight")
    one_way = grid.copy()
    one_way.remove_edge(0, 1)
    for a, b, overlap in ((matrix, nudged, 1640 / 1640.001), (grid, one_way, 287 / 288)):
        change = rwt.diff(a, b)
        assert change.edge_overlap == pytest.approx(overlap, abs=1e-9)
        assert [(edge.source, edge.target) for edge in change.edges] == [(0, 1)]
    rows = nx.to_pandas_edgelist(nx.les_miserables_graph().to_directed())
    assert rwt.diff(rows, rows[1:]).edge_overlap == 1
    assert 0.99 < rwt.diff(rows, rows[1:], directed=True).edge_overlap < 1


def test_an_acyclic_graph_has_half_the_arcs_of_a_mutual_one():
    graph = nx.gnm_random_graph(100, 300, seed=0)
    change = rwt.diff(graph.to_directed(), nx.DiGraph(list(graph.edges)))
    assert (change.edge_overlap, change.edges_removed, change.left_out) == (0.5, 300, [])


def test_weights_that_are_all_1_are_weights():
    ones = dict.fromkeys(nx.cycle_graph(50).edges, 1)
    change = rwt.diff(weighted(ones), weighted(ones | {(7, 8): 900}))
    assert [astuple(edge)[:4] for edge in change.edges] == [(7, 8, 1, 900)]
    assert rwt.diff(weighted(ones), weighted(dict.fromkeys(ones, -1))).edge_overlap == 0


def test_a_symmetric_matrix_equals_its_undirected_graph():
    karate = nx.karate_club_graph()
    change = rwt.diff(nx.to_numpy_array(karate), karate)
    assert (change.edge_overlap, change.left_out) == (1, ["direction"])


@pytest.mark.parametrize("seed", range(24))
def test_one_edit_moves_the_overlap_by_about_its_share(seed):
    random = np.random.default_rng(seed)

    def drawn():
        values = random.uniform(1, 3, (100, 100)) if seed % 2 else np.ones((100, 100))
        matrix = np.triu(values * (random.random((100, 100)) < 0.5), 1)
        return matrix + matrix.T * [1, 2, random.integers(2, size=(100, 100))][seed % 3]

    matrix, third = drawn(), drawn()
    edited, (row, column) = matrix.copy(), random.choice(np.argwhere(matrix))
    edited[row, column] = [0, 1.001, 7, 0.5][seed // 6] * matrix[row, column]
    share = np.abs(edited - matrix).sum() / matrix.sum()
    assert 1 - rwt.diff(matrix, edited).edge_overlap == pytest.approx(share, rel=0.02)
    for options in ({}, {"directed": False}):
        before, after = (rwt.diff(m, third, **options).edge_overlap for m in (matrix, edited))
        assert abs(after - before) <= 2 * share


@pytest.mark.parametrize("seed", range(5))
def test_unrelated_ids_rank_no_nodes(seed, caplog):
    graph, other = (nx.barabasi_albert_graph(400, 3, seed=seed + more) for more in (0, 9))
    renumbered = nx.relabel_nodes(
        graph, dict(enumerate(np.random.default_rng(seed).permutation(400)))
    )
    for second in (renumbered, other):
        change = rwt.diff(graph, second)
        assert change.unrelated and not change.nodes and "--match" in caplog.text
    assert rwt.diff(graph, other, match=False).nodes
    other.add_edges_from(list(graph.edges)[::5])
    assert rwt.diff(graph, other).nodes
    arcs = nx.DiGraph(list(graph.edges))
    assert rwt.diff(arcs, arcs.reverse()).nodes


def test_match_names_the_changes_of_a_graph_with_other_ids(tmp_path):
    before = nx.powerlaw_cluster_graph(300, 4, 0.3, seed=0)
    names = {node: f"n{at}" for node, at in enumerate(np.random.default_rng(0).permutation(300))}
    copy = nx.relabel_nodes(before, names)
    same = rwt.diff(before, copy, match=True)
    assert (same.node_overlap, same.edge_overlap, same.nodes) == (1, 1, [])
    copy.add_edges_from(("new", names[node]) for node in range(20, 50))
    copy.remove_edges_from([(names[5], names[other]) for other in list(before[5])[:12]])
    change = rwt.diff(before, copy, top=2, match=True)
    assert set(named(change)) == {"second:new", 5} and not change.unrelated
    assert (change.nodes_added, change.edges_added, change.edges_removed) == (1, 30, 12)
    for name, graph in (("a", before), ("b", copy)):
        nx.write_edgelist(graph, tmp_path / name, data=False)
    done = run_rwt("diff", "a", "b", "--match", "--top", 2, "--json", cwd=tmp_path)
    assert json.loads(done.stdout) == change.to_dict()
    other = rwt.diff(before, nx.powerlaw_cluster_graph(300, 4, 0.3, seed=1), match=True)
    assert other.unrelated and not other.nodes


def test_against_an_empty_graph_the_largest_nodes_come_first():
    change = rwt.diff([], nx.star_graph(5))
    assert (change.edge_overlap, change.edges_added, named(change)[0]) == (0, 5, 0)
    assert rwt.diff([], []).edge_overlap == 1


def test_what_cannot_be_matched_by_id_is_sent_to_compare():
    with pytest.raises(rwt.MismatchError, match=r"no id in common .*'a'.*rwt compare"):
        rwt.diff([(1, 2)], [("a", "b")])
    with pytest.raises(rwt.InputError, match="the graph itself"):
        rwt.diff(rwt.signature([(1, 2)]), [(1, 2)])
    with pytest.raises(rwt.OptionError, match="top"):
        rwt.diff([(1, 2)], [(1, 2)], top=0)


def test_the_command_prints_a_table_json_or_csv(tmp_path):
    a, b = tmp_path / "a.csv", tmp_path / "b.csv"
    a.write_text("from,to\nann,bob\nbob,cy\n")
    b.write_text("from,to\nann,bob\nbob,cy\n=1+1,cy\n=1+1,ann\n=1+1,ann\n")
    table = run_rwt("diff", a, b, "--top", 1, "--weights", "count").stdout.splitlines()
    assert table[0].startswith("node overlap 0.7500 (1 added, 0 removed), edge overlap 0.4000")
    assert table[3].split()[:3] == ["=1+1", "0", "3"] and table[6].split()[:2] == ["=1+1", "ann"]
    assert json.loads(run_rwt("diff", a, b, "--json").stdout) == rwt.diff(a, b).to_dict()
    rows = list(csv.DictReader(io.StringIO(run_rwt("diff", a, b, "--csv").stdout)))
    assert [row["kind"] for row in rows] == ["node"] * 3 + ["edge"] * 2
    assert rows[0]["id"] == "'=1+1"


def test_equal_changes_go_by_id_so_a_longer_list_begins_with_a_shorter_one():
    before = nx.path_graph(100)
    after = nx.compose(before, nx.complete_graph(range(100, 130)))
    short, long = (rwt.diff(before, after, top=top) for top in (3, 50))
    assert [node.id for node in short.nodes] == [100, 101, 102]
    assert short.edges == long.edges[:3]
