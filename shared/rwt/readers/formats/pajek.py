"""Pajek: `*Vertices`, then sections of edges as pairs, lists or a matrix."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise

import numpy as np

from rwt.readers.building.edges import Edges, WeightField, interleave, require_size
from rwt.readers.building.ids import named_by
from rwt.readers.building.labels import label_field
from rwt.readers.building.weights import weight_field
from rwt.readers.formats.numbered import OWN_FIELDS, Listed, counts, numbered, weights_in
from rwt.readers.problems import Unreadable, quoted
from rwt.readers.streams.open_file import BLOCK_BYTES, OpenFile
from rwt.readers.text.rows import Dialect, Rows, map_rows

DIALECT = Dialect(comments="%#")
_HEADING = re.compile(rb"\n[ \t]*\*(\w*)([^\n]*)")
_BLOCK = re.compile(rb"(?s).{1,%d}[^\n]*\n?" % BLOCK_BYTES)
# In a project file, each of these is followed by a `*Vertices` of its own.
_ABOUT_NODES = ("partition", "vector", "permutation", "cluster", "hierarchy")

Attributes = dict[str, dict[int, str]]
"""The values of each attribute, by the nodes' numbers."""


def read(source: OpenFile) -> Edges:
    field = weight_field(source.options, OWN_FIELDS, taken=(0, 1))
    parts: list[Listed] = []
    attributes: Attributes = {"label": {}}
    partitions: Attributes = {}
    n_nodes, first_mode, aside, title, kinds = -1, 0, "", "", set()
    for kind, words, body, line in _sections(source.text(cost=4).encode()):
        kinds.add(kind)
        blocks = _BLOCK.findall(body + b"\n")
        if kind == "network" or kind in _ABOUT_NODES:
            aside, title = "" if kind == "network" else kind, " ".join(words).strip('"')
        elif kind == "vertices" and not aside:
            if n_nodes >= 0:
                raise Unreadable("a second network begins; keep one in each file", line)
            n_nodes, first_mode = [*counts(words[:2], range(1, 3), "*Vertices count", line), 0][:2]
            require_size(n_nodes)
            attributes = _vertices(blocks, line, n_nodes, bool(source.options.labels))
        elif kind in ("edges", "arcs", "edgeslist", "arcslist", "matrix") and n_nodes < 0:
            raise Unreadable("the edges come before `*Vertices`", line)
        elif kind == "matrix":
            parts.append(_matrix(blocks, line, n_nodes, first_mode))
        elif kind in ("edges", "arcs", "edgeslist", "arcslist"):
            parts += map_rows(blocks, DIALECT, partial(_listed, kind, n_nodes, field), line + 1)
        elif aside == "partition" and len(classes := body.decode().split()) == n_nodes:
            partitions[title] = dict(enumerate(classes))
        elif not aside and kind != "description":
            raise Unreadable(f"rwt doesn't read the section {quoted('*' + kind)}", line)
    names = attributes["label"]
    if n_nodes < 0:
        raise Unreadable("it has no `*Vertices` line; see --format")
    if not parts and 0 < len(names) < n_nodes:
        raise Unreadable(f"it ends after {len(names):,} of its {n_nodes:,} vertices")
    edges = numbered(parts, n_nodes, field)
    if edges.directed and kinds.isdisjoint(("arcs", "arcslist")):
        edges.directed = None  # a matrix
    attributes |= partitions
    name = label_field(source.options, attributes, own=next(iter(partitions), "label"))
    if name is not None:
        edges.nodes.labels = list(map(attributes[name].get, range(n_nodes)))
    return named_by(edges, [names[number] for number in sorted(names)])


def _sections(text: bytes) -> Iterator[tuple[str, list[str], bytes, int]]:
    """Each one's kind, the other words of its heading, its body, and the line of its heading."""
    pieces = _HEADING.split(b"\n" + text)
    line = pieces[0].count(b"\n") + 1
    for kind, rest, body in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        yield kind.decode().lower(), rest.decode().partition("%")[0].split(), body[1:], line
        line += body.count(b"\n") + 1


def _vertices(blocks: list[bytes], line: int, n_nodes: int, with_keys: bool) -> Attributes:
    """The names, as `label`. A row may end in keys with values."""

    def work(rows: Rows) -> Iterator[tuple[int, list[str]]]:
        numbers = rows.node_numbers(rows.columns(0), n_nodes).tolist()
        return zip(numbers, rows.texts(len(rows)), strict=True)

    attributes: Attributes = {"label": {}}
    for number, row in chain.from_iterable(map_rows(blocks, DIALECT, work, line + 1)):
        for key, value in pairwise(row[2:] if with_keys else ()):
            if key[:1].isalpha():
                attributes.setdefault(key, {})[number] = value
        attributes["label"][number] = row[:2][-1]
    return attributes


def _listed(kind: str, n_nodes: int, field: WeightField, rows: Rows) -> Listed:
    arcs = kind.startswith("arcs")
    if kind.endswith("list"):
        numbers, (row, column) = rows.node_numbers(rows.fields, n_nodes), rows.positions()
        sources = numbers[rows.firsts[row[column > 0]]]
        return Listed(interleave(sources, numbers[column > 0]), None, arcs)
    ends = rows.node_numbers(rows.columns(0, 1), n_nodes)
    # The weight may be left out before a key with its value, or before times in brackets.
    third = rows.column(2)
    first, is_odd = third.data[third.starts], rows.widths % 2 == 1
    has = (rows.widths > 2) & (first != ord("[")) & (is_odd | (first < ord("A")))
    weights = np.ones(len(rows))
    weights[has] = weights_in(rows, third.take(has), field)
    return Listed(ends, weights if has.any() else None, arcs)


def _matrix(blocks: list[bytes], line: int, n_nodes: int, first_mode: int) -> Listed:
    """In a two-mode network, the rows are the first mode's nodes and the columns the second's."""
    height, width = first_mode or n_nodes, n_nodes - first_mode
    values = np.concatenate([*map_rows(blocks, DIALECT, lambda r: r.entries(r.fields), line + 1)])
    if len(values) != height * width:
        cause = f"the matrix should be {height:,} by {width:,} but has {len(values):,} entries"
        raise Unreadable(cause, line)
    rows, columns = np.nonzero(values.reshape(height, width))
    return Listed(interleave(rows, columns + first_mode), values[values != 0], not first_mode)
