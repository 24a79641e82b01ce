"""The numeric variables of a file: by SciPy up to version 7, and by h5py in version 7.3.

One wrong byte can crash either library, so this file runs as a program; see `array_files`.
"""

import io
import pickle
import re
import sys
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import scipy.io
import scipy.sparse

from rwt.arrays import Array
from rwt.native.memory import require_memory
from rwt.readers.problems import Unreadable, damaged

if TYPE_CHECKING:
    import h5py

Variables = Iterator[tuple[str, Array | None]]
"""Dense and sparse matrices by MATLAB's names, such as `a.b{2}`. None stands for an object."""
_NAMES_A_FILE = "it keeps a variable in another file, which rwt doesn't open"


def _version_7(file: io.BytesIO) -> Variables:
    try:  # only `mat_dtype` tells a logical matrix, but it drops imaginary parts
        with warnings.catch_warnings(action="error", category=np.exceptions.ComplexWarning):
            variables = scipy.io.loadmat(file, spmatrix=False, mat_dtype=True)
    except np.exceptions.ComplexWarning:
        variables = scipy.io.loadmat(file, spmatrix=False)
    for name, value in variables.items():
        if not name.startswith("__"):
            yield from _within(name, value)


def _within(name: str, value: Array) -> Variables:
    if isinstance(value, scipy.io.matlab.MatlabOpaque):
        yield name, None
    elif scipy.sparse.issparse(value):
        matrix = _checked(scipy.sparse.csc_array(value))
        is_logical = matrix.dtype == np.uint8 and (matrix.data <= 1).all()  # as SciPy gives those
        yield name, matrix.astype(bool) if is_logical else matrix
    elif isinstance(value, np.ndarray) and value.dtype.kind in "biufc" and value.ndim > 1:
        yield name, value
    elif isinstance(value, np.ndarray) and value.dtype.kind in "OV":
        for number, item in enumerate(value.ravel("F"), 1):
            if not value.dtype.names:
                yield from _within(f"{name}{{{number}}}", item)
            record = name if value.size == 1 else f"{name}({number})"
            for field in value.dtype.names or ():
                yield from _within(f"{record}.{field}", item[field])


def _checked(matrix: scipy.sparse.csc_array) -> scipy.sparse.csc_array:
    matrix.check_format(full_check=True)  # SciPy's own code trusts the indexes
    return matrix


def _version_7_3(file: io.BytesIO) -> Variables:
    import h5py

    seen = set()  # cells may refer to each other

    def within(name: str, item: h5py.HLObject) -> Variables:
        kind = np.bytes_(item.attrs.get("MATLAB_class", b""))
        if item in seen:
            return
        seen.add(item)
        if "MATLAB_sparse" in item.attrs:
            parts = {key: _values(part) for key, part in item.items()}
            shape = int(item.attrs["MATLAB_sparse"]), len(parts["jc"]) - 1
            arrays = parts.get("data", np.empty(0)), parts.get("ir", np.empty(0, int)), parts["jc"]
            dtype = bool if kind == b"logical" else None
            yield name, _checked(scipy.sparse.csc_array(arrays, shape, dtype))
        elif "MATLAB_object_decode" in item.attrs:
            yield name, None
        elif isinstance(item, h5py.Group):
            for key, child in item.items():
                yield from () if key[0] == "#" else within(f"{name}.{key}".lstrip("."), child)
        elif h5py.check_ref_dtype(item.dtype):  # a cell array, or a field of several structs
            for number, reference in enumerate(_values(item).ravel(), 1):
                yield from within(f"{name}{{{number}}}", item.file[reference])
        elif re.match(rb"double|single|logical|u?int", kind) and (values := _values(item)).ndim > 1:
            yield name, values.T.astype(bool) if kind == b"logical" else values.T  # by columns

    with h5py.File(file) as root:
        # MATLAB writes only hard links. A soft one could lead on through an external one.
        if root.visititems_links(lambda _, link: type(link) is not h5py.HardLink or None):
            raise Unreadable(_NAMES_A_FILE)
        yield from within("", root["/"])


def _values(data: "h5py.Dataset") -> Array:
    """Every read of HDF5's data passes through here."""
    if data.is_virtual or data.external:
        raise Unreadable(_NAMES_A_FILE)
    require_memory(3 * data.nbytes, f"it declares a matrix of {data.size:,} entries")
    values: Array = data[()]
    return values["real"] + 1j * values["imag"] if values.dtype.names else values


def main() -> None:
    """Answer each file's bytes with its variables or with an error, until the input ends."""
    while True:
        data, answer = pickle.load(sys.stdin.buffer), object()  # or EOFError
        try:
            with damaged("MATLAB file"):
                read = _version_7_3 if data.startswith(b"MATLAB 7.3") else _version_7
                answer = dict(read(io.BytesIO(data)))
        except Exception as error:
            answer = error.__cause__ if isinstance(error.__cause__, ImportError) else error
        pickle.dump(answer, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
        sys.stdout.flush()
        del data, answer


if __name__ == "__main__":
    main()
