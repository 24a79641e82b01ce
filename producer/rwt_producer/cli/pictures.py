"""`rwt plot` and `rwt paper`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import rwt
from rwt import files, sources
from rwt.analysis import plots
from rwt.analysis.paper import PaperOptions
from rwt.analysis.series.options import TimeOptions
from rwt_producer.cli.output import ExitCode, notice, print_result
from rwt_producer.cli.parameters import AsCsv, AsJson, Given, Place, Read, Walk, working

Picture = Annotated[
    Path, typer.Option("--output", "-o", "--plot", help="A PNG, SVG or PDF file."), files.PICTURE
]


def plot(
    *,
    graphs: Annotated[list[str], typer.Argument(help="Graphs, signatures or a collection.")],
    output: Picture = Path("rwt-plot.png"),
    kind: Annotated[
        Literal["curves", "heatmap", "timeline"] | None,
        typer.Option(
            help="By default a timeline if a time option is given, a heat map of a collection "
            "or of many graphs, and curves otherwise."
        ),
    ] = None,
    timing: Annotated[Given, TimeOptions],
    walk: Walk,
    read: Read,
    place: Place,
) -> None:
    """Draw cooling curves, a clustered heat map or a timeline of changes."""
    if timing and kind not in (None, "timeline"):
        raise rwt.OptionError("The time options go with --kind timeline.")
    with working("Walking", place) as run:
        failed, options = False, run | timing | walk | read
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
    place: Place,
) -> None:
    """Rerun and draw the three experiments of the paper that defines the method."""
    from rwt.analysis.paper.experiments import reproduce  # other commands need no networkx

    with working("Experiments", place) as run:
        results = reproduce(**run, **settings)
    print_result(results, as_json, as_csv)
    plots.save_figure(plots.experiments(results), output)
    notice(f"Wrote {output}.")
