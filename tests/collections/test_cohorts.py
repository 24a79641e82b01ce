"""`diff_groups`, and pairs, strata and tables of participants in both group tests."""

import csv
import io
import json
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

import rwt
from rwt.analysis.two_groups.design import Splits
from tests.commands import run_rwt

NODES = 24
TEMPLATE = np.random.default_rng(0).lognormal(0, 1, (NODES, NODES))


def subjects(count, seed, nodes=(), factor=1.0, noise=0.3):
    weights = TEMPLATE * np.random.default_rng(seed).lognormal(0, noise, (count, NODES, NODES))
    weights[:, nodes] *= factor
    weights[:, :, nodes] *= factor
    upper = np.triu(weights, 1)
    return list(upper + upper.transpose(0, 2, 1))


def loaded(matrices):
    return [rwt.load_graph(matrix) for matrix in matrices]


@pytest.mark.parametrize("directed", [False, True])
def test_effects_and_p_values_agree_with_a_plain_enumeration(directed):
    matrices = np.array(subjects(3, 1) + subjects(4, 2, [5], 2))
    matrices *= np.random.default_rng(0).choice([0, 1, 1, -1], matrices.shape) if directed else 1
    roots = np.sign(matrices) * np.sqrt(abs(matrices))
    totals = roots.var(axis=0) + np.eye(NODES) * 1e-99 + 1e-99

    def effects(side):
        first = np.isin(range(7), side)
        between = (roots[first].mean(axis=0) - roots[~first].mean(axis=0)) ** 2 * 12 / 49
        return (between + between.T).sum(axis=0) / (totals + totals.T).sum(axis=0), between / totals

    nodes, edges = map(np.array, zip(*map(effects, combinations(range(7), 3)), strict=True))
    found = rwt.diff_groups(list(matrices[:3]), list(matrices[3:]), top=30)
    assert found.exact and len(found.nodes) == NODES
    for node in found.nodes:
        assert node.effect == pytest.approx(nodes[0, node.id], abs=1e-5)
        assert node.p_value == np.mean(nodes.max(axis=1) >= node.effect - 1e-5)
    for edge in found.edges:
        weights = matrices[:, edge.source, edge.target]
        assert edge.effect == pytest.approx(edges[0, edge.source, edge.target], abs=1e-5)
        assert edge.p_value == np.mean(edges.max(axis=(1, 2)) >= edge.effect - 1e-5)
        assert (edge.first, edge.second) == pytest.approx((weights[:3].mean(), weights[3:].mean()))
    assert directed or all(edge.source < edge.target for edge in found.edges)


def test_a_change_planted_in_five_nodes_puts_them_at_the_top():
    found = rwt.diff_groups(subjects(15, 1), subjects(15, 2, [1, 4, 9, 16, 20], 0.7), top=5)
    assert {node.id for node in found.nodes} == {1, 4, 9, 16, 20}
    assert all(node.direction == "lower" and node.p_value < 0.01 for node in found.nodes)
    assert found.p_value < 0.01 and found.significant_nodes >= 5


def test_null_splits_name_a_node_about_once_in_twenty():
    pool, random, found = loaded(subjects(40, 1)), np.random.default_rng(0), []
    for seed in range(300):
        drawn = [pool[at] for at in random.permutation(40)[:12]]
        result = rwt.diff_groups(drawn[:5], drawn[5:], permutations=99, seed=seed, threads=1)
        found.append(
            [result.significant_nodes > 0, result.significant_edges > 0, result.p_value <= 0.05]
        )
    assert (abs(np.mean(found, axis=0) - 0.05) <= 0.03).all()


@pytest.mark.parametrize(("test", "noise"), [(rwt.diff_groups, 1.2), (rwt.compare_groups, 0.3)])
def test_pairs_show_what_the_subjects_differences_hide(test, noise):
    before, half = subjects(12, 1, noise=noise), np.arange(NODES) < NODES // 2
    after = [np.where(half == half[:, None], 1, 0.8) * matrix for matrix in before]
    assert test(before, after).p_value > 0.3
    paired = test(before, after, paired=True)
    assert paired.p_value < 0.01 and paired.smallest_p == 2 / 2**12
    by_name = dict(enumerate(before)), dict(reversed(list(enumerate(after))))
    assert (
        test(*({f"s{k}": v for k, v in side.items()} for side in by_name), paired=True).p_value
        == paired.p_value
    )


@pytest.mark.parametrize("test", [rwt.diff_groups, rwt.compare_groups])
def test_strata_remove_a_confound_and_keep_a_true_difference(test):
    here, there = subjects(20, 1), subjects(20, 2, [0, 1], 6)
    a, b = here[:16] + there[:4], here[16:] + there[4:]
    sites = ["here"] * 16 + ["there"] * 4 + ["here"] * 4 + ["there"] * 16
    assert test(a, b).p_value < 0.01
    assert test(a, b, strata=sites).p_value > 0.05
    gains = np.where(np.arange(NODES) == 7, 3, 1)
    assert test(a, [matrix * gains * gains[:, None] for matrix in b], strata=sites).p_value < 0.01


@pytest.mark.parametrize("permutations", [20, 200])
def test_splits_keep_each_stratums_count(permutations):
    strata = np.array([0, 1, 1, 2, 0, 0, 1, 1, 2])
    splits = Splits((4, 5), strata, permutations, 0)
    rows = np.vstack(list(splits.blocks(7)))
    assert rows[0].tolist() == [True] * 4 + [False] * 5
    assert all(np.bincount(strata, row).tolist() == [1, 2, 1] for row in rows)
    assert (len(np.unique(rows, axis=0)) == 36) if splits.exact else (len(rows) == 21)


def test_equal_graphs_have_nothing_to_name():
    found = rwt.diff_groups(subjects(1, 0) * 3, subjects(1, 0) * 4)
    assert (found.p_value, found.effect, found.nodes, found.edges) == (1, 0, [], [])


def test_a_bad_design_is_refused():
    a, b = subjects(3, 1), subjects(4, 2)
    for options, message in [
        ({"paired": True}, "3 and 4"),
        ({"strata": [1, 2]}, "each of the 7 graphs"),
        ({"strata": [1] * 3 + [2] * 4}, "both groups"),
        ({"strata": [1] * 6 + [None]}, "No stratum"),
        ({"strata": "site"}, "--participants"),
    ]:
        with pytest.raises(rwt.RwtError, match=message):
            rwt.diff_groups(a, b, **options)
    with pytest.raises(rwt.InputError, match="only one has 'y', 'z'"):
        rwt.diff_groups({"x": a[0], "y": a[1]}, {"x": b[0], "z": b[1]}, paired=True)
    with pytest.raises(rwt.InputError, match="the graph itself"):
        rwt.diff_groups(a, [rwt.signature(matrix) for matrix in b])


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Twelve subjects, of whom the last six are ill, and a thirteenth who is in no table."""
    folder, rows = tmp_path_factory.mktemp("study"), ["participant_id\tstate\tsite\ttwin"]
    for at, matrix in enumerate(subjects(6, 1) + subjects(7, 2, [3], 2), 1):
        np.savetxt(folder / f"sub-{at}_run-1.csv", matrix, delimiter=",")
        rows.append(f"sub-{at}\t{'ill' if at > 6 else 'well'}\t{at % 2}\t{at % 6}")
    (folder / "participants.tsv").write_text("\n".join(rows[:-1]))
    return folder


@pytest.mark.parametrize("command", ["diff-groups", "compare-groups"])
def test_groups_pairs_and_strata_come_from_a_table(study, command):
    def ask(*options):
        table = "--participants", "participants.tsv"
        return run_rwt(command, ".", *table, "--json", *options, cwd=study)

    for options, splits in [((), 924), (("--strata", "site"), 400), (("--pair", "twin"), 64)]:
        done = ask("--group", "state", *options)
        found = json.loads(done.stdout)
        assert (found["sizes"], found["smallest_p"]) == ([6, 6], 2 / splits)
        assert "'sub-13_run-1.csv'" in done.stderr and "participants" not in done.stderr
    assert "--group twin=FIRST,SECOND" in ask("--group", "twin").stderr
    assert "an option names the column 'age'" in ask("--group", "age").stderr


def test_the_command_prints_a_table_or_csv(study):
    command = "diff-groups", study, "--participants", study / "participants.tsv", "--top", 2
    lines = run_rwt(*command, "--group", "state=well,ill").stdout.splitlines()
    assert lines[0].startswith("p = 0.00") and "for 6 and 6 graphs" in lines[0]
    assert lines[3].split()[:2] == ["3", "higher"]
    rows = list(csv.DictReader(io.StringIO(run_rwt(*command, "--group=state", "--csv").stdout)))
    assert [row["kind"] for row in rows] == ["node", "node", "edge", "edge"]
    assert (rows[0]["id"], rows[0]["direction"]) == ("3", "lower")


def test_groups_that_differ_wholly_have_an_effect_of_at_most_1():
    for nodes in range(5, 15):
        found = rwt.diff_groups([nx.path_graph(nodes)] * 4, [nx.complete_graph(nodes)] * 4)
        assert 0.999 < found.effect <= 1
