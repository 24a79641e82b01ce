"""Loading the graphs that a request holds or names."""

import re
from collections.abc import Callable
from operator import attrgetter
from typing import BinaryIO

from rwt import readers
from rwt.errors import InputError
from rwt.graph import Graph
from rwt.native.threads import thread_limit
from rwt.options import ReadOptions
from rwt.readers.formats.folders import Folder
from rwt.readers.pieces.table import SurveyedTable
from rwt.service.messages import Edge, Source, shown
from rwt.service.records import Json
from rwt.service.settings import Settings
from rwt_workers.uris import WEB, file_name, locate, open_uri, reaching

_WEIGHT_COLUMN = 2
_GROWTH = 4
_WITH_COLUMN = re.compile(r"(.*/[^/]*\.\w+):([^/:?]+)")  # as in /data/nodes.csv:kind


def load_source(
    name: str,
    source: Source,
    settings: Settings,
    survey: Callable[..., SurveyedTable | None] | None = None,
    file: BinaryIO | None = None,
) -> Graph | SurveyedTable:
    """The graph of inline edges or of a URI, or a large table that `survey` has cut into pieces.

    An uploaded `file` stands for the URI's.
    """
    options = source.read_options()
    # Inline edges have no attributes, so for them any text names a file.
    if isinstance(labels := source.labels, str) and ("/" in labels or source.edges is not None):
        uri, column = found.groups() if (found := _WITH_COLUMN.fullmatch(labels)) else (labels, "")
        with open_uri(uri, settings) as labels_file:
            options["labels"] = readers.read_labels(labels_file, file_name(uri), column)
    if source.edges is not None:
        return _inline_graph(source.edges, options)
    if source.uri is None:
        raise InputError(f"`{shown(name)}` is a signature, which this task doesn't take.")
    path = file_name(source.uri)
    if file or source.uri.startswith(WEB):
        with file or open_uri(source.uri, settings) as opened:
            return readers.read_stream(opened, path, threads=1, **options)
    with reaching(source.uri):
        place = locate(source.uri, settings.allowed_roots)
        folder, parts = Folder(place.file_system, place.path), place.listing()
        # Compression may hide most of a table's size.
        is_large = _GROWTH * sum(part.size for part in parts or []) > settings.piece_mb * 2**20
        try:
            if survey and is_large:
                with thread_limit(None if place.file_system.async_impl else 1):
                    if table := survey(folder, parts, path, ReadOptions(**options)):
                        return table
            if not parts or parts[0].name:
                return readers.read_stream(folder, path, threads=1, **options)
            with place.file_system.open(place.path, "rb") as opened:
                return readers.read_stream(opened, path, threads=1, **options)
        finally:  # a change may be the cause of any other problem
            place.require_unchanged(parts)


def _inline_graph(edges: list[Edge], options: Json) -> Graph:
    fields = ["source", "target"]
    if any(edge.weight is not None for edge in edges):
        fields.append("weight")
        # The message's format declares what each place holds, so the reader has nothing to guess.
        if options["format"] != "matrix":
            options["columns"] = options["columns"] or (0, 1)
            if options["weights"] is None:
                options["weights"] = _WEIGHT_COLUMN
    return readers.load_graph(list(map(attrgetter(*fields), edges)), threads=1, **options)
