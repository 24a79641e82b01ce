"""Pajek: `*Vertices`, then sections of edges as pairs, lists or a matrix."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rwt.readers.building.edges import Edges, WeightField, interleave, require_size
from rwt.readers.building.ids import named_by
from rwt.readers.building.labels import label_field
from rwt.readers.formats.declared import Listed, numbered, own_field, own_weights
from rwt.readers.formats.preamble import counts
from rwt.readers.problems import Unreadable, quoted
from rwt.readers.streams.open_file import BLOCK_BYTES, OpenFile
from rwt.readers.text.rows import Dialect, Result, Rows, map_rows
from rwt.readers.text.values import read_number

DIALECT = Dialect(comments="%#")
_HEADING = re.compile(r"\n[ \t]*\*(\w*)([^\n]*)")
_BLOCK = re.compile(rb"(?s).{1,%d}[^\n]*\n?" % BLOCK_BYTES)
# In a project file, each of these is followed by a `*Vertices` of its own.
_ABOUT_NODES = ("partition", "vector", "permutation", "cluster", "hierarchy")

Partitions = dict[str, list[str]]


class _Section(NamedTuple):
    kind: str
    words: list[str]
    """The rest of the heading."""
    body: str
    line: int

    def rows(self, work: Callable[[Rows], Result]) -> Iterator[Result]:
        blocks = _BLOCK.findall(self.body[1:].encode() + b"\n")
        return map_rows(blocks, DIALECT, work, self.line + 1)


def read(source: OpenFile) -> Edges:
    field, parts = own_field(source.options), []
    vertices, aside, partitions = None, None, {}
    n_nodes = first_mode = 0
    sections = list(_sections(source.text(cost=4)))
    for section in sections:
        kind, words, _, line = section
        if kind == "network" or kind in _ABOUT_NODES:
            aside = None if kind == "network" else section
        elif kind == "vertices" and not aside:
            if vertices:
                raise Unreadable("a second network begins; keep one in each file", line)
            n_nodes, first_mode = [*counts(words[:2], range(1, 3), "*Vertices count", line), 0][:2]
            require_size(n_nodes)
            vertices = section
        elif kind in ("edges", "arcs", "edgeslist", "arcslist", "matrix"):
            if not vertices:
                raise Unreadable("the edges come before `*Vertices`", line)
            if kind == "matrix":
                parts.append(_matrix(section, n_nodes, first_mode))
            else:
                parts += _listed(section, n_nodes, field)
        elif aside and aside.kind == "partition" and len(section.body.split()) == n_nodes:
            partitions[" ".join(aside.words).strip('"')] = section.body.split()
        elif not aside and kind != "description":
            raise Unreadable(f"rwt doesn't read the section {quoted('*' + kind)}", line)
    if not vertices:
        raise Unreadable("it has no `*Vertices` line; see --format")
    names = _names(vertices, n_nodes)
    if not parts and 0 < len(names) < n_nodes:
        raise Unreadable(f"it ends after {len(names):,} of its {n_nodes:,} vertices")
    edges = numbered(parts, n_nodes, source.options, field)
    if edges.directed and not any(section.kind.startswith("arcs") for section in sections):
        edges.directed = None  # a matrix
    if source.options.labels:
        edges.nodes.labels = _labels(source, vertices, n_nodes, names, partitions)
    return named_by(edges, [names[number] for number in sorted(names)])


def _sections(text: str) -> Iterator[_Section]:
    pieces = _HEADING.split("\n" + text)
    line = pieces[0].count("\n") + 1
    for kind, rest, body in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        yield _Section(kind.lower(), rest.partition("%")[0].split(), body, line)
        line += body.count("\n") + 1


def _names(vertices: _Section, n_nodes: int) -> dict[int, str]:
    def work(rows: Rows) -> Iterator[tuple[int, str]]:
        numbers = rows.node_numbers(rows.columns(0), n_nodes).tolist()
        names = rows.fields.take(rows.firsts[:-1] + (rows.widths > 1)).texts()
        return zip(numbers, names, strict=True)

    return {number: name for part in vertices.rows(work) for number, name in part}


def _labels(
    source: OpenFile,
    vertices: _Section,
    n_nodes: int,
    names: dict[int, str],
    partitions: Partitions,
) -> list[str | None] | None:
    """A partition, the vertices' names, or one of the keys with values that end their rows."""
    columns: dict[str, dict[int, str]] = {"label": names}
    for row in (row for part in vertices.rows(lambda r: r.texts(len(r))) for row in part):
        for key, value in pairwise(row[2:]):
            if read_number(key) is None:
                columns.setdefault(key, {})[int(float(row[0])) - 1] = value
    columns |= {name: dict(enumerate(values)) for name, values in partitions.items()}
    name = label_field(source.options, columns, own=next(iter(partitions), "label"))
    return None if name is None else list(map(columns[name].get, range(n_nodes)))


def _listed(section: _Section, n_nodes: int, field: WeightField) -> Iterator[Listed]:
    arcs = section.kind.startswith("arcs")

    def pairs(rows: Rows) -> Listed:
        ends = rows.node_numbers(rows.columns(0, 1), n_nodes)
        # The weight may be left out before a key with its value, or before times in brackets.
        has = np.flatnonzero(rows.widths > 2)
        third = rows.columns(2, rows=has)
        first = third.data[third.starts]
        keyed = (rows.widths[has] > 3) & (first >= ord("A")) & (rows.widths[has] % 2 == 0)
        given = ~keyed & (first != ord("["))
        if not given.any():
            return Listed(ends, None, arcs)
        weights = np.ones(len(rows))
        weights[has[given]] = own_weights(rows, third.take(given), field)
        return Listed(ends, weights, arcs)

    def lists(rows: Rows) -> Listed:
        numbers = rows.node_numbers(rows.fields, n_nodes)
        row, column = rows.positions()
        ends = interleave(numbers[rows.firsts[row[column > 0]]], numbers[column > 0])
        return Listed(ends, None, arcs)

    return section.rows(lists if "list" in section.kind else pairs)


def _matrix(section: _Section, n_nodes: int, first_mode: int) -> Listed:
    """In a two-mode network, the rows are the first mode's nodes and the columns the second's."""
    n_rows, n_columns = first_mode or n_nodes, n_nodes - first_mode
    values = np.concatenate(list(section.rows(lambda rows: rows.entries(rows.fields))))
    if len(values) != n_rows * n_columns:
        cause = f"the matrix should be {n_rows:,} by {n_columns:,} but has {len(values):,} entries"
        raise Unreadable(cause, section.line)
    places = np.flatnonzero(values)
    rows, columns = np.divmod(places, max(n_columns, 1))
    return Listed(interleave(rows, columns + first_mode), values[places], not first_mode)
