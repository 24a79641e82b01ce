"""`compare_groups`: gathering the groups, and ranking candidates."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Annotated, Any, overload

from msgspec import Meta
from msgspec.structs import asdict

from rwt.analysis.collections.collection import Collection
from rwt.analysis.collections.pace import BuildProgress
from rwt.analysis.two_groups.contrast import Terms, contrast
from rwt.analysis.two_groups.results import GroupComparison, Ranking
from rwt.backend import Backend
from rwt.errors import InputError, OptionError
from rwt.options import Options, ReadOptions, inherit, parse, take
from rwt.signatures import require_comparable
from rwt.sources.listing import named_sources
from rwt.sources.paths import as_text

MAX_PERMUTATIONS = 1_000_000
Candidates = Mapping[Any, Any] | Iterable[Any]


class _Asked(Options, frozen=True):
    permutations: Annotated[int, Meta(ge=1, le=MAX_PERMUTATIONS)] | None = None


@overload
def compare_groups(graphs_a: Any, *, candidates: Candidates, **options: Any) -> Ranking: ...
@overload
def compare_groups(graphs_a: Any, graphs_b: Any, **options: Any) -> GroupComparison: ...
def compare_groups(
    graphs_a: Any,
    graphs_b: Any = None,
    *,
    candidates: Candidates | None = None,
    permutations: int | None = None,
    threads: int | None = None,
    backend: Backend | None = None,
    progress: BuildProgress | None = None,
    **options: Any,
) -> GroupComparison | Ranking:
    """Test whether two groups of graphs differ, and say by how much and in what.

    A group is a collection, or anything that `Collection.build` takes. With `candidates`, a list
    of groups or a mapping from names to groups, each is held against `graphs_a`, and they come
    back ranked. The options are those of `rwt.signature`. Graphs are walked as the first stored
    group was, unless options say otherwise, and `seed` also fixes the permutations.

    >>> import networkx as nx
    >>> stars, paths = ([make(n) for n in range(20, 25)] for make in (nx.star_graph, nx.path_graph))
    >>> compare_groups(stars, paths).p_value == 2 / 252
    True
    """
    permutations = parse(_Asked, {"permutations": permutations}).permutations
    if (graphs_b is None) == (candidates is None):
        raise OptionError("Give either a second group or candidates.")
    named = [(_name(graphs_a, "the first group"), graphs_a)]
    named += (
        _named(candidates)
        if graphs_b is None
        else [(_name(graphs_b, "the second group"), graphs_b)]
    )

    read = asdict(take(ReadOptions, options))
    groups = [
        group if isinstance(group, Collection) else named_sources(group) for _, group in named
    ]
    stored = [
        group.options if isinstance(group, Collection) else group.first_signature_options()
        for group in groups
    ]
    walk = inherit(next(filter(None, stored), None), options)
    for other in filter(None, stored):
        require_comparable(walk, other)
    built = []
    for (name, _), group, made_with in zip(named, groups, stored, strict=True):
        if isinstance(group, Collection):
            built.append(group)
            continue
        if group.peek() is None:
            raise InputError(f"Found no graphs in {name}.")
        given = asdict(made_with or walk) | read
        built.append(
            Collection.build(group, threads=threads, backend=backend, progress=progress, **given)
        )

    layers = [layer for layer in built[0].layers if all(layer in one.layers for one in built)]
    terms = Terms(layers, min(one.options.iterations for one in built), permutations, walk.seed)
    results = [
        contrast(built[0], group, name, terms)
        for (name, _), group in zip(named[1:], built[1:], strict=True)
    ]
    if candidates is None:
        return results[0]
    return Ranking(sorted(map(_as_candidate, results), key=lambda result: result.distance))


def _named(candidates: Any) -> list[tuple[str, Any]]:
    if isinstance(candidates, str | Collection) or not isinstance(candidates, Iterable):
        raise OptionError("Give candidates as a list of groups, or a mapping from names to groups.")
    if isinstance(candidates, Mapping):
        return [(as_text(str(name)), group) for name, group in candidates.items()]
    return [(_name(group, f"candidate {at}"), group) for at, group in enumerate(candidates)]


def _name(group: Any, otherwise: str) -> str:
    return as_text(os.fsdecode(group)) if isinstance(group, str | os.PathLike) else otherwise


def _as_candidate(result: GroupComparison) -> GroupComparison:
    reason = result.reason.replace("the first", "the reference")
    return replace(result, reason=reason.replace("the second", "the candidate"))
