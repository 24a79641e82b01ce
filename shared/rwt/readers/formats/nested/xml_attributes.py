"""What a GraphML or GEXF file declares, and the values that its nodes and edges are given."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from rwt.readers.formats.nested.elements import Elements, code
from rwt.readers.formats.nested.xml_tags import TEXT, unescaped
from rwt.readers.problems import quoted
from rwt.readers.text.rows import Fields

SAYS_DIRECTED = dict.fromkeys(("true", "1", "directed"), True)
SAYS_DIRECTED |= dict.fromkeys(("false", "0", "undirected", "mutual"), False)
_ROOTS = ("graphml", "gexf", "graph")
_OWN = {"node": "label", "edge": "weight"}  # these need no declaration


class Schema:
    """Learns from the few elements that say what the others mean. They go by their numbers."""

    def __init__(self) -> None:
        self.graphs: dict[int, bool] = {}
        """Whether each graph's edges are directed, unless they say otherwise."""
        self.keys: dict[str, dict[str, set[str]]] = {"node": {}, "edge": {}}
        """For nodes and for edges, each attribute's keys. networkx has one for each type."""
        self._defaults: dict[tuple[str, str], str] = {}
        self._classes: dict[int, str] = {}
        self._declared: dict[int, list[tuple[str, str]]] = {}

    def default(self, kind: str, name: str) -> str | None:
        return self._defaults.get((kind, name))

    def learn(self, tags: Elements) -> None:
        if not tags.first and len(tags.names) and tags.names[0] not in map(code, _ROOTS):
            root = tags.word_at(tags.places[0] + 1)
            what = f"it is XML, but {quoted(root)} is neither GraphML nor GEXF"
            raise tags.problem(0, f"{what}; export one of those, or an edge list")
        for at in tags.named("hyperedge", "graph"):
            raise tags.problem(at, "it has hyperedges, which a graph can't hold")
        self._learn_graphs(tags)
        for at, kind in _each(tags, tags.named("attributes", "graph"), "class"):
            self._classes[tags.first + at] = kind
        keys = _each(tags, tags.named("key", "graphml"), "id", "attr.name", "for")
        keys += _each(tags, tags.named("attribute", "attributes"), "id", "title", "for")
        for at, key, name, scope in keys:
            name, scope = name or key, self._classes.get(tags.parents[at], scope)
            users = self._declared[tags.first + at] = []
            for kind, own in _OWN.items():
                if scope in (kind, "all", ""):
                    users.append((kind, own if name.casefold() == own else name))
                    self.keys[kind].setdefault(users[-1][1], set()).add(key)
        for at, text in _each(tags, tags.named("default", "key", "attribute"), TEXT):
            self._defaults |= dict.fromkeys(self._declared.get(tags.parents[at], ()), text.strip())

    def _learn_graphs(self, tags: Elements) -> None:
        outer = tags.named("graph", "", "graphml", "gexf")
        for at, *words in _each(tags, outer, "edgedefault", "defaultedgetype", "directed"):
            if self.graphs:
                raise tags.problem(at, "a second graph begins; keep one in each file")
            self.graphs[tags.first + at] = any(map(SAYS_DIRECTED.get, words))
        for at, word in _each(tags, tags.named("graph", "node", "edge"), "edgedefault"):
            if word in SAYS_DIRECTED and self.graphs:
                self.graphs[tags.first + at] = SAYS_DIRECTED[word]


def _each(tags: Elements, elements: Any, *names: str) -> list[Any]:
    """Each element's index, and these of its attributes."""
    texts = (map(unescaped, tags.values(elements, name).texts()) for name in names)
    return list(zip(elements.tolist(), *texts, strict=True)) if len(elements) else []


class Values:
    """The nodes' labels, or the edges' weights. A value may come a piece later than its owner."""

    def __init__(self, kind: str) -> None:
        self.kind, self.size = kind, 0
        self.given: list[tuple[bool, Any, Any]] = []
        """Whether the values lie within their owners, the owners' numbers, and the values."""
        self._elements = [np.empty(0, np.int64)]

    def add(self, tags: Elements, elements: Any, name: str | None, schema: Schema) -> None:
        self.size += len(elements)
        if name is None:
            return
        if len(elements):
            self._elements.append(elements + tags.first)
        if name == _OWN[self.kind] and (own := tags.values(elements, name)).ends.any():
            self.given.append((False, self._elements[-1], self._read(tags, elements, own)))
        in_gexf = tags.named("attvalue", "attvalues")
        if len(in_gexf):  # there, nodes and edges may use the same keys
            recent = np.concatenate(self._elements[-2:])
            in_gexf = in_gexf[np.isin(tags.grandparents[in_gexf], recent)]
        for holders, key, value, owners in (
            (tags.named("data", self.kind), "key", TEXT, tags.parents),
            (in_gexf, "for", "value", tags.grandparents),
            (in_gexf, "id", "value", tags.grandparents),
        ):
            for wanted in schema.keys[self.kind].get(name, [name]) if len(holders) else ():
                if len(chosen := holders[tags.values(holders, key).equal_to(wanted)]):
                    values = self._read(tags, chosen, tags.values(chosen, value))
                    self.given.append((True, owners[chosen], values))

    def _read(self, tags: Elements, holders: Any, texts: Fields) -> Any:
        if self.kind == "edge":
            return tags.weights(holders, texts, unescaped)
        return np.array([unescaped(text).strip() for text in texts.texts()], object)

    def summed(self, default: float) -> Any:
        """A weight that changes over time has several values, which add up as repeats do."""
        column = np.full(self.size, default)
        for places, values in self._placed(lambda values: ~np.isnan(values)):
            column[places] = 0
            np.add.at(column, places, values)
        return column

    def last(self, default: str | None) -> Any:
        if not self.given and default is None:
            return None
        column = np.full(self.size, default, object)
        for places, values in self._placed(lambda values: values != ""):
            column[places] = values
        return column

    def _placed(self, given: Callable[[Any], Any]) -> Iterator[tuple[Any, Any]]:
        """The values in the elements' own tags, and then those within, which outrank them."""
        elements = np.concatenate(self._elements)
        for inner in False, True:
            if found := [part[1:] for part in self.given if part[0] == inner]:
                owners, values = map(np.concatenate, zip(*found, strict=True))
                places = elements.searchsorted(owners)
                kept = given(values) & (elements.take(places, mode="clip") == owners)
                yield places[kept], values[kept]
