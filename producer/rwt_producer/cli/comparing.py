"""`rwt signature` and `rwt compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import rwt
from rwt.options import ReadOptions, VerdictOptions, WalkOptions
from rwt_producer.cli.output import ExitCode, print_fields, print_json, print_table, progress_bar
from rwt_producer.cli.parameters import AsJson, Given, PlaceOptions, backend_for

if TYPE_CHECKING:
    from rwt.comparison import Comparison
    from rwt.signatures import Signature

Side = Annotated[str, typer.Argument(help="A graph file or a saved signature.")]


def signature(
    *,
    file: Annotated[str, typer.Argument(help="A graph file, or - for stdin.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Save it here.")] = None,
    as_json: AsJson = False,
    walk: Annotated[Given, WalkOptions],
    read: Annotated[Given, ReadOptions],
    place: Annotated[Given, PlaceOptions],
) -> None:
    """Compute a graph's signature."""
    with progress_bar("Walking") as progress:
        result = rwt.signature(file, backend=backend_for(place), progress=progress, **walk, **read)
    if output:
        result.save(output)
    print_signature(result, as_json)


def compare(
    *,
    a: Side,
    b: Side,
    check: Annotated[bool, typer.Option("--check", help="Exit with 1 unless similar.")] = False,
    as_json: AsJson = False,
    verdict: Annotated[Given, VerdictOptions],
    walk: Annotated[Given, WalkOptions],
    read: Annotated[Given, ReadOptions],
    place: Annotated[Given, PlaceOptions],
) -> None:
    """Tell how alike two graphs are."""
    with progress_bar("Walking") as progress:
        result = rwt.compare(
            a, b, backend=backend_for(place), progress=progress, **verdict, **walk, **read
        )
    print_comparison(result, as_json)
    if check and not result.similar:
        raise typer.Exit(ExitCode.NOT_SIMILAR)


def print_signature(result: "Signature", as_json: bool) -> None:
    record = result.to_dict()
    if as_json:
        return print_json(record)
    print_fields({name: record[name] for name in ("method", "nodes", "edges", "runs")})
    print()
    curves = [
        [f"{rate:.4f} +/- {error:.4f}" for rate, error in zip(rates, spread, strict=True)]
        for rates, spread in zip(result.rates, result.spread, strict=True)
    ]
    header = ["iteration", *(f"threshold {threshold:.4g}" for threshold in result.thresholds)]
    return print_table(header, zip(range(1, len(curves[0]) + 1), *curves, strict=True))


def print_comparison(result: "Comparison", as_json: bool) -> None:
    record = result.to_dict()
    if as_json:
        return print_json(record)
    shown = "similar", "reason", "score", "noise", "node_ratio", "edge_ratio"
    return print_fields({name: record[name] for name in shown})
