"""graph6 files, stacks of matrices, and TU and OGB data sets."""

import gzip
import shutil

import networkx as nx
import numpy as np
import pytest
import scipy.io

from rwt import InputError
from rwt.readers import collection_members, load_graph, tu_labels
from rwt.sources import named_sources
from tests.readers.support import arrays, expected, expected_of
from tests.readers.writers import hdf5_mat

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
        ({"A": "1, 3\n1, 2\n"}, "edge 1 .* joins nodes of two graphs"),
        ({"A": "1, 7\n"}, "from 1 to 6"),
        ({"graph_indicator": "1\n2000000000\n"}, "number the graphs"),
        ({"graph_labels": "1\n"}, "1 labels for 3 graphs"),
    ],
)
def test_a_tu_data_set_whose_files_disagree_is_refused(changes, cause, write):
    members = collection_members(tu_folder(write, **changes))
    with pytest.raises(InputError, match=cause):
        next(members)


OGB = {
    "edge": "0,2\n0,1\n1,2\n",
    "num-node-list": "3\n1\n4\n",
    "num-edge-list": "1\n0\n2\n",
    "node-feat": "6,0\n7,0\n6,0\n" + "8,1\n" * 5,
    "graph-label": "0\n1\n0\n",
}


def ogb_folder(write, **changes):
    write("1\n", "mols/RELEASE_v1.txt")
    for part, text in (OGB | changes).items():
        path = write(gzip.compress(text.encode()), f"mols/raw/{part}.csv.gz")
    return path.parent.parent


@pytest.mark.parametrize("zipped", [False, True])
def test_an_ogb_folder_gives_its_graphs_and_not_its_tables(zipped, write, tmp_path):
    path = ogb_folder(write)
    if zipped:
        path = shutil.make_archive(path, "zip", tmp_path, "mols")
    sources = list(named_sources(path))
    assert {source.name: arrays(source.load()) for source in sources} == {
        "mols:1": expected([(0, 2)], [1]),
        "mols:2": expected([], [0]),
        "mols:3": expected([(0, 1), (1, 2)], [3]),
    }
    assert sources[0].load(labels=True).labels.codes.tolist() == [0, 1, 0]
    assert tu_labels(path) == ["0", "1", "0"]
    with pytest.raises(InputError, match="`rwt index`"):
        load_graph(path)


def test_an_ogb_folder_of_one_graph_is_that_graph(write):
    folder = ogb_folder(write, **{"num-node-list": "4\n", "num-edge-list": "3\n"})
    assert arrays(load_graph(folder)) == expected([(0, 2), (0, 1), (1, 2)], [3])


@pytest.mark.parametrize(
    "changes",
    [{"edge": "0,3\n0,1\n1,2\n"}, {"edge": "0,1\n"}, {"edge": "0,-1\n"}, {"num-edge-list": "3\n"}],
)
def test_an_ogb_folder_whose_files_disagree_is_refused(changes, write):
    with pytest.raises(InputError, match=r"disagree|whole number"):
        next(collection_members(ogb_folder(write, **changes)))


STACK_WRITERS = {
    "cohort.npy": np.save,
    "cohort.npz": np.savez,
    "cohort.mat": lambda path, stack: scipy.io.savemat(path, {"W": stack, "age": [[1, 2, 3]]}),
    "v73/cohort.mat": lambda path, stack: hdf5_mat(path, W=stack),
}


@pytest.mark.parametrize("n_graphs", [2, 6])
@pytest.mark.parametrize("axis", [0, 2])
@pytest.mark.parametrize("name", STACK_WRITERS)
def test_a_stack_of_matrices_is_a_collection(name, axis, n_graphs, write):
    graphs = [nx.gnm_random_graph(6, 4 + seed, seed=seed) for seed in range(n_graphs)]
    stack = np.stack(list(map(nx.to_numpy_array, graphs)), axis)
    STACK_WRITERS[name](path := write(b"", name), stack)
    sources = list(named_sources(path))
    assert [source.name for source in sources[:2]] == ["cohort:1", "cohort:2"]
    assert [arrays(source.load()) for source in sources] == list(map(expected_of, graphs))
    assert sources[0].load().ids[0] == name.endswith(".mat")
    with pytest.raises(InputError, match=r"stack of matrices.*`rwt index`"):
        load_graph(path)


def test_a_cube_whose_axes_cannot_be_told_apart_is_refused(tmp_path):
    np.save(path := tmp_path / "cube.npy", np.arange(125).reshape(5, 5, 5))
    with pytest.raises(InputError, match="first axis or the last"):
        next(collection_members(path))


def test_an_array_in_memory_may_have_its_graphs_last():
    stack = np.stack([nx.to_numpy_array(nx.gnm_random_graph(6, m, seed=m)) for m in (4, 7)], 2)
    assert [source.load().n_edges for source in named_sources(stack)] == [4, 7]
