"""MATLAB's `.mat` files: by SciPy up to version 7, and by h5py in version 7.3."""

import re
import warnings
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import scipy.io
import scipy.sparse

from rwt.native.memory import require_memory
from rwt.readers.building.edges import Edges
from rwt.readers.building.labels import label_field
from rwt.readers.building.matrices import dense_edges, sparse_edges
from rwt.readers.objects.arrays import array_edges
from rwt.readers.problems import Unreadable, damaged
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.frames import data_frame_edges

# The SuiteSparse collection keeps `Problem.A` beside other square matrices.
_GRAPH_NAME = re.compile(r"(?i)adj|network|graph|edge|^Problem\.A$")


def read(source: OpenFile) -> Edges:
    load = _hdf5_matrices if source.start.startswith(b"MATLAB 7.3") else _matrices
    with damaged("MATLAB file"):
        matrices = dict(load(source.seekable()))
    tables = {name: matrix for name, matrix in matrices.items() if sorted(matrix.shape)[-2] > 1}
    if not tables:  # but there may be vectors, as for graph(s, t, weights)
        vectors = {name: np.ravel(vector) for name, vector in matrices.items() if vector.size > 1}
        if len(vectors) > 1 and len(set(map(len, vectors.values()))) == 1:
            with damaged("MATLAB file"):
                return data_frame_edges(pa.table(vectors), source.options, source.notes)
        raise Unreadable("it holds no matrix; for a MATLAB graph G, save adjacency(G, 'weighted')")
    name = source.choose_member("variable", list(tables), _likely(tables))
    matrix, options = matrices[name], source.options
    if matrix.ndim > 2:
        raise Unreadable(f"{name} is a stack of matrices, {matrix.shape}; save the one to read")
    if scipy.sparse.issparse(matrix):
        with damaged("MATLAB file"):
            matrix.tocsc().check_format(full_check=True)  # SciPy's own code trusts the indexes
        edges = sparse_edges(matrix, options.format)
    elif _is_square(matrix) and not options.columns and options.format != "edges":
        edges = dense_edges(matrix, options.format)
    else:
        return array_edges(matrix, options)
    edges.first_id = 1
    of_nodes = [n for n, m in matrices.items() if sorted(m.shape) == [1, edges.span]]
    if label := label_field(options, of_nodes):
        edges.labels = np.ravel(matrices[label]).tolist()
    return edges


def _likely(matrices: dict[str, Any]) -> list[str]:
    """Square matrices, and lists of edges. What has a row for each node is about the nodes."""
    sides = {matrix.shape[0] for matrix in matrices.values() if _is_square(matrix)}
    likely = [
        name
        for name, matrix in matrices.items()
        if _is_square(matrix) or (_is_edge_list(matrix) and sides.isdisjoint(matrix.shape))
    ]
    return list(filter(_GRAPH_NAME.search, likely)) or likely


def _is_square(matrix: Any) -> bool:
    return bool(matrix.shape[0] == matrix.shape[1])


def _is_edge_list(matrix: Any) -> bool:
    if not isinstance(matrix, np.ndarray) or matrix.ndim != 2 or min(matrix.shape) not in (2, 3):
        return False
    ends = matrix[:, :2] if len(matrix) > 2 else matrix
    return bool((ends == ends.round()).all())


def _matrices(file: BinaryIO) -> Iterator[tuple[str, Any]]:
    with warnings.catch_warnings(action="ignore"):
        variables = scipy.io.loadmat(file, spmatrix=False)
    for name, value in variables.items():
        if not name.startswith("__"):
            yield from _within(name, value)


def _within(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """The numeric matrices in a variable, also in its fields and cells, by MATLAB's names."""
    if not hasattr(value, "dtype") or isinstance(value, scipy.io.matlab.MatlabOpaque):
        return
    if value.dtype.kind in "biufc":
        if value.ndim > 1:
            yield name, value
    elif value.dtype.kind in "OV":
        for number, item in enumerate(value.ravel("F"), 1):
            if not value.dtype.names:
                yield from _within(f"{name}{{{number}}}", item)
            record = name if value.size == 1 else f"{name}({number})"
            for field in value.dtype.names or ():
                yield from _within(f"{record}.{field}", item[field])


def _hdf5_matrices(file: BinaryIO) -> list[tuple[str, Any]]:
    import h5py

    found: list[tuple[str, Any]] = []

    def visit(path: str, item: Any) -> None:
        kind, name = item.attrs.get("MATLAB_class", b""), path.replace("/", ".")
        if path.startswith("#") or not re.match(rb"double|single|logical|u?int", kind):
            return
        if "MATLAB_sparse" in item.attrs:
            starts = item["jc"][()]
            values, rows = (np.array(item.get(key, ())) for key in ("data", "ir"))
            shape = int(item.attrs["MATLAB_sparse"]), len(starts) - 1
            found.append((name, scipy.sparse.csc_array((values, rows, starts), shape)))
        elif item.ndim > 1 and item.dtype.kind in "biuf":
            require_memory(item.nbytes, f"it declares a matrix of {item.size:,} entries")
            found.append((name, item[()].T))  # MATLAB stores column after column

    with h5py.File(file) as contents:
        contents.visititems(visit)
    return found
