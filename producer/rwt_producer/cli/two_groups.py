"""`rwt compare-groups`."""

from typing import Annotated

import typer

import rwt
from rwt.analysis import two_groups
from rwt.options import ReadOptions, WalkOptions
from rwt_producer.cli.output import (
    ExitCode,
    print_csv,
    print_fields,
    print_json,
    print_table,
    progress_bar,
)
from rwt_producer.cli.parameters import AsCsv, AsJson, Given, PlaceOptions, backend_for

_GROUP = "a folder, a glob in quotes, a collection or a file"


def compare_groups(
    *,
    reference: Annotated[str, typer.Argument(help=f"The first group: {_GROUP}.")],
    candidates: Annotated[
        list[str], typer.Argument(help="The second group, or several, which are ranked.")
    ],
    permutations: Annotated[
        int | None, typer.Option(help="Splits to draw (9,999, or 999 above 1,000 graphs).")
    ] = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    walk: Annotated[Given, WalkOptions],
    read: Annotated[Given, ReadOptions],
    place: Annotated[Given, PlaceOptions],
) -> None:
    """Test whether two sets of graphs differ, or rank several against a reference."""
    is_pair = len(candidates) == 1
    with progress_bar("Indexing") as progress:
        options = walk | read | {"permutations": permutations, "progress": progress}
        options["backend"] = backend_for(place)
        if is_pair:
            ranking = two_groups.Ranking([rwt.compare_groups(reference, candidates[0], **options)])
        else:
            ranking = rwt.compare_groups(reference, candidates=candidates, **options)
    if as_json:
        print_json(ranking[0].to_dict() if is_pair else [result.to_dict() for result in ranking])
    elif as_csv:
        print_csv(ranking.header, ranking.rows())
    elif is_pair:
        print_fields({"reason": ranking[0].reason} | ranking[0].figures())
    else:
        print_table(ranking.header, ranking.rows())
    if any(any(result.failed) for result in ranking):
        raise typer.Exit(ExitCode.SOME_FAILED)
