"""The options of `diff`, and what it answers."""

from collections.abc import Iterator
from typing import Annotated, ClassVar, cast

import msgspec
from msgspec import Meta
from msgspec.structs import astuple

from rwt.analysis.collections.results import Row, html_preview
from rwt.analysis.nodes.results import NodeId
from rwt.options import Options


class DiffOptions(Options, frozen=True):
    top: Annotated[int, Meta(ge=1, description="How many nodes and edges to list.")] = 10
    min_overlap: Annotated[
        float, Meta(ge=0, le=1, description="The least overlap that passes --check.")
    ] = 0.95
    match: Annotated[
        bool | None,
        Meta(
            description="Pair the nodes by structure, not by id. --no-match ranks by id even if "
            "the ids seem unrelated."
        ),
    ] = None


class NodeChange(msgspec.Struct, frozen=True):
    id: NodeId
    before: float
    after: float
    """The summed weight of the node's edges, which without weights is its degree."""
    gained: float
    lost: float
    """The weight that the node's edges gained, and that they lost."""
    score: float
    """How far the change exceeds what is usual for the node's size. Use it only to rank."""


class EdgeChange(msgspec.Struct, frozen=True):
    source: NodeId
    target: NodeId
    before: float
    after: float
    """The edge's weight, and 0 where it is absent."""
    score: float


class Diff(msgspec.Struct, frozen=True):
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
    left_out: list[str] = []
    """The layers that didn't count, as they are in only one graph."""
    unrelated: bool = False
    """The nodes don't seem to correspond, so none are ranked."""
    problems: list[str] = []
    """Why the second graph is no sound new build of the first. Empty if it passes."""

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
            yield "node", node.id, None, *astuple(node)[1:]
        for edge in self.edges:
            yield "edge", *astuple(edge)[:4], None, None, edge.score

    def to_dict(self) -> dict[str, object]:
        """The JSON form."""
        return cast("dict[str, object]", msgspec.to_builtins(self))

    def _repr_html_(self) -> str:
        return html_preview(self.header, self.rows(), self.summary())
