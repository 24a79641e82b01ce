"""`rwt diff`."""

from typing import Annotated

import typer
from msgspec.structs import astuple

import rwt
from rwt.analysis.differences.results import DiffOptions
from rwt.options import ReadOptions
from rwt_producer.cli.output import ExitCode, notice, print_csv, print_json, print_table
from rwt_producer.cli.parameters import AsCsv, AsJson, Given, GraphFile, PlaceOptions
from rwt_producer.cli.placing import run_at


def diff(
    *,
    a: GraphFile,
    b: GraphFile,
    check: Annotated[
        bool, typer.Option("--check", help="Exit with 1 unless B is a sound new build of A.")
    ] = False,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    asked: Annotated[Given, DiffOptions],
    read: Annotated[Given, ReadOptions],
    place: Annotated[Given, PlaceOptions],
) -> None:
    """Name the nodes and edges that changed most between two versions of a graph."""
    if "min_overlap" in asked and not check:
        raise rwt.OptionError("--min-overlap goes with --check.")
    if check:
        read.setdefault("weights", "auto")  # so that doubled rows show without a weight column
    change = run_at(place, rwt.diff, a, b, **asked, **read)
    if as_json:
        print_json(change.to_dict())
    elif as_csv:
        print_csv(change.header, change.rows())
    else:
        print(change.summary())
        if change.edges:
            print()
            nodes = [(str(n.id), *map(_brief, astuple(n)[1:-1]), n.score) for n in change.nodes]
            print_table(("node", "before", "after", "gained", "lost", "score"), nodes)
            print()
            edges = [
                (str(e.source), str(e.target), _brief(e.before), _brief(e.after), e.score)
                for e in change.edges
            ]
            print_table(("source", "target", "before", "after", "score"), edges)
    if check:
        fail_on(change.problems)


def fail_on(problems: list[str]) -> None:
    """End a `--check`: if there are problems, tell each in a line and exit with 1."""
    for problem in problems:
        notice(f"check failed: {problem}.")
    if problems:
        raise typer.Exit(ExitCode.NOT_SIMILAR)


def _brief(number: float) -> float:
    """A count has no decimals."""
    return int(number) if number.is_integer() and abs(number) < 1e15 else number
