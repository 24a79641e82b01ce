"""A series' snapshots, with what each holds beyond its signature."""

import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec

from rwt import readers, sources
from rwt.arrays import Floats
from rwt.errors import EmptyError, InputError
from rwt.graph import Graph
from rwt.options import ReadOptions
from rwt.signatures import Signature
from rwt.sources.listing import NamedSource

_KEPT_EDGES = 20_000_000  # past this total, a graph is read again to name its nodes


class Entry(NamedTuple):
    name: str
    content: Graph | Signature
    activity: bytes
    """Empty for a signature that came from no collection."""


class Snapshots(ABC):
    """Iterate over the snapshots once, and then ask for single graphs."""

    total: int | None = None
    every: str | None = None
    calendar: Sequence[int] = ()
    """How many snapshots make a day and a week."""
    partial: Collection[int] = ()
    """Periods that the edge list begins or ends in the middle of."""
    skipped: int = 0
    """Rows with a bad time."""
    lengths: Floats | None = None
    """Each period's length over the usual length. A period of length 0 is no snapshot."""

    @abstractmethod
    def __iter__(self) -> Iterator[Entry]: ...

    @abstractmethod
    def graph(self, index: int) -> Graph | None:
        """None if the graph is gone, or was only ever a signature."""


class GivenSnapshots(Snapshots):
    """Files, graphs or signatures."""

    def __init__(self, given: Iterable[NamedSource], total: int | None, read: ReadOptions) -> None:
        self._given, self.total = given, total
        self._options = {k: v for k, v in msgspec.structs.asdict(read).items() if v is not None}
        self._kept: list[Graph | NamedSource | None] = []

    def __iter__(self) -> Iterator[Entry]:
        given, self._given, edges = self._given, (), 0
        for source in given:
            content = self._load(source)
            if isinstance(content, Graph):
                edges += content.n_edges
                again = source if isinstance(source.item, str) and not source.numbered else None
                self._kept.append(content if edges <= _KEPT_EDGES else again)
                yield Entry(source.name, content, sources.sketching.activity_of(content))
            else:
                self._kept.append(source if source.known else None)
                yield Entry(source.name, content, source.known.activity if source.known else b"")

    def graph(self, index: int) -> Graph | None:
        kept = self._kept[index]
        if not isinstance(kept, NamedSource):
            return kept
        with suppress(InputError):
            if not kept.known:
                return self._load(kept)  # type: ignore[return-value]
            if os.path.isfile(kept.known.origin):  # noqa: PTH113 - Path's raises at a member's mark
                options = msgspec.json.decode(kept.known.read_options)
                graph = readers.load_graph(kept.known.origin, **options)
                # The file may have changed since the collection read it.
                stored = kept.known.activity
                if stored and sources.sketching.activity_of(graph).startswith(stored):
                    return graph
        return None

    def _load(self, source: NamedSource) -> Graph | Signature:
        try:
            return source.load(**self._options)
        except EmptyError:
            return readers.load_graph([])
