"""From any source to a graph, and to the record of how it was read."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from stat import S_ISREG
from typing import TYPE_CHECKING, Any, BinaryIO, cast

import msgspec
import numpy as np

from rwt.arrays import Ints
from rwt.graph import Graph
from rwt.native.threads import thread_limit
from rwt.options import ReadOptions, label_file, parse
from rwt.readers import formats
from rwt.readers.building import graphs
from rwt.readers.building.edges import Edges
from rwt.readers.building.graphs import DEFAULTS
from rwt.readers.building.weights import unused_numbers
from rwt.readers.data_sets import only_graph
from rwt.readers.formats.folders import Folder
from rwt.readers.label_files import read_labels
from rwt.readers.objects.containers import object_edges
from rwt.readers.opening import file_name, noting, opened
from rwt.readers.problems import Unreadable, reading
from rwt.readers.report import Reading
from rwt.readers.tables.columns import named_pairs
from rwt.readers.tables.header import is_first_edge
from rwt.readers.tables.layout import TimedOptions

if TYPE_CHECKING:
    import pyarrow as pa

Details = dict[str, Any]
"""Fields of a `Reading`, each of its own type."""

_PLAIN = DEFAULTS, ReadOptions(weights="auto"), ReadOptions(weights="count")
_TINY_SUFFIXES = ".csv", ".tsv", ".txt", ".edges", ".edgelist"
_TINY_BYTES = 8_192
_ID, _NAME = rb"(?:0|[1-9]\d{0,8})", rb'("[a-zA-Z]\w*"|[a-zA-Z]\w*)'
_TINY_TABLE = re.compile(
    rb'(?=[\w"]+([, \t]))(?:%b\1%b\r?\n)?((?>(?:%b\1%b\r?\n){4,}))' % (_NAME, _NAME, _ID, _ID)
)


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
    if type(source) is np.ndarray and given == DEFAULTS and (graph := graphs.small_graph(source)):
        return graph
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
        weight_range=graphs.weight_range(graph),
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
        return _read(file, _options(options), name)[0]


def read_timed_edges(
    table: object, time_column: str | int | None = None, **options: object
) -> "tuple[Edges, pa.Array, str]":
    """The edges, a row each; each row's time; and that column's name.

    `table` is a path, an open file or a data frame. A text file's times are as they are written,
    and other tables' keep their own type. Repeats and loops are kept.
    """
    import pyarrow as pa

    given = TimedOptions(**msgspec.structs.asdict(_options(options)), time_column=time_column)
    with _found(table, file_name(table), given) as (edges, notes, details):
        if not (isinstance(edges, Edges) and edges.time_name):
            raise Unreadable(f"times need an edge table, and its format is {details['format']}")
        notes += unused_numbers(edges.weight_field, given)
    times, edges.times = pa.concat_arrays(edges.times or [pa.array([], pa.string())]), ()
    return edges, times, edges.time_name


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


def _options(values: dict[str, object]) -> ReadOptions:
    return parse(ReadOptions, values) if values else DEFAULTS


@contextmanager
def _found(
    source: object, name: str | None, options: ReadOptions
) -> Iterator[tuple[Edges | Graph, list[str], Details]]:
    """What a file of this name or an object holds, and the notes, which are logged at the end."""
    if name is None:
        formats.given_format(options)
        with noting(f"the {type(source).__name__}") as notes:
            is_graph = isinstance(source, Graph)
            found, kind = (source, "graph") if is_graph else object_edges(source, options, notes)
            yield cast(Edges | Graph, found), notes, {"format": kind}
    else:
        with opened(source, name, options) as file:
            found = formats.read(file, kind := formats.detect(file))
            details = {"format": kind, "compression": file.compression, "member": file.member}
            yield found, file.notes, details


def _read(source: object, options: ReadOptions, name: str | None = None) -> tuple[Graph, Details]:
    if isinstance(source, str | Path) and not options.member:
        source = only_graph(source) or source
    with _found(source, name or file_name(source), options) as (edges, notes, details):
        if isinstance(edges, Graph):
            graph = graphs.with_options(edges, options)
            details["weights"] = None if graph.weights is None else "values"
            return graph, details | {"notes": tuple(notes)}
        n_rows, remarks = edges.n_listed, edges.remarks
        graph, built = graphs.build_graph(edges, options, notes)
        notes += remarks.count_notes(graph.n_nodes, graph.n_edges, n_rows, built["loops_dropped"])
    return graph, details | remarks.details | built | {"notes": tuple(notes)}


def plain_pairs(path: str) -> Ints | None:
    """The rows of a tiny file of two whole numbers a line, under no header or a known one.

    Judging such a table would take longer than all else. What is in any doubt gives None.
    """
    table = None
    with suppress(OSError, ValueError):
        facts = os.stat(path)  # noqa: PTH116 - pathlib would take as long as the rest
        if path.endswith(_TINY_SUFFIXES) and S_ISREG(facts.st_mode) and facts.st_size < _TINY_BYTES:
            with open(path, "rb", buffering=0) as file:  # noqa: PTH123
                table = _TINY_TABLE.fullmatch(file.read())
    if not table:
        return None
    ends = np.fromstring(table[4].replace(b",", b" "), np.int64, sep=" ")
    if table[2]:
        sure = named_pairs([name.decode().strip('"') for name in table.group(2, 3)]) == [(0, 1)]
    elif ends[0] == 0 and ends[1] == 1:
        sure = is_first_edge(ends[2:200].tolist(), spaced=table[1] == b" ")
    else:  # a first row that counts the nodes would begin with the greatest number
        sure = ends[0] < ends[2:].max()
    return ends.reshape(-1, 2) if sure else None
