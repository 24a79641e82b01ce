"""`rwt diff`."""

from typing import Annotated

import typer

import rwt
from rwt.options import ReadOptions
from rwt_producer.cli.output import print_csv, print_json, print_table
from rwt_producer.cli.parameters import AsCsv, AsJson, Given, GraphFile


def diff(
    *,
    a: GraphFile,
    b: GraphFile,
    top: Annotated[int, typer.Option(help="How many nodes and edges to list.")] = 10,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    threads: Annotated[int | None, typer.Option(help="Threads to use (all cores).")] = None,
    read: Annotated[Given, ReadOptions],
) -> None:
    """Name the nodes and edges that changed most between two graphs that share ids."""
    change = rwt.diff(a, b, top, threads=threads, **read)
    if as_json:
        print_json(change.to_dict())
    elif as_csv:
        print_csv(change.header, change.rows())
    else:
        print(change.summary())
        if change.edges:
            print()
            nodes = [(str(n.id), *map(_brief, n[1:-1]), n.score) for n in change.nodes]
            print_table(("node", *change.nodes[0]._fields[1:]), nodes)
            print()
            edges = [(*map(str, e[:2]), *map(_brief, e[2:-1]), e.score) for e in change.edges]
            print_table(change.edges[0]._fields, edges)


def _brief(number: float) -> float:
    """A count has no decimals."""
    return int(number) if number.is_integer() and abs(number) < 1e15 else number
