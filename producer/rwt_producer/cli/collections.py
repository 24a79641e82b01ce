"""`rwt index`, `rwt search`, `rwt matrix` and `rwt cluster`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import msgspec
import typer

import rwt
from rwt import files, sources
from rwt.analysis import plots
from rwt.display import Result
from rwt_producer.cli import output, parameters
from rwt_producer.cli.parameters import AsCsv, AsJson, Given, Place, Plot, Read, Verdict, Walk
from rwt_producer.cli.placing import run_at

if TYPE_CHECKING:
    from rwt import Collection

MAX_TABLE_GRAPHS = 100
_KINDS = "folders, globs, graph files, graph6 files, TU folders or saved signatures"
Graphs = Annotated[list[str], typer.Argument(help=f"A collection, or {_KINDS}.")]
MaxScore = Annotated[float | None, typer.Option(min=0, help="List no graph with a higher score.")]


def index(
    *,
    graphs: Annotated[list[str] | None, typer.Argument(help=f"Collections, {_KINDS}.")] = None,
    path: Annotated[
        Path, typer.Option("--output", "-o", help="The collection to add to."), files.COLLECTION
    ],
    prune: Annotated[
        bool, typer.Option("--prune", help="Drop graphs whose files are gone.")
    ] = False,
    upgrade: Annotated[
        bool, typer.Option("--upgrade", help="Walk its files anew, by the method's newest version.")
    ] = False,
    as_json: AsJson = False,
    walk: Walk,
    read: Read,
    place: Place,
) -> None:
    """Save many graphs' signatures in one file. Only new or changed graphs are walked."""
    graphs = graphs or []
    if not (graphs or prune or upgrade):
        raise rwt.OptionError("Give the graphs to add, or --prune or --upgrade.")
    if files.COLLECTION.may_replace(target := files.expanded(path)):
        library = _build(graphs, path, walk | read | {"prune": prune, "upgrade": upgrade}, place)
    else:  # with --force; the old file stays until there is something to put in its place
        library = _build(graphs, None, walk | read, place)
        target.write_bytes(b"")
        library.save(path)
    report = library.report
    summary = {"graphs": len(library), "method": library.options.method} | asdict(report)
    if as_json:
        output.print_json(summary)
    else:
        output.print_fields(
            summary | {"failed": len(report.failed), "missing": len(report.missing)}
        )
    _finish(library)


def search(
    *,
    collection: Annotated[str, typer.Argument(help="A collection, or a folder of graphs.")],
    query: Annotated[
        str, typer.Argument(help="A graph, signature or name; or many, as a folder or collection.")
    ],
    top: Annotated[int, typer.Option(min=1, help="How many graphs to list.")] = 10,
    max_score: MaxScore = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    verdict: Verdict,
    walk: Walk,
    read: Read,
    place: Place,
) -> None:
    """List the graphs that are nearest to a query, or to each of many."""
    options: Given = {"top": top, "max_score": max_score} | walk | read
    if "://" in collection and place.get("redis"):
        found = cast(Result, run_at(place, search, collection, query, **options, **verdict))
        output.print_result(found, as_json, as_csv)
        return
    has_many = _holds_many(query)
    if has_many and not _holds_many(collection):
        collection, query, has_many = query, collection, False  # only one order makes sense
    if sources.is_collection_file(collection):
        library = rwt.Collection.load(collection)
    else:
        # Graphs that meet a stored signature or collection are walked as that was.
        stored = sources.named_sources(query).first_signature_options()
        inherited = msgspec.structs.asdict(stored) if stored else {}
        library = _build([collection], None, inherited | walk | read, place)
    with parameters.working("Walking", place) as run:
        options |= run | {"threads": place.get("threads")}
        if has_many:
            found = library.neighbours(queries=query, **options)
            library.report.failed |= found.failed
        else:
            found = library.search(query, **options, **verdict)
    output.print_result(found, as_json, as_csv)
    _finish(library)


def _holds_many(path: str) -> bool:
    """Whether it is a collection, a folder of graphs, or a glob or a file with several."""
    if sources.is_collection_file(path):
        return True
    listed, place = sources.named_sources(path), files.expanded(path)
    first = listed.peek()
    is_one = first and isinstance(first.item, str) and Path(first.item) == place
    return (listed.total or 0) > 1 or (place.is_dir() and not is_one)  # a table's parts are one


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
    walk: Walk,
    read: Read,
    place: Place,
) -> None:
    """Score all pairs of graphs, or find the nearest others of each."""
    library, threads = _open(graphs, walk, read, place), place.get("threads")
    top = top or (None if max_score is None else 10)
    if not (top or as_json or as_csv) and len(library) > MAX_TABLE_GRAPHS:
        output.notice("Too wide for a table, so here are the nearest; --csv and --json give all.")
        top = 3
    if top:
        found = library.neighbours(top, max_score=max_score, threads=threads)
        output.print_result(found, as_json, as_csv)
    else:
        _print_matrix(library, threads, as_json, as_csv)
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
    walk: Walk,
    read: Read,
    place: Place,
) -> None:
    """Group like graphs, and name a representative of each group."""
    library = _open(graphs, walk, read, place)
    found = library.cluster(groups, cutoff=cutoff, threads=place.get("threads"))
    output.print_result(found, as_json, as_csv)
    _finish(library, plot)


def _build(graphs: list[str], path: Path | None, options: Given, place: Given) -> "Collection":
    with parameters.working("Indexing", place) as run:
        return rwt.Collection.build(graphs, path, **run, **options)


def _open(graphs: list[str], walk: Given, read: Given, place: Given) -> "Collection":
    if read or len(graphs) > 1 or not sources.is_collection_file(graphs[0]):
        return _build(graphs, None, walk | read, place)
    library = rwt.Collection.load(graphs[0])
    library.add([], **walk)  # refuses options that it wasn't made with
    return library


def _finish(library: "Collection", plot: Path | None = None) -> None:
    if plot:
        plots.save_figure(plots.heat_map(library), plot)
    if library.report.failed:
        raise typer.Exit(output.ExitCode.SOME_FAILED)


def _print_matrix(library: "Collection", threads: int | None, as_json: bool, as_csv: bool) -> None:
    names, scores = library.names, library.matrix(threads=threads)
    # A row at a time, through msgspec: Python's own writers take ten times as long.
    rows = (msgspec.json.encode(row.tolist()).decode() for row in scores)
    if as_json:
        print(f'{{"names": {json.dumps(names)}, "scores": [{next(rows)}', end="")
        sys.stdout.writelines(f", {row}" for row in rows)
        print("]}")
    elif as_csv:
        output.print_csv(["name", *names], [])
        for name, row in zip(names, rows, strict=True):
            print(output.csv_line([name]), row[1:-1], sep=",")
    else:
        numbers = range(1, len(names) + 1)
        body = zip(numbers, names, *scores.tolist(), strict=True)
        output.print_table(["", "name", *map(str, numbers)], body)
