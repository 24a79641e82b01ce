"""GraphML and GEXF, by expat. Both declare keys, and then list nodes and edges with values."""

from xml.parsers import expat

from rwt.readers.building.edges import Edges
from rwt.readers.formats.records import MAX_DEPTH, SAYS_DIRECTED, Gatherer
from rwt.readers.problems import Unreadable, quoted
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.text.values import read_number

Attributes = dict[str, str]
_FOREIGN = "?"  # stands for the tag of anything within a value, which is someone's own XML
_OWN = {"node": "label", "edge": "weight"}  # these need no declaration
_REFUSED = {
    "hyperedge": "it has hyperedges, which a graph can't hold",
    **dict.fromkeys(("locator", "include"), "it includes another file, which rwt doesn't open"),
}


def read(source: OpenFile) -> Edges:
    document = _Document(source)
    try:
        for number, block in enumerate(source.blocks()):
            document.parser.Parse(block if number else block.lstrip())
        document.parser.Parse(b"", True)
    except expat.ExpatError as error:
        cause = f"the XML is damaged or cut short ({expat.ErrorString(error.code)})"
        raise Unreadable(cause, error.lineno) from error
    if document.directed is None:
        raise Unreadable("it has no `graph` element")
    ids, nodes = document.ids, [document.defaults["node"] | node for node in document.nodes]
    # igraph calls its nodes n0, n1 and so on, and keeps their ids in an attribute.
    counted = all(node == f"n{at}" for at, node in enumerate(ids))
    names = [node.get("name", node.get("_nx_name")) for node in nodes] if counted else []
    usual = 1.0 if document.root == "gexf" else float("nan")
    return document.gatherer.edges(ids, nodes, document.directed, names, usual_weight=usual)


class _Document:
    def __init__(self, source: OpenFile) -> None:
        self.gatherer, self.root, self.edge_line = Gatherer(source), "", 0
        self.directed: bool | None = None
        self.open: list[tuple[str, Attributes, Attributes]] = [("", {}, {})]
        """Each element that is open: its tag, its XML attributes, and its owner's values."""
        self.texts: list[str] = []
        self.names: dict[tuple[str, str | None], str] = {}
        """The name of each key, for nodes and for edges."""
        self.defaults: dict[str, Attributes] = {"node": {}, "edge": {}}
        self.ids: list[str] = []
        self.nodes: list[Attributes] = []
        self.parser = parser = expat.ParserCreate("utf-8")
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self.texts.append
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse_entity

    def _start(self, tag: str, attributes: Attributes) -> None:
        parent, of_parent, values = self.open[-1]
        tag = tag.rpartition(":")[2] if ":" in tag else tag
        self.texts.clear()
        if not parent:
            if tag not in ("graphml", "gexf"):
                what = f"it is XML, but {quoted(tag)} is neither GraphML nor GEXF"
                raise self._problem(f"{what}; export one of those, or an edge list")
            self.root = tag
        elif parent in ("data", "default", _FOREIGN):
            tag = _FOREIGN
        elif tag == "edge":
            values, self.edge_line = {}, self.parser.CurrentLineNumber
        elif tag == "node":
            if not attributes.get("id"):
                raise self._problem("a node lacks its id")
            values = {"label": attributes["label"]} if "label" in attributes else {}
            self.ids.append(attributes["id"])
            self.nodes.append(values)
        elif tag == "attvalue" and parent == "attvalues":
            key, kind = attributes.get("for") or attributes.get("id"), self.open[-2][0]
            self._add_value(kind, key, attributes.get("value", ""), values)
        elif tag in _REFUSED:
            raise self._problem(_REFUSED[tag])
        elif tag == "graph" and parent == self.root:
            if self.directed is not None:
                raise self._problem("a second graph begins; keep one in each file")
            word = attributes.get("edgedefault") or attributes.get("defaultedgetype", "")
            self.directed = SAYS_DIRECTED.get(word, False)
        elif tag in ("key", "attribute"):
            key, scope = attributes.get("id"), of_parent.get("class") or attributes.get("for")
            name = attributes.get("attr.name") or attributes.get("title") or str(key)
            kinds = [kind for kind in _OWN if scope in (kind, "all", None)]
            attributes["for"] = " ".join(kinds)  # for its `default`
            for kind in kinds:
                self.names[kind, key] = _OWN[kind] if name.casefold() == _OWN[kind] else name
        self.open.append((tag, attributes, values))
        if len(self.open) > MAX_DEPTH:
            raise self._problem(f"its elements nest more than {MAX_DEPTH} deep")

    def _end(self, _: str) -> None:
        tag, attributes, values = self.open.pop()
        parent, of_parent, _values = self.open[-1]
        if tag == "data":
            self._add_value(parent, attributes.get("key"), "".join(self.texts), values)
        elif tag == "edge":
            # What an edge lacks comes from its own tag, or else from a default.
            if "weight" in attributes:
                values.setdefault("weight", attributes["weight"])
            get, values = attributes.get, self.defaults["edge"] | values
            word = get("directed") or of_parent.get("edgedefault") or get("type", "")
            is_arc = SAYS_DIRECTED.get(word)
            self.gatherer.add_edge(get("source"), get("target"), values, is_arc, self.edge_line)
        elif tag == "default" and parent in ("key", "attribute"):
            for kind in of_parent["for"].split():
                self._add_value(kind, of_parent.get("id"), "".join(self.texts), self.defaults[kind])

    def _add_value(self, kind: str, key: str | None, text: str, values: Attributes) -> None:
        if kind in _OWN and (text := text.strip()):
            name = self.names.get((kind, key)) or str(key)
            if kind == "edge" and name in values:  # values over time add up, as repeats do
                earlier, later = read_number(values[name]), read_number(text)
                if later is not None:
                    text = values[name] if earlier is None else repr(earlier + later)
            values[name] = text

    def _refuse_entity(self, *_: object) -> None:
        raise self._problem("it uses XML entities, which rwt doesn't expand")

    def _problem(self, cause: str) -> Unreadable:
        return Unreadable(cause, self.parser.CurrentLineNumber)
