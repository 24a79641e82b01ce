"""`rwt diff` and `rwt changes`, which tell what changed, and serve as gates."""

from typing import Annotated

import typer

import rwt
from rwt.analysis import plots
from rwt.analysis.differences.results import DiffOptions
from rwt.analysis.series.options import ChangeOptions, TimeOptions
from rwt_producer.cli.output import fail_on, print_result, print_tables
from rwt_producer.cli.parameters import (
    AsCsv,
    AsJson,
    Given,
    GraphFile,
    Place,
    Plot,
    Read,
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
