"""`rwt plot` and `rwt paper`."""

from dataclasses import astuple, fields
from pathlib import Path
from typing import Annotated, Literal

import typer

import rwt
from rwt import files, sources
from rwt.analysis import plots
from rwt.analysis.paper.options import PaperOptions
from rwt.analysis.series.options import TimeOptions
from rwt.options import ReadOptions, WalkOptions
from rwt_producer.cli.output import (
    ExitCode,
    notice,
    print_csv,
    print_json,
    print_table,
    progress_bar,
)
from rwt_producer.cli.parameters import (
    AsCsv,
    AsJson,
    Given,
    PlaceOptions,
    backend_for,
)

Picture = Annotated[
    Path,
    typer.Option(
        "--output",
        "-o",
        "--plot",
        help="The picture to write: PNG, SVG or PDF.",
    ),
    files.PICTURE,
]


def plot(
    *,
    graphs: Annotated[
        list[str], typer.Argument(help="Graph files, folders, saved signatures or a collection.")
    ],
    output: Picture = Path("rwt-plot.png"),
    kind: Annotated[
        Literal["curves", "heatmap", "timeline"] | None,
        typer.Option(
            help="By default a timeline if a time option is given, a heat map of a collection "
            "or of many graphs, and curves otherwise."
        ),
    ] = None,
    timing: Annotated[Given, TimeOptions],
    walk: Annotated[Given, WalkOptions],
    read: Annotated[Given, ReadOptions],
    place: Annotated[Given, PlaceOptions],
) -> None:
    """Draw cooling curves, a clustered heat map or a timeline of changes."""
    if timing and kind not in (None, "timeline"):
        raise rwt.OptionError("The time options go with --kind timeline.")
    failed, options = False, timing | walk | read
    with progress_bar("Walking") as progress:
        options |= {"backend": backend_for(place), "progress": progress}
        if timing or kind == "timeline":
            figure = plots.timeline(rwt.changes(graphs, **options))
        else:
            library = rwt.Collection.build(graphs, **options)
            many = len(library) > plots.MAX_NAMED_CURVES or sources.is_collection_file(graphs[0])
            as_map = kind == "heatmap" or (kind is None and many)
            figure = plots.heat_map(library) if as_map else plots.cooling_curves(library)
            failed = bool(library.report.failed)
    plots.save_figure(figure, output)
    notice(f"Wrote {output}.")
    if failed:
        raise typer.Exit(ExitCode.SOME_FAILED)


def paper(
    *,
    output: Picture = Path("rwt-paper.png"),
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    settings: Annotated[Given, PaperOptions],
    place: Annotated[Given, PlaceOptions],
) -> None:
    """Rerun and draw the three experiments of the paper that defines the method."""
    from rwt.analysis.paper.experiments import Trial, reproduce  # other commands need no networkx

    with progress_bar("Experiments") as progress:
        results = reproduce(backend=backend_for(place), progress=progress, **settings)
    if as_json:
        print_json(results.to_dict())
    elif as_csv:
        print_csv([field.name for field in fields(Trial)], map(astuple, results.trials()))
    else:
        for caption, header, rows in results.tables():
            print(caption)
            print_table(header, rows)
            print()
    plots.save_figure(plots.experiments(results), output)
    notice(f"Wrote {output}.")
