"""DOT, by Graphviz's own parser."""

import ctypes
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from tempfile import TemporaryFile
from threading import Lock

import pygraphviz

from rwt.readers.building.edges import Edges
from rwt.readers.formats.records import Gatherer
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
# Graphviz drops a name that begins with %, and by a `charset` pygraphviz would decode again.
_EXPOSED, _SHIELD = re.compile(r'(?<=")(?=%)|(?<=charset)'), "\ue000"
_IS_ARC = {"forward": True, "back": True, "none": False, "both": False}  # by an edge's `dir`
_PARSER = Lock()


def read(source: OpenFile) -> Edges:
    text = source.text(cost=20)
    code = _NOT_CODE.sub(lambda found: " name " if found[1] else " ", text)
    if _NEXT_GRAPH.search(code):
        raise Unreadable("it holds several graphs; keep one in each file")
    if _most_edges(code) > (limit := max(MAX_EDGES, len(text))):
        raise Unreadable(f"its groups of nodes make over {limit:,} edges; list them one by one")
    gatherer = Gatherer(source, taken={"id", "key"})
    with _PARSER, closing(_parsed(text)) as graph:
        for edge in graph.edges_iter():
            values = {key: value for key, value in edge.attr.to_dict().items() if value}
            arrows = values.get("dir", "")
            tail, head = map(_name, edge[::-1] if arrows == "back" else edge)
            gatherer.add_edge(tail, head, values, _IS_ARC.get(arrows), line=0)
        nodes = {_name(node): node.attr.to_dict() for node in graph.nodes_iter()}
        directed = graph.is_directed()
    records = [{k: _name(v).replace(r"\N", name) for k, v in nodes[name].items()} for name in nodes]
    return gatherer.edges(list(nodes), records, directed, usual_weight=1.0)


def _name(text: str) -> str:
    return text.replace(_SHIELD, "")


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


def _parsed(text: str) -> pygraphviz.AGraph:
    graph = None
    with TemporaryFile() as file, _messages() as messages, suppress(ValueError):
        file.write(_EXPOSED.sub(_SHIELD, text).encode())
        file.seek(0)
        graph = pygraphviz.AGraph(filename=file)
    # An error can leave half a graph, and a warning a name cut in two.
    if graph is not None and not messages:
        return graph
    del graph  # while no other thread is in Graphviz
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
    set_handler = ctypes.CDLL(pygraphviz._graphviz.__file__).agseterrf
    set_handler.restype = ctypes.c_void_p
    earlier = set_handler(handler)
    try:
        yield messages
    finally:
        set_handler(ctypes.c_void_p(earlier))
