"""Where signatures get computed: in this process, or on a cluster."""

from collections.abc import Iterable, Iterator
from typing import Protocol, TypeGuard, runtime_checkable

from rwt.graph import Graph
from rwt.options import ReadOptions, WalkOptions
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


@runtime_checkable
class UriBackend(Protocol):
    """A backend that reads a URI itself, so that the graph never comes to this process."""

    def signature_at(
        self, uri: str, read: ReadOptions, options: WalkOptions, progress: Progress | None = None
    ) -> Signature: ...


def is_uri(source: object) -> TypeGuard[str]:
    return isinstance(source, str) and "://" in source
