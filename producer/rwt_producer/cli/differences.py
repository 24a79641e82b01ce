"""`rwt diff`."""

from typing import Annotated

import typer

import rwt
from rwt.analysis.differences.results import DiffOptions
from rwt_producer.cli.output import fail_on, print_result
from rwt_producer.cli.parameters import AsCsv, AsJson, Given, GraphFile, Place, Read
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
    read: Read,
    place: Place,
) -> None:
    """Name the nodes and edges that changed most between two versions of a graph."""
    if "min_overlap" in asked and not check:
        raise rwt.OptionError("--min-overlap goes with --check.")
    if check:
        read.setdefault("weights", "auto")  # so that doubled rows show without a weight column
    change = run_at(place, rwt.diff, a, b, **asked, **read)
    print_result(change, as_json, as_csv)
    if check:
        fail_on(change.problems)
