"""Pajek: `*Vertices`, then sections of edges as pairs, lists or a matrix."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from rwt.readers.building.edges import Edges, interleave, require_size
from rwt.readers.building.ids import named_by
from rwt.readers.formats.preamble import counts
from rwt.readers.problems import Unreadable, quoted
from rwt.readers.streams.open_file import BLOCK_BYTES, OpenFile
from rwt.readers.tables.rows import Dialect, Rows, map_rows

DIALECT = Dialect(comments="%#")
_HEADING = re.compile(r"\n[ \t]*\*(\w*)([^\n]*)")
# In a project file, each of these is followed by a `*Vertices` of its own.
_ABOUT_NODES = ("partition", "vector", "permutation", "cluster", "hierarchy")


def read(source: OpenFile) -> Edges:
    edges: Edges | None = None
    labels: list[str] = []
    first_mode, aside = 0, False
    for kind, cells, blocks, line in _sections(source.text(cost=4)):
        if kind == "network" or kind in _ABOUT_NODES:
            aside = kind != "network"
        elif kind == "vertices" and not aside:
            if edges:
                raise Unreadable("a second network begins; keep one in each file", line)
            n_nodes, first_mode = [*counts(cells[:2], range(1, 3), "*Vertices count", line), 0][:2]
            require_size(n_nodes)
            edges = Edges([], n_nodes)
            labels = _labels(blocks, line, n_nodes)
        elif kind in ("edges", "arcs", "edgeslist", "arcslist", "matrix"):
            if not edges:
                raise Unreadable("the edges come before `*Vertices`", line)
            if kind == "matrix":
                edges.chunks.append(_matrix(blocks, line, edges.span, first_mode))
                edges.directed = edges.directed or (False if first_mode else None)
            else:
                _add_rows(edges, blocks, line, kind)
        elif not aside and kind != "description":
            raise Unreadable(f"rwt doesn't read the section {quoted('*' + kind)}", line)
    if not edges:
        raise Unreadable("it has no `*Vertices` line; see --format")
    if not edges.chunks and 0 < len(labels) < edges.span:
        raise Unreadable(f"it ends after {len(labels):,} of its {edges.span:,} vertices")
    return named_by(edges, labels)


def _sections(text: str) -> Iterator[tuple[str, list[str], list[bytes], int]]:
    """Each heading's kind and other words, the text under it, and its line."""
    pieces = _HEADING.split("\n" + text)
    line = pieces[0].count("\n") + 1
    for kind, rest, body in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        data, blocks, start = body[1:].encode() + b"\n", [], 0
        while start < len(data):
            end = data.find(b"\n", start + BLOCK_BYTES) + 1 or len(data)
            blocks.append(data[start:end])
            start = end
        yield kind.lower(), rest.partition("%")[0].split(), blocks, line
        line += body.count("\n") + 1


def _labels(blocks: list[bytes], line: int, n_nodes: int) -> list[str]:
    def work(rows: Rows) -> Any:
        numbers = rows.node_numbers(rows.columns(0), n_nodes).tolist()
        labels = rows.fields.take(rows.firsts[:-1] + (rows.widths > 1)).texts()
        return zip(numbers, labels, strict=True)

    labels = {k: label for part in map_rows(blocks, DIALECT, work, line + 1) for k, label in part}
    return [labels[number] for number in sorted(labels)]


def _add_rows(edges: Edges, blocks: list[bytes], line: int, kind: str) -> None:
    def pairs(rows: Rows) -> tuple[Any, bool]:
        weights = rows.columns(2, rows=np.flatnonzero(rows.widths > 2)[:99]).texts()
        return rows.node_numbers(rows.columns(0, 1), edges.span), not set(weights) <= {"1", "1.0"}

    def lists(rows: Rows) -> tuple[Any, bool]:
        numbers = rows.node_numbers(rows.fields, edges.span)
        row, column = rows.positions()
        return interleave(numbers[rows.firsts[row[column > 0]]], numbers[column > 0]), False

    for ends, weighted in map_rows(blocks, DIALECT, lists if "list" in kind else pairs, line + 1):
        edges.chunks.append(ends)
        edges.weighted |= weighted
        if len(ends) and kind.startswith("arcs"):
            edges.directed = True


def _matrix(blocks: list[bytes], line: int, n_nodes: int, first_mode: int) -> Any:
    """In a two-mode network, the rows are the first mode's nodes and the columns the second's."""
    n_rows, n_columns = first_mode or n_nodes, n_nodes - first_mode
    parts = map_rows(blocks, DIALECT, lambda rows: rows.entries(rows.fields) != 0, line + 1)
    filled = np.concatenate(list(parts))
    if len(filled) != n_rows * n_columns:
        shape = f"{n_rows:,} by {n_columns:,}"
        raise Unreadable(f"the matrix should be {shape} but has {len(filled):,} entries", line)
    rows, columns = np.divmod(np.flatnonzero(filled), max(n_columns, 1))
    return interleave(rows, columns + first_mode)
