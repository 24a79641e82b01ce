"""NumPy files: a SciPy sparse matrix, one array, or `edges` with the number of nodes as `n`."""

import numpy as np

from rwt.readers.building.edges import Edges
from rwt.readers.building.matrices import require_shape, sparse_edges
from rwt.readers.objects.arrays import array_edges, numbered_edges
from rwt.readers.problems import Unreadable, damaged, listed
from rwt.readers.streams.archives import is_npz, open_zip
from rwt.readers.streams.open_file import OpenFile


def read(source: OpenFile) -> Edges:
    file = source.seekable()
    if is_npz(source.start):
        open_zip(file).close()
    file.seek(0)
    with damaged("NumPy file"):
        loaded = np.load(file, allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return array_edges(loaded, source.options)
        with loaded:
            keys = set(loaded)
            if len(keys) == 1:
                return array_edges(loaded[keys.pop()], source.options)
            if keys == {"edges", "n"}:
                return numbered_edges(loaded["edges"], int(loaded["n"]))
            if "format" not in keys:
                raise Unreadable(f"it holds {listed(loaded)}, not a sparse matrix or one array")
            require_shape(loaded["shape"].tolist(), source.options.format)

        from scipy.sparse import load_npz

        file.seek(0)
        matrix = load_npz(file)
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)  # SciPy's own code trusts the indexes
        return sparse_edges(matrix, source.options.format)
