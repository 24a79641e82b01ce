"""`rwt changes`."""

from typing import Annotated

import typer

import rwt
from rwt.analysis import plots
from rwt.analysis.series.options import ChangeOptions, TimeOptions
from rwt.options import ReadOptions, VerdictOptions, WalkOptions
from rwt_producer.cli.differences import fail_on
from rwt_producer.cli.output import print_csv, print_json, print_table, progress_bar
from rwt_producer.cli.parameters import AsCsv, AsJson, Given, PlaceOptions, backend_for
from rwt_producer.cli.writing import Plot


def changes(
    *,
    series: Annotated[
        list[str],
        typer.Argument(
            help="One edge list with times, or snapshots: files, a folder or a collection."
        ),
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
    verdict: Annotated[Given, VerdictOptions],
    walk: Annotated[Given, WalkOptions],
    read: Annotated[Given, ReadOptions],
    place: Annotated[Given, PlaceOptions],
) -> None:
    """Find when a graph changed in structure, volume or turnover, and at which nodes."""
    if top and (everything or as_json or as_csv):
        raise rwt.OptionError(
            "--top goes with the table; --all, --json and --csv give every snapshot."
        )
    with progress_bar("Walking") as progress:
        options = timing | judging | verdict | walk | read
        options |= {"backend": backend_for(place), "threads": place.get("threads")}
        found = rwt.changes(series, progress=progress, **options)
    if plot:  # first, since a reader such as `head` may end the printing
        plots.save_figure(plots.timeline(found), plot)
    if as_json:
        print_json(found.to_dict())
    elif as_csv:
        print_csv(found.header, found.rows())
    else:
        print(found.summary())
        chosen = found.snapshots if everything else found.most_surprising(top) if top else None
        if rows := list(found.brief_rows(chosen)):
            closest = chosen is None and not found.events and found.highlights()
            print("\nThe snapshots that came closest:" if closest else "")
            print_table(found.brief_header, rows)
    if check:
        fail_on(found.problems)
