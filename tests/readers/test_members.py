"""graph6 files and TU data sets."""

import gzip
import shutil

import networkx as nx
import pytest

from rwt import InputError
from rwt.readers import collection_members, load_graph, tu_labels
from tests.readers.support import arrays, expected, expected_of

TOY = {"A": "1, 3\n3, 1\n2, 4\n4, 5\n", "graph_indicator": "1\n2\n1\n2\n2\n3\n"}


def tu_folder(write, **changes):
    for part, text in (TOY | changes).items():
        path = write(text, f"TOY/TOY_{part}.txt")
    return path.parent


@pytest.mark.parametrize("encode", [nx.to_graph6_bytes, nx.to_sparse6_bytes])
def test_each_line_of_a_graph6_file_is_a_graph(encode, write):
    sizes = [1, 2, 3, 4, 8, 16, 62, 63, 64, 130]
    graphs = [nx.gnp_random_graph(n, p, seed=n) for n in sizes for p in (0, 0.1, 0.5, 1)]
    path = write(gzip.compress(b"".join(map(encode, graphs))), "set.g6.gz")
    names, members = zip(*collection_members(path), strict=True)
    assert names[:2] == ("set:1", "set:2")
    assert list(map(arrays, members)) == list(map(expected_of, graphs))


@pytest.mark.parametrize("zipped", [False, True])
def test_a_tu_data_set_gives_its_graphs_and_labels(zipped, write, tmp_path):
    path = tu_folder(write, graph_labels="1\n-1\n1\n")
    if zipped:
        path = shutil.make_archive(tmp_path / "set", "zip", tmp_path, "TOY")
    assert {name: arrays(graph) for name, graph in collection_members(path)} == {
        "TOY:1": expected([(1, 3)]),
        "TOY:2": expected([(2, 4), (4, 5)]),
        "TOY:3": expected([], [6]),
    }
    assert tu_labels(path) == ["1", "-1", "1"]
    with pytest.raises(InputError, match="`rwt index`"):
        load_graph(path)


def test_other_paths_are_no_collections(write, tmp_path):
    for path in (write("1 2\n"), write("not a zip", "graph.zip"), tmp_path, tmp_path / "absent"):
        assert collection_members(path) is None


def test_missing_labels_are_an_error(write, tmp_path):
    for path in tu_folder(write), tmp_path / "absent":
        with pytest.raises(InputError, match="graph_labels"):
            tu_labels(path)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"A": "1, 3\n1, 2\n"}, "line 2: .* joins nodes of two graphs"),
        ({"A": "1, 7\n"}, "from 1 to 6"),
        ({"graph_indicator": "1\n2000000000\n"}, "number the graphs"),
        ({"graph_labels": "1\n"}, "1 labels for 3 graphs"),
    ],
)
def test_a_tu_data_set_whose_files_disagree_is_refused(changes, cause, write):
    members = collection_members(tu_folder(write, **changes))
    with pytest.raises(InputError, match=cause):
        next(members)
