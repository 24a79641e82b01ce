"""Adjacency lists: a node, then its neighbours."""

import re
from collections.abc import Callable
from itertools import chain

import numpy as np

from rwt.readers.building.edges import Edges, interleave
from rwt.readers.building.ids import Chunk, Ids, as_chunk, edges_between
from rwt.readers.building.weights import offer_weights
from rwt.readers.formats import text_matrix
from rwt.readers.formats.preamble import disagreement
from rwt.readers.problems import Unreadable, quoted
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.head import given_delimiter
from rwt.readers.tables.spelling import respell
from rwt.readers.text.rows import SPACE, Dialect, Rows, map_rows

# networkx's other form: a node and its count of neighbours, then a line for each with attributes.
_MULTILINE = re.compile(rb"(?>(#[^\r\n]*\s+)*)(?>([^\r\n{]+ \d+[\r\n]+)+)[^\r\n{]+ \{")
_ATTRIBUTE = re.compile(r"'([^']*)': (?:np\.\w+\()?'?([^,')}]*)")


def read(source: OpenFile) -> Edges:
    unsure = source.suffix == ".adj" and not source.options.format
    if unsure and text_matrix.looks_like_one(source):
        return text_matrix.read(source)
    if _MULTILINE.match(source.head):
        return _multiline(source)
    dialect = Dialect(given_delimiter(source) or _delimiter(source.head))

    def check(rows: Rows) -> None:
        heads = rows.columns(0)
        colons = heads.data[np.maximum(heads.ends - 1, 0)] == ord(":")
        if colons.all():  # `a: b c`
            rows.fields.ends[rows.firsts[:-1]] -= 1
        elif (braces := rows.fields.data[rows.fields.starts] == ord("{")).any():
            raise rows.field_problem(rows.fields, braces.argmax(), "a node; try --format edges")

    edges = read_lists(source, dialect, 1, check)
    edges.remarks.details["format"] = "adjlist"
    return edges


def _multiline(source: OpenFile) -> Edges:
    nodes: list[str] = []
    ends: list[str] = []
    records, stated = [], 0
    for number, line in enumerate(source.text(cost=20).splitlines(), 1):
        if not line.strip() or line.startswith("#"):
            continue
        other, brace, attributes = line.partition(" {")
        node, _, count = line.rpartition(" ")
        if brace and nodes:
            ends += nodes[-1], other
            records.append(dict(_ATTRIBUTE.findall(attributes)))
        elif node and count.isdecimal():
            nodes.append(node)
            stated += int(count)
        else:
            raise Unreadable(f"{quoted(line)} is neither a node nor a neighbour", number)
    if stated != len(records):
        raise disagreement(stated, len(records), "neighbours")
    edges, keys = edges_between(ends, nodes), list(dict.fromkeys(chain.from_iterable(records)))
    offer_weights(edges, source.options, keys, lambda at: [r.get(keys[at]) for r in records])
    return edges


def _delimiter(head: bytes) -> str:
    """A mark counts if more lines have it than have only spaces."""
    lines = [line for line in head.splitlines()[:999] if line.lstrip()[:1] not in (b"#", b"%")]
    lines = [re.sub(rb"\([^()]*\)", b"()", line) for line in lines]
    numbers_only = all(word.isdigit() for line in lines for word in line.split())
    for mark in "\t;,":
        marked = sum(mark.encode() in line.strip() for line in lines)
        unmarked = sum(len(line.split()) > 1 and mark.encode() not in line for line in lines)
        if marked > unmarked and not (mark == "\t" and numbers_only):
            return mark
    return SPACE


def read_lists(
    source: OpenFile, dialect: Dialect, first_neighbour: int, check: Callable[[Rows], None]
) -> Edges:
    """Each row's first field is a node, whose neighbours begin at a given column."""

    def work(rows: Rows) -> tuple[Chunk, int]:
        check(rows)
        filled = rows.fields.starts < rows.fields.ends
        if not filled[rows.firsts[:-1]].all():
            raise rows.problem(filled[rows.firsts[:-1]].argmin(), "lacks its first node")
        row, column = rows.positions()
        # Paired with itself, a row's node is kept even if it has no neighbour.
        chosen = np.flatnonzero(filled & ((column == 0) | (column >= first_neighbour)))
        ends = interleave(rows.firsts[row[chosen]], chosen, np.intp)
        return as_chunk(rows.fields.take(ends)), len(rows)

    ids, mentions = Ids(), 0
    skipped = int(bool(source.options.header))
    for chunk, n_rows in map_rows(source.blocks(skipped), dialect, work, skipped + 1):
        ids.add(chunk)
        mentions += n_rows
    if not mentions:
        raise Unreadable("it has no nodes")
    edges = ids.edges(lambda names: respell(names, source.notes))
    edges.mentions = mentions
    return edges
