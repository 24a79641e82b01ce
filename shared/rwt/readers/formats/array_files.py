"""NumPy's and MATLAB's files of named arrays: which of those is the graph.

A child process decodes MATLAB's, so that a crash is one file's error. `subprocess` starts it, since
`multiprocessing` refuses to in a Celery worker. A start takes as long as reading a hundred small
files, so children are kept. They end when their input closes.
"""

import atexit
import os
import pickle
import re
import sys
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

import numpy as np

from rwt.arrays import Array
from rwt.readers.building.edges import Edges
from rwt.readers.building.labels import label_field
from rwt.readers.building.matrices import dense_edges, require_shape, sparse_edges
from rwt.readers.objects.arrays import array_edges, is_stack, numbered_edges
from rwt.readers.problems import Unreadable, damaged, listed
from rwt.readers.streams.archives import is_npz, open_zip
from rwt.readers.streams.open_file import OpenFile

# The SuiteSparse collection keeps `Problem.A` beside other square matrices.
_GRAPH_NAME = re.compile(r"(?i)adj|network|graph|edge|^Problem\.A$")
_NO_MATRIX = "it holds no matrix; save adjacency(G, 'weighted'), or the edges as [s(:) t(:)]"
_COMMAND = [sys.executable, "-P", str(Path(__file__).with_name("matlab_decoder.py"))]
_IDLE: defaultdict[int, list[Popen[bytes]]] = defaultdict(list)
"""By the id of their parent, so that a fork doesn't talk to another's children."""


def read_numpy(source: OpenFile) -> Edges:
    """A SciPy sparse matrix, one array, or `edges` with the number of nodes as `n`."""
    with damaged("NumPy file"):
        found = _numpy_arrays(source)
        if len(found) == 1:
            return array_edges(next(iter(found.values())), source.options)
        if set(found) == {"edges", "n"}:
            return numbered_edges(found["edges"], int(found["n"]))
        if "format" not in found:
            raise Unreadable(f"it holds {listed(found)}, not a sparse matrix or one array")
        require_shape(found["shape"].tolist(), source.options.format)

        from scipy.sparse import load_npz

        matrix = load_npz(source.seekable())
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)  # SciPy's own code trusts the indexes
        return sparse_edges(matrix, source.options.format)


def read_matlab(source: OpenFile) -> Edges:
    variables, options = _variables(source.contents()), source.options
    matrices = _matrices(variables)
    names = [name for name, value in variables.items() if name in matrices or value is None]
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
    shape = [1, edges.nodes.span]
    of_nodes = {k: v for k, v in variables.items() if v is not None and sorted(v.shape) == shape}
    if label := label_field(options, of_nodes):
        edges.nodes.labels = np.ravel(of_nodes[label]).tolist()
    return edges


def stacks(source: OpenFile, format_name: str) -> dict[str, Array]:
    """The arrays that could be the graph, if all of them are stacks of matrices."""
    if format_name == "matlab":
        matrices = _matrices(_variables(source.contents()))
        found: Mapping[str, Array] = {name: matrices[name] for name in _likely(matrices)}
    else:
        found = _numpy_arrays(source)
    return dict(found) if all(map(is_stack, found.values())) else {}


def _numpy_arrays(source: OpenFile) -> Mapping[str, Array]:
    """An archive's arrays are loaded when they are asked for."""
    if is_npz(source.start):
        open_zip(source.seekable()).close()  # which checks how far it expands
    loaded = np.load(source.seekable(), allow_pickle=False)
    return {"": loaded} if isinstance(loaded, np.ndarray) else loaded


def _matrices(variables: dict[str, Array | None]) -> dict[str, Array]:
    return {k: v for k, v in variables.items() if v is not None and sorted(v.shape)[-2] > 1}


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


def _variables(data: bytes) -> dict[str, Array | None]:
    idle = _IDLE[os.getpid()]
    try:
        child, fresh = idle.pop(), False
    except IndexError:
        env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        child, fresh = Popen(_COMMAND, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=env), True
    assert child.stdin and child.stdout
    try:
        pickle.dump(data, child.stdin)
        child.stdin.flush()
        answer: dict[str, Array | None] | Exception = pickle.load(child.stdout)
    except BaseException as error:
        _end(child)
        if not isinstance(error, OSError | EOFError | pickle.UnpicklingError):
            raise
        if fresh:
            ending = f"its decoder ended with status {child.returncode}"
            raise Unreadable(f"the MATLAB file is damaged or too large ({ending})") from error
        return _variables(data)  # an earlier file may have been at fault
    idle.append(child)
    if isinstance(answer, Exception):
        raise answer
    return answer


def _end(child: Popen[bytes]) -> None:
    with suppress(OSError), child:
        child.kill()


@atexit.register
def _end_idle() -> None:
    for child in _IDLE.pop(os.getpid(), ()):
        _end(child)
