import io
import shutil

import networkx as nx
import pandas as pd
import pytest

import rwt
from rwt.analysis.collections.building import BuildReport
from tests.collections.support import QUICK, CountingBackend, small_graphs, write_graph

Collection = rwt.Collection


@pytest.fixture
def folder(tmp_path):
    for number, graph in enumerate(small_graphs(6)):
        write_graph(tmp_path / "graphs" / f"g{number}.csv", graph)
    return tmp_path / "graphs"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "library.rwtc"


@pytest.mark.parametrize("options", [{"runs": 20, "seed": 3}, {"method": "paper"}, QUICK])
def test_a_collection_holds_the_signatures_that_its_graphs_have_alone(folder, path, options):
    built = Collection.build(folder, path, **options)
    alone = {file.name: rwt.signature(file, **options) for file in folder.iterdir()}
    assert dict(built) == dict(Collection.load(path)) == alone


def test_only_new_and_changed_files_are_walked(folder, path):
    Collection.build(folder, path, **QUICK)
    write_graph(folder / "g2.csv", nx.star_graph(9))
    write_graph(folder / "a.csv", nx.path_graph(9))
    (folder / "g3.csv").touch()
    backend = CountingBackend()
    library = Collection.build(folder, path, backend=backend)
    assert (backend.walked, library.report) == (2, BuildReport(added=1, changed=1, unchanged=5))
    assert (
        library.names == Collection.load(path).names == [*(f"g{n}.csv" for n in range(6)), "a.csv"]
    )
    assert library == Collection.load(path) == Collection.build(folder, **QUICK)


def test_other_read_options_make_a_file_new(tmp_path, path):
    file = tmp_path / "g.csv"
    file.write_text("a,b,c\n1,2,9\n3,4,9\n")
    Collection.build(file, path, columns=("a", "b"), **QUICK)
    assert Collection.build(file, path, columns=("a", "c"))["g.csv"].n_nodes == 3


def test_a_file_is_one_graph_however_its_path_is_typed(folder, path, monkeypatch):
    Collection.build(folder.parent, path, **QUICK)
    monkeypatch.chdir(folder)
    library = Collection.build([".", "g1.csv", "../graphs/g2.csv"], path)
    assert library.report == BuildReport(unchanged=6)


def test_a_moved_folder_is_recognised_and_so_are_its_later_changes(folder, path):
    Collection.build(folder, path, **QUICK)
    moved = shutil.move(folder, folder.with_name("moved"))
    assert Collection.build(moved, path).report == BuildReport(unchanged=6)
    write_graph(moved / "g1.csv", nx.star_graph(9))
    assert Collection.build(moved, path).report == BuildReport(changed=1, unchanged=5)


def test_another_folders_file_of_the_same_name_replaces_nothing(folder, path):
    before = Collection.build(folder, path, **QUICK)
    other = write_graph(folder.with_name("other") / "g1.csv", nx.star_graph(30)).parent
    after = Collection.build(other, path)
    assert after["g1.csv"] == before["g1.csv"]
    assert after["other/g1.csv"].n_nodes == 31
    assert Collection.build(other, path).report == BuildReport(unchanged=1)


def test_a_copy_in_another_folder_is_no_move(folder, path):
    before = Collection.build(folder / "g1.csv", path, **QUICK)["g1.csv"]
    other = shutil.copytree(folder, folder.with_name("other"))
    Collection.build(other / "g1.csv", path)
    library = Collection.build(write_graph(other / "g1.csv", nx.star_graph(30)), path)
    assert (library["g1.csv"], library["other/g1.csv"].n_nodes) == (before, 31)


def test_a_collection_that_moves_with_its_files_knows_them_and_holds_no_full_path(folder, tmp_path):
    Collection.build(folder, folder / "library.rwtc", **QUICK)
    moved = shutil.move(folder, tmp_path / "moved")
    write_graph(moved / "g1.csv", nx.star_graph(9))
    library = Collection.build(moved, moved / "library.rwtc")
    assert library.report == BuildReport(changed=1, unchanged=5)
    assert tmp_path.name.encode() not in (moved / "library.rwtc").read_bytes()


def test_graphs_that_are_gone_are_kept_and_reported(folder, path, caplog):
    (folder / "s.g6").write_text("Bw\nCF\nC~\n")
    Collection.build(folder, path, **QUICK)
    (folder / "s.g6").write_text("Bw\nCF\n")
    (folder / "g2.csv").unlink()
    library = Collection.build(folder, path)
    assert (len(library), library.report.missing) == (9, ["g2.csv", "s:3"])
    assert "g2.csv, s:3" in caplog.text
    assert Collection.build(folder / "g1.csv", path).report.missing == ["g2.csv"]


def test_read_options_stay_with_a_file_and_pass_to_those_beside_it(tmp_path, path):
    (tmp_path / "in").mkdir()
    table = "a,b,c\n1,2,9\n3,4,9\n"
    (tmp_path / "in" / "old.csv").write_text(table)
    Collection.build(tmp_path / "in", path, columns=("a", "c"), **QUICK)
    for name in ("in/new.csv", "elsewhere.csv"):
        (tmp_path / name).write_text(table)
    library = Collection.build([tmp_path / "in", tmp_path / "elsewhere.csv"], path)
    assert library.report == BuildReport(added=2, unchanged=1)
    assert [signature.n_nodes for signature in library.values()] == [3, 3, 4]
    assert Collection.load(path).search(tmp_path / "in" / "old.csv")[0].name == "old.csv"


def test_pairs_and_columns_may_name_their_graphs_by_anything():
    graphs = small_graphs(2)
    assert Collection.build(enumerate(graphs, 2020), **QUICK).names == ["2020", "2021"]
    assert Collection.build(pd.Series(graphs, ["a", "b"]), **QUICK).names == ["a", "b"]


def test_unnamed_graphs_are_appended_once_and_named_ones_replace():
    graphs = small_graphs(4)
    library = Collection.build([graphs[0], graphs[1], graphs[0]], **QUICK)
    assert library.add(graphs[2:]) == BuildReport(added=2)
    assert library.add(graphs[2:]) == BuildReport(unchanged=2)
    assert library.search(graphs[3])[0].name == "4"
    assert library.add({"1": nx.star_graph(40)}) == BuildReport(changed=1)
    assert library.names == list("01234")
    assert library.search(nx.star_graph(40))[0].name == "1"


def test_an_interrupted_build_resumes(path):
    graphs = small_graphs(10)
    graphs[8] = graphs[1]
    with pytest.raises(KeyboardInterrupt):
        Collection.build(graphs, path, backend=CountingBackend(limit=4), **QUICK)
    assert len(Collection.load(path)) == 4
    backend = CountingBackend()
    resumed = Collection.build(iter(graphs), path, backend=backend)
    assert backend.walked == 6
    assert list(resumed.items()) == list(Collection.build(graphs, **QUICK).items())


def test_a_bad_file_is_reported_by_name_and_the_rest_go_on(folder, path, caplog):
    Collection.build(folder, path, **QUICK)
    (folder / "g1.csv").write_bytes(b"")
    (folder / "gone.csv").symlink_to("nowhere")
    write_graph(folder / "z.csv", nx.path_graph(4))
    library = Collection.build(folder, path)
    assert list(library.report.failed) == ["g1.csv", "gone.csv"]
    assert "Left out g1.csv" in caplog.text
    assert {"g1.csv", "z.csv"} <= set(Collection.load(path))


def test_two_graphs_cannot_share_a_name():
    library = Collection.build([("a", nx.path_graph(3)), ("a", nx.path_graph(9))], **QUICK)
    assert library["a"].n_nodes == 3
    assert "Two graphs" in library.report.failed["a"]


@pytest.mark.parametrize(
    ("name", "problem"), [("", "Found no graphs"), ("no*.csv", "No such file")]
)
def test_nothing_to_index_is_an_error_and_leaves_no_file(tmp_path, path, name, problem):
    with pytest.raises(rwt.InputError, match=problem):
        Collection.build(tmp_path / name, path)
    assert not path.exists()


def test_other_options_are_refused(folder, path):
    library = Collection.build(folder, path, **QUICK)
    with pytest.raises(rwt.MismatchError, match="method 'expected', not 'profile'"):
        Collection.build(folder, path, method="profile")
    with pytest.raises(rwt.MismatchError, match="iterations 10, not 5"):
        library.add(folder, iterations=5)


def test_saved_signatures_are_taken_in_order_if_their_options_fit(folder):
    rwt.signature(nx.star_graph(7), iterations=4, **QUICK).save(folder / "a.json")
    rwt.signature(nx.star_graph(8), iterations=4, **QUICK).save(folder / "g2b.json")
    rwt.signature(nx.star_graph(9), **QUICK).save(folder / "z.json")
    library = Collection.build(folder)
    assert library.names[:5] == ["a.json", "g0.csv", "g1.csv", "g2.csv", "g2b.json"]
    assert library["g2b.json"] == rwt.load_signature(folder / "g2b.json")
    assert library["g3.csv"] == rwt.signature(folder / "g3.csv", iterations=4, **QUICK)
    assert "iterations 10, not 4" in library.report.failed["z.json"]


def test_collections_merge(tmp_path):
    graphs = dict(zip("abcd", small_graphs(4), strict=True))
    for part in ("ab", "cd"):
        Collection.build({name: graphs[name] for name in part}, tmp_path / f"{part}.rwtc", **QUICK)
    assert Collection.build(tmp_path / "*.rwtc") == Collection.build(graphs, **QUICK)


def test_a_merged_collection_still_knows_its_files(folder, path, tmp_path):
    Collection.build(folder, path, **QUICK)
    Collection.build(path, tmp_path / "merged.rwtc")
    assert Collection.build(folder, tmp_path / "merged.rwtc").report == BuildReport(unchanged=6)


def test_a_graph_from_stdin_never_replaces_the_one_before(path, monkeypatch):
    for rows in (b"1,2\n", b"1,2\n2,3\n"):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(rows)))
        library = Collection.build("-", path, **QUICK)
    assert [signature.n_edges for signature in library.values()] == [1, 2]


@pytest.mark.parametrize("name", ["library.rwtc", "library.db"])
def test_a_collection_kept_among_its_graphs_does_not_index_itself(folder, name):
    Collection.build(folder, folder / name, **QUICK)
    for graphs in (folder, list(folder.iterdir())):
        assert Collection.build(graphs, folder / name).report == BuildReport(unchanged=6)


def test_progress_counts_every_graph(folder):
    (folder / "bad.csv").touch()
    calls = []
    Collection.build(folder, progress=lambda *call: calls.append(call), **QUICK)
    assert calls == [(done, 7) for done in range(1, 8)]
