"""`rwt signature` and `rwt compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import rwt
from rwt import files
from rwt.analysis import plots
from rwt.options import ReadOptions, VerdictOptions, WalkOptions, parse
from rwt_producer.cli.output import fail_on, print_fields, print_json, print_table, progress_bar
from rwt_producer.cli.parameters import AsJson, Given, GraphFile, PlaceOptions, backend_for
from rwt_producer.cli.writing import Plot

if TYPE_CHECKING:
    from rwt.signatures import Comparison, Signature

Side = Annotated[str, typer.Argument(help="A graph file or a saved signature.")]


def signature(
    *,
    file: GraphFile,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Save it here."), files.SIGNATURE
    ] = None,
    plot: Plot = None,
    as_json: AsJson = False,
    walk: Annotated[Given, WalkOptions],
    read: Annotated[Given, ReadOptions],
    place: Annotated[Given, PlaceOptions],
) -> None:
    """Compute a graph's signature."""
    with progress_bar("Walking") as progress:
        result = rwt.signature(file, backend=backend_for(place), progress=progress, **walk, **read)
    try:
        if output:
            result.save(output)
    finally:  # a file that can't be written doesn't cost the result
        print_signature(result, as_json)
    _draw({file: result}, plot)


def compare(
    *,
    a: Side,
    b: Side,
    check: Annotated[
        bool, typer.Option("--check", help="Exit with 1 unless similar, or if B lost a layer.")
    ] = False,
    plot: Plot = None,
    as_json: AsJson = False,
    verdict: Annotated[Given, VerdictOptions],
    walk: Annotated[Given, WalkOptions],
    read: Annotated[Given, ReadOptions],
    place: Annotated[Given, PlaceOptions],
) -> None:
    """Tell how alike two graphs are."""
    parse(VerdictOptions, verdict)  # before the work
    with progress_bar("Walking") as progress:
        pair = rwt.api.signature_pair(
            a, b, backend=backend_for(place), progress=progress, **walk, **read
        )
    result = rwt.compare(*pair, **verdict)
    print_comparison(result, as_json)
    _draw(dict(zip((a, b), pair, strict=True)), plot)
    if check:
        held = [{*side.layers, *side.ignored} for side in pair]
        lost = [f"the second has no {layer}" for layer in sorted(held[0] - held[1])]
        fail_on([result.reason] * (not result.similar) + lost)


def _draw(signatures: dict[str, "Signature"], path: Path | None) -> None:
    if path:
        plots.save_figure(plots.cooling_curves(signatures), path)


def print_signature(result: "Signature", as_json: bool) -> None:
    record = result.to_dict()
    if as_json:
        return print_json(record)
    estimates = {name: f"about {value:.2f}" for name, value in result.estimates.items()}
    layers = {"layers": list(result.layers)} if result.layers else {}
    print_fields(
        {name: record[name] for name in ("method", "nodes", "edges", "runs")} | layers | estimates
    )
    for number, walk in enumerate(result.walks()):
        print(f"\n{walk}" if number else "")
        print_table(*result.table(walk))
    return None


def print_comparison(result: "Comparison", as_json: bool) -> None:
    record = result.to_dict()
    if as_json:
        return print_json(record)
    fields = {name: record[name] for name in ("similar", "reason", "score")}
    if len(result.aspects) > 1:
        fields |= {f"  {name}": part for name, part in result.aspects.items()}
    return print_fields(fields | {n: record[n] for n in ("noise", "node_ratio", "edge_ratio")})
