"""Graphs from files and from objects in memory: right, or refused with the cause.

A file is unpacked (`archives`), its format is found (`formats`), and its reader gives `Edges`,
numbered by sorted id (`ids`). One step (`edges.build_graph`) makes the graph of them.
"""

from typing import TYPE_CHECKING

from rwt.lazy import lazy_exports
from rwt.readers.loading import Reading, load_graph, read_graph, read_stream

if TYPE_CHECKING:
    from rwt.readers.formats.binary import save_graph
    from rwt.readers.members import collection_members, tu_labels
    from rwt.readers.tables.timed import read_timed_edges

__all__ = [
    "Reading",
    "collection_members",
    "load_graph",
    "read_graph",
    "read_stream",
    "read_timed_edges",
    "save_graph",
    "tu_labels",
]

# Loaded on first use, so that reading one small file doesn't wait for Arrow.
_HOMES = {
    "collection_members": "members",
    "read_timed_edges": "tables.timed",
    "save_graph": "formats.binary",
    "tu_labels": "members",
}
__getattr__ = lazy_exports(__name__, _HOMES)
