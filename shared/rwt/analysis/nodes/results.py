"""The options of `explain` and `match`, and what they and `like` answer."""

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import astuple

from rwt.display import Result, Row, Table
from rwt.options import Options

NodeId = int | str
SHOWN_ROWS, _SHOWN_IDS = 10, 5


class ExplainOptions(Options, frozen=True):
    top: Annotated[int, Meta(ge=1, description="How many nodes to list for each graph.")] = 20


class MatchOptions(Options, frozen=True):
    seeds: Annotated[
        list[tuple[NodeId, NodeId]] | None,
        Meta(description="Known pairs: an id in the first graph, and an id in the second."),
    ] = None


class SimilarNode(Struct, frozen=True):
    id: NodeId
    score: float
    """The distance to the nearest of the given nodes, and 0 for an equal signature."""


class SimilarNodes(list[SimilarNode], Result):
    """Nearest first."""

    header = SimilarNode.__struct_fields__

    def rows(self) -> Iterator[Row]:
        return map(astuple, self)

    def tables(self) -> list[Table]:
        return [(self.header, [(str(node.id), node.score) for node in self])]


class OddNode(Struct, frozen=True):
    """A node with no counterpart in the other graph."""

    id: NodeId
    score: float
    """How much farther the node is from the other graph's nodes than from its own graph's."""
    degree: int
    reason: str
    """What sets the node apart from the nearest nodes of the other graph."""
    group: int
    """The place of the node's group in its graph's list of groups."""


class OddGroup(Struct, frozen=True):
    """Linked nodes with no counterpart. `ids` has all of them, the highest score first."""

    ids: list[NodeId]
    score: float
    """The mean of the nodes' scores."""
    reason: str


class Explanation(Struct, Result, frozen=True):
    """The nodes of each graph that have no counterpart in the other, the highest score first."""

    only_in_first: list[OddNode]
    only_in_second: list[OddNode]
    groups_in_first: list[OddGroup]
    groups_in_second: list[OddGroup]
    statistics: dict[str, tuple[int | float, int | float]]
    """Each exact statistic, of the first graph and of the second."""

    header = "graph", *OddNode.__annotations__

    def summary(self) -> str:
        groups = self.groups_in_first, self.groups_in_second
        first, second = (sum(len(group.ids) for group in side) for side in groups)
        if not (first or second):
            return "Every node has a counterpart in the other graph."
        return f"Nodes with no counterpart: {first:,} in the first graph, {second:,} in the second."

    def rows(self) -> Iterator[Row]:
        """A row for each listed node."""
        for side, nodes in ("first", self.only_in_first), ("second", self.only_in_second):
            yield from ((side, *astuple(node)) for node in nodes)

    def tables(self) -> Iterator[Table]:
        """Each graph's weightiest groups, if there are any, and the statistics."""
        rows = []
        for side, groups in ("first", self.groups_in_first), ("second", self.groups_in_second):
            for group in groups[:SHOWN_ROWS]:
                ids = [*map(str, group.ids[:_SHOWN_IDS]), *["..."] * (len(group.ids) > _SHOWN_IDS)]
                rows.append((side, len(group.ids), group.score, group.reason, ids))
        if rows:
            yield ("graph", "nodes", "score", "what sets them apart", "ids"), rows
        statistics = [(name.replace("_", " "), *both) for name, both in self.statistics.items()]
        yield ("", "first", "second"), statistics


class Matching(Struct, Result, frozen=True, dict=True):
    """Which node is which. The three lists have an entry for each pair, the surest first."""

    trusted: bool
    """Whether the pairs keep clearly more edges than those of unrelated graphs would."""
    edges_kept: float
    """The share of the smaller graph's edges that the pairs map to edges."""
    first_nodes: int
    second_nodes: int
    first: list[NodeId]
    second: list[NodeId]
    confidences: list[float]

    header = "first", "second", "confidence"

    @cached_property
    def pairs(self) -> dict[NodeId, NodeId]:
        """From ids in the first graph to ids in the second."""
        return dict(zip(self.first, self.second, strict=True))

    @cached_property
    def confidence(self) -> dict[NodeId, float]:
        """From ids in the first graph to about the chance that their pair is right."""
        return dict(zip(self.first, self.confidences, strict=True))

    def summary(self) -> str:
        return (
            f"{'Trusted' if self.trusted else 'Not trusted'}: {len(self.first):,} pairs among "
            f"{self.first_nodes:,} and {self.second_nodes:,} nodes keep {self.edges_kept:.1%} of "
            f"the edges, and {sum(c >= 0.9 for c in self.confidences):,} have a confidence of 0.9."
        )

    def rows(self) -> Iterator[Row]:
        return zip(self.first, self.second, self.confidences, strict=True)

    def tables(self) -> list[Table]:
        """The surest pairs."""
        ids = map(str, self.first), map(str, self.second)
        return [(self.header, zip(*ids, self.confidences[:SHOWN_ROWS], strict=False))]

    __repr__ = Result.__repr__
