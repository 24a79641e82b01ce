"""NumPy files: a SciPy sparse matrix, one array, or `edges` with the number of nodes as `n`."""

from collections.abc import Mapping
from typing import BinaryIO

import numpy as np

from rwt.arrays import Array
from rwt.readers.building.edges import Edges
from rwt.readers.building.matrices import require_shape, sparse_edges
from rwt.readers.objects.arrays import array_edges, is_stack, numbered_edges
from rwt.readers.problems import Unreadable, damaged, listed
from rwt.readers.streams.archives import is_npz, open_zip
from rwt.readers.streams.open_file import OpenFile


def read(source: OpenFile) -> Edges:
    file = source.seekable()
    with damaged("NumPy file"):
        arrays = _arrays(source, file)
        if len(arrays) == 1:
            return array_edges(next(iter(arrays.values())), source.options)
        if set(arrays) == {"edges", "n"}:
            return numbered_edges(arrays["edges"], int(arrays["n"]))
        if "format" not in arrays:
            raise Unreadable(f"it holds {listed(arrays)}, not a sparse matrix or one array")
        require_shape(arrays["shape"].tolist(), source.options.format)

        from scipy.sparse import load_npz

        file.seek(0)
        matrix = load_npz(file)
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)  # SciPy's own code trusts the indexes
        return sparse_edges(matrix, source.options.format)


def stacks(source: OpenFile) -> dict[str, Array]:
    """Its arrays, if all of them are stacks of matrices."""
    with damaged("NumPy file"):
        arrays = _arrays(source, source.seekable())
        return dict(arrays) if all(map(is_stack, arrays.values())) else {}


def _arrays(source: OpenFile, file: BinaryIO) -> Mapping[str, Array]:
    """An archive's arrays are loaded when they are asked for."""
    if is_npz(source.start):
        open_zip(file).close()  # which checks how far it expands
    file.seek(0)
    loaded = np.load(file, allow_pickle=False)
    return {"": loaded} if isinstance(loaded, np.ndarray) else loaded
