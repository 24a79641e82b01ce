"""MATLAB files: version 7.3's corners, files that name other files, and crashes."""

import io
import struct

import billiard
import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse

from rwt import InputError
from rwt.readers import load_graph, read_graph
from tests.readers.writers import hdf5_mat

PATH = np.array([[0, 3, 0], [3, 0, 4], [0, 4, 0]], float)
SAVERS = [scipy.io.savemat, lambda path, found: hdf5_mat(path, **found)]


def as_double(item):
    item.attrs["MATLAB_class"] = np.bytes_("double")
    return item


def external_storage(file, other):
    PATH.tofile(other)
    return as_double(file.create_dataset("A", (3, 3), float, external=[(other, 0, PATH.nbytes)]))


def external_link(file, other):
    hdf5_mat(other, A=PATH)
    file["A"] = h5py.ExternalLink(other, "A")


def soft_link(file, other):
    external_link(file.create_group("#refs#"), other)
    file["A"] = h5py.SoftLink("/#refs#/A")


def virtual(file, other):
    hdf5_mat(other, A=PATH)
    layout = h5py.VirtualLayout((3, 3), float)
    layout[:] = h5py.VirtualSource(other, "A", (3, 3))
    as_double(file.create_virtual_dataset("A", layout))


def in_a_cell(file, other):
    hidden = external_storage(file.create_group("#refs#"), other)
    file.create_dataset("C", data=[[hidden.ref]], dtype=h5py.ref_dtype)


def in_a_sparse_matrix(file, other):
    group = as_double(file.create_group("S"))
    group.attrs["MATLAB_sparse"] = 2
    group["ir"], group["jc"] = [1], [0, 1, 1]
    PATH.tofile(other)
    group.create_dataset("data", (1,), float, external=[(other, 8, 8)])


@pytest.mark.parametrize(
    "add", [external_storage, external_link, soft_link, virtual, in_a_cell, in_a_sparse_matrix]
)
def test_a_variable_in_another_file_is_refused(add, tmp_path):
    hdf5_mat(path := tmp_path / "graph.mat")
    with h5py.File(path, "r+") as file:
        add(file, tmp_path / "other")
    with pytest.raises(InputError, match="keeps a variable in another file"):
        load_graph(path)


@pytest.mark.parametrize("kind", [np.array, scipy.sparse.csc_array])
@pytest.mark.parametrize("save", SAVERS)
def test_a_complex_matrix_counts_by_its_sizes_and_is_not_passed_over(kind, save, tmp_path):
    save(path := tmp_path / "graph.mat", {"A": kind(PATH * 1j), "xy": np.ones((3, 2))})
    reading = read_graph(path)[1]
    assert (reading.member, reading.weight_range) == ("A", (3, 4))


def test_cells_and_objects_of_version_7_3_are_seen(tmp_path):
    hdf5_mat(path := tmp_path / "graph.mat", xy=np.ones((3, 2)))
    with h5py.File(path, "r+") as file:
        cell = file.create_dataset("C", (1, 2), h5py.ref_dtype)
        cell[0] = as_double(file.create_dataset("#refs#/a", data=PATH)).ref, cell.ref
        file.create_dataset("G", data=[[1]]).attrs["MATLAB_object_decode"] = 3
    assert read_graph(path)[1].notes == ("read the variable 'C{1}', and not 'G', 'xy'",)


@pytest.mark.parametrize("kind", [np.array, scipy.sparse.csc_array])
@pytest.mark.parametrize("save", SAVERS)
def test_a_logical_matrix_declares_no_weights(kind, save, tmp_path):
    save(path := tmp_path / "graph.mat", {"A": kind(PATH > 0)})
    graph = load_graph(path)
    assert (graph.n_edges, graph.weights) == (2, None)


def test_a_cloud_of_points_is_no_list_of_edges(tmp_path):
    scipy.io.savemat(path := tmp_path / "points.mat", {"P": np.arange(60).reshape(20, 3) / 7})
    with pytest.raises(InputError, match="fractions"):
        load_graph(path)


def count_edges(paths):
    counts = []
    for path in paths:
        try:
            counts.append(load_graph(path).n_edges)
        except InputError as error:
            counts.append(str(error))
    return counts


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_file_that_crashes_scipy_is_its_own_error_also_in_a_workers_pool(write):
    scipy.io.savemat(sound := io.BytesIO(), {"A": PATH})
    tag = struct.pack("<II", 9, PATH.nbytes)  # the type of the values, and their size
    paths = [write(sound.getvalue().replace(tag, b"\xf7" + tag[1:]), "bad.mat")]
    paths.append(write(sound.getvalue(), "good.mat"))
    here = count_edges(paths)
    assert ("bad.mat: the MATLAB file is damaged" in here[0], here[1]) == (True, 2)

    receiver, sender = billiard.Pipe(False)
    worker = billiard.Process(target=lambda: sender.send(count_edges(paths)), daemon=True)
    worker.start()
    assert receiver.poll(60)
    there = receiver.recv()
    worker.join()
    assert ("bad.mat: the MATLAB file is damaged" in there[0], there[1]) == (True, 2)
