"""Graphs from files and from objects in memory: right, or refused with the cause.

A file is unpacked (`archives`), its format is found (`formats`), and its reader gives `Edges`,
numbered by sorted id (`ids`). One step (`edges.build_graph`) makes the graph of them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
