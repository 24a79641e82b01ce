"""The `rwt` command."""

import atexit
import gc
import io
import logging
import sys
from importlib import import_module
from typing import Annotated

import typer

import rwt
from rwt.readers.report import each_note_once
from rwt_producer.cli.failures import exit_code_of, refuse_stray_passwords
from rwt_producer.cli.output import NoticeHandler
from rwt_producer.cli.parameters import as_command

# Each command is the function of that name in its module, which is imported only when needed.
COMMANDS = {
    "Graphs": {
        "graphs": ["info", "convert", "signature", "compare"],
        "differences": ["diff"],
        "nodes": ["explain", "match", "nodes"],
    },
    "Many graphs": {
        "collections": ["index", "search", "matrix", "cluster"],
        "differences": ["compare-groups", "diff-groups", "changes"],
        "pictures": ["plot", "paper"],
    },
    "Queue service": {
        "deployment": ["up", "worker", "flower", "doctor"],
        "jobs": ["submit", "status", "wait", "cancel"],
    },
}
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def main() -> None:
    """Run a command, and turn a failure into one sentence and an exit code."""
    # Imports make many objects and little garbage, so frequent collection slows the start.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    logger = logging.getLogger("rwt")
    logger.addHandler(NoticeHandler())
    logger.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may be in any script
    sys.exit(exit_code_of(_run))


def _run() -> None:
    refuse_stray_passwords(sys.argv[1:])
    with each_note_once():
        _app(sys.argv[1] if sys.argv[1:] else None)()


def _app(first_argument: str | None) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_root)
    commands = [
        (panel, name, module)
        for panel, modules in COMMANDS.items()
        for module, names in modules.items()
        for name in names
    ]
    for panel, name, module in [c for c in commands if c[1] == first_argument] or commands:
        function = getattr(import_module(f"{__name__}.{module}"), name.replace("-", "_"))
        app.command(name, rich_help_panel=panel)(as_command(function))
    return app


def _show_version(asked: bool) -> None:
    if asked:
        print(f"rwt {rwt.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Tell how alike graphs are in structure, in linear time."""
