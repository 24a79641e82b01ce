"""GraphML and GEXF, streamed through expat. In both, a node has an `id` and an edge two ends."""

from xml.parsers import expat

from rwt.native.memory import require_memory
from rwt.readers.building.edges import Edges
from rwt.readers.formats.declared import declared_edges
from rwt.readers.problems import Unreadable, quoted
from rwt.readers.streams.open_file import OpenFile

MAX_DEPTH = 256
BYTES_PER_ID = 100
_ROOTS = ("graphml", "gexf", "graph")
_HOLDERS = ("graph", "nodes", "edges")  # elsewhere, a `node` is part of someone's own data


class _Handler:
    def __init__(self) -> None:
        self.path: list[str] = []
        self.nodes: list[str] = []
        self.ends: list[str] = []
        self.n_graphs = 0
        self.directed = self.weighted = False

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        path = self.path
        tag = tag.rpartition(":")[2]
        if tag == "edge" and path and path[-1] in _HOLDERS:
            source, target = attributes.get("source"), attributes.get("target")
            if not source or not target:
                raise Unreadable("an edge lacks its source or its target")
            self.ends += source, target
            if len(attributes) > 2:
                self.weighted |= "weight" in attributes
                self.directed |= attributes.get("directed") == "true"
                self.directed |= attributes.get("type") == "directed"
        elif tag == "node" and path and path[-1] in _HOLDERS:
            if "id" not in attributes:
                raise Unreadable("a node lacks its id")
            self.nodes.append(attributes["id"])
        elif tag != "data":
            self._other(tag, attributes)
        path.append(tag)
        if len(path) > MAX_DEPTH:
            raise Unreadable(f"its elements nest more than {MAX_DEPTH} deep")

    def _other(self, tag: str, attributes: dict[str, str]) -> None:
        if not self.path and tag not in _ROOTS:
            raise Unreadable(f"it is XML, but {quoted(tag)} is neither GraphML nor GEXF")
        if tag == "hyperedge":
            raise Unreadable("it has hyperedges, which a graph can't hold")
        if tag == "key":
            self.weighted |= attributes.get("attr.name", "").lower() == "weight"
        if tag == "graph" and len(self.path) <= 1:
            self.n_graphs += 1
            if self.n_graphs > 1:
                raise Unreadable("a second graph begins; keep one in each file")
            default = attributes.get("edgedefault") or attributes.get("defaultedgetype")
            self.directed |= default == "directed"


def _refuse_entities(*declaration: object) -> None:
    raise Unreadable("it uses XML entities, which rwt doesn't expand")


def read(source: OpenFile) -> Edges:
    handler = _Handler()
    parser = expat.ParserCreate("utf-8")  # the blocks are decoded already, whatever the file says
    parser.StartElementHandler = handler.start
    parser.EndElementHandler = lambda tag: handler.path.pop()
    parser.EntityDeclHandler = parser.SkippedEntityHandler = _refuse_entities
    try:
        for number, block in enumerate(source.blocks()):
            parser.Parse(block if number else block.lstrip())
            count = len(handler.ends) + len(handler.nodes)
            require_memory(count * BYTES_PER_ID, f"it has over {count:,} ids")
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        cause = f"the XML is damaged or cut short ({expat.ErrorString(error.code)})"
        raise Unreadable(cause, error.lineno) from error
    except Unreadable as problem:
        problem.line = parser.CurrentLineNumber
        raise
    if not handler.n_graphs:
        raise Unreadable("it has no `graph` element")
    edges = declared_edges(source, handler.ends, handler.nodes)
    edges.directed, edges.weighted = handler.directed, handler.weighted
    return edges
