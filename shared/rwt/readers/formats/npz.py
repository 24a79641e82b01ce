"""NumPy files: a SciPy sparse matrix, one array, or `edges` with the number of nodes as `n`."""

from collections.abc import Mapping

import numpy as np

from rwt.arrays import Array
from rwt.readers.building.edges import Edges
from rwt.readers.building.matrices import require_shape, sparse_edges
from rwt.readers.objects.arrays import array_edges, numbered_edges
from rwt.readers.problems import Unreadable, damaged, listed
from rwt.readers.streams.archives import is_npz, open_zip
from rwt.readers.streams.open_file import OpenFile


def read(source: OpenFile) -> Edges:
    with damaged("NumPy file"):
        found = arrays(source)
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


def arrays(source: OpenFile) -> Mapping[str, Array]:
    """An archive's arrays are loaded when they are asked for."""
    if is_npz(source.start):
        open_zip(source.seekable()).close()  # which checks how far it expands
    loaded = np.load(source.seekable(), allow_pickle=False)
    return {"": loaded} if isinstance(loaded, np.ndarray) else loaded
