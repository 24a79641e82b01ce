"""`rwt compare-groups` and `rwt diff-groups`."""

from typing import Annotated

import typer

import rwt
from rwt.analysis.two_groups.results import DesignOptions, NullOptions, Ranking
from rwt.display import printable
from rwt.options import ReadOptions, WalkOptions
from rwt_producer.cli.differences import print_ranked
from rwt_producer.cli.output import (
    ExitCode,
    print_csv,
    print_fields,
    print_json,
    print_table,
    progress_bar,
)
from rwt_producer.cli.parameters import AsCsv, AsJson, Given, PlaceOptions, backend_for

_GROUP = "a folder, a glob in quotes, a collection or a file"


def compare_groups(
    *,
    reference: Annotated[str, typer.Argument(help=f"The first group: {_GROUP}.")],
    candidates: Annotated[
        list[str] | None, typer.Argument(help="The second group, or several, which are ranked.")
    ] = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    design: Annotated[Given, DesignOptions],
    model: Annotated[Given, NullOptions],
    walk: Annotated[Given, WalkOptions],
    read: Annotated[Given, ReadOptions],
    place: Annotated[Given, PlaceOptions],
) -> None:
    """Test whether two sets of graphs differ, rank several, or hold a graph against shuffles."""
    others = candidates or []
    is_pair = len(others) < 2
    with progress_bar("Indexing") as progress:
        options = design | model | walk | read
        options |= {"progress": progress, "backend": backend_for(place)}
        if is_pair:
            second = others[0] if others else None
            result = rwt.compare_groups(reference, second, candidates=None, **options)
            ranking = Ranking([result])
        else:
            ranking = rwt.compare_groups(reference, candidates=others, **options)
    if as_json:
        print_json(ranking[0].to_dict() if is_pair else [result.to_dict() for result in ranking])
    elif as_csv:
        print_csv(ranking.header, ranking.rows())
    elif is_pair:
        print_fields({"reason": ranking[0].reason, **ranking[0].figures()})
        if ranking[0].statistics:
            print()
            print_table(*ranking[0].statistics_table())
    else:
        print(printable(ranking.summary()), end="\n\n")
        print_table(ranking.header, ranking.rows())
    if any(any(result.failed) for result in ranking):
        raise typer.Exit(ExitCode.SOME_FAILED)


def diff_groups(
    *,
    first: Annotated[str, typer.Argument(help="The first group: a folder or a glob in quotes.")],
    second: Annotated[
        str | None, typer.Argument(help="The second group, unless --group parts the first.")
    ] = None,
    top: Annotated[int, typer.Option(help="How many nodes and edges to list.")] = 10,
    seed: Annotated[int, typer.Option(help="Fixes the permutations.")] = 0,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    threads: Annotated[int | None, typer.Option(help="Threads to read with (all cores).")] = None,
    design: Annotated[Given, DesignOptions],
    read: Annotated[Given, ReadOptions],
) -> None:
    """Name the nodes and edges at which two sets of graphs on the same nodes differ."""
    with progress_bar("Permuting") as progress:
        options = design | read | {"seed": seed}
        found = rwt.diff_groups(first, second, top, threads=threads, progress=progress, **options)
    print_ranked(found, as_json, as_csv)
