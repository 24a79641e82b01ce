"""A short cut for the commonest tiny file, on which judging the table takes longer than all else.

It takes only what `layout.decide` is sure to read as it stands, and leaves the rest to that.
"""

import os
import re
import stat
from contextlib import suppress

import numpy as np

from rwt.arrays import Ints
from rwt.readers.tables.columns import named_pairs
from rwt.readers.tables.header import is_first_edge

_SUFFIXES = ".csv", ".tsv", ".txt", ".edges", ".edgelist"
_MOST_BYTES = 8_192
_ID = rb"(?:0|[1-9]\d{0,8})"
_NAME = rb'("[a-zA-Z]\w*"|[a-zA-Z]\w*)'
_TABLE = re.compile(
    rb'(?=[\w"]+([, \t]))(?:%b\1%b\r?\n)?((?>(?:%b\1%b\r?\n){4,}))' % (_NAME, _NAME, _ID, _ID)
)


def plain_pairs(path: str) -> Ints | None:
    """The rows of a tiny file of two whole numbers a line, under no header or a known one."""
    table = None
    with suppress(OSError, ValueError):
        facts = os.stat(path)  # noqa: PTH116 - pathlib would take as long as the rest
        if path.endswith(_SUFFIXES) and stat.S_ISREG(facts.st_mode) and facts.st_size < _MOST_BYTES:
            with open(path, "rb", buffering=0) as file:  # noqa: PTH123
                table = _TABLE.fullmatch(file.read())
    if not table:
        return None
    ends = np.fromstring(table[4].replace(b",", b" "), np.int64, sep=" ")
    if table[2]:
        sure = named_pairs([name.decode().strip('"') for name in table.group(2, 3)]) == [(0, 1)]
    else:  # a first row that counts the nodes would begin with the greatest number
        sure = ends[0] < ends[2:].max()
        if ends[0] == 0 and ends[1] == 1:
            sure = is_first_edge(ends[2:200].tolist(), spaced=table[1] == b" ")
    return ends.reshape(-1, 2) if sure else None
