"""`compare_groups`: gathering the groups, ranking candidates, and holding a graph to a null."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from os import PathLike
from typing import Any, overload

import numpy as np
from msgspec.structs import asdict, replace

from rwt.analysis import nodes
from rwt.analysis.collections.building import BuildProgress
from rwt.analysis.collections.collection import Collection
from rwt.analysis.two_groups.contrast import contrast
from rwt.analysis.two_groups.design import Design, Group, group_of
from rwt.analysis.two_groups.results import GroupComparison, NullOptions, Ranking, Statistic
from rwt.backend import Backend
from rwt.errors import InputError, OptionError
from rwt.graph import Graph
from rwt.native.threads import thread_limit
from rwt.options import ReadOptions, inherit, take
from rwt.signatures import require_comparable
from rwt.sources.listing import named_sources
from rwt.sources.paths import as_text

SHUFFLES, MANY_EDGES, SHUFFLES_OF_MANY = 99, 50_000, 39
_MEASURED_SHUFFLES = 20
_NOT_SET_BY_DEGREES = "triangles", "clustering", "transitivity", "assortativity", "components"


@overload
def compare_groups(
    graphs_a: object, *, candidates: Iterable[object], **options: Any
) -> Ranking: ...
@overload
def compare_groups(
    graphs_a: object, graphs_b: object = None, *, candidates: None = None, **options: Any
) -> GroupComparison: ...
def compare_groups(
    graphs_a: object,
    graphs_b: object = None,
    *,
    candidates: Iterable[object] | None = None,
    threads: int | None = None,
    backend: Backend | None = None,
    progress: BuildProgress | None = None,
    **options: object,
) -> GroupComparison | Ranking:
    """Test whether two groups of graphs differ, and say by how much and in what.

    A group is a collection, or anything that `Collection.build` takes. With `candidates`, a list
    of groups or a mapping from names to groups, each is held against `graphs_a`, and the
    results are ranked. With `null="degrees"`, one graph is held against its shuffles.

    The options are those of `rwt.signature` and of `DesignOptions`, such as `paired` and `strata`.
    Graphs are walked as the first stored group was, unless options say otherwise. `seed` also
    fixes the permutations and shuffles.

    >>> import networkx as nx
    >>> stars, paths = ([make(n) for n in range(20, 25)] for make in (nx.star_graph, nx.path_graph))
    >>> compare_groups(stars, paths).p_value == 2 / 252
    True
    """
    design, null = Design(options), take(NullOptions, options)
    read = asdict(take(ReadOptions, options))
    given = graphs_b, candidates, null.null, design.options.group
    if sum(each is not None for each in given) != 1:
        raise OptionError("Give one of these: a second group, candidates, --null or --group.")
    if null.shuffles and not null.null:
        raise OptionError("--shuffles goes with --null.")
    build = partial(Collection.build, threads=threads, backend=backend, progress=progress)

    def compare(groups: list[Group], **reading: Any) -> list[GroupComparison]:
        """Each further group against the first."""
        stored = [graphs.first_signature_options() for _, graphs in groups]
        walk = inherit(next(filter(None, stored), None), options)
        for other in filter(None, stored):
            require_comparable(walk, other)
        walks = zip(groups, (asdict(own or walk) for own in stored), strict=True)
        built = [build(graphs, **own, **reading) for (_, graphs), own in walks]
        others = enumerate(groups[1:], 1)
        return [contrast(built, at, name, design, walk.seed) for at, (name, _) in others]

    if null.null:
        with thread_limit(getattr(backend, "threads", threads)):
            graph, seed = _one_graph(graphs_a, read), inherit(None, options).seed
            return _against_shuffles(graph, null.shuffles, seed, compare)
    if candidates is None:
        return compare(design.groups(graphs_a, graphs_b), **read)[0]
    results = compare([group_of(graphs_a, "the reference"), *_named(candidates)], **read)
    results.sort(key=lambda result: result.distance)
    return Ranking(_reworded(result, "the reference", "the candidate") for result in results)


def _one_graph(source: object, read: dict[str, object]) -> Graph:
    sources = list(
        named_sources(source if isinstance(source, str | PathLike) else {"graph": source})
    )
    if len(sources) != 1 or not isinstance(graph := sources[0].load(**read), Graph):
        raise InputError("A null model shuffles one graph, and neither a group nor a signature.")
    return graph


def _against_shuffles(
    graph: Graph, count: int | None, seed: int, compare: Callable[..., list[GroupComparison]]
) -> GroupComparison:
    from rwt.analysis.two_groups.shuffling import shuffles  # stored groups need no Numba

    count = count or (SHUFFLES if graph.n_edges <= MANY_EDGES else SHUFFLES_OF_MANY)
    measured: list[dict[str, float]] = []

    def measure(shuffle: Graph) -> Graph:
        if len(measured) < _MEASURED_SHUFFLES:
            measured.append(nodes.graph_statistics(shuffle))
        return shuffle

    drawn = map(measure, shuffles(graph, count, seed))
    groups = [group_of([graph], "the graph"), group_of(drawn, "shuffles")]
    result, own, statistics = compare(groups)[0], nodes.graph_statistics(graph), []
    for name in _NOT_SET_BY_DEGREES:
        values = np.array([each[name] for each in measured], float)
        mean, deviation = values.mean().item(), values.std(ddof=1).item()
        statistics.append(Statistic(name, own[name], mean, deviation))
    return replace(_reworded(result, "the graph", "a shuffle"), statistics=statistics)


def _named(candidates: Iterable[object]) -> list[Group]:
    if isinstance(candidates, str | Collection) or not isinstance(candidates, Iterable):
        raise OptionError("Give candidates as a list of groups, or a mapping from names to groups.")
    if isinstance(candidates, Mapping):
        return [
            (as_text(str(name)), group_of(group, str(name))[1])
            for name, group in candidates.items()
        ]
    return [group_of(group, f"candidate {at}") for at, group in enumerate(candidates)]


def _reworded(result: GroupComparison, first: str, second: str) -> GroupComparison:
    reason = result.reason.replace("the first", first).replace("the second", second)
    return replace(result, reason=reason)
