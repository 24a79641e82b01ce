"""A short row of named numbers for each node, and the search for the nearest rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial import KDTree

from rwt.analysis.nodes import columns, inputs, statistics
from rwt.analysis.nodes.results import ExplainOptions, SimilarNode, SimilarNodes
from rwt.arrays import Floats, Floats32, Ints
from rwt.display import Result, Table
from rwt.errors import OptionError
from rwt.graph import Ids
from rwt.native.threads import in_threads, thread_limit
from rwt.options import parse

if TYPE_CHECKING:
    import pyarrow as pa

_QUERIES_IN_A_CHUNK = 2_000


@dataclass(frozen=True, eq=False, repr=False)
class NodeSignatures(Result):
    """`values` has a row for each of `ids`, and a column for each of `columns`."""

    ids: Ids
    columns: list[str]
    values: Floats32

    def like(
        self, ids: object, top: int = 10, within: "NodeSignatures | None" = None
    ) -> SimilarNodes:
        """The `top` other nodes nearest to any of `ids`, or such nodes of the graph `within`.

        `ids` is one id, or a list of them. A layer counts if both graphs declare it.
        """
        top, searched = parse(ExplainOptions, {"top": top}).top, within or self
        several = isinstance(ids, Iterable) and not isinstance(ids, str | bytes | tuple)
        given = inputs.find_nodes(self.ids, ids if several else [ids], "The graph")  # type: ignore[arg-type]
        if not len(given):
            raise OptionError("Give at least one id.")
        shared = [name for name in self.columns if name in searched.columns]
        ours, theirs = (
            each.values.take([each.columns.index(name) for name in shared], axis=1)
            for each in (self, searched)
        )
        scales = columns.scales(theirs, shared)
        distances = Index(ours[given] / scales, 1).nearest(theirs / scales)[0][:, 0]
        order = distances.argsort(kind="stable")
        best = (order[~np.isin(order, given)] if searched is self else order)[:top]
        return SimilarNodes(map(SimilarNode, searched.ids[best].tolist(), distances[best].tolist()))

    def to_table(self) -> "pa.Table":
        """As an Arrow table, whose `to_pandas()` gives a data frame."""
        import pyarrow as pa

        return pa.table([self.ids, *self.values.T], ["id", *self.columns])

    def to_dict(self) -> dict[str, object]:
        return {"ids": self.ids.tolist(), "columns": self.columns, "values": self.values.tolist()}

    def summary(self) -> str:
        return f"{len(self.ids):,} nodes, {len(self.columns)} columns"

    def tables(self) -> list[Table]:
        return [(["id", *self.columns], zip(map(str, self.ids), *self.values.T, strict=True))]


def node_signatures(
    graph: object,
    *,
    threads: int | None = None,
    progress: inputs.Progress | None = None,
    **options: object,
) -> NodeSignatures:
    """Describe each node's place in a graph, by numbers that mean the same in every graph.

    The graph and the options are those of `load_graph`.

    >>> node_signatures([(1, 2), (2, 3), (3, 4), (4, 5)]).like(2, top=1)
    [SimilarNode(id=4, score=0.0)]
    """
    step_done = inputs.stepper(progress, 3)
    with thread_limit(threads):
        loaded = inputs.load(graph, options)
        step_done()
        triangles = statistics.count_triangles(loaded)
        step_done()
        names, values = columns.node_columns(loaded, triangles)
        step_done()
    return NodeSignatures(loaded.ids, names, values)


def row_hashes(points: Floats32) -> Ints:
    factors = np.random.default_rng(0).integers(2**63, size=points.shape[1]) | 1
    return np.asarray(np.einsum("ij,j->i", points.view(np.int32), factors))


class Index:
    """A k-d tree that holds at most `count` copies of a point, or equal nodes would cost n²."""

    def __init__(self, points: Floats32, count: int) -> None:
        hashes = row_hashes(points)
        order = hashes.argsort(kind="stable")
        surplus = order[count:][hashes[order[count:]] == hashes[order[:-count]]]
        self.kept = np.delete(np.arange(len(points)), surplus)
        self.points = points
        self.count = min(count, len(self.kept))
        self.tree = KDTree(points[self.kept], 16, compact_nodes=False, balanced_tree=False)
        self.order = np.concatenate([self.kept[self.tree.indices], surplus])
        """All nodes, with near ones side by side. Queries in this order stay in the cache."""

    def nearest(self, queries: Floats32, slack: float = 0, count: int = 0) -> tuple[Floats, Ints]:
        """Each query's least distances, at most `1 + slack` times too long, and their nodes."""
        ranks = range(1, (count or self.count) + 1)
        chunks = np.array_split(queries, 1 + len(queries) // _QUERIES_IN_A_CHUNK)
        found = in_threads(lambda chunk: self.tree.query(chunk, ranks, slack), chunks)
        distances, places = map(np.concatenate, zip(*found, strict=True))
        return distances, self.kept[places]
