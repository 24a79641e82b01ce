"""From any source to a graph, and to the record of how it was read."""

import os
from functools import lru_cache, partial
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np

from rwt.arrays import Array
from rwt.files import StrPath
from rwt.graph import Graph, read_only
from rwt.native.threads import thread_limit
from rwt.options import ReadOptions, label_file, parse
from rwt.readers import formats
from rwt.readers.building import csr
from rwt.readers.building.edges import Edges
from rwt.readers.building.graphs import DEFAULTS, build_graph, node_ids, weight_range, with_options
from rwt.readers.building.lists import SMALL_ENDS
from rwt.readers.data_sets import only_graph
from rwt.readers.formats.folders.parts import Folder
from rwt.readers.objects.containers import object_edges
from rwt.readers.opening import file_name, noting, opened
from rwt.readers.problems import reading
from rwt.readers.report import Reading
from rwt.readers.tables.label_files import file_labels, file_pairs
from rwt.readers.tables.tiny import plain_pairs

Details = dict[str, Any]
"""Fields of a `Reading`, each of its own type."""

_PLAIN = DEFAULTS, ReadOptions(weights="auto"), ReadOptions(weights="count")


def load_graph(source: object, *, threads: int | None = None, **options: object) -> Graph:
    """Read a graph, and leave `source` as it is.

    `source` is a path (`-` for standard input), an open file, a networkx or igraph graph, a
    matrix, a data frame, or pairs of ids. The options, such as `columns`, `weights`, `directed`
    and `labels`, are in `rwt.options.ReadOptions`. What can't be read raises `InputError`.

    >>> load_graph([("a", "b"), ("b", "a"), ("b", "c"), ("d", "d")])
    Graph(n_nodes=4, n_edges=2)
    """
    given = with_label_file(_options(options))
    if isinstance(source, Graph) and given == DEFAULTS:
        return source
    # Collections bring tiny files and small arrays by the thousand.
    if isinstance(source, str | os.PathLike) and given in _PLAIN:
        source = pairs if (pairs := plain_pairs(os.fsdecode(source))) is not None else source
    if type(source) is np.ndarray and given == DEFAULTS and _is_small_edge_array(source):
        ends = source.astype(np.int64).ravel()
        offsets, neighbours, kept, loops, low = csr.build_small(ends, 0, None, None)
        if loops >= 0:
            ids = partial(node_ids, low, len(kept), kept)
            return Graph(read_only(offsets), read_only(neighbours), make_ids=ids)
    with thread_limit(threads):
        return _read(source, given)[0]


def read_graph(
    source: object, *, threads: int | None = None, **options: object
) -> tuple[Graph, Reading]:
    """As `load_graph`, with the record of how the source was read.

    >>> read_graph([(0, 1), (1, 0), (2, 2)])[1].repeats_merged
    1
    """
    with thread_limit(threads):
        graph, details = _read(source, with_label_file(_options(options)))
    return graph, Reading(
        nodes=graph.n_nodes,
        edges=graph.n_edges,
        max_degree=int(graph.degrees.max(initial=0)),
        isolated_nodes=graph.n_nodes - graph.n_connected,
        weight_range=weight_range(graph),
        directed=graph.directions is not None,
        labels=len(graph.labels.names) if graph.labels else None,
        **details,
    )


def read_stream(
    file: BinaryIO | Folder, name: str, *, threads: int | None = None, **options: object
) -> Graph:
    """Read an open file or a folder of parts. `name` gives its suffix, and stands for it in
    messages. No other file is opened, so the options may come from a stranger.
    """
    with thread_limit(threads):
        return _read_file(file, name, _options(options))[0]


def read_labels(file: object, name: str, column: str = "") -> object:
    """A path or an open file of node labels, as the mapping or list that `labels` takes."""
    with opened(file, name, DEFAULTS) as source:
        return parse(ReadOptions, {"labels": file_labels(source, column)}).labels


def read_id_pairs(path: StrPath) -> list[tuple[str, str]]:
    """The first two columns of a text table, with any header."""
    with opened(path, os.fsdecode(path), DEFAULTS) as source:
        return file_pairs(source)


def with_label_file(options: ReadOptions) -> ReadOptions:
    """With the labels themselves in place of the name of their file."""
    if found := label_file(options.labels):
        with reading(found[0]):
            data = Path(found[0]).read_bytes()
        return msgspec.structs.replace(options, labels=_last_labels(data, *found))
    return options


@lru_cache(maxsize=1)  # a collection's graphs share one file
def _last_labels(data: bytes, path: str, column: str) -> object:
    return read_labels(BytesIO(data), path, column)


def _is_small_edge_array(array: Array) -> bool:
    return array.shape[1:] == (2,) and array.size <= SMALL_ENDS and array.dtype.char in "bhilqBHI"


def _options(values: dict[str, object]) -> ReadOptions:
    return parse(ReadOptions, values) if values else DEFAULTS


def _read(source: object, options: ReadOptions) -> tuple[Graph, Details]:
    if isinstance(source, str | Path) and not options.member:
        source = only_graph(source) or source
    if (name := file_name(source)) is not None:
        return _read_file(source, name, options)
    formats.given_format(options)
    with noting(f"the {type(source).__name__}") as notes:
        edges, container = (
            (source, "graph") if isinstance(source, Graph) else object_edges(source, options, notes)
        )
        graph, details = _build(edges, options, notes)
    return graph, {"format": container, "notes": tuple(notes)} | details


def _read_file(file: object, name: str, options: ReadOptions) -> tuple[Graph, Details]:
    with opened(file, name, options) as source:
        kind = formats.detect(source)
        found = formats.read(source, kind)
        graph, details = _build(found, options, source.notes)
    packing = {"compression": source.compression, "member": source.member}
    return graph, {"format": kind, "notes": tuple(source.notes)} | packing | details


def _build(edges: Edges | Graph, options: ReadOptions, notes: list[str]) -> tuple[Graph, Details]:
    if isinstance(edges, Graph):
        graph = with_options(edges, options)
        return graph, {} if graph.weights is None else {"weights": "values"}
    n_listed, remarks = edges.n_listed, edges.remarks
    in_doubt = remarks.first_row_in_doubt and not edges.nodes.gaps
    first_edge = edges.chunks[0][:2].tolist() if in_doubt else []
    graph, details = build_graph(edges, options, notes)
    if len(set(first_edge)) == 2 and (graph.degrees[first_edge] == 1).all():
        notes.append(
            "read its first row as an edge; no other row has those names, so it may need --header"
        )
    notes += remarks.count_notes(graph.n_nodes, graph.n_edges, n_listed, details["loops_dropped"])
    return graph, remarks.details | details
