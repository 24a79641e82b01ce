"""Where signatures get computed: in this process, or on a cluster."""

from collections.abc import Iterable, Iterator
from typing import Protocol

from rwt.graph import Graph
from rwt.options import WalkOptions
from rwt.signatures import Signature
from rwt.walk import plan

Progress = plan.Progress


class Backend(Protocol):
    """Every backend gives the same signature, bit for bit."""

    def signature(
        self, graph: Graph, options: WalkOptions, progress: Progress | None = None
    ) -> Signature:
        """One graph's signature."""

    def signatures(self, graphs: Iterable[Graph], options: WalkOptions) -> Iterator[Signature]:
        """The graphs' signatures, in order. Only a bounded number of graphs is held at once."""
