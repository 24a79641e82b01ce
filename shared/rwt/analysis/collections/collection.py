"""Named signatures that were computed once, to be searched, grouped and learnt from."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from functools import partial
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from rwt.analysis import collections
from rwt.analysis.collections.building import Build, BuildReport
from rwt.analysis.collections.features import feature_matrix
from rwt.analysis.collections.groups import group_graphs
from rwt.analysis.collections.origins import Origins
from rwt.analysis.collections.pace import BuildProgress
from rwt.analysis.collections.queries import read_query
from rwt.analysis.collections.results import Groups, Match, Matches, Neighbours, html_preview
from rwt.api import choose_backend, options_to_meet, signature, stored_or_source
from rwt.backend import Backend, Progress
from rwt.errors import InputError, OptionError
from rwt.files import StrPath, expanded
from rwt.native.threads import thread_limit
from rwt.options import Options, ReadOptions, VerdictOptions, WalkOptions, inherit, parse, take
from rwt.signatures import Points, Signature, compare_signatures
from rwt.sources import storage
from rwt.sources.listing import NamedSources, named_sources
from rwt.sources.records import Identity, Table, require_same_options


class _Asked(Options, frozen=True):
    top: Annotated[int, Meta(ge=1)] = 1
    groups: Annotated[int, Meta(ge=1)] | None = None
    cutoff: Annotated[float, Meta(ge=0)] | None = None


class Collection(Mapping[str, Signature]):
    """A mapping from names to signatures, all made with the same options.

    Make one with `build` or `load`. Every array that it gives follows the order of `names`.

    >>> import networkx as nx
    >>> graphs = {"star": nx.star_graph(20), "path": nx.path_graph(21)}
    >>> library = Collection.build(graphs)
    >>> [(match.name, match.similar) for match in library.search(nx.path_graph(22))]
    [('path', True), ('star', False)]
    """

    def __init__(self, table: Table) -> None:
        if not isinstance(table, Table):
            raise TypeError("Make a collection with Collection.build or Collection.load.")
        self._table = table
        self._prepare_searches()
        self.report = BuildReport()
        """What the last `build` or `add` did, and which graphs it had to leave out."""

    @classmethod
    def build(
        cls,
        graphs: Any,
        path: StrPath | None = None,
        *,
        threads: int | None = None,
        backend: Backend | None = None,
        progress: BuildProgress | None = None,
        **options: Any,
    ) -> "Collection":
        """Walk a folder, a glob, a TU folder, a graph6 file, a mapping or any iterable of graphs.

        With `path`, results are saved there as they come. What it already holds is kept and not
        walked again, so the same call resumes an interrupted build. A graph that can't be read
        is logged and listed in `report.failed`. The options are those of `rwt.signature`.
        """
        read = take(ReadOptions, options)
        sources = graphs if isinstance(graphs, NamedSources) else NamedSources(graphs, path)
        table = None if path is None else storage.open_collection(path)
        if table is None:
            table = Table(inherit(sources.first_signature_options(), options))
        else:
            require_same_options(table.options, inherit(table.options, options), str(path))
        collection = cls(table)
        collection._take_in(sources, path, read, threads, backend, progress)
        if not collection:
            failure = next(iter(collection.report.failed.values()), None)
            raise InputError(
                f"No graph could be read: {failure}" if failure else "Found no graphs."
            )
        return collection

    def add(
        self,
        graphs: Any,
        *,
        threads: int | None = None,
        backend: Backend | None = None,
        progress: BuildProgress | None = None,
        **options: Any,
    ) -> BuildReport:
        """Take in the graphs that are new or changed, as `build` does. No file is written."""
        read = take(ReadOptions, options)
        require_same_options(self.options, inherit(self.options, options), "The collection")
        self._take_in(named_sources(graphs), None, read, threads, backend, progress)
        return self.report

    def _take_in(
        self,
        sources: NamedSources,
        path: StrPath | None,
        read: ReadOptions,
        threads: int | None,
        backend: Backend | None,
        progress: BuildProgress | None,
    ) -> None:
        build = Build(self._table, sources, path, read, progress)
        self.report = build.report
        try:
            with thread_limit(getattr(backend, "threads", threads)):
                build.run(partial(choose_backend, backend, threads))
        finally:
            self._prepare_searches()

    def _prepare_searches(self) -> None:
        """Ahead of time, so that the first is as quick as the rest."""
        self._points = Points.of(self._table.signatures) if self._table.signatures else None
        self._origins = Origins(self._table.identities)

    @classmethod
    def load(cls, path: StrPath) -> "Collection":
        """Read what `save`, `build` or `rwt index` wrote."""
        return cls(storage.read_collection(path))

    def save(self, path: StrPath) -> None:
        """Write it, all or nothing, in place of any collection that is there."""
        storage.write_collection(path, self._table)

    @property
    def names(self) -> list[str]:
        """In the order that the graphs were first added."""
        return list(self)

    @property
    def options(self) -> WalkOptions:
        return self._table.options

    @property
    def layers(self) -> list[str]:
        """Those of weights, direction and labels that any graph has."""
        return list(self.points.layers)[1:]

    @property
    def points(self) -> Points:
        """The numbers that are scored."""
        if self._points is None:
            raise InputError("The collection is empty.")
        return self._points

    def search(
        self,
        query: Any,
        top: int = 10,
        *,
        threads: int | None = None,
        backend: Backend | None = None,
        progress: Progress | None = None,
        **options: Any,
    ) -> Matches:
        """The graphs nearest to a graph, a signature, a file of either, or one of `names`.

        The options, and each match's score, noise and verdict, are those of `rwt.compare`.
        A graph is read with the collection's `weights`, `directed` and `labels` unless given.
        """
        top = parse(_Asked, {"top": top}).top
        verdict, read = take(VerdictOptions, options), take(ReadOptions, options)
        if isinstance(query, str) and not os.path.isfile(query):  # noqa: PTH113
            if query in self:
                query = self[query]
            elif query != "-" and not os.path.exists(expanded(query)):  # noqa: PTH110
                raise InputError(
                    f"{query} is neither a file nor a name in the collection, "
                    f"such as {next(iter(self))}."
                )
        query = stored_or_source(query, msgspec.structs.asdict(read))
        stored = [self._table.signatures[0]] + ([query] if isinstance(query, Signature) else [])
        walk = options_to_meet(stored, options)
        if not isinstance(query, Signature):
            query = read_query(query, read, self._origins, getattr(backend, "threads", threads))
            given = msgspec.structs.asdict(walk)
            query = signature(query, threads=threads, backend=backend, progress=progress, **given)
        points = self.points
        if query.options.iterations < points.iterations:
            points = Points.of(self._table.signatures, query.options.iterations)
        matches = [
            Match(
                name=self._table.identities[index].name,
                **asdict(compare_signatures(query, self._table.signatures[index], verdict)),
            )
            for index in _lowest(points.scores_against(points.row_for(query)), top)
        ]
        return Matches(sorted(matches, key=lambda match: match.score))

    def matrix(self, *, threads: int | None = None) -> NDArray[np.float64]:
        """The score of every pair, as a square array."""
        return collections.pairs.score_matrix(self.points, threads)

    def neighbours(self, top: int = 10, *, threads: int | None = None) -> Neighbours:
        """The `top` nearest others of every graph, exactly, without holding the whole matrix."""
        top = min(parse(_Asked, {"top": top}).top, len(self) - 1)
        return Neighbours(self.names, *collections.pairs.nearest_graphs(self.points, top, threads))

    def cluster(
        self, groups: int | None = None, *, cutoff: float | None = None, threads: int | None = None
    ) -> Groups:
        """Group the graphs, and name a representative of each group.

        Give the number of `groups`, or the `cutoff`: the highest mean score at which two groups
        join by average linkage. With neither, it finds the families, and sets odd graphs apart.
        """
        asked = parse(_Asked, {"groups": groups, "cutoff": cutoff})
        if groups is not None and cutoff is not None:
            raise OptionError("Give groups or cutoff, not both.")
        if (asked.groups or 0) > len(self):
            raise OptionError(f"Can't make {groups} groups of {len(self)} graphs.")
        named = self.names, self._table.signatures
        return group_graphs(*named, self.points, asked.groups, asked.cutoff, threads)

    def features(self, counts: bool = True) -> NDArray[np.float64]:
        """A row a graph, for machine learning: the curves and, if `counts`, the graph's size."""
        return feature_matrix(self._table.signatures, self.options, counts, self.layers)

    def identity(self, name: str) -> Identity:
        """What is kept of a graph beside its signature."""
        return self._table.identities[self._table.positions[name]]

    def __getitem__(self, name: str) -> Signature:
        return self._table.signatures[self._table.positions[name]]

    def __contains__(self, name: object) -> bool:
        return name in self._table.positions

    def __iter__(self) -> Iterator[str]:
        return iter(self._table.positions)

    def __len__(self) -> int:
        return len(self._table.positions)

    def __repr__(self) -> str:
        return f"Collection(graphs={len(self)}, method={self.options.method!r})"

    def _repr_html_(self) -> str:
        rows = ((name, graph.n_nodes, graph.n_edges) for name, graph in self.items())
        caption = f"{len(self):,} graphs, method {self.options.method}"
        return html_preview(("name", "nodes", "edges"), rows, caption)


def _lowest(scores: NDArray[np.float64], top: int) -> list[int]:
    """The places of the lowest scores; of equal ones, the earliest."""
    last = min(top, len(scores)) - 1
    near = np.flatnonzero(scores <= np.partition(scores, last)[last])
    return [int(place) for place in near[np.argsort(scores[near], kind="stable")[:top]]]
