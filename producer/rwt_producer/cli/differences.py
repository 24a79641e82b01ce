"""`rwt diff`."""

from itertools import starmap
from typing import Annotated

import msgspec
import typer

import rwt
from rwt.analysis.differences.results import Diff, DiffOptions
from rwt.analysis.two_groups.results import GroupDiff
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
    print_ranked(change, as_json, as_csv)
    if check:
        fail_on(change.problems)


def print_ranked(result: Diff | GroupDiff, as_json: bool, as_csv: bool) -> None:
    """For people, the summary and then a table each of the nodes and the edges."""
    if as_json:
        return print_json(result.to_dict())
    if as_csv:
        return print_csv(result.header, result.rows())
    print(result.summary())
    for ranked in filter(None, (result.nodes, result.edges)):
        records = msgspec.to_builtins(ranked)
        print()
        header = ["node" if name == "id" else name for name in records[0]]
        print_table(header, [[*starmap(_cell, record.items())] for record in records])
    return None


def fail_on(problems: list[str]) -> None:
    """End a `--check`: if there are problems, tell each in a line and exit with 1."""
    for problem in problems:
        notice(f"check failed: {problem}.")
    if problems:
        raise typer.Exit(ExitCode.NOT_SIMILAR)


def _cell(name: str, value: float | str) -> float | str:
    """An id is text, and a weight that is a count has no decimals."""
    if isinstance(value, str) or name in ("id", "source", "target"):
        return str(value)
    is_weight = name not in ("score", "effect", "p_value")
    return int(value) if is_weight and value % 1 == 0 and abs(value) < 1e15 else value
