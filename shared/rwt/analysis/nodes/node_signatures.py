"""A short row of named numbers for each node, and the nodes most like given ones."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from rwt.analysis.collections.results import Row, html_preview
from rwt.analysis.nodes import columns, inputs, nearest, sums
from rwt.analysis.nodes.results import ExplainOptions, SimilarNode, SimilarNodes
from rwt.arrays import Floats32
from rwt.errors import OptionError
from rwt.graph import Ids
from rwt.native.threads import thread_limit
from rwt.options import parse

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True, eq=False, repr=False)
class NodeSignatures:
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
        scales = nearest.scales(theirs, shared)
        distances = nearest.Index(ours[given] / scales, 1).nearest(theirs / scales)[0][:, 0]
        order = distances.argsort(kind="stable")
        best = (order[~np.isin(order, given)] if searched is self else order)[:top]
        return SimilarNodes(map(SimilarNode, searched.ids[best].tolist(), distances[best].tolist()))

    def rows(self) -> Iterator[Row]:
        """Each node's id, and then its values."""
        return (
            (node, *row.tolist()) for node, row in zip(self.ids.tolist(), self.values, strict=True)
        )

    def to_table(self) -> "pa.Table":
        """As an Arrow table, whose `to_pandas()` gives a data frame."""
        import pyarrow as pa

        return pa.table([self.ids, *self.values.T], ["id", *self.columns])

    def __repr__(self) -> str:
        return f"NodeSignatures(nodes={len(self.ids)}, columns={len(self.columns)})"

    def _repr_html_(self) -> str:
        rows = ((str(node), *values) for node, *values in self.rows())
        return html_preview(["id", *self.columns], rows, "Node signatures")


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
        triangles = sums.triangles(loaded)
        step_done()
        names, values = columns.node_columns(loaded, triangles)
        step_done()
    return NodeSignatures(loaded.ids, names, values)
