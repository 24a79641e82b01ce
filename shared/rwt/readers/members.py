"""Many graphs in one place: a graph6 file, a stack of matrices, or a TU or OGB data set."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePath

from rwt.arrays import Array
from rwt.errors import InputError
from rwt.files import StrPath, expanded
from rwt.graph import Graph
from rwt.options import ReadOptions
from rwt.readers import formats
from rwt.readers.building.graphs import DEFAULTS, build_graph
from rwt.readers.data_sets import file_names, find_data_set
from rwt.readers.formats import graph6, matlab, npz
from rwt.readers.objects.arrays import array_edges, is_stack, unstacked
from rwt.readers.opening import noting, opened
from rwt.readers.problems import damaged
from rwt.readers.streams.archives import PACKED_SUFFIX

Members = Iterator[tuple[str, Graph]]
_ARRAYS = {"matlab": matlab.arrays, "npz": npz.arrays}
_AS_MATRIX = ReadOptions(format="matrix")


def collection_members(path: StrPath) -> Members | None:
    """The graphs, named `stem:1`, `stem:2` and so on, or None if `path` is no collection."""
    if data_set := find_data_set(path):
        return data_set.members()
    if not (place := expanded(path)).is_file():
        return None
    zipped = list(filter(formats.format_of_name, file_names(place)))
    kind = formats.format_of_name(zipped[0] if len(zipped) == 1 else place.name)
    stem = PurePath(PACKED_SUFFIX.sub("", place.name)).stem
    if kind == "graph6":
        return _graph6_members(place, stem)
    if kind in _ARRAYS:  # if this fails, so will loading the file, and that says why
        with suppress(InputError), opened(place, str(place), DEFAULTS) as source, damaged("file"):
            found = _ARRAYS[kind](source) if formats.detect(source) == kind else {}
            if found and all(map(is_stack, found.values())):
                return _stack_members(place, stem, dict(found), first_id=int(kind == "matlab"))
    return None


def _graph6_members(place: Path, stem: str) -> Members:
    with opened(place, str(place), DEFAULTS) as source:
        for number, edges in enumerate(graph6.read_all(source), 1):
            yield f"{stem}:{number}", build_graph(edges)[0]


def _stack_members(place: Path, stem: str, stacks: dict[str, Array], first_id: int) -> Members:
    with noting(str(place)) as notes:
        for variable, stack in stacks.items():
            prefix = f"{stem}:{variable}" if len(stacks) > 1 else stem
            for number, matrix in enumerate(unstacked(stack), 1):
                edges = array_edges(matrix, _AS_MATRIX)
                edges.nodes.first_id = first_id
                yield f"{prefix}:{number}", build_graph(edges, DEFAULTS, notes)[0]
        notes[:] = dict.fromkeys(notes)
