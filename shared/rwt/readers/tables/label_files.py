"""Files about nodes: their labels (a table, a label on each line, or JSON), or pairs of ids."""

import json
import re

from rwt.readers.problems import Unreadable, damaged, listed
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.columns import find_column, require_column
from rwt.readers.tables.head import text_head
from rwt.readers.tables.spelling import respell
from rwt.readers.text.rows import Rows, map_rows

_ID_NAMES = "id", "node id", "node", "vertex"


def file_labels(source: OpenFile, column: str) -> object:
    """A mapping by id, or a list. A header is then only the label of a node that no graph has."""
    if re.match(rb'\s*(\{\s*"|\[)', source.head):
        with damaged("JSON"):
            return json.loads(source.text(cost=16))
    head = text_head(source)
    if head.width < 2 or not head.dialect:
        return [line.strip() for line in source.text(cost=16).rstrip().split("\n")]
    names = head.rows[0]
    found = (find_column(name, names) for name in _ID_NAMES)
    ids_at = next((at for at in found if at is not None), 0)
    others = [at for at in range(head.width) if at != ids_at and (at or names[0])]
    if len(others) > 1:  # a separator at the end of each line makes an empty column
        others = [at for at in others if any(any(row[at : at + 1]) for row in head.rows)]
    if column:
        wanted = int(column) if column.isdecimal() else column
        others = [require_column(wanted, names, "--labels")]
    if len(others) != 1:
        raise Unreadable(
            f"its first row is {listed(names)}; name the column of labels, as in --labels FILE:NAME"
        )

    def pairs(rows: Rows) -> tuple[list[str], list[str]]:
        if not column and (rows.widths > head.width).any():
            raise rows.problem(rows.widths.argmax(), "has too many fields; quote its label")
        whole = rows.widths > max(ids_at, *others)
        return rows.columns(ids_at, rows=whole).texts(), rows.columns(*others, rows=whole).texts()

    parts = list(map_rows(source.blocks(), head.dialect, pairs))
    ids = _respelled([node.strip() or "id" for part, _ in parts for node in part])
    labels = [label for _, part in parts for label in part]
    mapping = dict(zip(ids, labels, strict=True))
    if len(mapping) < len(ids):
        twice = {node for node, label in zip(ids, labels, strict=True) if mapping[node] != label}
        if twice:
            raise Unreadable(f"some ids have more than one label: {listed(sorted(twice), 3)}")
    return mapping


def file_pairs(source: OpenFile) -> list[tuple[str, str]]:
    """The first two cells of every row, a header's too, spelt as an edge list's ids would be."""
    dialect = text_head(source).dialect
    assert dialect
    blocks = map_rows(source.blocks(), dialect, lambda rows: rows.columns(0, 1).texts())
    cells = [cell for block in blocks for cell in block]
    return list(zip(_respelled(cells[0::2]), _respelled(cells[1::2]), strict=True))


def _respelled(ids: list[str]) -> list[str]:
    """The first may be a header, which mustn't keep the others from being read as numbers."""
    return respell(ids[:1], []) + respell(ids[1:], [])
