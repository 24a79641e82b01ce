"""Named signatures that were computed once, to be searched, grouped and learnt from."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict
from functools import cached_property
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta

from rwt.analysis import collections
from rwt.analysis.collections.building import Build, BuildProgress, BuildReport, walk_in_order
from rwt.analysis.collections.features import feature_matrix, layers_of
from rwt.analysis.collections.origins import Origins
from rwt.analysis.collections.results import Groups, Match, Matches, Neighbours
from rwt.api import options_to_meet, signature
from rwt.arrays import Floats
from rwt.backend import Backend, Progress
from rwt.display import html_table
from rwt.errors import InputError, OptionError
from rwt.files import StrPath, expanded
from rwt.graph import Graph
from rwt.native.memory import require_memory
from rwt.native.threads import thread_limit
from rwt.options import Options, ReadOptions, VerdictOptions, WalkOptions, inherit, parse, take
from rwt.signatures import Points, Signature, compare_signatures, require_comparable
from rwt.signatures.tables import blocks_of, distinct_parts
from rwt.sources import storage
from rwt.sources.listing import named_sources
from rwt.sources.paths import is_stream, origin_of
from rwt.sources.records import Identity, NamedSource, Table, file_of, require_same_options
from rwt.walk.record import NEEDED_LAYERS

_log = logging.getLogger("rwt")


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
        read, sources = take(ReadOptions, options), named_sources(graphs, path)
        table = None if path is None else storage.open_collection(path)
        table = table or Table(inherit(sources.first_signature_options(), options))
        newest = msgspec.structs.replace(table.options, method_version=None)
        is_old = bool(table.identities) and table.options != newest
        if is_old and not upgrade:
            _log.info("%s has an old method; --upgrade renews it.", path)
        upgrade = upgrade and is_old
        table.options = newest if upgrade else table.options
        require_same_options(table.options, inherit(table.options, options), str(path))
        files = dict.fromkeys(file_of(each.origin) for each in table.identities.values())
        collection, build = cls(table), Build(table, None if upgrade else path, progress)
        build.add(sources, read, backend, threads)
        if upgrade:
            held = named_sources(list(filter(os.path.exists, files)), path)
            build.add(held, ReadOptions(), backend, threads)
        collection.report = build.finish(prune)
        if upgrade and path is not None:
            collection.save(path)
        if not collection:
            failure = next(iter(collection.report.failed.values()), "")
            raise InputError(f"Found no graphs that can be read. {failure}".strip())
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
        build = Build(self._table, None, progress)
        try:
            build.add(named_sources(graphs), read, backend, threads)
        finally:
            for cached in ("points", "layers", "_origins"):
                self.__dict__.pop(cached, None)
        self.report = build.finish()
        return self.report

    @property
    def _signatures(self) -> list[Signature]:
        return list(self._table.signatures.values())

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
        return list(self._table.signatures)

    @property
    def options(self) -> WalkOptions:
        return self._table.options

    @cached_property
    def layers(self) -> list[str]:
        """Those of weights, direction and labels that any graph has."""
        return layers_of(blocks_of(self._signatures))

    @cached_property
    def points(self) -> Points:
        """The numbers that are scored."""
        return Points.of(self._signatures)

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
        walk = options_to_meet([next(iter(self.values()))], options)
        with thread_limit(getattr(backend, "threads", threads)):
            query = self._read_source(self._query_source(query), read, walk)
        if isinstance(query, Graph):
            given = msgspec.structs.asdict(walk)
            query = signature(query, threads=threads, backend=backend, progress=progress, **given)
        points, names = self.points, self.names
        # The query may have uneven weights or one-way arcs, where these graphs' are all even.
        further = set(distinct_parts([query])) - set(points.parts)
        iterations = min(query.options.iterations, points.iterations)
        has_further = any(NEEDED_LAYERS[part] <= set(self.layers) for part in further)
        if has_further or iterations < points.iterations:
            signatures = self._signatures
            points = Points.of(signatures, iterations, distinct_parts([query, *signatures]))
        scores = points.scores(Points.of([query], points.iterations, points.parts), 0)
        matches = [
            Match(name=names[at], **asdict(compare_signatures(query, self[names[at]], verdict)))
            for at in _lowest(scores, asked.top)
        ]
        matches.sort(key=lambda match: match.score)
        return Matches(each for each in matches if max_score is None or each.score <= max_score)

    def read_query(self, load: Callable[..., Graph], given: ReadOptions, origin: str = "") -> Graph:
        """Call `load` with the options that `search` would read a query with."""
        return self._origins.read_query(load, given, origin)

    def _query_source(self, query: object) -> NamedSource:
        if not isinstance(query, str | os.PathLike):
            return NamedSource("", query)
        path = str(expanded(query))
        if query in self and not os.path.isfile(path):  # noqa: PTH113
            return NamedSource("", self[str(query)])
        if isinstance(query, str) and query != "-" and not os.path.exists(path):  # noqa: PTH110
            raise InputError(
                f"{query} is neither a file nor a name in the collection, such as {self.names[0]}."
            )
        return NamedSource("", path, origin_of(path))

    def _read_source(
        self, source: NamedSource, read: ReadOptions, walk: WalkOptions
    ) -> Graph | Signature:
        query = self._origins.read_query(source.load, read, source.origin, is_stream(source.item))
        if isinstance(query, Signature):
            require_comparable(walk, query.options)
        return query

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
            read, sources = take(ReadOptions, options), named_sources(queries)
            walk = options_to_meet(self._signatures[:1], options)
            found: list[tuple[str, Signature]] = []

            def loaded() -> Iterator[tuple[str, Graph | Signature]]:
                for done, source in enumerate(sources, 1):
                    try:
                        yield source.name, self._read_source(source, read, walk)
                    except InputError as error:
                        failed[source.name] = str(error)
                        _log.warning("Left out %s: %s", source.name, error)
                    if progress:
                        progress(done, sources.total)

            walk_in_order(loaded(), walk, backend, threads, found.append)
            if not found:
                raise InputError(next(iter(failed.values()), "Found no graphs among the queries."))
            names, top = [name for name, _ in found], min(asked.top, len(self))
            points = Points.of(self._signatures + [query for _, query in found])
        nearest = collections.pairs.nearest_graphs(points, len(self), top, asked.max_score, threads)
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
        why = f"Grouping {len(self):,} graphs takes all their pairs"
        require_memory(16 * len(self) ** 2, why, "the top few of each")
        scores = self.matrix(threads=threads)
        return collections.groups.group_graphs(self, scores, asked.groups, asked.cutoff)

    def features(self, counts: bool = True) -> Floats:
        """A row a graph, for machine learning: the curves and, if `counts`, the graph's size."""
        blocks = list(blocks_of(self._signatures))
        return feature_matrix(blocks, self.options, counts, layers_of(blocks))

    def identity(self, name: str) -> Identity:
        """What is kept of a graph beside its signature."""
        return self._table.identities[name]

    def __getitem__(self, name: str) -> Signature:
        return self._table.signatures[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._table.signatures)

    def __len__(self) -> int:
        return len(self._table.signatures)

    def __repr__(self) -> str:
        return f"Collection(graphs={len(self)}, method={self.options.method!r})"

    def _repr_html_(self) -> str:
        rows = [(name, self[name].n_nodes, self[name].n_edges) for name in self.names[:50]]
        return html_table(("name", "nodes", "edges"), rows, repr(self))


def _lowest(scores: Floats, top: int) -> list[int]:
    """The places of the lowest scores; of equal ones, the earliest."""
    last = min(top, len(scores)) - 1
    near = np.flatnonzero(scores <= np.partition(scores, last)[last])
    return [int(place) for place in near[np.argsort(scores[near], kind="stable")[:top]]]
