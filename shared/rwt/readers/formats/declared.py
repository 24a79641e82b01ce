"""What formats that list their nodes by id have in common."""

from collections.abc import Sequence
from typing import Any

from rwt.readers.building.edges import Edges
from rwt.readers.building.ids import edges_between
from rwt.readers.problems import listed
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.tables.spelling import doubts


def declared_edges(source: OpenFile, ends: Sequence[Any], nodes: Sequence[Any]) -> Edges:
    edges = edges_between(ends, nodes)
    known = set(nodes)
    if len(known) < len(nodes):
        source.notes.append(f"merged {len(nodes) - len(known):,} nodes that repeat another's id")
    if nodes and edges.span > len(known):
        unknown = (end for end in dict.fromkeys(ends) if end not in known)
        source.notes.append(f"added nodes that only its edges name: {listed(unknown, 3)}")
    if not nodes:
        source.notes += doubts(list(dict.fromkeys(ends)))
    return edges
