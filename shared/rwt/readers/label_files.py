"""Files about nodes: their labels (a table, a label on each line, or JSON), or pairs of ids."""

import json
import os
import re
from itertools import chain

from rwt.files import StrPath
from rwt.options import ReadOptions, parse
from rwt.readers.opening import opened
from rwt.readers.problems import Unreadable, damaged, listed
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.columns import find_column, require_column
from rwt.readers.tables.gathering import respell
from rwt.readers.tables.head import Head
from rwt.readers.tables.text_layout import first_rows
from rwt.readers.text.rows import Rows, map_rows
from rwt.readers.text.values import Fields

_ID_NAMES = "id", "node id", "node", "vertex"


def read_labels(file: object, name: str, column: str = "") -> object:
    """A path or an open file of node labels, as the mapping or list that `labels` takes."""
    with opened(file, name, ReadOptions()) as source:
        return parse(ReadOptions, {"labels": _labels(source, column)}).labels


def read_id_pairs(path: StrPath) -> list[tuple[str, str]]:
    """The first two cells of every row, a header's too, spelt as an edge list's ids would be."""
    with opened(path, os.fsdecode(path), ReadOptions()) as source:
        found = map_rows(source.blocks(), first_rows(source).dialect, lambda r: r.columns(0, 1))
        cells = [cell for fields in found for cell in fields.texts()]
        return list(zip(_respelled(cells[0::2]), _respelled(cells[1::2]), strict=True))


def _labels(source: OpenFile, column: str) -> object:
    """A mapping by id, or a list. A header is then only the label of a node that no graph has."""
    if re.match(rb'\s*(\{\s*"|\[)', source.head):
        with damaged("JSON"):
            return json.loads(source.text(cost=16))
    text = first_rows(source)
    if (head := Head(text.texts(100))).width < 2:
        return [line.strip() for line in source.text(cost=16).rstrip().split("\n")]
    names = head.rows[0]
    ids_at = next((at for name in _ID_NAMES if (at := find_column(name, names)) is not None), 0)
    others = [at for at in range(head.width) if at != ids_at and (at or names[0])]
    if column:
        others = [require_column(int(column) if column.isdecimal() else column, names, "--labels")]
    if len(others) > 1:  # a separator at the end of each line makes an empty column
        others = [at for at in others if any(text.column(at).texts())]
    if len(others) != 1:
        raise Unreadable(
            f"its first row is {listed(names)}; name the column of labels, as in --labels FILE:NAME"
        )

    def pairs(rows: Rows) -> list[str]:
        if not column and (rows.widths > head.width).any():
            raise rows.problem(rows.widths.argmax(), "has too many fields; quote its label")
        return rows.take(rows.widths > max(ids_at, *others)).column(ids_at, *others).texts()

    cells = list(chain.from_iterable(map_rows(source.blocks(), text.dialect, pairs)))
    ids, labels = _respelled([cell.strip() or "id" for cell in cells[0::2]]), cells[1::2]
    mapping = dict(zip(ids, labels, strict=True))
    labelled = zip(ids, labels, strict=True) if len(mapping) < len(ids) else ()
    if twice := {node for node, label in labelled if mapping[node] != label}:
        raise Unreadable(f"some ids have more than one label: {listed(sorted(twice), 3)}")
    return mapping


def _respelled(ids: list[str]) -> list[str]:
    """The first may be a header, which mustn't keep the others from being read as numbers."""
    is_plain = Fields.of(ids[1:]).integers() is not None
    return respell(ids[:1], []) + (ids[1:] if is_plain else respell(ids[1:], []))
