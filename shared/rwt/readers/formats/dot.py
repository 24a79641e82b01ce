"""DOT, by Graphviz's own parser. Its plain functions are ten times as fast as `AGraph`."""

import ctypes
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from tempfile import TemporaryFile
from threading import Lock
from typing import Any

import numpy as np
from pygraphviz import _graphviz as graphviz

from rwt.readers.building.edges import Edges
from rwt.readers.building.ids import edges_between
from rwt.readers.building.labels import label_field
from rwt.readers.building.weights import as_weights, weight_field
from rwt.readers.formats.declared import Listed, with_layers
from rwt.readers.problems import Unreadable
from rwt.readers.streams.open_file import OpenFile

_NOT_CODE = re.compile(r'(?s)"(?:[^"\\]++|\\.)*+"|/\*.*?\*/|(?://|\n#)[^\n]*')
_NEXT_GRAPH = re.compile(r"(?i)\}\s*(strict\s+)?(di)?graph\b[^{}\[;]*\{")
_KEEP_MESSAGES = 2  # Graphviz's AGMAX
_SHIELD = "\x7f"  # Graphviz drops a name that begins with %
_PARSER = Lock()


def read(source: OpenFile) -> Edges:
    text = source.text(cost=20)
    if text.count("{") > 1 and _NEXT_GRAPH.search(_NOT_CODE.sub(" ", text)):
        raise Unreadable("it holds several graphs; keep one in each file")
    with _PARSER:
        graph = _parsed(text)
        try:
            return _edges(source, graph, text)
        finally:
            graphviz.agclose(graph)


def _parsed(text: str) -> Any:
    graph = None
    with TemporaryFile() as file, _messages() as messages, suppress(ValueError):
        file.write(text.replace('"%', f'"{_SHIELD}%').encode())
        file.seek(0)
        graph = graphviz.agread(file, None)
    if graph is not None and not messages:
        return graph
    if graph is not None:  # some errors leave half a graph
        graphviz.agclose(graph)
    found = re.search(r" in line (\d+)(.*)", "".join(messages))
    cause = f"it is cut short, or breaks the grammar of DOT{found[2] if found else ''}"
    raise Unreadable(cause, int(found[1]) if found else None)


@contextmanager
def _messages() -> Iterator[list[str]]:
    """pygraphviz lets Graphviz print its errors, and doesn't wrap the calls that hand them over."""
    messages: list[str] = []
    if sys.platform == "win32":  # where a library doesn't show the functions of those it uses
        yield messages
        return
    library = ctypes.CDLL(graphviz.__file__)
    library.aglasterr.restype = ctypes.c_char_p
    level = library.agseterr(_KEEP_MESSAGES)
    library.agreseterrors()
    try:
        yield messages
        if library.agerrors():
            messages.append((library.aglasterr() or b"").decode(errors="replace"))
    finally:
        library.agseterr(level)


def _text(value: bytes | None) -> str:
    return (value or b"").decode(errors="replace").replace(_SHIELD, "")


def _edges(source: OpenFile, graph: Any, text: str) -> Edges:
    nodes = list(_each(graphviz.agfstnode(graph), graphviz.agnxtnode, graph))
    links = [
        link
        for node in nodes
        for link in _each(graphviz.agfstout(graph, node), graphviz.agnxtout, graph)
    ]
    number = {int(node): at for at, node in enumerate(nodes)}
    ends = [number[int(end(link))] for link in links for end in (graphviz.agtail, graphviz.aghead)]
    names = [_text(graphviz.agnameof(node)) for node in nodes]
    edges = edges_between([names[end] for end in ends], names)

    of_nodes, of_edges = _attributes(graph, graphviz.AGNODE), _attributes(graph, graphviz.AGEDGE)
    if (label := label_field(source.options, of_nodes, own="label")) in of_nodes:
        labels = zip(_values(nodes, of_nodes[label]), names, strict=True)
        edges.labels = [value.replace(r"\N", name) for value, name in labels]
    field, weights = weight_field(source.options, list(of_edges)), None
    if name := field.name:
        values = _values(links, of_edges[name])

        def line_of(at: int) -> int | None:
            place = re.search(rf'{re.escape(name)}"?\s*=\s*"?{re.escape(values[at])}', text)
            return text.count("\n", 0, place.start()) + 1 if place else None

        weights = as_weights([value or "1" for value in values], line_of)
    arcs = np.full(len(links), bool(graphviz.agisdirected(graph)))
    if "dir" in of_edges:  # the arrows that are drawn
        arrows, pairs = np.array(_values(links, of_edges["dir"])), edges.chunks[0].reshape(-1, 2)
        pairs[arrows == "back"] = pairs[arrows == "back", ::-1]
        arcs = np.isin(arrows, ("forward", "back")) | (arcs & ~np.isin(arrows, ("none", "both")))
    return with_layers(edges, [Listed(None, weights, arcs)], source.options, field)


def _each(item: Any, following: Any, graph: Any) -> Iterator[Any]:
    while item is not None:
        yield item
        item = following(graph, item)


def _attributes(graph: Any, kind: int) -> dict[str, Any]:
    found, symbol = {}, None
    with suppress(StopIteration):
        while symbol := graphviz.agnxtattr(graph, kind, symbol):
            found[_text(graphviz.agattrname(symbol))] = symbol
    return found


def _values(items: list[Any], symbol: Any) -> list[str]:
    return [_text(graphviz.agxget(item, symbol)) for item in items]
