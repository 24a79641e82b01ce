"""Which of a file's variables is the graph."""

import re

import numpy as np

from rwt.arrays import Array
from rwt.readers.building.edges import Edges
from rwt.readers.building.labels import label_field
from rwt.readers.building.matrices import dense_edges, sparse_edges
from rwt.readers.formats.matlab.child_process import read_variables
from rwt.readers.objects.arrays import array_edges, is_stack
from rwt.readers.problems import Unreadable
from rwt.readers.streams.open_file import OpenFile

# The SuiteSparse collection keeps `Problem.A` beside other square matrices.
_GRAPH_NAME = re.compile(r"(?i)adj|network|graph|edge|^Problem\.A$")
_NO_MATRIX = "it holds no matrix; save adjacency(G, 'weighted'), or the edges as [s(:) t(:)]"


def read(source: OpenFile) -> Edges:
    variables, options = read_variables(source.contents()), source.options
    arrays = {name: value for name, value in variables.items() if value is not None}
    matrices = {name: array for name, array in arrays.items() if sorted(array.shape)[-2] > 1}
    names = [name for name in variables if name in matrices or name not in arrays]
    chosen = source.choose_member("variable", names, _likely(matrices)) if matrices else ""
    if (matrix := matrices.get(chosen)) is None:
        raise Unreadable(_NO_MATRIX)
    if not isinstance(matrix, np.ndarray):
        edges = sparse_edges(matrix, options.format)
    elif matrix.shape == (len(matrix),) * 2 and not options.columns and options.format != "edges":
        edges = dense_edges(matrix, options.format)
    else:
        return array_edges(matrix, options)
    edges.nodes.first_id = 1
    of_nodes = [n for n, array in arrays.items() if sorted(array.shape) == [1, edges.nodes.span]]
    if label := label_field(options, of_nodes):
        edges.nodes.labels = np.ravel(arrays[label]).tolist()
    return edges


def stacks(source: OpenFile) -> dict[str, Array]:
    """The variables that could be the graph, if all of them are stacks of matrices."""
    variables = read_variables(source.contents())
    matrices = {n: v for n, v in variables.items() if v is not None and sorted(v.shape)[-2] > 1}
    likely = {name: matrices[name] for name in _likely(matrices)}
    return likely if all(map(is_stack, likely.values())) else {}


def _likely(matrices: dict[str, Array]) -> list[str]:
    """Square matrices, and lists of edges. What has a row for each node is about the nodes."""
    squares = {n: m.shape[1] for n, m in matrices.items() if len(set(m.shape)) == 1 or is_stack(m)}
    likely = [
        name
        for name, matrix in matrices.items()
        if name in squares
        or (_is_edge_list(matrix) and {*squares.values()}.isdisjoint(matrix.shape))
    ]
    return list(filter(_GRAPH_NAME.search, likely)) or likely


def _is_edge_list(matrix: Array) -> bool:
    if not isinstance(matrix, np.ndarray) or matrix.ndim != 2 or min(matrix.shape) not in (2, 3):
        return False
    ends = matrix[:, :2] if len(matrix) > 2 else matrix
    return bool((ends == ends.round()).all())
