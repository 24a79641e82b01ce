"""`rwt changes`."""

from typing import Annotated

import typer

import rwt
from rwt.analysis import plots
from rwt.analysis.series.options import ChangeOptions, TimeOptions
from rwt.options import ReadOptions, VerdictOptions, WalkOptions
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
    plot: Plot = None,
    everything: Annotated[
        bool, typer.Option("--all", help="List every snapshot, as --json and --csv do.")
    ] = False,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    timing: Annotated[Given, TimeOptions],
    judging: Annotated[Given, ChangeOptions],
    verdict: Annotated[Given, VerdictOptions],
    walk: Annotated[Given, WalkOptions],
    read: Annotated[Given, ReadOptions],
    place: Annotated[Given, PlaceOptions],
) -> None:
    """Find when a graph's structure changed: one-off spikes and lasting shifts."""
    with progress_bar("Walking") as progress:
        options = timing | judging | verdict | walk | read
        found = rwt.changes(series, backend=backend_for(place), progress=progress, **options)
    if as_json:
        print_json(found.to_dict())
    elif as_csv:
        print_csv(found.header, found.rows(everything=True))
    else:
        print(found.summary())
        if rows := list(found.rows(everything)):
            closest = not (everything or found.events) and found.highlights()
            print("\nThe snapshots that came closest:" if closest else "")
            print_table([column.replace("_", " ") for column in found.header], rows)
    if plot:
        plots.save_figure(plots.timeline(found), plot)
