"""`rwt info`, `rwt convert`, `rwt signature` and `rwt compare`."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer

import rwt
from rwt import files, readers
from rwt.analysis import plots
from rwt.errors import OptionError
from rwt.options import VerdictOptions, parse
from rwt_producer.cli.output import fail_on, notice, print_fields, print_json, print_result
from rwt_producer.cli.parameters import AsJson, GraphFile, Place, Plot, Read, Verdict, Walk, working

Side = Annotated[str, typer.Argument(help="A graph file or a saved signature.")]


def info(*, file: GraphFile, as_json: AsJson = False, read: Read) -> None:
    """Show a graph's size, and how its file was read."""
    _print_reading(readers.read_graph(file, **read)[1], as_json)


def convert(
    *,
    file: GraphFile,
    target: Annotated[
        Path | None,
        typer.Argument(help="The file to write (the same name, as .rwtg)."),
        files.BINARY_GRAPH,
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The same."), files.BINARY_GRAPH
    ] = None,
    as_json: AsJson = False,
    read: Read,
) -> None:
    """Write a graph in the binary form, which loads at once."""
    if target and output:
        raise OptionError("Name the file to write once, with or without --output.")
    path = target or output or _beside(file)
    if path.suffix.lower() != ".rwtg":
        raise OptionError(f"rwt convert writes only its binary form, so {path} must end in .rwtg.")
    files.require_writable(path, files.BINARY_GRAPH)  # a name that nobody typed is not yet checked
    graph, reading = readers.read_graph(file, **read)
    verb = "Replaced" if path.exists() else "Wrote"
    readers.save_graph(graph, path)
    _print_reading(reading, as_json)
    notice(f"{verb} {path}.")


def signature(
    *,
    file: GraphFile,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Save it here."), files.SIGNATURE
    ] = None,
    plot: Plot = None,
    as_json: AsJson = False,
    walk: Walk,
    read: Read,
    place: Place,
) -> None:
    """Compute a graph's signature."""
    with working("Walking", place) as run:
        result = rwt.signature(file, **run, **walk, **read)
    try:
        if output:
            result.save(output)
    finally:  # a file that can't be written doesn't cost the result
        print_result(result, as_json)
    if plot:
        plots.save_figure(plots.cooling_curves({file: result}), plot)


def compare(
    *,
    a: Side,
    b: Side,
    check: Annotated[
        bool, typer.Option("--check", help="Exit with 1 unless similar, or if B lost a layer.")
    ] = False,
    plot: Plot = None,
    as_json: AsJson = False,
    verdict: Verdict,
    walk: Walk,
    read: Read,
    place: Place,
) -> None:
    """Tell how alike two graphs are."""
    parse(VerdictOptions, verdict)  # before the work
    with working("Walking", place) as run:
        first, second = rwt.api.signature_pair(a, b, walk | read, **run)
    result = rwt.compare(first, second, **verdict)
    print_result(result, as_json)
    if plot:
        plots.save_figure(plots.cooling_curves({a: first, b: second}), plot)
    if check:
        lost = {*first.layers, *first.ignored} - {*second.layers, *second.ignored}
        problems = [] if result.similar else [result.reason]
        fail_on(problems + [f"the second has no {layer}" for layer in sorted(lost)])


def _beside(file: str) -> Path:
    path = Path(readers.PACKED_SUFFIX.sub("", file))
    if file == "-" or not path.name:
        raise OptionError("Name the file to write, as in `rwt convert - graph.rwtg`.")
    return path.with_suffix(".rwtg")


def _print_reading(reading: "readers.Reading", as_json: bool) -> None:
    fields = msgspec.structs.asdict(reading)
    if as_json:
        return print_json(fields)
    del fields["notes"]  # they have gone to stderr already
    if reading.weight_range:
        fields["weight_range"] = "{:g} to {:g}".format(*reading.weight_range)
    fields["weights"] = reading.weights or "none"
    for name in "direction_ignored", "weights_ignored":
        fields[name] = fields[name] or None
    if possible := ", ".join(map(str, fields.pop("possible_weights"))):
        fields["not_taken_for_weights"] = f"{possible} (--weights takes one)"
    return print_fields({name: value for name, value in fields.items() if value is not None})
