"""Computing the signatures that a collection lacks."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import msgspec

from rwt.analysis.naming import Namer, content_fingerprint, file_fingerprint
from rwt.analysis.pace import BuildProgress, Pace
from rwt.analysis.records import Identity, Table, require_same_options, to_records
from rwt.analysis.sources import Source, Sources
from rwt.analysis.storage import update_collection
from rwt.backend import Backend
from rwt.errors import InputError, MismatchError
from rwt.files import StrPath
from rwt.graph import Graph
from rwt.options import ReadOptions, WalkOptions, parse
from rwt.signatures import Signature

CHECKPOINT_SECONDS = 1.0
CHECKPOINT_GRAPHS = 8_192

_log = logging.getLogger("rwt")


@dataclass(slots=True)
class BuildReport:
    """What became of the graphs that a build was given."""

    added: int = 0
    changed: int = 0
    unchanged: int = 0
    failed: dict[str, str] = field(default_factory=dict)
    """The reason, by name."""


def inherit_options(stored: WalkOptions | None, given: dict[str, Any]) -> WalkOptions:
    """The given options; those left out are the stored ones, if the method is the same."""
    inherits = stored is not None and given.get("method", stored.method) == stored.method
    return parse(WalkOptions, msgspec.to_builtins(stored) | given if inherits else given)


class Build:
    """One pass over the sources. Results go to the table and its file about once a second."""

    def __init__(
        self,
        table: Table,
        sources: Sources,
        path: StrPath | None,
        read: ReadOptions,
        progress: BuildProgress | None,
    ) -> None:
        self.table, self.sources, self.path = table, sources, path
        self.options, self.namer = table.options, Namer(table.identities)
        self.read_options = {k: v for k, v in msgspec.to_builtins(read).items() if v is not None}
        self.report = BuildReport()
        self.pace = Pace(sources, progress, table.options.method)
        # In the sources' order: graphs at the backend, and signatures that came ready.
        self._waiting: deque[tuple[Identity, Signature | None]] = deque()

    def run(self, backend: Callable[[], Backend]) -> None:
        batch: list[tuple[Identity, Signature]] = []
        kept_at = time.monotonic()
        try:
            for result in self._results(backend):
                batch.append(result)
                self.pace.advance()
                now = time.monotonic()
                if now - kept_at > CHECKPOINT_SECONDS or len(batch) >= CHECKPOINT_GRAPHS:
                    full, batch, kept_at = batch, [], now
                    self._keep(full)
                    self.pace.foretell(now)
        finally:  # so Ctrl-C loses nothing that was finished
            if batch:
                self._keep(batch)

    def _keep(self, batch: list[tuple[Identity, Signature]]) -> None:
        identities, signatures = zip(*batch, strict=True)
        records = to_records(signatures, self.options)
        if self.path is not None:
            update_collection(self.path, self.table, identities, records)
        self.table.put(identities, records)

    def _results(self, backend: Callable[[], Backend]) -> Iterator[tuple[Identity, Signature]]:
        graphs = self._graphs_to_walk()
        # With nothing to walk, neither Numba nor a cluster is woken.
        if (first := next(graphs, None)) is not None:
            graphs, first = chain([first], graphs), None
            for signature in backend().signatures(graphs, self.options):
                yield from self._ready()
                yield self._waiting.popleft()[0], signature
        yield from self._ready()

    def _ready(self) -> Iterator[tuple[Identity, Signature]]:
        while self._waiting and (signature := self._waiting[0][1]) is not None:
            yield self._waiting.popleft()[0], signature

    def _graphs_to_walk(self) -> Iterator[Graph]:
        for source in self.sources:
            try:
                fresh = self._if_fresh(source)
            except (InputError, MismatchError) as error:
                self.report.failed[source.name] = str(error)
                _log.warning("Left out %s: %s", source.name, error)
                fresh = None
            if fresh is None:
                self.pace.advance()
                continue
            identity, content = fresh
            self._waiting.append((identity, None if isinstance(content, Graph) else content))
            if isinstance(content, Graph):
                yield content

    def _if_fresh(self, source: Source) -> tuple[Identity, Graph | Signature] | None:
        content = None
        fingerprint = file_fingerprint(source.item, self.read_options)
        if fingerprint is None:
            content = source.load(**self.read_options)
            fingerprint = content_fingerprint(content)
        identity = self.namer.identify(source, fingerprint)
        if identity is None:
            return None
        before = self.namer.held.get(identity.name)
        if before is not None and before.fingerprint == fingerprint:
            self.report.unchanged += 1
            if before.origin == identity.origin:
                return None
            return identity, self.table.signature(self.table.positions[identity.name])  # it moved
        if content is None:
            content = source.load(**self.read_options)
        if isinstance(content, Signature):
            require_same_options(content.options, self.options, "This signature")
        self.report.added += before is None
        self.report.changed += before is not None
        if before is None and identity.name != source.name and not source.numbered:
            _log.info("Another graph is named %s, so this one is %s.", source.name, identity.name)
        return identity, content
