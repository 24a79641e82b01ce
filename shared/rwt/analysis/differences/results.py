"""The options of `diff`, and what it answers."""

from collections.abc import Iterator, Sequence
from itertools import starmap
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import asdict

from rwt.analysis.nodes.results import NodeId
from rwt.display import Result, Row, Table
from rwt.options import Options


class DiffOptions(Options, frozen=True):
    top: Annotated[int, Meta(ge=1, description="How many nodes and edges to list.")] = 10
    min_overlap: Annotated[
        float, Meta(ge=0, le=1, description="The least overlap that passes --check.")
    ] = 0.95
    match: Annotated[
        bool | None, Meta(description="Pair nodes by structure; or by id, however unrelated.")
    ] = None


class NodeChange(Struct, frozen=True):
    id: NodeId
    before: float
    after: float
    """The summed weight of the node's edges, which without weights is its degree."""
    gained: float
    lost: float
    """The weight that the node's edges gained, and that they lost."""
    score: float
    """How far the change exceeds what is usual for the node's size. Use it only to rank."""


class EdgeChange(Struct, frozen=True):
    source: NodeId
    target: NodeId
    before: float
    after: float
    """The edge's weight, and 0 where it is absent."""
    score: float


class NodesAndEdges(Result):
    """A result that lists nodes and edges."""

    __slots__ = ()
    nodes: Sequence[Struct]
    edges: Sequence[Struct]

    def rows(self) -> Iterator[Row]:
        for kind, listed in ("node", self.nodes), ("edge", self.edges):
            for record in map(asdict, listed):
                cells = {"kind": kind, "id": record.get("source")} | record
                yield [cells.get(name) for name in self.header]

    def tables(self) -> Iterator[Table]:
        for listed in filter(None, (self.nodes, self.edges)):
            header = ["node" if name == "id" else name for name in asdict(listed[0])]
            yield header, [[*starmap(_cell, asdict(each).items())] for each in listed]


class Diff(Struct, NodesAndEdges, frozen=True):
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

    header = "kind", "id", "target", "before", "after", "gained", "lost", "score"

    def summary(self) -> str:
        return (
            f"node overlap {self.node_overlap:.4f} ({self.nodes_added:,} added, "
            f"{self.nodes_removed:,} removed), edge overlap {self.edge_overlap:.4f} "
            f"({self.edges_added:,} added, {self.edges_removed:,} removed)"
        )


def _cell(name: str, value: float | str) -> float | str:
    """An id is text, and a weight that is a count has no decimals."""
    if isinstance(value, str) or name in ("id", "source", "target"):
        return str(value)
    is_weight = name not in ("score", "effect", "p_value")
    return int(value) if is_weight and value % 1 == 0 and abs(value) < 1e15 else value
