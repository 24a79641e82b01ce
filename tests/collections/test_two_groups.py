import csv
import io
import json
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

import rwt
from rwt.analysis.two_groups import contrast
from tests.cluster.harness import Cluster
from tests.collections.support import QUICK, CountingBackend, families, run, write_graph


def holme_kim(triangles, seeds, nodes=200):
    return [nx.powerlaw_cluster_graph(nodes, 3, triangles, seed) for seed in seeds]


def weighted(graphs, power):
    copies, random = [graph.copy() for graph in graphs], np.random.default_rng(power)
    for graph in copies:
        for _, _, data in graph.edges(data=True):
            data["weight"] = (1 + random.random()) ** power
    return copies


@pytest.fixture(scope="module")
def alike():
    return list(rwt.Collection.build(holme_kim(0.1, range(60), nodes=60)).values())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("two_groups")
    for name, graph in families(each=8).items():
        part = "=real" if name[:2] == "ba" and int(name[2]) < 4 else name[:2]
        write_graph(folder / part / f"{name}.csv", graph)
    return folder


@pytest.mark.parametrize("method", ["flow", "expected", "paper"])
@pytest.mark.parametrize("first", [1, 3, 4, 6])
def test_few_graphs_give_the_exact_energy_test_on_the_score(method, first):
    library = rwt.Collection.build(holme_kim(0.3, range(8), nodes=40), method=method)
    scores, signatures = library.matrix(), list(library.values())

    tested, values = scores, library.points.values
    if method == "flow":
        values = values / np.sqrt(abs(values - values.mean(axis=0)).mean(axis=0) + 1e-6)
        tested = abs(values[:, None] - values).sum(axis=-1)

    def energy_of(side):
        signs = np.where(np.isin(range(8), side), 1 / first, -1 / (8 - first))
        return -signs @ tested @ signs

    energies = np.array([energy_of(side) for side in combinations(range(8), first)])
    result = rwt.compare_groups(signatures[:first], signatures[first:])
    assert result.exact
    assert result.p_value == np.mean(energies >= energies[0] - 1e-9)
    assert result.smallest_p == (2 if first == 4 else 1) / len(energies)
    assert result.between == pytest.approx(scores[:first, first:].mean())
    assert result.within[1] == pytest.approx(
        scores[first:, first:].sum() / (8 - first) / (7 - first)
    )
    assert sum(result.aspects.values()) == pytest.approx(result.between - sum(result.within) / 2)


@pytest.mark.parametrize("landmarks", [200, 4])
def test_groups_from_one_model_give_even_p_values(alike, landmarks, monkeypatch):
    monkeypatch.setattr(contrast, "LANDMARKS", landmarks)
    random, found = np.random.default_rng(0), []
    for seed in range(200):
        drawn = [alike[at] for at in random.permutation(60)[:16]]
        found.append(rwt.compare_groups(drawn[:6], drawn[6:], permutations=99, seed=seed).p_value)
    assert 0.01 <= np.mean(np.array(found) <= 0.05) <= 0.1
    assert 0.44 <= np.mean(found) <= 0.57


def test_more_triangles_are_found_and_named():
    few, many = (
        rwt.Collection.build(holme_kim(*model))
        for model in [(0.1, range(10)), (0.3, range(10, 20))]
    )
    result = rwt.compare_groups(few, many)
    assert result.p_value < 0.01
    assert not result.exact
    assert 0.1 < result.effect < 1
    assert "the second has more triangles" in result.reason
    assert "the first has more triangles" in rwt.compare_groups(many, few).reason
    assert rwt.compare_groups(few, many) == result


def test_the_seed_fixes_the_permutations(alike):
    found = [rwt.compare_groups(alike[:30], alike[30:], seed=s).p_value for s in (1, 1, 2)]
    assert found[0] == found[1] != found[2]


def test_ties_are_no_evidence(alike):
    a, b = alike[:2]
    assert rwt.compare_groups([a] * 300, [a] * 5).p_value == 1
    assert rwt.compare_groups([a] * 4, [a] * 4).effect == 0
    assert rwt.compare_groups([a, b] * 150, [a, b] * 100).p_value == 1
    # Fisher's exact test of 4 : 1 against 1 : 4.
    assert rwt.compare_groups([a] * 4 + [b], [b] * 4 + [a]).p_value == 52 / 252


def test_a_group_that_only_varies_more_is_told_so():
    even = [nx.watts_strogatz_graph(200, 6, 0.3, seed) for seed in range(20)]
    varied = [nx.watts_strogatz_graph(200, 6, 0.21 + seed % 2 / 5, seed) for seed in range(20, 40)]
    assert rwt.compare_groups(even, varied).reason == "the second varies more"


def test_a_layer_counts_among_the_graphs_that_have_it():
    graphs = holme_kim(0.1, range(8), nodes=80)
    mild, wild = (rwt.Collection.build(weighted(graphs, power)) for power in (1, 12))
    plain = rwt.Collection.build(graphs)
    copies = rwt.compare_groups(plain, wild)
    assert (copies.p_value, copies.left_out) == (1, ["weights"])
    assert "left out: weights" in copies.reason
    assert rwt.compare_groups([plain["0"], *list(wild.values())[1:]], wild).p_value > 0.9
    result = rwt.compare_groups([plain["0"], *list(mild.values())[1:]], wild)
    assert result.p_value < 0.01
    assert max(result.aspects, key=result.aspects.get) == "weights"
    assert "weight" in result.reason
    ranking = rwt.compare_groups(mild, candidates=[wild, plain])
    assert ranking[0].aspects == ranking[1].aspects


def test_weights_can_be_turned_off_for_collections_too():
    graphs = holme_kim(0.1, range(5), nodes=40)
    mild, wild = (rwt.Collection.build(weighted(graphs, power)) for power in (1, 12))
    assert rwt.compare_groups(mild, wild).p_value < 0.05
    assert rwt.compare_groups(mild, wild, weights=False).p_value == 1


def test_a_single_graph_is_a_reference(alike, monkeypatch):
    result = rwt.compare_groups(nx.path_graph(60), alike[:9])
    assert result.p_value == result.smallest_p == 0.1
    assert "too small to give a p-value below 0.1" in result.reason
    assert "the second has more edges for each node" in result.reason
    monkeypatch.setattr(contrast, "LANDMARKS", 3)
    for seed in range(5):
        assert rwt.compare_groups(nx.path_graph(60), alike, seed=seed).p_value == 1 / 61


def test_candidates_are_ranked_and_the_reference_is_walked_once():
    candidates = {f"<{p}>": holme_kim(p, range(5)) for p in (0.0, 0.9, 0.6)}
    backend, reference = CountingBackend(), iter(holme_kim(0.6, range(5, 8)))
    ranking = rwt.compare_groups(reference, candidates=candidates, backend=backend)
    assert [result.name for result in ranking] == ["<0.6>", "<0.9>", "<0.0>"]
    assert "the candidate has more triangles" in ranking[1].reason
    assert backend.walked == 18
    assert ranking[0].similar and ranking.summary().startswith("The nearest, <0.6>, is similar")
    misfits = rwt.compare_groups(nx.grid_2d_graph(14, 14), candidates=candidates)
    assert not misfits[0].similar and misfits.summary().startswith("No candidate is similar")
    assert "&lt;0.6&gt;" in ranking._repr_html_()
    assert "p-value" in ranking[0]._repr_html_()


def test_graphs_are_walked_as_the_stored_group_was(folder, tmp_path):
    options = {"method": "paper", "iterations": 4, "seed": 3}
    rwt.Collection.build(folder / "er", tmp_path / "er.rwtc", **options)
    inherited = rwt.compare_groups(folder / "ws", tmp_path / "er.rwtc")
    told = rwt.compare_groups(folder / "ws", folder / "er", **options)
    assert (inherited.p_value, inherited.aspects) == (told.p_value, told.aspects)
    with pytest.raises(rwt.MismatchError):
        rwt.compare_groups(folder / "ws", tmp_path / "er.rwtc", method="flow")


def test_bad_input_is_refused(alike):
    with pytest.raises(rwt.InputError, match="one graph each"):
        rwt.compare_groups(*alike[:2])
    with pytest.raises(rwt.InputError, match="no graphs in the second group"):
        rwt.compare_groups(alike, [])
    for options in ({"permutations": 0}, {"candidates": [alike]}, {"alpha": 1}):
        with pytest.raises(rwt.OptionError):
            rwt.compare_groups(alike, alike, **options)


def test_the_command_prints_a_pair_and_a_ranking(folder):
    def ask(*arguments):
        return run("compare-groups", "=real", *arguments, "--method=expected", cwd=folder)

    pair = json.loads(ask("ws/*.csv", "--json").stdout)
    assert pair["p_value"] == rwt.compare_groups(folder / "=real", folder / "ws", **QUICK).p_value
    assert "their curves differ" in ask("ws").stdout
    rows = list(csv.DictReader(io.StringIO(ask("ws", "ba", "=real", "--csv").stdout)))
    assert [row["name"] for row in rows] == ["'=real", "ba", "ws"]


def test_a_graph_that_cant_be_read_is_named_and_the_rest_are_tested(folder, tmp_path):
    write_graph(tmp_path / "good.csv", nx.path_graph(9))
    (tmp_path / "bad.csv").write_bytes(b"\0\1\2")
    done = run("compare-groups", tmp_path, folder / "er", "--json", "--method=expected", code=4)
    result = json.loads(done.stdout)
    assert (result["sizes"], list(result["failed"][0])) == ([1, 8], ["bad.csv"])


@pytest.mark.slow
def test_a_cluster_gives_the_same_answer(folder, tmp_path):
    command = "compare-groups", folder / "ba", folder / "er", "--json"
    with Cluster(tmp_path / "cluster") as cluster:
        assert run(*command, "--redis", cluster.url).stdout == run(*command).stdout
