"""Computing the signatures that a collection lacks."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, repeat
from typing import TypeVar

import msgspec

from rwt import sources as rwt_sources
from rwt.analysis.collections.naming import Namer, content_fingerprint, file_fingerprint
from rwt.analysis.collections.origins import file_of
from rwt.analysis.collections.pace import BuildProgress, Pace
from rwt.api import warn_of_ignored
from rwt.backend import Backend
from rwt.errors import InputError, MismatchError
from rwt.files import StrPath
from rwt.graph import Graph
from rwt.options import ReadOptions, WalkOptions, label_file
from rwt.signatures import Signature
from rwt.sources.listing import NamedSource, NamedSources
from rwt.sources.records import Identity, Table, require_same_options
from rwt.sources.storage import remove_graphs, update_collection

CHECKPOINT_SECONDS = 1.0
CHECKPOINT_GRAPHS = 8_192
SMALL_ENTRIES = 2_000  # the activities of graphs up to this size are found together

Tag = TypeVar("Tag")
Fresh = tuple[Identity, Graph | None]
"""A graph's identity, and the graph itself while the identity lacks its activity."""
_log = logging.getLogger("rwt")


@dataclass(slots=True)
class BuildReport:
    """What became of the graphs that a build was given."""

    added: int = 0
    changed: int = 0
    unchanged: int = 0
    failed: dict[str, str] = field(default_factory=dict)
    """The reason, by name."""
    missing: list[str] = field(default_factory=list)
    """Graphs that are gone from where they were read. Their signatures stay, unless pruned."""


def _some(names: list[str]) -> str:
    return ", ".join(names[:3]) + f" and {len(names) - 3:,} more" * (len(names) > 3)


def walk_in_order(
    items: Iterable[tuple[Tag, Graph | Signature]],
    options: WalkOptions,
    backend: Callable[[], Backend],
) -> Iterator[tuple[Tag, Signature]]:
    """Send the graphs through the backend, and let signatures pass in their turn."""
    waiting: deque[tuple[Tag, Signature | None]] = deque()

    def graphs_to_walk() -> Iterator[Graph]:
        for tag, item in items:
            waiting.append((tag, None if isinstance(item, Graph) else item))
            if isinstance(item, Graph):
                yield item

    def ready() -> Iterator[tuple[Tag, Signature]]:
        while waiting and (signature := waiting[0][1]) is not None:
            yield waiting.popleft()[0], signature

    graphs = graphs_to_walk()
    # With nothing to walk, neither Numba nor a cluster is woken.
    if (first := next(graphs, None)) is not None:
        graphs, first = chain(iter([first]), graphs), None
        warned = bool(options.flow_version)  # which ignores nothing
        for signature in backend().signatures(graphs, options):
            warned = warned or warn_of_ignored(signature)
            yield from ready()
            yield waiting.popleft()[0], signature
    yield from ready()


class Build:
    """One pass over the sources. Results go to the table and its file about once a second."""

    def __init__(
        self,
        table: Table,
        sources: NamedSources,
        path: StrPath | None,
        read: ReadOptions,
        progress: BuildProgress | None,
        again: NamedSources | None = None,
    ) -> None:
        """With `again`, even unchanged graphs are walked. Those sources are read as before."""
        self._again, self._anew = again or (), again is not None
        self.table, self.sources, self.path = table, sources, path
        self.options, self.namer = table.options, Namer(table.identities)
        self.read_options = {k: v for k, v in msgspec.to_builtins(read).items() if v is not None}
        if labels := label_file(read.labels):  # a later build may start in another folder
            self.read_options["labels"] = ":".join(filter(None, labels))
        self.report = BuildReport()
        self._met: set[str] = set()
        self._unread: set[str] = set()
        self.pace = Pace(sources, progress)

    def run(self, backend: Callable[[], Backend], prune: bool) -> None:
        batch: list[tuple[Fresh, Signature]] = []
        kept_at = time.monotonic()
        try:
            for result in walk_in_order(self._fresh_graphs(), self.options, backend):
                batch.append(result)
                self.pace.advance()
                now = time.monotonic()
                if now - kept_at > CHECKPOINT_SECONDS or len(batch) >= CHECKPOINT_GRAPHS:
                    full, batch, kept_at = batch, [], now
                    self._keep(full)
                    self.pace.warn_if_long(now)
        finally:  # so Ctrl-C loses nothing that was finished
            if batch:
                self._keep(batch)
        missing = self.namer.missing(self._met) if self._met or prune else []
        # A file that can't be read just now isn't gone.
        missing = [
            name for name in missing if file_of(self.namer.held[name].origin) not in self._unread
        ]
        self.report.missing = missing
        if prune and missing and len(missing) == len(self.table.identities):
            raise InputError(
                "Nothing was pruned, since the files of all the graphs are gone. If they or the "
                "collection have moved, index them in their new place."
            )
        if missing and prune:
            if self.path is not None:
                remove_graphs(self.path, self.options, missing)
            self.table.remove(missing)
        elif missing and not self._anew:
            message = "Kept the signatures of graphs whose files are gone (--prune drops them): %s"
            _log.warning(message, _some(missing))
        version, held = (
            self.options.method_version,
            zip(self.table.positions, self.table.signatures, strict=True),
        )
        if self._anew and (
            old := [name for name, each in held if each.options.method_version != version]
        ):
            raise InputError(
                f"Nothing was upgraded, since these graphs can't be walked anew: {_some(old)}. "
                "If their files have moved, give the new place too; if they are gone, --prune. "
                "Graphs that came from no file need a new collection."
            )

    def _keep(self, batch: list[tuple[Fresh, Signature]]) -> None:
        fresh, signatures = zip(*batch, strict=True)
        small = [graph for _, graph in fresh if graph]
        found = iter(rwt_sources.sketching.activities_of(small) if small else ())
        identities = [
            each._replace(activity=next(found)) if graph else each for each, graph in fresh
        ]
        if self.path is not None:
            update_collection(self.path, self.table, identities, signatures)
        self.table.put(identities, signatures)

    def _fresh_graphs(self) -> Iterator[tuple[Fresh, Graph | Signature]]:
        given = zip(self.sources, repeat(self.read_options))
        for source, options in chain(given, zip(self._again, repeat({}))):
            try:
                fresh = self._if_fresh(source, options)
            except (InputError, MismatchError) as error:
                if self.sources.total == 1 and not self.table.identities:
                    raise  # there is nothing to go on with
                self.report.failed[source.name] = str(error)
                self._unread.add(file_of(source.origin))
                _log.warning("Left out %s: %s", source.name, error)
                fresh = None
            if fresh is None:
                self.pace.advance()
            else:
                yield fresh

    def _if_fresh(
        self, source: NamedSource, given: dict[str, object]
    ) -> tuple[Fresh, Graph | Signature] | None:
        if source.origin:
            self._met.add(source.origin)
        options = given or self.namer.origins.read_options(source.origin, source.name)
        content, read = (
            None,
            msgspec.json.encode(options, order="sorted").decode() if options else "{}",
        )
        fingerprint: bytes | None
        if source.known:
            fingerprint, read = source.known.fingerprint, source.known.read_options
        elif (fingerprint := file_fingerprint(source.item, read)) is None:
            content = source.load(**options)
            fingerprint = content_fingerprint(content, self.options)
        identity = self.namer.identify(source, fingerprint, read)
        if identity is None:
            return None
        before = self.namer.held.get(identity.name)
        unchanged = before is not None and before.fingerprint == fingerprint and not self._anew
        activity = source.known.activity if source.known else b""
        activity = activity or (before.activity if before and unchanged else b"")
        if content is None and not (unchanged and activity):
            content = source.load(**options)
        small = None
        if isinstance(content, Graph):
            small = None if unchanged or len(content.neighbours) > SMALL_ENTRIES else content
            activity = b"" if small else rwt_sources.sketching.activity_of(content)
        identity = identity._replace(activity=activity) if activity else identity
        if before and unchanged:
            self.report.unchanged += 1
            if (before.origin, before.activity) == (identity.origin, activity):
                return None
            # It moved, or only its ids are new, and so needs no walk.
            return (identity, None), self.table.signatures[self.table.positions[identity.name]]
        assert content is not None
        if isinstance(content, Signature):
            require_same_options(content.options, self.options, "This signature")
        self.report.added += before is None
        self.report.changed += before is not None
        if before is None and identity.name != source.name and not source.numbered:
            _log.info("Another graph is named %s, so this one is %s.", source.name, identity.name)
        return (identity, small), content
