"""`rwt info` and `rwt convert`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from rwt import files, readers
from rwt.errors import OptionError
from rwt.options import ReadOptions
from rwt_producer.cli.output import notice, print_fields, print_json
from rwt_producer.cli.parameters import AsJson, Given, GraphFile

if TYPE_CHECKING:
    from rwt.readers import Reading


def info(*, file: GraphFile, as_json: AsJson = False, read: Annotated[Given, ReadOptions]) -> None:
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
    read: Annotated[Given, ReadOptions],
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


def _beside(file: str) -> Path:
    path = Path(readers.PACKED_SUFFIX.sub("", file))
    if file == "-" or not path.name:
        raise OptionError("Name the file to write, as in `rwt convert - graph.rwtg`.")
    return path.with_suffix(".rwtg")


def _print_reading(reading: "Reading", as_json: bool) -> None:
    fields = msgspec.structs.asdict(reading)
    if as_json:
        print_json(fields)
    else:
        del fields["notes"]  # they have gone to stderr already
        possible = fields.pop("possible_weights")
        if reading.weight_range:
            fields["weight_range"] = "{:g} to {:g}".format(*reading.weight_range)
        fields["weights"] = reading.weights or "none"
        for name in "direction_ignored", "weights_ignored":
            fields[name] = fields[name] or None
        if possible:
            fields["not_taken_for_weights"] = (
                f"{', '.join(map(str, possible))} (--weights takes one)"
            )
        print_fields({name: value for name, value in fields.items() if value is not None})
