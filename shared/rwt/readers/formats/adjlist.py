"""Adjacency lists: a node, then its neighbours. In Cytoscape's SIF a relation comes between."""

import re

import numpy as np

from rwt.readers.building.edges import Edges, interleave
from rwt.readers.building.ids import Chunk, Numbering, as_chunk
from rwt.readers.formats import table
from rwt.readers.formats.numbered import disagreement
from rwt.readers.formats.records import Gatherer
from rwt.readers.problems import Unreadable, quoted
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.gathering import respell
from rwt.readers.tables.text_layout import given_delimiter
from rwt.readers.text.rows import SPACE, Dialect, Rows, map_rows

# networkx's other form: a node and its count of neighbours, then a line for each with attributes.
_MULTILINE = re.compile(rb"(?>(#[^\r\n]*\s+)*)(?>([^\r\n{]+ \d+[\r\n]+)+)[^\r\n{]+ \{")
_ODD_SPACE = re.compile(r"[^\S\0-\x7f]")
_ATTRIBUTE = re.compile(r"'([^']*)': (?:np\.\w+\()?'?([^,')}]*)")


def read(source: OpenFile) -> Edges:
    unsure = source.suffix == ".adj" and not source.options.format
    if unsure and table.is_matrix(source):
        return table.read(source)
    if _MULTILINE.match(source.head):
        return _multiline(source)
    edges = _lists(source, Dialect(given_delimiter(source) or _delimiter(source.head)), 1)
    edges.remarks.details["format"] = "adjlist"
    return edges


def read_sif(source: OpenFile) -> Edges:
    # The format's own rule: where there are tabs, names may hold spaces.
    tabs = any(b"\t" in line.strip() for line in source.head.splitlines())
    delimiter = given_delimiter(source) or ("\t" if tabs else SPACE)
    return _lists(source, Dialect(delimiter, "", loose_comments="#"), 2)


def _lists(source: OpenFile, dialect: Dialect, first_neighbour: int) -> Edges:
    def work(rows: Rows) -> tuple[Chunk, int]:
        (data, starts, ends), heads, (row, column) = rows.fields, rows.firsts[:-1], rows.positions()
        filled = starts < ends
        if not filled[heads].all():
            raise rows.problem(filled[heads].argmin(), "lacks its first node")
        others = filled & (column >= first_neighbour)
        if first_neighbour > 1:
            if len(lacking := np.setdiff1d(row[filled & (column == 1)], row[others])):
                raise rows.problem(lacking[0], "has a relation but no second node")
        elif (data[ends[heads] - 1] == ord(":")).all():  # `a: b c`
            ends[heads] -= 1
        elif (braces := data[starts] == ord("{")).any():
            raise rows.field_problem(rows.fields, braces.argmax(), "a node; try --format edges")
        # Paired with itself, a row's node is kept even if it has no neighbour.
        chosen = np.flatnonzero(others | (column == 0))
        return as_chunk(rows.fields.take(interleave(heads[row[chosen]], chosen))), len(rows)

    ids, mentions, skipped = Numbering(), 0, int(bool(source.options.header))
    for chunk, n_rows in map_rows(source.blocks(skipped), dialect, work, skipped + 1):
        ids.add(chunk)
        mentions += n_rows
    if not mentions:
        raise Unreadable("it has no nodes")

    def tidy(names: list[str]) -> list[str]:
        names = respell(names, source.notes)
        if dialect.delimiter == SPACE and (joined := next(filter(_ODD_SPACE.search, names), None)):
            raise Unreadable(f"{quoted(joined)} has an unusual space, so it may be several names")
        return names

    edges = ids.edges(tidy)
    edges.mentions = mentions
    return edges


def _multiline(source: OpenFile) -> Edges:
    gatherer, stated, found = Gatherer(source), 0, 0
    nodes: list[str] = []
    for number, line in enumerate(source.text(cost=8).splitlines(), 1):
        if not line.strip() or line.startswith("#"):
            continue
        other, brace, attributes = line.partition(" {")
        if brace and nodes:
            gatherer.add_edge(nodes[-1], other, dict(_ATTRIBUTE.findall(attributes)), None, number)
            found += 1
        elif head := re.fullmatch(r"(.+) (\d{1,10})", line):
            nodes.append(head[1])
            stated += int(head[2])
        else:
            raise Unreadable(f"{quoted(line)} is neither a node nor a neighbour", number)
    if stated != found:
        raise disagreement(stated, found, "neighbours")
    return gatherer.edges(nodes, [], directed=False, all_listed=False)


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
