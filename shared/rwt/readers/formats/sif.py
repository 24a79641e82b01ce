"""Cytoscape's SIF: a node, a relation, then the nodes that it has that relation to."""

from rwt.readers.building.edges import Edges
from rwt.readers.formats.adjlist import read_lists
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.head import given_delimiter
from rwt.readers.text.rows import SPACE, Dialect, Rows


def read(source: OpenFile) -> Edges:
    # The format's own rule: where there are tabs, names may hold spaces.
    tabs = any(b"\t" in line.strip() for line in source.head.splitlines())
    delimiter = given_delimiter(source) or ("\t" if tabs else SPACE)
    return read_lists(source, Dialect(delimiter, "", loose_comments="#"), 2, _require_targets)


def _require_targets(rows: Rows) -> None:
    row, column = rows.positions()
    filled = rows.fields.starts < rows.fields.ends
    lacking = set(row[filled & (column == 1)].tolist()) - set(row[filled & (column > 1)].tolist())
    if lacking:
        raise rows.problem(min(lacking), "has a relation but no second node")
