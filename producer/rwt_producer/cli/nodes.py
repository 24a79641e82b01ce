"""`rwt nodes`, `rwt explain` and `rwt match`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer

import rwt
from rwt import files, readers
from rwt.analysis import nodes as analysis
from rwt.analysis import plots
from rwt.analysis.nodes.results import SHOWN_ROWS, ExplainOptions
from rwt_producer.cli.output import csv_text, notice, print_result, progress_bar
from rwt_producer.cli.parameters import AsCsv, AsJson, Given, GraphFile, Place, Plot, Read, Threads
from rwt_producer.cli.placing import run_at

if TYPE_CHECKING:
    import pyarrow as pa

_MARK = b"rwt-node-signatures"  # in a Parquet file's footer
_NODE_TABLE = files.FileKind(
    "a table of node signatures", rb'"id","degree","triangles","arrivals"|PAR1.*' + _MARK
)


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
    threads: Threads = None,
    read: Read,
) -> None:
    """Describe each node by a row of numbers, or list the nodes most like given ones."""
    if within and not like:
        raise rwt.OptionError("--within goes with --like.")
    if target and target.suffix.lower() not in (".csv", ".parquet"):
        raise rwt.OptionError(f"Can't write {target}: the name must end in .csv or .parquet.")
    with progress_bar("Describing nodes") as progress:
        found = rwt.node_signatures(file, threads=threads, progress=progress, **read)
        other = rwt.node_signatures(within, threads=threads, **read) if within else None
    if target:
        with files.atomic_write(target, _NODE_TABLE) as stream:
            _write(found.to_table(), stream, target.suffix.lower())
    if like:
        print_result(found.like(like, top, other), as_json, as_csv)
    elif as_json:
        print_result(found, as_json)
    elif as_csv or not target:
        _write(found.to_table(), sys.stdout.buffer, ".csv")


def explain(
    *,
    a: GraphFile,
    b: GraphFile,
    plot: Plot = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    asked: Annotated[Given, ExplainOptions],
    read: Read,
    place: Place,
) -> None:
    """Name the nodes of each graph that have no counterpart in the other. Ids play no part."""
    first, second = analysis.load_pair(a, b, read) if plot else (a, b)
    with progress_bar("Explaining") as progress:
        options = asked | ({} if plot else read)
        why = run_at(place, rwt.explain, first, second, progress=progress, **options)
    print_result(why, as_json, as_csv)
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
    read: Read,
    place: Place,
) -> None:
    """Tell which node of one graph is which node of the other, by structure."""
    known = readers.read_id_pairs(seeds) if seeds else None
    with progress_bar("Matching") as progress:
        found = run_at(place, rwt.match, a, b, seeds=known, progress=progress, **read)
    print_result(found, as_json, as_csv)
    if as_csv and not found.trusted:
        notice(found.summary())
    if not (as_json or as_csv) and len(found.first) > SHOWN_ROWS:
        notice(f"These are the {SHOWN_ROWS} surest pairs; --csv prints all.")


def _write(table: "pa.Table", stream: BinaryIO, suffix: str) -> None:
    from pyarrow import csv, parquet

    if suffix == ".parquet":
        marked = table.replace_schema_metadata({"format": _MARK})
        parquet.write_table(marked, stream, use_dictionary=False)
    else:
        if table["id"].type == "string":
            ids = [csv_text(node, stream is sys.stdout.buffer) for node in table["id"].to_pylist()]
            table = table.set_column(0, "id", [ids])
        csv.write_csv(table, stream)
