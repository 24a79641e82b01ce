"""Upgrading and pruning a collection, and searching it with many queries."""

import json

import networkx as nx
import numpy as np
import pytest

import rwt
from rwt import Collection
from tests.commands import run_rwt as run


def write(folder, graphs):
    folder.mkdir()
    for name, graph in graphs.items():
        nx.write_edgelist(graph, folder / f"{name}.csv", delimiter=",", data=False)
    return folder


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path / "train", {seed: nx.gnm_random_graph(20, 40, seed) for seed in range(6)})


@pytest.fixture
def old(folder, tmp_path):
    Collection.build(folder, tmp_path / "old.rwtc", method_version=1, directed=True, seed=3)
    return tmp_path / "old.rwtc"


def test_an_old_collection_takes_new_graphs_and_queries_in_its_own_version(old):
    library = Collection.build({"ring": nx.cycle_graph(9)}, old)
    assert {each.options.method_version for each in library.values()} == {1}
    assert library.search(nx.cycle_graph(9))[0].score == 0
    with pytest.raises(rwt.MismatchError, match="rwt index --upgrade"):
        library.search(rwt.signature(nx.cycle_graph(9), seed=3))


def test_an_upgrade_walks_each_file_anew_as_it_was_read(old, folder, tmp_path):
    assert run("index", "--upgrade", "-o", old, cwd=tmp_path).returncode == 0
    assert Collection.load(old) == Collection.build(folder, directed=True, seed=3)


def test_an_upgrade_that_lacks_a_file_changes_nothing_unless_it_may_prune(old, folder):
    before = dict(Collection.load(old))
    (folder / "2.csv").unlink()
    with pytest.raises(rwt.InputError, match=r"2\.csv"):
        Collection.build([], old, upgrade=True)
    assert dict(Collection.load(old)) == before
    Collection.build([], old, upgrade=True, prune=True)
    assert Collection.load(old) == Collection.build(folder, directed=True, seed=3)


def test_pruning_drops_just_the_graphs_whose_files_are_gone(old, folder, tmp_path):
    Collection.build({"from memory": nx.cycle_graph(9)}, old)
    (folder / "2.csv").unlink()
    assert "2.csv" in Collection.build(folder, old)
    done = run("index", "--prune", "-o", old, "--json", cwd=tmp_path)
    assert json.loads(done.stdout)["missing"] == ["2.csv"]
    assert Collection.load(old).names == [*(f"{n}.csv" for n in (0, 1, 3, 4, 5)), "from memory"]


def test_pruning_never_empties_a_collection_nor_drops_a_file_that_is_only_damaged(old, folder):
    folder.rename(folder.with_name("moved"))
    with pytest.raises(rwt.InputError, match="Nothing was pruned"):
        Collection.build([], old, prune=True)
    many = old.with_name("many.g6")
    many.write_text("Bw\nCF\n")
    Collection.build(folder.with_name("moved"), old, upgrade=True)
    Collection.build(many, old)
    many.write_text("\x01")
    assert len(Collection.build(many, old, prune=True)) == 8


def test_options_for_new_files_do_not_reach_those_that_an_upgrade_walks_anew(old, tmp_path):
    (tmp_path / "new.txt").write_text("1 2\n")
    library = Collection.build(tmp_path / "new.txt", old, upgrade=True, format="edges")
    assert [list(library[name].layers) for name in ("0.csv", "new.txt")] == [["direction"], []]


def test_a_folder_that_meets_an_old_signature_is_walked_as_that_was(old, folder, tmp_path):
    Collection.load(old)["3.csv"].save(tmp_path / "3.json")
    for query in "3.json", old:
        done = run("search", folder, query, "--max-score", "0", "--csv", cwd=tmp_path)
        assert "3.csv,0.0" in done.stdout


def test_many_queries_are_read_as_one_is(tmp_path):
    rows = {name: [(0, 1, 1), (1, 2, heavy), (2, 3, 1)] for name, heavy in (("a", 1), ("b", 9))}
    library = Collection.build(rows, columns=(0, 1), weights=2)
    assert library.neighbours(2, queries=library).scores[:, 1].all()
    assert not library.neighbours(2, queries=library, weights=False).scores.any()
    (tmp_path / "two.g6").write_text("Bw\nCF\n")
    library.save(tmp_path / "library.rwtc")
    done = run("search", "library.rwtc", "two.g6", "--json", cwd=tmp_path)
    assert len(json.loads(done.stdout)["names"]) == 2
    assert not library.neighbours(queries=[nx.path_graph(4)]).scores.any()


def test_many_queries_find_a_renumbered_copy_and_nothing_else(folder, tmp_path):
    copy = nx.relabel_nodes(nx.gnm_random_graph(20, 40, 4), lambda node: node * 7 % 20)
    test = write(tmp_path / "test", {"copy": copy, "new": nx.gnm_random_graph(20, 40, 9)})
    library = Collection.build(folder, tmp_path / "train.rwtc")
    for queries in test, Collection.build(test, tmp_path / "test.rwtc"), tmp_path / "test.rwtc":
        found = library.neighbours(2, queries=queries, max_score=0)
        assert dict(found.by_name()) == {"copy.csv": [("4.csv", 0)], "new.csv": []}
    assert [match.name for match in library.search(copy, max_score=0)] == ["4.csv"]
    done = run("search", "train.rwtc", "test", "--max-score", "0", "--csv", cwd=tmp_path)
    assert done.stdout.split() == ["name,rank,neighbour,score", "copy.csv,1,4.csv,0.0"]


def test_the_nearest_to_other_graphs_are_those_that_a_search_gives():
    def labelled(seed):
        labels = np.random.default_rng(seed).integers(4, size=12)
        return rwt.signature(nx.gnm_random_graph(12, 14 + seed % 9, seed), labels=labels)

    library, queries = (
        Collection.build(map(labelled, range(300))),
        [*map(labelled, range(290, 330))],
    )
    found = library.neighbours(3, queries=queries)
    wanted = [[match.score for match in library.search(query, 3)] for query in queries]
    assert found.scores == pytest.approx(np.array(wanted), abs=1e-12)


def test_a_check_fails_on_a_lost_layer_and_on_a_size_ratio_that_was_set(tmp_path):
    rows = [f"{a},{b}" for a, b in nx.gnm_random_graph(300, 1_500, 0).edges]
    (tmp_path / "a.csv").write_text("\n".join(["source,target,weight", *(f"{r},2" for r in rows)]))
    (tmp_path / "b.csv").write_text("\n".join(["source,target", *rows]))
    (tmp_path / "c.csv").write_text("\n".join(["source,target", *rows[:-45]]))
    lost = run("compare", "a.csv", "b.csv", "--check", cwd=tmp_path)
    assert (lost.returncode, "the second has no weights" in lost.stderr) == (1, True)
    assert run("compare", "c.csv", "a.csv", "--check", cwd=tmp_path).returncode == 0
    short = run("compare", "b.csv", "c.csv", "--check", "--size-ratio", "0.99", cwd=tmp_path)
    assert (short.returncode, "edge ratio is below 0.99" in short.stderr) == (1, True)
