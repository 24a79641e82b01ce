"""What `diff` answers."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any, ClassVar, NamedTuple

from rwt.analysis.collections.results import Row, html_preview

NodeId = int | str


class NodeChange(NamedTuple):
    id: NodeId
    before: float
    after: float
    """The summed weight of its edges, which without weights is its degree."""
    gained: float
    lost: float
    """The weight that its edges gained, and that they lost."""
    score: float
    """How far that is beyond what its size leads one to expect, in about standard deviations."""


class EdgeChange(NamedTuple):
    source: NodeId
    target: NodeId
    before: float
    after: float
    """Its weight, and 0 where it is absent."""
    score: float


@dataclass(frozen=True, slots=True)
class Diff:
    """How a second graph differs from a first. The lists begin with what changed most."""

    node_overlap: float
    """The share of all nodes that both graphs have."""
    edge_overlap: float
    """The sum of each edge's lesser weight, over the sum of its greater one."""
    nodes_added: int
    nodes_removed: int
    edges_added: int
    edges_removed: int
    nodes: list[NodeChange]
    edges: list[EdgeChange]

    header: ClassVar = "kind", "id", "target", "before", "after", "gained", "lost", "score"

    def summary(self) -> str:
        """The overlaps and counts, in one line."""
        return (
            f"node overlap {self.node_overlap:.4f} ({self.nodes_added:,} added, "
            f"{self.nodes_removed:,} removed), edge overlap {self.edge_overlap:.4f} "
            f"({self.edges_added:,} added, {self.edges_removed:,} removed)"
        )

    def rows(self) -> Iterator[Row]:
        """Under `header`: the nodes, and then the edges."""
        for node in self.nodes:
            yield "node", node.id, None, *node[1:]
        for edge in self.edges:
            yield "edge", *edge[:4], None, None, edge.score

    def to_dict(self) -> dict[str, Any]:
        """The JSON form."""
        return {field.name: getattr(self, field.name) for field in fields(self)} | {
            "nodes": [node._asdict() for node in self.nodes],
            "edges": [edge._asdict() for edge in self.edges],
        }

    def _repr_html_(self) -> str:
        return html_preview(self.header, self.rows(), self.summary())
