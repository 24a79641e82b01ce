"""The options of `explain` and `match`, and what they and `like` answer."""

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, ClassVar, NamedTuple, cast

import msgspec
from msgspec import Meta

from rwt.analysis.collections.results import Row, html_preview
from rwt.display import html_table
from rwt.options import Options

NodeId = int | str


class ExplainOptions(Options, frozen=True):
    top: Annotated[int, Meta(ge=1, description="How many nodes to list for each graph.")] = 20


class MatchOptions(Options, frozen=True):
    seeds: Annotated[
        list[tuple[NodeId, NodeId]] | None,
        Meta(description="Known pairs: an id in the first graph, and an id in the second."),
    ] = None


class SimilarNode(NamedTuple):
    id: NodeId
    score: float
    """The distance to the nearest of the given nodes, and 0 for an equal signature."""


class SimilarNodes(list[SimilarNode]):
    """Nearest first."""

    def _repr_html_(self) -> str:
        return html_preview(SimilarNode._fields, self, "Nearest nodes")


class OddNode(msgspec.Struct, frozen=True):
    """A node with no counterpart in the other graph."""

    id: NodeId
    score: float
    """How much farther the node is from the other graph's nodes than from its own graph's."""
    degree: int
    reason: str
    """What sets the node apart from the nearest nodes of the other graph."""
    group: int
    """The place of the node's group in its graph's list of groups."""


class OddGroup(msgspec.Struct, frozen=True):
    """Linked nodes with no counterpart. `ids` has all of them, the highest score first."""

    ids: list[NodeId]
    score: float
    """The mean of the nodes' scores."""
    reason: str


class Explanation(msgspec.Struct, frozen=True):
    """The nodes of each graph that have no counterpart in the other, the highest score first."""

    only_in_first: list[OddNode]
    only_in_second: list[OddNode]
    groups_in_first: list[OddGroup]
    groups_in_second: list[OddGroup]
    statistics: dict[str, tuple[int | float, int | float]]
    """Each exact statistic, of the first graph and of the second."""

    header: ClassVar = "graph", *OddNode.__annotations__
    group_header: ClassVar = "graph", "nodes", "score", "what sets them apart", "ids"

    def summary(self) -> str:
        """How many nodes have no counterpart, in one line."""
        groups = self.groups_in_first, self.groups_in_second
        first, second = (sum(len(group.ids) for group in side) for side in groups)
        if not (first or second):
            return "Every node has a counterpart in the other graph."
        return f"Nodes with no counterpart: {first:,} in the first graph, {second:,} in the second."

    def rows(self) -> Iterator[Row]:
        """Under `header`: a row for each listed node."""
        for side, nodes in ("first", self.only_in_first), ("second", self.only_in_second):
            yield from ((side, *msgspec.structs.astuple(node)) for node in nodes)

    def group_rows(self, most_groups: int = 10, most_ids: int = 5) -> Iterator[Row]:
        """Under `group_header`: a row for each of a graph's weightiest groups."""
        for side, groups in ("first", self.groups_in_first), ("second", self.groups_in_second):
            for group in groups[:most_groups]:
                ids = ", ".join(map(str, group.ids[:most_ids])) + ", ..." * (
                    len(group.ids) > most_ids
                )
                yield side, len(group.ids), group.score, group.reason, ids

    def statistic_rows(self) -> Iterator[Row]:
        return ((name.replace("_", " "), *both) for name, both in self.statistics.items())

    def to_dict(self) -> dict[str, object]:
        """The JSON form."""
        return cast(dict[str, object], msgspec.to_builtins(self))

    def _repr_html_(self) -> str:
        groups = html_table(self.group_header, self.group_rows(), self.summary())
        return groups + html_table(("statistic", "first", "second"), self.statistic_rows())


class Matching(msgspec.Struct, frozen=True, dict=True):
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

    header: ClassVar = "first", "second", "confidence"

    @cached_property
    def pairs(self) -> dict[NodeId, NodeId]:
        """From ids in the first graph to ids in the second."""
        return dict(zip(self.first, self.second, strict=True))

    @cached_property
    def confidence(self) -> dict[NodeId, float]:
        """From ids in the first graph to about the chance that their pair is right."""
        return dict(zip(self.first, self.confidences, strict=True))

    def summary(self) -> str:
        """The verdict and the counts, in one line."""
        return (
            f"{'Trusted' if self.trusted else 'Not trusted'}: {len(self.first):,} pairs among "
            f"{self.first_nodes:,} and {self.second_nodes:,} nodes keep {self.edges_kept:.1%} of "
            f"the edges, and {sum(c >= 0.9 for c in self.confidences):,} have a confidence of 0.9."
        )

    def rows(self) -> Iterator[Row]:
        return zip(self.first, self.second, self.confidences, strict=True)

    def to_dict(self) -> dict[str, object]:
        """The JSON form."""
        return msgspec.structs.asdict(self)

    def __repr__(self) -> str:
        return f"Matching(pairs={len(self.first)}, trusted={self.trusted})"

    def _repr_html_(self) -> str:
        return html_preview(self.header, self.rows(), self.summary())
