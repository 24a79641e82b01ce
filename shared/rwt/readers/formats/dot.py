"""DOT, by Graphviz's own parser. Its plain functions are ten times as fast as `AGraph`."""

import ctypes
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from tempfile import TemporaryFile
from threading import Lock
from typing import NewType, SupportsInt

from pygraphviz import _graphviz as graphviz

from rwt.readers.building.edges import Edges
from rwt.readers.formats.records import Gatherer, Key
from rwt.readers.problems import Unreadable
from rwt.readers.streams.open_file import OpenFile

MAX_EDGES = 10**6
"""Of a file with fewer bytes than this. A larger one may have an edge for each byte."""
_NOT_CODE = re.compile(r'(?s)("(?>(?:[^"\\]++|\\.)*)")|/\*.*?(?:\*/|\Z)|(?://|\n#)[^\n]*')
_NEXT_GRAPH = re.compile(r"(?i)\}\s*(strict\s+)?(di)?graph\b[^{}\[;]*\{")
_NAME = r"(?>(?:[^\s{}\[\];,:+-]++|-(?![->]))+)"
_OPERANDS = re.compile(
    rf"(?i)\[[^\[\]]*\]|subgraph\s+({_NAME})\s*\{{|subgraph\b|(-[->]|[{{}}])"
    rf"|({_NAME}(?>(?:\s*+[,:+]\s*+{_NAME})*))"
)
_SHIELD = "\x7f"  # Graphviz drops a name that begins with %
_IS_ARC = {"forward": True, "back": True, "none": False, "both": False}  # by an edge's `dir`
_PARSER = Lock()

Pointer = NewType("Pointer", SupportsInt)  # type: ignore[misc]
"""To one of Graphviz's graphs, nodes, edges or attributes."""
Step = Callable[..., Pointer | None]


def read(source: OpenFile) -> Edges:
    text = source.text(cost=20)
    code = _NOT_CODE.sub(lambda found: " name " if found[1] else " ", text)
    if _NEXT_GRAPH.search(code):
        raise Unreadable("it holds several graphs; keep one in each file")
    if _most_edges(code) > (limit := max(MAX_EDGES, len(text))):
        raise Unreadable(f"its groups of nodes make over {limit:,} edges; list them one by one")
    with _PARSER:
        graph = _parsed(text)
        try:
            return _edges(Gatherer(source, taken={"id", "key"}), graph)
        finally:
            graphviz.agclose(graph)


def _most_edges(code: str) -> int:
    """A bound, since `{a b} -- {c d}` and `a, b -- c, d` join every pair."""
    named: Counter[str] = Counter()  # a subgraph keeps its nodes when it is named again
    outer: list[tuple[int, int, str]] = []
    total = left = size = within = 0
    for name, mark, nodes in _OPERANDS.findall(code):
        if name or mark == "{":
            outer.append((left, within, name))
            left, within = 0, named[name]
        elif mark.startswith("-"):
            left = size
        elif nodes or (mark and outer):
            size = nodes.count(",") + 1 if nodes else within
            if not nodes:
                left, within, name = outer.pop()
                named[name] = size if name else 0
            total, left, within = total + left * size, 0, within + size
    return total


def _parsed(text: str) -> Pointer:
    graph: Pointer | None = None
    with TemporaryFile() as file, _messages() as messages, suppress(ValueError):
        file.write(text.replace('"%', f'"{_SHIELD}%').encode())
        file.seek(0)
        graph = graphviz.agread(file, None)
    if graph is not None and not messages:
        return graph
    if graph is not None:  # an error can leave half a graph, and a warning a name cut in two
        graphviz.agclose(graph)
    message = b"".join(messages).decode(errors="replace")
    found = re.search(r" in line (\d+)(.*)", message)
    cause = f"it is cut short, or breaks the grammar of DOT{found[2] if found else ''}"
    if number := re.search(r"badly delimited number ('.*')", message):
        cause = f"DOT would split the name that begins {number[1]}; put such names in quotes"
    raise Unreadable(cause, int(found[1]) if found else None)


@contextmanager
def _messages() -> Iterator[list[bytes]]:
    """pygraphviz lets Graphviz print its errors, and doesn't wrap the call that hands them over."""
    messages: list[bytes] = []
    if sys.platform == "win32":  # where a library doesn't show the functions of those it uses
        yield messages
        return
    handler = ctypes.CFUNCTYPE(None, ctypes.c_char_p)(messages.append)  # Graphviz wants no result
    set_handler = ctypes.CDLL(graphviz.__file__).agseterrf
    set_handler.restype = ctypes.c_void_p
    earlier = set_handler(handler)
    try:
        yield messages
    finally:
        set_handler(ctypes.c_void_p(earlier))


def _text(value: bytes | None) -> str:
    return (value or b"").decode(errors="replace").replace(_SHIELD, "")


def _edges(gatherer: Gatherer, graph: Pointer) -> Edges:
    nodes = list(_each(graphviz.agfstnode, graphviz.agnxtnode, graph))
    names = {int(node): _text(graphviz.agnameof(node)) for node in nodes}
    links, tails, heads = [], [], []
    for node in nodes:
        for link in _each(graphviz.agfstout, graphviz.agnxtout, graph, node):
            links.append(link)
            tails.append(names[int(node)])
            heads.append(names[int(graphviz.aghead(link))])
    columns = _columns(graph, graphviz.AGEDGE, links)
    arrows = columns.get("dir", [""])
    for at in (at for at, drawn in enumerate(arrows) if drawn == "back"):
        tails[at], heads[at] = heads[at], tails[at]
    gatherer.add_edges(tails, heads, columns, list(map(_IS_ARC.get, arrows)))

    of_nodes = _columns(graph, graphviz.AGNODE, nodes) if gatherer.source.options.labels else {}
    records = [
        {str(key): column[at].replace(r"\N", name) for key, column in of_nodes.items()}
        for at, name in enumerate(names.values())
    ]
    directed = bool(graphviz.agisdirected(graph))
    return gatherer.edges(list(names.values()), records, directed, usual_weight=1.0)


def _each(first: Step, following: Step, graph: Pointer, *owner: Pointer) -> Iterator[Pointer]:
    item = first(graph, *owner)
    while item is not None:
        yield item
        item = following(graph, item)


def _columns(graph: Pointer, kind: int, items: list[Pointer]) -> dict[Key, list[str]]:
    """Every attribute of the nodes, or of the edges."""
    columns: dict[Key, list[str]] = {}
    symbol = None
    with suppress(StopIteration):
        while symbol := graphviz.agnxtattr(graph, kind, symbol):
            name = _text(graphviz.agattrname(symbol))
            columns[name] = [_text(graphviz.agxget(item, symbol)) for item in items]
    return columns
