"""The parameters that commands share, and how a function becomes a command.

A parameter `Annotated[Given, Group]` is shown as that group's options. A parameter that names a
file to write is marked with its kind, as in `Annotated[Path, typer.Option(), files.SIGNATURE]`. The
file is then checked before the command starts, and the command gains `--force`.
"""

import csv
import functools
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import Parameter, Signature, signature
from pathlib import Path
from types import UnionType
from typing import TYPE_CHECKING, Annotated, Any, Union, cast, get_args, get_origin, get_type_hints

import msgspec
import typer
from msgspec import Meta

import rwt
import rwt_producer
from rwt import files
from rwt.analysis import plots
from rwt.errors import OptionError
from rwt.native.threads import thread_limit
from rwt.options import Options, ReadOptions, VerdictOptions, WalkOptions, parse
from rwt_producer.cli.output import progress_bar

if TYPE_CHECKING:
    from rwt.backend import Backend

REDIS_VARIABLE = "RWT_REDIS_URL"
_Count = Annotated[int, Meta(ge=1)] | None


class PlaceOptions(Options, frozen=True):
    """Where the work runs."""

    threads: Annotated[_Count, Meta(description="Threads to use (all cores).")] = None
    redis: Annotated[
        str | None,
        Meta(description="Run on the cluster at this Redis URL.", extra={"envvar": REDIS_VARIABLE}),
    ] = None
    shards: Annotated[
        _Count, Meta(description="Shards to cut a graph into, on a cluster (as its size needs).")
    ] = None


Given = dict[str, Any]
"""The options of a group that the user typed."""
Walk = Annotated[Given, WalkOptions]
Read = Annotated[Given, ReadOptions]
Verdict = Annotated[Given, VerdictOptions]
Place = Annotated[Given, PlaceOptions]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print CSV.")]
GraphFile = Annotated[str, typer.Argument(help="A graph file, or - for stdin.")]
Threads = Annotated[int | None, typer.Option(help="Threads to use (all cores).")]
Plot = Annotated[
    Path | None, typer.Option(help="Also draw the result: PNG, SVG or PDF."), files.PICTURE
]
_Force = Annotated[
    bool, typer.Option("--force", help="Let an output replace a file of another kind.")
]
_NoWeights = Annotated[
    bool, typer.Option("--no-weights", help="Leave weights out.", rich_help_panel="Read options")
]


def backend_for(given: Given) -> "Backend":
    """The backend that a command's `PlaceOptions` ask for."""
    place = parse(PlaceOptions, given)
    if place.redis:
        # Leave as on Ctrl-C, which cancels the jobs.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        return rwt_producer.ClusterBackend(place.redis, place.shards)
    if place.shards:
        raise OptionError("--shards goes with --redis.")
    return rwt.local.LocalBackend(place.threads)


@contextmanager
def working(description: str, place: Given) -> Iterator[Given]:
    """Show a progress bar, and yield the `backend` and `progress` that the library's calls take."""
    with progress_bar(description) as progress:
        yield {"backend": backend_for(place), "progress": progress}


def as_command(function: Callable[..., None]) -> Callable[..., None]:
    """The function as Typer takes it, with its groups of options spread out."""
    groups: dict[str, type[Options]] = {}
    outputs: dict[str, files.FileKind] = {}
    parameters: list[Parameter] = []
    for name, parameter in signature(function).parameters.items():
        mark = (get_args(parameter.annotation) or [None])[-1]
        if isinstance(mark, files.FileKind):
            outputs[name] = mark
        if isinstance(mark, type) and issubclass(mark, Options):
            groups[name] = mark
            parameters += _options(mark)
        else:
            parameters.append(_parameter(name, parameter.annotation, parameter.default))
    if ReadOptions in groups.values():
        parameters.append(_parameter("no_weights", _NoWeights, False))
    if outputs:
        parameters.append(_parameter("force", _Force, False))

    @functools.wraps(function)
    def run(no_weights: bool = False, force: bool = False, **values: object) -> None:
        if values.get("as_json") and values.get("as_csv"):
            raise OptionError("Give --json or --csv, not both.")
        if no_weights:
            if values["weights"] is not None:
                raise OptionError("Give --weights or --no-weights, not both.")
            values["weights"] = False
        with thread_limit(cast(int | None, values.get("threads"))), files.forcing(force):
            for name, group in groups.items():
                typed = {field: values.pop(field) for field in group.__struct_fields__}
                values[name] = {field: value for field, value in typed.items() if value is not None}
            _check_outputs([(str(values[name]), outputs[name]) for name in outputs if values[name]])
            function(**values)

    run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    return run


def _check_outputs(outputs: list[tuple[str, files.FileKind]]) -> None:
    for path, kind in outputs:
        if kind is files.PICTURE:
            plots.picture_format(path)  # refuses a bad suffix, or a missing extra
        files.require_writable(path, kind)
    if len({files.expanded(path).absolute() for path, _ in outputs}) < len(outputs):
        raise OptionError("Two outputs have the same name.")


def _parameter(name: str, annotation: object, default: object) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _options(group: type[Options]) -> Iterator[Parameter]:
    hints = get_type_hints(group)  # without their limits and descriptions
    for field in msgspec.structs.fields(group):
        hint, meta = hints[field.name], get_args(field.type)[1]
        kinds = get_args(hint) if get_origin(hint) in (Union, UnionType) else [hint]
        kind, extra = str if str in kinds else kinds[0], dict(meta.extra or {})
        if get_origin(kind) is tuple:
            kind, extra = str, {"callback": _split_pair, "metavar": "A,B"}
        elif kind is str and (bool in kinds or int in kinds):
            extra["callback"] = _name_or_switch if bool in kinds else _name_or_position
        option = typer.Option(
            # A field named after a Python keyword ends in an underscore, which the option drops.
            *([f"--{field.name[:-1]}"] if field.name.endswith("_") else []),
            help=meta.description,
            show_default=field.default is not None and str(field.default).lower(),
            rich_help_panel=group.__name__.replace("Options", " options"),
            **extra,
        )
        # None stands for "not typed", so that a stored signature's options can take effect.
        yield _parameter(field.name, Annotated[kind | None, option], None)


def _split_pair(text: str | None) -> list[str | int | None] | None:
    if text is None:
        return None
    parts = next(csv.reader([text], skipinitialspace=True))
    return [_name_or_position(part.strip()) for part in parts]


def _name_or_position(text: str | None) -> str | int | None:
    return int(text) if text and text.isdecimal() else text


def _name_or_switch(text: str | None) -> str | int | None:
    return {"true": True, "false": False}.get((text or "").lower(), _name_or_position(text))
