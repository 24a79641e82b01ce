"""MATLAB files: version 7.3's corners, files that name other files, and crashes."""

import io
import struct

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


def test_vectors_alone_are_refused_with_what_to_save(tmp_path):
    scipy.io.savemat(path := tmp_path / "graph.mat", {"s": [1, 2, 3], "t": [2, 3, 4]})
    with pytest.raises(InputError, match=r"\[s\(:\) t\(:\)\]"):
        load_graph(path)
    scipy.io.savemat(path, {"E": np.array([[1, 2], [2, 3], [3, 4]])})
    assert load_graph(path).n_edges == 3


def crashing_file():
    scipy.io.savemat(file := io.BytesIO(), {"A": PATH})
    tag = struct.pack("<II", 9, PATH.nbytes)  # the type of the values, and their size
    return file.getvalue().replace(tag, b"\xf7" + tag[1:])


def test_a_file_that_crashes_scipy_is_an_error_and_the_next_is_read(write, tmp_path):
    with pytest.raises(InputError, match=r"bad\.mat: the MATLAB file is damaged"):
        load_graph(write(crashing_file(), "bad.mat"))
    scipy.io.savemat(tmp_path / "good.mat", {"A": PATH})
    assert load_graph(tmp_path / "good.mat").n_edges == 2
