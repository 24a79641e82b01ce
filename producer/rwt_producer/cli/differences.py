"""The commands that tell how two graphs, the snapshots of a series, or two groups differ."""

from typing import Annotated

import typer

import rwt
from rwt.analysis import plots
from rwt.analysis.differences.results import DiffOptions
from rwt.analysis.series.options import ChangeOptions, TimeOptions
from rwt.analysis.two_groups.results import DesignOptions, NullOptions, Ranking
from rwt_producer.cli.output import ExitCode, fail_on, print_result, print_tables, progress_bar
from rwt_producer.cli.parameters import (
    AsCsv,
    AsJson,
    Given,
    GraphFile,
    Place,
    Plot,
    Read,
    Threads,
    Verdict,
    Walk,
    working,
)
from rwt_producer.cli.placing import run_at


def diff(
    *,
    a: GraphFile,
    b: GraphFile,
    check: Annotated[
        bool, typer.Option("--check", help="Exit with 1 unless B is a sound new build of A.")
    ] = False,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    asked: Annotated[Given, DiffOptions],
    read: Read,
    place: Place,
) -> None:
    """Name the nodes and edges that changed most between two versions of a graph."""
    if "min_overlap" in asked and not check:
        raise rwt.OptionError("--min-overlap goes with --check.")
    if check:
        read.setdefault("weights", "auto")  # so that doubled rows show without a weight column
    change = run_at(place, rwt.diff, a, b, **asked, **read)
    print_result(change, as_json, as_csv)
    if check:
        fail_on(change.problems)


def changes(
    *,
    series: Annotated[
        list[str], typer.Argument(help="An edge list with times, or snapshots as for index.")
    ],
    check: Annotated[
        bool, typer.Option("--check", help="Exit with 1 if the newest snapshot is out of line.")
    ] = False,
    plot: Plot = None,
    everything: Annotated[
        bool, typer.Option("--all", help="List every snapshot, as --json and --csv do.")
    ] = False,
    top: Annotated[
        int | None, typer.Option(min=1, help="List the most surprising snapshots, highest first.")
    ] = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    timing: Annotated[Given, TimeOptions],
    judging: Annotated[Given, ChangeOptions],
    verdict: Verdict,
    walk: Walk,
    read: Read,
    place: Place,
) -> None:
    """Find when a graph changed in structure, volume or turnover, and at which nodes."""
    if top and (everything or as_json or as_csv):
        raise rwt.OptionError("--top can't go with --all, --json or --csv, which list all.")
    with working("Walking", place) as run:
        found = rwt.changes(series, **run, **timing, **judging, **verdict, **walk, **read)
    if plot:  # first, since a reader such as `head` may end the printing
        plots.save_figure(plots.timeline(found), plot)
    if (top or everything) and not (as_json or as_csv):
        chosen = found.most_surprising(top) if top else found.snapshots
        print_tables(found.summary(), found.tables(chosen))
    else:
        print_result(found, as_json, as_csv)
    if check:
        fail_on(found.problems)


def compare_groups(
    *,
    reference: Annotated[str, typer.Argument(help="A folder, glob in quotes, collection or file.")],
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
