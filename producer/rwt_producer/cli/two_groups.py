"""`rwt compare-groups` and `rwt diff-groups`."""

from typing import Annotated

import typer

import rwt
from rwt.analysis.two_groups.results import DesignOptions, NullOptions, Ranking
from rwt_producer.cli.output import ExitCode, print_result, progress_bar
from rwt_producer.cli.parameters import AsCsv, AsJson, Given, Place, Read, Threads, Walk, working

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
    walk: Walk,
    read: Read,
    place: Place,
) -> None:
    """Test whether two sets of graphs differ, rank several, or hold a graph against shuffles."""
    second, *others = candidates or (None,)
    with working("Indexing", place) as run:
        options = run | design | model | walk | read
        if others:
            ranking = rwt.compare_groups(reference, candidates=[second, *others], **options)
        else:
            ranking = Ranking([rwt.compare_groups(reference, second, candidates=None, **options)])
    print_result(ranking if others or as_csv else ranking[0], as_json, as_csv)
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
    threads: Threads = None,
    design: Annotated[Given, DesignOptions],
    read: Read,
) -> None:
    """Name the nodes and edges at which two sets of graphs on the same nodes differ."""
    with progress_bar("Permuting") as progress:
        options = design | read | {"seed": seed}
        found = rwt.diff_groups(first, second, top, threads=threads, progress=progress, **options)
    print_result(found, as_json, as_csv)
