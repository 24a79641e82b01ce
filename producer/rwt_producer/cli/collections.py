"""`rwt index`, `rwt search`, `rwt matrix` and `rwt cluster`."""

import json
import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import msgspec
import typer

import rwt
from rwt import files, sources
from rwt.analysis import plots
from rwt.options import ReadOptions, VerdictOptions, WalkOptions
from rwt_producer.cli.output import (
    ExitCode,
    csv_line,
    notice,
    print_csv,
    print_fields,
    print_json,
    print_table,
    progress_bar,
)
from rwt_producer.cli.parameters import AsCsv, AsJson, Given, PlaceOptions, backend_for
from rwt_producer.cli.placing import run_at
from rwt_producer.cli.writing import Plot

if TYPE_CHECKING:
    from rwt.analysis.collections.collection import Collection
    from rwt.analysis.collections.results import Matches, Neighbours
    from rwt.arrays import Floats

MAX_TABLE_GRAPHS = 100
_KINDS = "folders, globs, graph files, graph6 files, TU folders or saved signatures"
Graphs = Annotated[list[str], typer.Argument(help=f"A collection, or {_KINDS}.")]
MaxScore = Annotated[float | None, typer.Option(min=0, help="List no graph with a higher score.")]


def index(
    *,
    graphs: Annotated[list[str] | None, typer.Argument(help=f"Collections, {_KINDS}.")] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The collection to add to."), files.COLLECTION
    ],
    prune: Annotated[
        bool, typer.Option("--prune", help="Drop graphs whose files are gone.")
    ] = False,
    upgrade: Annotated[
        bool, typer.Option("--upgrade", help="Walk its files anew, by the method's newest version.")
    ] = False,
    as_json: AsJson = False,
    walk: Annotated[Given, WalkOptions],
    read: Annotated[Given, ReadOptions],
    place: Annotated[Given, PlaceOptions],
) -> None:
    """Save many graphs' signatures in one file. Only new or changed graphs are walked."""
    if not (graphs or prune or upgrade):
        raise rwt.OptionError("Give the graphs to add, or --prune or --upgrade.")
    graphs = graphs or []
    if files.COLLECTION.may_replace(target := files.expanded(output)):
        library = _build(graphs, output, walk | read | {"prune": prune, "upgrade": upgrade}, place)
    else:  # with --force; the old file stays until there is something to put in its place
        library = _build(graphs, None, walk | read, place)
        target.write_bytes(b"")
        library.save(output)
    report = library.report
    summary = {"graphs": len(library), "method": library.options.method} | asdict(report)
    if as_json:
        print_json(summary)
    else:
        print_fields(summary | {"failed": len(report.failed), "missing": len(report.missing)})
    _exit_if_any_failed(library)


def search(
    *,
    collection: Annotated[str, typer.Argument(help="A collection, or a folder of graphs.")],
    query: Annotated[
        str,
        typer.Argument(
            help="A graph, a signature or a name; or many, as a folder or a collection."
        ),
    ],
    top: Annotated[int, typer.Option(min=1, help="How many graphs to list.")] = 10,
    max_score: MaxScore = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    verdict: Annotated[Given, VerdictOptions],
    walk: Annotated[Given, WalkOptions],
    read: Annotated[Given, ReadOptions],
    place: Annotated[Given, PlaceOptions],
) -> None:
    """List the graphs that are nearest to a query, or to each of many."""
    if "://" in collection and place.get("redis"):
        given = {"top": top, "max_score": max_score} | verdict | walk | read
        matches = cast("Matches", run_at(place, search, collection, query, **given))
        return _print_matches(matches, as_json, as_csv)
    has_many = _holds_many(query)
    if has_many and not _holds_many(collection):
        collection, query, has_many = query, collection, False  # only one order makes sense
    if sources.is_collection_file(collection):
        library = rwt.Collection.load(collection)
    else:
        library = _build([collection], None, _stored_options(query) | walk | read, place)
    with progress_bar("Walking") as progress:
        options: Given = (
            walk
            | read
            | {"backend": backend_for(place), "progress": progress, "max_score": max_score}
        )
        if has_many:
            found = library.neighbours(top, queries=query, threads=place.get("threads"), **options)
            show = partial(_print_neighbours, found)
            library.report.failed |= found.failed
        else:
            show = partial(_print_matches, library.search(query, top, **options, **verdict))
    show(as_json, as_csv)
    return _exit_if_any_failed(library)


def _holds_many(path: str) -> bool:
    """Whether it is a collection, a folder of graphs, or a glob or a file with several."""
    if sources.is_collection_file(path):
        return True
    try:
        listed = sources.named_sources(path)
        first, place = listed.peek(), files.expanded(path)
    except rwt.InputError:
        return False
    is_one = first and isinstance(first.item, str) and Path(first.item) == place
    return (listed.total or 0) > 1 or (place.is_dir() and not is_one)  # a table's parts are one


def _stored_options(query: str) -> Given:
    """Graphs that meet a stored signature or collection are walked as it was."""
    try:
        options = sources.named_sources(query).first_signature_options()
    except rwt.InputError:  # it may be a name
        return {}
    return msgspec.structs.asdict(options) if options else {}


def _print_matches(matches: "Matches", as_json: bool, as_csv: bool) -> None:
    if as_json:
        print_json([{"name": match.name} | match.to_dict() for match in matches])
    else:
        (print_csv if as_csv else print_table)(matches.header, matches.rows())


def matrix(
    *,
    graphs: Graphs,
    top: Annotated[
        int | None, typer.Option(min=1, help="List only this many neighbours of each graph.")
    ] = None,
    max_score: MaxScore = None,
    plot: Plot = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    walk: Annotated[Given, WalkOptions],
    read: Annotated[Given, ReadOptions],
    place: Annotated[Given, PlaceOptions],
) -> None:
    """Score all pairs of graphs, or find the nearest others of each."""
    library, threads = _open(graphs, walk, read, place), place.get("threads")
    top = top or (None if max_score is None else 10)
    if not (top or as_json or as_csv) and len(library) > MAX_TABLE_GRAPHS:
        notice("Too wide for a table, so here are the nearest; --csv and --json give all pairs.")
        top = 3
    if top:
        _print_neighbours(
            library.neighbours(top, max_score=max_score, threads=threads), as_json, as_csv
        )
    else:
        _print_matrix(library.names, library.matrix(threads=threads), as_json, as_csv)
    _finish(library, plot)


def cluster(
    *,
    graphs: Graphs,
    groups: Annotated[
        int | None, typer.Option(min=1, help="How many groups (as many as there are families).")
    ] = None,
    cutoff: Annotated[
        float | None, typer.Option(min=0, help="Or the highest mean score at which groups join.")
    ] = None,
    plot: Plot = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    walk: Annotated[Given, WalkOptions],
    read: Annotated[Given, ReadOptions],
    place: Annotated[Given, PlaceOptions],
) -> None:
    """Group like graphs, and name a representative of each group."""
    library = _open(graphs, walk, read, place)
    found = library.cluster(groups, cutoff=cutoff, threads=place.get("threads"))
    if as_json:
        print_json([{"group": number} | asdict(group) for number, group in enumerate(found)])
    elif as_csv:
        print_csv(found.header, found.rows())
    else:
        print_table(found.summary_header, found.summary_rows())
    _finish(library, plot)


def _build(graphs: list[str], output: Path | None, options: Given, place: Given) -> "Collection":
    with progress_bar("Indexing") as progress:
        return rwt.Collection.build(
            graphs, output, progress=progress, **options, backend=backend_for(place)
        )


def _open(graphs: list[str], walk: Given, read: Given, place: Given) -> "Collection":
    if read or len(graphs) > 1 or not sources.is_collection_file(graphs[0]):
        return _build(graphs, None, walk | read, place)
    library = rwt.Collection.load(graphs[0])
    library.add([], **walk)  # refuses options that it wasn't made with
    return library


def _finish(library: "Collection", plot: Path | None) -> None:
    if plot:
        plots.save_figure(plots.heat_map(library), plot)
    _exit_if_any_failed(library)


def _exit_if_any_failed(library: "Collection") -> None:
    if library.report.failed:
        raise typer.Exit(ExitCode.SOME_FAILED)


def _print_matrix(names: list[str], scores: "Floats", as_json: bool, as_csv: bool) -> None:
    # A row at a time, through msgspec: Python's own writers take ten times as long.
    rows = (msgspec.json.encode(row.tolist()).decode() for row in scores)
    if as_json:
        print(f'{{"names": {json.dumps(names)}, "scores": [{next(rows)}', end="")
        sys.stdout.writelines(f", {row}" for row in rows)
        print("]}")
    elif as_csv:
        print_csv(["name", *names], [])
        for name, row in zip(names, rows, strict=True):
            print(csv_line([name]), row[1:-1], sep=",")
    else:
        numbers = range(1, len(names) + 1)
        print_table(
            ["", "name", *map(str, numbers)], zip(numbers, names, *scores.tolist(), strict=True)
        )


def _print_neighbours(found: "Neighbours", as_json: bool, as_csv: bool) -> None:
    if as_json:
        lists = [dict(near) for _, near in found.by_name()]
        scores = [list(near.values()) for near in lists]
        print_json({"names": found.queries, "neighbours": list(map(list, lists)), "scores": scores})
    elif as_csv:
        print_csv(found.header, found.rows())
    else:
        rows = (
            (name, ", ".join(f"{other} ({score:.4f})" for other, score in near))
            for name, near in found.by_name()
            if near
        )
        print_table(["name", "nearest (score)"], rows)
