"""A series' snapshots, with what each holds beyond its signature."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, compress, islice
from typing import NamedTuple

import numpy as np
from msgspec.json import decode
from msgspec.structs import asdict

from rwt import readers, sources
from rwt.analysis.collections.building import BuildProgress
from rwt.analysis.nodes.inputs import load
from rwt.api import options_to_meet
from rwt.arrays import Floats, Ints
from rwt.backend import Backend
from rwt.errors import EmptyError, InputError
from rwt.graph import Graph
from rwt.options import ReadOptions
from rwt.signatures import Signature, require_comparable
from rwt.sources.activity import ACTIVITY, Activities, activities
from rwt.sources.listing import NamedSource

_KEPT_EDGES = 20_000_000  # past this total, a graph is read again to name its nodes

Entry = tuple[str, Graph | Signature, bytes]
"""A snapshot's name, its content, and its record of activity, which a bare signature lacks."""


class Snapshots(NamedTuple):
    entries: Iterator[Entry]
    graph: Callable[[int], Graph | None]
    """Gives a snapshot once more, or None if its graph is gone or was only ever a signature."""
    total: int | None
    every: str | None = None
    calendar: Sequence[int] = ()
    """How many snapshots make a day and a week."""
    partial: Collection[int] = ()
    """Periods that the edge list begins or ends in the middle of."""
    skipped: int = 0
    """Rows with a bad time."""
    lengths: Floats | None = None
    """Each period's length over the usual length. A period of length 0 is no snapshot."""


class Measured(NamedTuple):
    """A row for each snapshot."""

    names: list[str]
    nodes: Ints
    edges: Ints
    activities: Activities
    signatures: dict[int, Signature]
    """By index, for the snapshots that are whole and have edges."""


def as_given(given: Iterable[NamedSource], total: int | None, read: ReadOptions) -> Snapshots:
    """Files, graphs or signatures."""
    options = {name: value for name, value in asdict(read).items() if value is not None}
    kept: list[Graph | tuple[str, dict[str, object], bytes] | None] = []

    def entries() -> Iterator[Entry]:
        edges = 0
        for source in given:
            try:
                content = source.load(**options)
            except EmptyError:
                content = readers.load_graph([])
            if isinstance(content, Graph):
                edges, activity = edges + content.n_edges, sources.sketching.activity_of(content)
                path = source.item if isinstance(source.item, str) and not source.numbered else ""
                kept.append(content if edges <= _KEPT_EDGES else (path, options, activity))
            else:
                activity = known.activity if (known := source.known) else b""
                kept.append((known.origin, decode(known.read_options), activity) if known else None)
            yield source.name, content, activity

    def graph(index: int) -> Graph | None:
        return _read_again(*own) if isinstance(own := kept[index], tuple) else own

    return Snapshots(entries(), graph, total)


def _read_again(path: str, options: dict[str, object], activity: bytes) -> Graph | None:
    """The file's graph, unless the file has changed since `activity` was recorded."""
    with suppress(InputError):
        if activity and os.path.exists(path):  # noqa: PTH110 - Path's raises at a member's mark
            graph = load(path, options)
            return graph if sources.sketching.activity_of(graph).startswith(activity) else None
    return None


def measure(
    opened: Snapshots, options: dict[str, object], backend: Backend, progress: BuildProgress | None
) -> Measured:
    """Walk the snapshots. `options` are those of `rwt.signature`."""
    head = list(islice(opened.entries, 1))
    walk = options_to_meet([first for _, first, _ in head if isinstance(first, Signature)], options)
    names: list[str] = []
    sizes, records, walking, signatures = [], [], [], {}

    def graphs() -> Iterator[Graph]:
        for index, (name, content, activity) in enumerate(chain(head, opened.entries)):
            names.append(name)
            sizes.append((content.n_nodes, content.n_edges))
            records.append(activity)
            if not content.n_edges or index in opened.partial:
                continue
            if isinstance(content, Graph):
                walking.append(index)
                yield content
            else:
                require_comparable(content.options, walk)
                signatures[index] = content

    for place, signature in enumerate(backend.signatures(graphs(), walk)):
        signatures[walking[place]] = signature
        if progress:
            progress(walking[place] + 1, opened.total and max(opened.total, len(names)))
    nodes, edges = np.array(sizes, np.int64).reshape(-1, 2).T
    if all(compress(records, edges)):
        known = activities(records)
    else:  # bare signatures know nothing of ids, and each of their edges weighs 1
        known = np.ones(len(names), ACTIVITY)
        known["volume"], known["pattern"] = edges, 0
    return Measured(names, nodes, edges, known, dict(sorted(signatures.items())))
