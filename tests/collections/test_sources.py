import os

import networkx as nx
import pytest

import rwt
from rwt.sources.listing import named_sources
from tests.collections.support import QUICK, small_graphs, write_graph, write_tu

PATH = nx.path_graph(5)


def names(graphs):
    return [source.name for source in named_sources(graphs)]


@pytest.fixture
def folder(tmp_path):
    for name in ("day10.csv", "day2.csv", "Day3.csv", "old/day1.csv"):
        write_graph(tmp_path / "days" / name, PATH)
    return tmp_path / "days"


def test_a_folder_is_listed_in_natural_order_with_its_subfolders(folder):
    assert names(folder) == ["day2.csv", "Day3.csv", "day10.csv", "old/day1.csv"]
    assert names(f"{folder}/") == names(folder / "**") == names(folder)


def test_a_glob_is_sorted_and_a_list_keeps_its_order(folder):
    assert names(folder / "day*.csv") == ["day2.csv", "day10.csv"]
    assert names([folder / "day10.csv", folder / "day2.csv"]) == ["day10.csv", "day2.csv"]


def test_files_of_one_name_are_told_apart_by_their_folders(tmp_path):
    for part in "ab":
        write_graph(tmp_path / part / "edges.csv", PATH)
    assert names(tmp_path / "*" / "edges.csv") == ["a/edges.csv", "b/edges.csv"]
    assert names([tmp_path / "a", tmp_path / "b"]) == ["a/edges.csv", "b/edges.csv"]


def test_a_name_that_looks_like_a_glob_is_a_name(tmp_path):
    write_graph(tmp_path / "runs [1]" / "a[1].csv", PATH)
    assert names(tmp_path / "runs [1]") == ["a[1].csv"]


def test_clutter_in_a_folder_is_passed_over(folder):
    before = names(folder)
    for name in (".DS_Store", "README.md", "Thumbs.db", "plot.png", "day2.csv~", "~$day2.csv"):
        (folder / name).write_text("two words\n")
    (folder / "old" / "loop").symlink_to(folder)
    assert names(folder) == before


def test_a_file_name_that_is_not_utf8_can_be_saved(tmp_path):
    write_graph(tmp_path / "in" / os.fsdecode(b"caf\xe9.csv"), PATH)
    rwt.Collection.build(tmp_path / "in", tmp_path / "c.rwtc", **QUICK)
    assert rwt.Collection.load(tmp_path / "c.rwtc").names == ["caf\\xe9.csv"]


def test_graph6_files_and_tu_folders_give_their_members(tmp_path):
    graphs = small_graphs(11)
    write_tu(tmp_path / "raw" / "SET", graphs, [0] * 11)
    (tmp_path / "few.g6").write_bytes(b"".join(nx.to_graph6_bytes(g, header=False) for g in graphs))
    sources = named_sources(tmp_path)
    found = {source.name: source.load().n_edges for source in sources}
    assert found == {
        f"{stem}:{number}": graph.number_of_edges()
        for stem in ("few", "raw/SET")
        for number, graph in enumerate(graphs, 1)
    }
    assert sources.total == 22


def test_graphs_in_memory_are_named_by_key_by_pair_or_by_position():
    assert names({"a": PATH, 7: PATH}) == ["a", "7"]
    assert names(iter([PATH, ("b", PATH), PATH])) == ["0", "b", "2"]
    assert names(PATH) == ["0"]


def test_an_iterable_is_read_no_further_than_it_is_used():
    graphs = iter([PATH] * 5)
    next(named_sources(graphs))
    assert len(list(graphs)) == 4


def test_a_table_that_only_begins_like_a_report_is_listed(tmp_path):
    (tmp_path / "a.csv").write_text("kind,id,target,weight\nx,a,b,1\n")
    assert [source.name for source in named_sources(tmp_path)] == ["a.csv"]


def test_batches_count_as_their_graphs():
    class Batch:
        def to_data_list(self):
            return [PATH] * 3

    for graphs, count in (Batch(), 3), ([Batch(), PATH, Batch()], 7):
        sources = named_sources(graphs)
        assert [source.name for source in sources] == list(map(str, range(count)))
        assert sources.total == count


def test_what_is_no_collection_of_graphs_is_refused():
    with pytest.raises(rwt.InputError, match="Expected a folder"):
        named_sources(7)
