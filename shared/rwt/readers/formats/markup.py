"""GraphML and GEXF, by expat. In both, a node has an `id`, an edge two ends, and either values."""

from itertools import chain
from xml.parsers import expat

import numpy as np

from rwt.readers.building.edges import Edges
from rwt.readers.formats.records import (
    BATCH_EDGES,
    MAX_DEPTH,
    SAYS_DIRECTED,
    Gatherer,
    columns_of,
)
from rwt.readers.problems import Unreadable, quoted
from rwt.readers.streams.open_file import OpenFile
from rwt.readers.text.values import read_number

Attributes = dict[str, str]
_HOLDERS = ("graph", "nodes", "edges")
_FOREIGN = "?"  # stands for the tag of anything within a value, which is someone's own XML
_OWN = {"node": "label", "edge": "weight"}  # these need no declaration
_REFUSED = {
    "hyperedge": "it has hyperedges, which a graph can't hold",
    **dict.fromkeys(("locator", "include"), "it includes another file, which rwt doesn't open"),
}


def read(source: OpenFile) -> Edges:
    parser = expat.ParserCreate("utf-8")
    document = _Document(source, parser)
    blocks = source.blocks()
    try:
        for block in chain([next(blocks).lstrip()], blocks):
            parser.Parse(block)
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        cause = f"the XML is damaged or cut short ({expat.ErrorString(error.code)})"
        raise Unreadable(cause, error.lineno) from error
    return document.edges()


class _Document:
    def __init__(self, source: OpenFile, parser: expat.XMLParserType) -> None:
        self.parser, self.gatherer = parser, Gatherer(source)
        self.root = ""
        self.directed: bool | None = None
        self.open: list[tuple[str, Attributes, Attributes]] = [("", {}, {})]
        """Each element that is open: its tag, its XML attributes, and its owner's values."""
        self.texts: list[str] = []
        self.names: dict[tuple[str, str | None], str] = {}
        """The name of each key, for nodes and for edges."""
        self.defaults: dict[str, Attributes] = {"node": {}, "edge": {}}
        self.ids: list[str] = []
        self.nodes: list[Attributes] = []
        self.batch: list[tuple[Attributes, Attributes, str, int]] = []
        """Edges: their XML attributes, their values, their graph's direction, and their line."""
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self.texts.append
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse_entity

    def edges(self) -> Edges:
        if self.directed is None:
            raise Unreadable("it has no `graph` element")
        self._flush()
        nodes = [self.defaults["node"] | node for node in self.nodes]
        # igraph calls its nodes n0, n1 and so on, and keeps their ids in an attribute.
        counted = all(node == f"n{at}" for at, node in enumerate(self.ids))
        names = [node.get("name", node.get("_nx_name")) for node in nodes] if counted else []
        edges = self.gatherer.edges(self.ids, nodes, names)
        if self.root == "gexf" and edges.weights:  # where a weight that is left out is 1
            edges.weights = [np.nan_to_num(weights, nan=1.0) for weights in edges.weights]
        return edges

    def _start(self, tag: str, attributes: Attributes) -> None:
        parent, of_parent, values = self.open[-1]
        tag = tag.rpartition(":")[2] if ":" in tag else tag
        self.texts.clear()
        if parent in ("data", _FOREIGN):
            tag = _FOREIGN
        elif tag == "edge" and parent in _HOLDERS:
            if len(self.batch) >= BATCH_EDGES and len(self.open) < 5:  # no other edge is open
                self._flush()
            values, line = {}, self.parser.CurrentLineNumber
            self.batch.append((attributes, values, of_parent.get("edgedefault", ""), line))
        elif tag == "node" and parent in _HOLDERS:
            if not attributes.get("id"):
                raise self._problem("a node lacks its id")
            values = {"label": attributes["label"]} if "label" in attributes else {}
            self.ids.append(attributes["id"])
            self.nodes.append(values)
        elif tag == "attvalue" and parent == "attvalues":
            key, kind = attributes.get("for") or attributes.get("id"), self.open[-2][0]
            self._add_value(kind, key, attributes.get("value", ""), values)
        elif tag != "data" or not parent:
            self._declare(tag, attributes, parent, of_parent)
        self.open.append((tag, attributes, values))
        if len(self.open) > MAX_DEPTH:
            raise self._problem(f"its elements nest more than {MAX_DEPTH} deep")

    def _end(self, _: str) -> None:
        tag, attributes, values = self.open.pop()
        if tag == "data":
            self._add_value(self.open[-1][0], attributes.get("key"), "".join(self.texts), values)
        elif tag == "default" and self.open[-1][0] in ("key", "attribute"):
            of_key = self.open[-1][1]
            for kind in of_key.get("for", "").split():
                self._add_value(kind, of_key.get("id"), "".join(self.texts), self.defaults[kind])

    def _declare(
        self, tag: str, attributes: Attributes, parent: str, of_parent: Attributes
    ) -> None:
        """The few elements that say what the others mean."""
        if not parent:
            if tag not in ("graphml", "gexf"):
                what = f"it is XML, but {quoted(tag)} is neither GraphML nor GEXF"
                raise self._problem(f"{what}; export one of those, or an edge list")
            self.root = tag
        elif tag in _REFUSED:
            raise self._problem(_REFUSED[tag])
        elif tag == "graph" and parent == self.root:
            if self.directed is not None:
                raise self._problem("a second graph begins; keep one in each file")
            words = (attributes.get(name, "") for name in ("edgedefault", "defaultedgetype"))
            self.directed = any(map(SAYS_DIRECTED.get, words))
        elif tag in ("key", "attribute"):
            key, scope = attributes.get("id"), of_parent.get("class") or attributes.get("for")
            name = attributes.get("attr.name") or attributes.get("title") or str(key)
            kinds = [kind for kind in _OWN if scope in (kind, "all", None)]
            attributes["for"] = " ".join(kinds)  # for its `default`
            for kind in kinds:
                self.names[kind, key] = _OWN[kind] if name.casefold() == _OWN[kind] else name

    def _add_value(self, kind: str, key: str | None, text: str, values: Attributes) -> None:
        if kind in _OWN and (text := text.strip()):
            name = self.names.get((kind, key)) or str(key)
            if kind == "edge" and name in values:  # values over time add up, as repeats do
                earlier, later = read_number(values[name]), read_number(text)
                if later is not None:
                    text = values[name] if earlier is None else repr(earlier + later)
            values[name] = text

    def _flush(self) -> None:
        batch, self.batch = self.batch, []
        tags, records, usual, lines = zip(*batch, strict=True) if batch else [()] * 4
        given, columns = columns_of(tags), columns_of(records)
        absent = [None] * len(batch)
        # What an edge lacks comes from its own tag, or else from the key's default.
        if "weight" in given:
            pairs = zip(columns.get("weight", absent), given["weight"], strict=True)
            columns["weight"] = [inner or own for inner, own in pairs]
        for name, default in self.defaults["edge"].items():
            columns[name] = [value or default for value in columns.get(name, absent)]
        arcs = np.full(len(batch), bool(self.directed))
        for words in usual, given.get("directed", ()), given.get("type", ()):
            for word in SAYS_DIRECTED.keys() & words:
                arcs[np.array(words, object) == word] = SAYS_DIRECTED[word]
        ends = given.get("source", absent), given.get("target", absent)
        self.gatherer.add_edges(*ends, columns, arcs, lines.__getitem__)

    def _refuse_entity(self, *_: object) -> None:
        raise self._problem("it uses XML entities, which rwt doesn't expand")

    def _problem(self, cause: str) -> Unreadable:
        return Unreadable(cause, self.parser.CurrentLineNumber)
