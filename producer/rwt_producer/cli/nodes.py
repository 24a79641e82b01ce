"""`rwt nodes`, `rwt explain` and `rwt match`."""

import sys
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer

import rwt
from rwt import files, readers
from rwt.analysis import nodes as analysis
from rwt.analysis import plots
from rwt.analysis.nodes.results import ExplainOptions, SimilarNode
from rwt.options import ReadOptions
from rwt_producer.cli import output
from rwt_producer.cli.parameters import AsCsv, AsJson, Given, GraphFile, PlaceOptions
from rwt_producer.cli.placing import run_at
from rwt_producer.cli.writing import Plot

if TYPE_CHECKING:
    from rwt.analysis.nodes.node_signatures import NodeSignatures

_NODE_TABLE = files.FileKind("a CSV table of node signatures", rb'"id","degree","triangles","arr')
_SHOWN_PAIRS = 10


def nodes(
    *,
    file: GraphFile,
    target: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write .csv or .parquet."), _NODE_TABLE
    ] = None,
    like: Annotated[
        list[str] | None, typer.Option(help="List the nodes most like this id. Repeat for more.")
    ] = None,
    within: Annotated[str | None, typer.Option(help="The graph that --like searches.")] = None,
    top: Annotated[int, typer.Option(help="How many nodes --like lists.")] = 10,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    threads: Annotated[int | None, typer.Option(help="Threads to use (all cores).")] = None,
    read: Annotated[Given, ReadOptions],
) -> None:
    """Describe each node by a row of numbers, or list the nodes most like given ones."""
    if within and not like:
        raise rwt.OptionError("--within goes with --like.")
    if target and target.suffix.lower() not in (".csv", ".parquet"):
        raise rwt.OptionError(f"Can't write {target}: the name must end in .csv or .parquet.")
    with output.progress_bar("Describing nodes") as progress:
        found = rwt.node_signatures(file, threads=threads, progress=progress, **read)
        other = rwt.node_signatures(within, threads=threads, **read) if within else None
    if target:
        with files.atomic_write(target, _NODE_TABLE) as stream:
            _write(found, stream, target.suffix.lower())
    if like:
        nearest = found.like(like, top, other)
        if as_json:
            output.print_json([node._asdict() for node in nearest])
        elif as_csv:
            output.print_csv(SimilarNode._fields, nearest)
        else:
            output.print_table(SimilarNode._fields, [(str(n.id), n.score) for n in nearest])
    elif as_json:
        ids, values = found.ids.tolist(), found.values.tolist()
        output.print_json({"ids": ids, "columns": found.columns, "values": values})
    elif as_csv or not target:
        _write(found, sys.stdout.buffer, ".csv")


def explain(
    *,
    a: GraphFile,
    b: GraphFile,
    plot: Plot = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    asked: Annotated[Given, ExplainOptions],
    read: Annotated[Given, ReadOptions],
    place: Annotated[Given, PlaceOptions],
) -> None:
    """Name the nodes of each graph that have no counterpart in the other. Ids play no part."""
    first, second = analysis.load_pair(a, b, read) if plot else (a, b)
    with output.progress_bar("Explaining") as progress:
        options = asked | ({} if plot else read)
        why = run_at(place, rwt.explain, first, second, progress=progress, **options)
    if as_json:
        output.print_json(why.to_dict())
    elif as_csv:
        output.print_csv(why.header, why.rows())
    else:
        print(why.summary())
        if groups := [*why.group_rows()]:
            print()
            output.print_table(why.group_header, groups)
        print()
        output.print_table(("", "first", "second"), why.statistic_rows())
    if plot:
        plots.save_figure(plots.odd_nodes(first, second, why), plot)


def match(
    *,
    a: GraphFile,
    b: GraphFile,
    seeds: Annotated[
        str | None, typer.Option(help="A table of known pairs: an id in A, and an id in B.")
    ] = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    read: Annotated[Given, ReadOptions],
    place: Annotated[Given, PlaceOptions],
) -> None:
    """Tell which node of one graph is which node of the other, by structure."""
    known = readers.read_id_pairs(seeds) if seeds else None
    with output.progress_bar("Matching") as progress:
        found = run_at(place, rwt.match, a, b, seeds=known, progress=progress, **read)
    if as_json:
        output.print_json(found.to_dict())
    elif as_csv:
        if not found.trusted:
            output.notice(found.summary())
        output.print_csv(found.header, found.rows())
    else:
        print(f"{found.summary()}\n")
        rows = islice(found.rows(), _SHOWN_PAIRS)
        output.print_table(found.header, [(str(one), str(other), c) for one, other, c in rows])
        if len(found.first) > _SHOWN_PAIRS:
            output.notice(f"These are the {_SHOWN_PAIRS} surest pairs; --csv prints all.")


def _write(found: "NodeSignatures", stream: BinaryIO, suffix: str) -> None:
    from pyarrow import csv, parquet

    table = found.to_table()
    if suffix == ".parquet":
        parquet.write_table(table, stream, use_dictionary=False)
    else:
        if found.ids.dtype == object:
            ids = [output.csv_text(node, stream is sys.stdout.buffer) for node in found.ids]
            table = table.set_column(0, "id", [ids])
        csv.write_csv(table, stream)
