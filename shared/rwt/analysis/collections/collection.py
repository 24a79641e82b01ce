"""Named signatures that were computed once, to be searched, grouped and learnt from."""

import logging
import math
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict
from functools import cached_property, partial
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta

from rwt.analysis import collections
from rwt.analysis.collections.building import Build, BuildReport, walk_in_order
from rwt.analysis.collections.features import feature_matrix, layers_of
from rwt.analysis.collections.groups import group_graphs
from rwt.analysis.collections.origins import Origins, file_of
from rwt.analysis.collections.pace import BuildProgress
from rwt.analysis.collections.queries import query_graph, read_queries, read_query
from rwt.analysis.collections.results import Groups, Match, Matches, Neighbours, html_preview
from rwt.api import choose_backend, options_to_meet, signature, stored_or_source
from rwt.arrays import Floats
from rwt.backend import Backend, Progress
from rwt.errors import InputError, OptionError
from rwt.files import StrPath, expanded
from rwt.graph import Graph
from rwt.native.threads import thread_limit
from rwt.options import (
    NEWEST_VERSIONS,
    Options,
    ReadOptions,
    VerdictOptions,
    WalkOptions,
    inherit,
    parse,
    take,
)
from rwt.readers.report import each_note_once
from rwt.signatures import Points, Signature, compare_signatures, require_comparable
from rwt.signatures.tables import distinct_parts
from rwt.sources import storage
from rwt.sources.listing import NamedSources, named_sources
from rwt.sources.records import Identity, Table, require_same_options
from rwt.walk.record import NEEDED_LAYERS


class _Asked(Options, frozen=True):
    top: Annotated[int, Meta(ge=1)] = 1
    groups: Annotated[int, Meta(ge=1)] | None = None
    cutoff: Annotated[float, Meta(ge=0)] | None = None
    max_score: Annotated[float, Meta(ge=0)] | None = None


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
        self.report = BuildReport()
        """What the last `build` or `add` did, and which graphs it had to leave out."""

    @classmethod
    def build(
        cls,
        graphs: object,
        path: StrPath | None = None,
        *,
        prune: bool = False,
        upgrade: bool = False,
        threads: int | None = None,
        backend: Backend | None = None,
        progress: BuildProgress | None = None,
        **options: object,
    ) -> "Collection":
        """Walk a folder, a glob, a TU folder, a graph6 file, a mapping or any iterable of graphs.

        With `path`, results are saved there as they come. What it already holds is kept and not
        walked again, so the same call resumes an interrupted build. A graph that can't be read
        is logged and listed in `report.failed`. The options are those of `rwt.signature`.

        `prune` drops the graphs whose files are gone. `upgrade` walks all the graphs at `path` anew
        if its method has a newer version, and changes nothing unless that succeeds.
        """
        read = take(ReadOptions, options)
        sources = graphs if isinstance(graphs, NamedSources) else NamedSources(graphs, path)
        table = None if path is None else storage.open_collection(path)
        if table is None:
            table = Table(inherit(sources.first_signature_options(), options))
        again = None
        if (
            table.identities
            and table.options.method_version != NEWEST_VERSIONS[table.options.method]
        ):
            if upgrade:
                table.options = msgspec.structs.replace(table.options, method_version=None)
                files = dict.fromkeys(file_of(each.origin) for each in table.identities)
                again = NamedSources(list(filter(os.path.exists, files)), path)
            else:
                logging.getLogger("rwt").info("%s has an old method; --upgrade renews it.", path)
        require_same_options(table.options, inherit(table.options, options), str(path))
        collection = cls(table)
        build = Build(table, sources, None if again else path, read, progress, again)
        collection._take_in(build, threads, backend, prune)
        if again and path is not None:
            collection.save(path)
        if not collection:
            failure = next(iter(collection.report.failed.values()), None)
            raise InputError(
                f"No graph could be read: {failure}" if failure else "Found no graphs."
            )
        return collection

    def add(
        self,
        graphs: object,
        *,
        threads: int | None = None,
        backend: Backend | None = None,
        progress: BuildProgress | None = None,
        **options: object,
    ) -> BuildReport:
        """Take in the graphs that are new or changed, as `build` does. No file is written."""
        read = take(ReadOptions, options)
        require_same_options(self.options, inherit(self.options, options), "The collection")
        self._take_in(
            Build(self._table, named_sources(graphs), None, read, progress), threads, backend
        )
        return self.report

    def _take_in(
        self, build: Build, threads: int | None, backend: Backend | None, prune: bool = False
    ) -> None:
        self.report = build.report
        try:
            with thread_limit(getattr(backend, "threads", threads)), each_note_once():
                build.run(partial(choose_backend, backend, threads), prune)
        finally:
            for name in ("points", "layers", "_origins"):
                self.__dict__.pop(name, None)

    @cached_property
    def _origins(self) -> Origins:
        return Origins(self._table.identities)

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

    @cached_property
    def layers(self) -> list[str]:
        """Those of weights, direction and labels that any graph has."""
        return layers_of(self._table.signatures)

    @cached_property
    def points(self) -> Points:
        """The numbers that are scored."""
        if not self._table.signatures:
            raise InputError("The collection is empty.")
        return Points.of(self._table.signatures)

    def search(
        self,
        query: object,
        top: int = 10,
        *,
        max_score: float | None = None,
        threads: int | None = None,
        backend: Backend | None = None,
        progress: Progress | None = None,
        **options: object,
    ) -> Matches:
        """The graphs nearest to a graph, a signature, a file of either, or one of `names`.

        The options, and each match's score, noise and verdict, are those of `rwt.compare`.
        A graph is read with the collection's `weights`, `directed` and `labels` unless given.
        For many queries, use `neighbours`.
        """
        asked = parse(_Asked, {"top": top, "max_score": max_score})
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
        points, signatures = self.points, self._table.signatures
        # The query may have uneven weights or one-way arcs, where these graphs' are all even.
        further = set(distinct_parts([query])) - set(points.parts)
        if query.options.iterations < points.iterations or any(
            NEEDED_LAYERS[part] <= set(self.layers) for part in further
        ):
            iterations = min(query.options.iterations, points.iterations)
            points = Points.of(signatures, iterations, distinct_parts([query, *signatures]))
        scores = points.scores(Points.of([query], points.iterations, points.parts), 0)
        matches = [
            Match(
                name=self._table.identities[index].name,
                **asdict(compare_signatures(query, self._table.signatures[index], verdict)),
            )
            for index in _lowest(scores, asked.top)
        ]
        matches = [match for match in matches if max_score is None or match.score <= max_score]
        return Matches(sorted(matches, key=lambda match: match.score))

    def read_query(self, load: Callable[..., Graph], given: ReadOptions, origin: str = "") -> Graph:
        """Call `load` with the options that `search` would read a query with."""
        return query_graph(load, given, self._origins, origin)

    def matrix(self, *, threads: int | None = None) -> Floats:
        """The score of every pair, as a square array."""
        return collections.pairs.score_matrix(self.points, threads)

    def neighbours(
        self,
        top: int = 10,
        *,
        queries: object = None,
        max_score: float | None = None,
        threads: int | None = None,
        backend: Backend | None = None,
        progress: BuildProgress | None = None,
        **options: object,
    ) -> Neighbours:
        """The `top` nearest others of every graph, exactly, without holding the whole matrix.

        With `queries`, a collection or whatever `build` takes, it is the nearest graphs to each of
        those. They are read and walked as this collection was, unless options say otherwise.
        """
        asked = parse(_Asked, {"top": top, "max_score": max_score})
        names, failed = self.names, dict[str, str]()
        if queries is None:
            points, top = self.points, min(asked.top, len(self) - 1)
        else:
            read = take(ReadOptions, options)
            walk = options_to_meet(self._table.signatures[:1], options)
            loaded, found = read_queries(queries, read, self._origins, failed), []
            with thread_limit(threads), each_note_once():
                for query in walk_in_order(loaded, walk, partial(choose_backend, backend, threads)):
                    require_comparable(walk, query[1].options)
                    found.append(query)
                    if progress:
                        progress(len(found), None)
            if not found:
                raise InputError(next(iter(failed.values()), "Found no graphs among the queries."))
            names, signatures = [name for name, _ in found], [each for _, each in found]
            points, top = Points.of([*self.values(), *signatures]), min(asked.top, len(self))
        most = math.inf if asked.max_score is None else asked.max_score
        nearest = collections.pairs.nearest_graphs(points, len(self), top, most, threads)
        return Neighbours(self.names, *nearest, names, failed)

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

    def features(self, counts: bool = True) -> Floats:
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


def _lowest(scores: Floats, top: int) -> list[int]:
    """The places of the lowest scores; of equal ones, the earliest."""
    last = min(top, len(scores)) - 1
    near = np.flatnonzero(scores <= np.partition(scores, last)[last])
    return [int(place) for place in near[np.argsort(scores[near], kind="stable")[:top]]]
