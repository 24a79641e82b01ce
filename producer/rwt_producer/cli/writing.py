"""Parameters that name a file to write.

Give such a parameter its `FileKind`, as in `Annotated[Path | None, typer.Option(), SIGNATURE]`.
The file is then checked before the command starts, and the command gains `--force`.
"""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, get_args

import typer

from rwt import files
from rwt.analysis import plots
from rwt.errors import OptionError

Plot = Annotated[
    Path | None, typer.Option(help="Also draw the result: PNG, SVG or PDF."), files.PICTURE
]
_FORCE = inspect.Parameter(
    "force",
    inspect.Parameter.KEYWORD_ONLY,
    default=False,
    annotation=Annotated[
        bool, typer.Option("--force", help="Let an output replace a file of another kind.")
    ],
)


def guard_outputs(command: Callable[..., None]) -> Callable[..., None]:
    """The command, with the files that it will write checked first."""
    parameters = list(inspect.signature(command).parameters.values())
    kinds = {
        parameter.name: mark
        for parameter in parameters
        for mark in get_args(parameter.annotation)
        if isinstance(mark, files.FileKind)
    }
    if not kinds:
        return command

    @functools.wraps(command)
    def run(force: bool, **values: object) -> None:
        with files.forcing(force):
            given = ((values[name], kind) for name, kind in kinds.items())
            _check([(Path(str(path)), kind) for path, kind in given if path])
            command(**values)

    run.__signature__ = inspect.Signature([*parameters, _FORCE])  # type: ignore[attr-defined]
    run.__annotations__ = command.__annotations__ | {"force": _FORCE.annotation}
    return run


def _check(outputs: list[tuple[Path, files.FileKind]]) -> None:
    for path, kind in outputs:
        if kind is files.PICTURE:
            plots.picture_format(path)  # refuses a bad suffix, or a missing extra
        files.require_writable(path, kind)
    if len({files.expanded(path).absolute() for path, _ in outputs}) < len(outputs):
        raise OptionError("Two outputs have the same name.")
