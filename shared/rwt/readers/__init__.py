"""Graphs from files and from objects in memory: right, or refused with the cause.

A file is unpacked (`streams`), and the reader of its format (`formats`) gives `Edges`, as those
of objects do (`objects`). `text` cuts lines into fields, `tables` decides which columns hold the
edges, and `building` numbers the nodes and makes the graph.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
