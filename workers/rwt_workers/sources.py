"""Loading the graphs that a request holds or names."""

import re
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from rwt import readers
from rwt.errors import InputError
from rwt.graph import Graph
from rwt.options import ReadOptions
from rwt.service.messages import Edge, Source, shown
from rwt_workers.uris import file_name, open_uri

_WEIGHT_COLUMN = 2
_WITH_COLUMN = re.compile(r"(.*/[^/]*\.\w+):([^/:?]+)")  # as in /data/nodes.csv:kind


def load_source(name: str, source: Source, roots: Sequence[str], patience: float) -> Graph:
    """The graph of inline edges, or of a URI under one of `roots`.

    A web server may stay silent for `patience` seconds.
    """
    options = {field: getattr(source, field) for field in ReadOptions.__struct_fields__}
    # Inline edges have no attributes, so for them any text names a file.
    if isinstance(labels := source.labels, str) and ("/" in labels or source.edges is not None):
        uri, column = found.groups() if (found := _WITH_COLUMN.fullmatch(labels)) else (labels, "")
        with open_uri(uri, roots, patience) as file:
            options["labels"] = readers.read_labels(file, file_name(uri), column)
    if source.edges is not None:
        return _inline_graph(source.edges, options)
    if source.uri is None:
        raise InputError(f"`{shown(name)}` is a signature, and only rwt.compare takes one.")
    with open_uri(source.uri, roots, patience) as file:
        return readers.read_stream(file, file_name(source.uri), threads=1, **options)


def _inline_graph(edges: list[Edge], options: dict[str, Any]) -> Graph:
    fields = ["source", "target"]
    if any(edge.weight is not None for edge in edges):
        fields.append("weight")
        # The message's format declares what each place holds, so the reader has nothing to guess.
        if options["format"] != "matrix":
            options["columns"] = options["columns"] or (0, 1)
            if options["weights"] is None:
                options["weights"] = _WEIGHT_COLUMN
    return readers.load_graph(list(map(attrgetter(*fields), edges)), threads=1, **options)
