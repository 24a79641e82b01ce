"""Command-line parameters, made from the option groups that the library declares."""

import csv
import functools
import inspect
import signal
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast, get_args

import msgspec
import typer
from msgspec import Meta

import rwt
import rwt_producer
from rwt.errors import OptionError
from rwt.native.threads import thread_limit
from rwt.options import Options, ReadOptions, parse

if TYPE_CHECKING:
    from rwt.backend import Backend

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print CSV.")]
GraphFile = Annotated[str, typer.Argument(help="A graph file, or - for stdin.")]
REDIS_VARIABLE = "RWT_REDIS_URL"

Given = dict[str, Any]
"""The options of a group that the user typed; declare one as `Annotated[Given, WalkOptions]`."""


class PlaceOptions(Options, frozen=True):
    """Where the work runs."""

    threads: Annotated[
        Annotated[int, Meta(ge=1)] | None, Meta(description="Threads to use (all cores).")
    ] = None
    redis: Annotated[
        str | None,
        Meta(description="Run on the cluster at this Redis URL.", extra={"envvar": REDIS_VARIABLE}),
    ] = None
    shards: Annotated[
        Annotated[int, Meta(ge=1)] | None,
        Meta(description="Shards to cut a graph into, on a cluster (as its size needs)."),
    ] = None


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


def expand_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show each `Annotated[Given, Group]` parameter as the group's own options."""
    groups: dict[str, type[Options]] = {}
    parameters = []
    for parameter in inspect.signature(command).parameters.values():
        group = (get_args(parameter.annotation) or [None])[-1]
        if isinstance(group, type) and issubclass(group, Options):
            groups[parameter.name] = group
            parameters += [_option(field, group) for field in msgspec.structs.fields(group)]
            parameters += [_NO_WEIGHTS] * (group is ReadOptions)
        else:
            parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))

    @functools.wraps(command)
    def run(**values: object) -> None:
        if values.get("as_json") and values.get("as_csv"):
            raise OptionError("Give --json or --csv, not both.")
        if values.pop(_NO_WEIGHTS.name, False):
            if values["weights"] is not None:
                raise OptionError("Give --weights or --no-weights, not both.")
            values["weights"] = False
        threads = cast(int | None, values.get("threads"))
        for name, group in groups.items():
            typed = {field: values.pop(field) for field in group.__struct_fields__}
            values[name] = {field: value for field, value in typed.items() if value is not None}
        with thread_limit(threads):
            command(**values)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _option(field: msgspec.structs.FieldInfo, group: type[Options]) -> inspect.Parameter:
    declared, meta = get_args(field.type)
    info = msgspec.inspect.type_info(declared)
    kinds: list[msgspec.inspect.Type] = list(getattr(info, "types", [info]))
    kind, scalars = kinds[0], {_SCALARS.get(type(kind)) for kind in kinds}
    extra = dict(meta.extra or {})
    python_type: Any = _SCALARS.get(type(kind), str)
    if isinstance(kind, msgspec.inspect.LiteralType):
        python_type = Literal[kind.values]
    elif isinstance(kind, msgspec.inspect.TupleType):
        extra |= {"callback": _split_pair, "metavar": "A,B"}
    elif {str, bool} <= scalars:
        python_type, extra = str, extra | {"callback": _name_or_switch}
    elif {str, int} <= scalars:
        python_type, extra = str, extra | {"callback": _name_or_position}
    option = typer.Option(
        # A field named after a Python keyword ends in an underscore, which the option drops.
        *([f"--{field.name[:-1]}"] if field.name.endswith("_") else []),
        help=meta.description,
        show_default=field.default is not None and str(field.default).lower(),
        rich_help_panel=group.__name__.replace("Options", " options"),
        **extra,
    )
    # None stands for "not typed", so that a stored signature's options can take effect.
    return inspect.Parameter(
        field.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[python_type | None, option],
    )


def _split_pair(text: str | None) -> list[str | int | None] | None:
    if text is None:
        return None
    parts = next(csv.reader([text], skipinitialspace=True))
    return [_name_or_position(part.strip()) for part in parts]


def _name_or_position(text: str | None) -> str | int | None:
    return int(text) if text and text.isdecimal() else text


def _name_or_switch(text: str | None) -> str | int | None:
    return {"true": True, "false": False}.get((text or "").lower(), _name_or_position(text))


_NO_WEIGHTS = inspect.Parameter(
    "no_weights",
    inspect.Parameter.KEYWORD_ONLY,
    default=False,
    annotation=Annotated[
        bool,
        typer.Option("--no-weights", help="Leave weights out.", rich_help_panel="Read options"),
    ],
)
_SCALARS: dict[type, type] = {
    msgspec.inspect.BoolType: bool,
    msgspec.inspect.IntType: int,
    msgspec.inspect.FloatType: float,
    msgspec.inspect.StrType: str,
}
