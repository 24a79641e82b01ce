"""Computing the signatures that a collection lacks."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import msgspec

from rwt import sources as rwt_sources
from rwt.analysis.collections.fingerprints import content_fingerprint, file_fingerprint
from rwt.analysis.collections.origins import Namer
from rwt.analysis.collections.results import first_few
from rwt.api import choose_backend, warn_of_ignored
from rwt.backend import Backend
from rwt.errors import InputError, MismatchError
from rwt.files import StrPath
from rwt.graph import Graph
from rwt.native.threads import thread_limit
from rwt.options import ReadOptions, WalkOptions, label_file
from rwt.readers.report import each_note_once
from rwt.signatures import Signature
from rwt.sources.listing import NamedSources
from rwt.sources.records import Identity, NamedSource, Table, file_of, require_same_options
from rwt.sources.storage import update_collection

CHECKPOINT_SECONDS = 1.0

BuildProgress = Callable[[int, int | None], None]
"""Called with the graphs done and the graphs in all, if that is known."""
Tag = TypeVar("Tag")
_Fresh = tuple[tuple[str, Identity], Graph | Signature]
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


def walk_in_order(
    items: Iterable[tuple[Tag, Graph | Signature]],
    options: WalkOptions,
    backend: Backend | None,
    threads: int | None,
    keep: Callable[[tuple[Tag, Signature]], None],
) -> None:
    """Call `keep` with each item's tag and signature, in order. Signatures pass as they are."""
    waiting: deque[tuple[Tag, Signature | None]] = deque()

    def graphs_to_walk() -> Iterator[Graph]:
        for tag, item in items:
            waiting.append((tag, None if isinstance(item, Graph) else item))
            if isinstance(item, Graph):
                yield item

    def keep_stored() -> None:
        while waiting and (stored := waiting[0][1]) is not None:
            keep((waiting.popleft()[0], stored))

    warned = bool(options.flow_version)  # method flow ignores no layer
    with thread_limit(getattr(backend, "threads", threads)), each_note_once():
        for signature in choose_backend(backend, threads).signatures(graphs_to_walk(), options):
            warned = warned or warn_of_ignored(signature)
            keep_stored()
            keep((waiting.popleft()[0], signature))
        keep_stored()


class Build:
    """Takes graphs into a table and any file of it, where results go about once a second."""

    def __init__(self, table: Table, path: StrPath | None, progress: BuildProgress | None) -> None:
        self.report = BuildReport()
        self._table, self._path, self._progress = table, path, progress
        self._namer, self._unread_files = Namer(table.identities), set[str]()
        self._unsaved, self._saved_at = dict[str, bytes | None](), time.monotonic()

    def add(
        self, sources: NamedSources, read: ReadOptions, backend: Backend | None, threads: int | None
    ) -> None:
        """Walk the graphs that are new, changed, or held in an older version of the method."""
        self._sources, self._done = sources, 0
        try:
            walk_in_order(self._fresh(read), self._table.options, backend, threads, self._keep)
        finally:  # so Ctrl-C loses nothing that was finished
            self._save()

    def finish(self, prune: bool = False) -> BuildReport:
        """Report or drop the graphs whose files are gone, and check that no old version is left."""
        if self._namer.met_origins or prune:
            self.report.missing = self._namer.missing(self._unread_files)
        missing, table = self.report.missing, self._table
        if prune and missing and len(missing) == len(table.identities):
            raise InputError(
                "Nothing was pruned, since the files of all the graphs are gone. If they or the "
                "collection have moved, index them in their new place."
            )
        self._save(gone=missing if prune else [])
        old = [name for name, held in table.signatures.items() if held.options != table.options]
        if old:
            raise InputError(
                f"Nothing was upgraded, since these graphs can't be walked anew: {first_few(old)}. "
                "If their files have moved, give the new place too; if they are gone, --prune. "
                "Graphs that came from no file need a new collection."
            )
        if missing and not prune:
            message = "Kept the signatures of graphs whose files are gone (--prune drops them): %s"
            _log.warning(message, first_few(missing))
        return self.report

    def _keep(self, walked: tuple[tuple[str, Identity], Signature]) -> None:
        (name, identity), signature = walked
        table, held = self._table, self._table.identities.get(name)
        table.identities[name], table.signatures[name] = identity, signature
        self._unsaved[name] = held.fingerprint if held else None
        self._advance()
        if time.monotonic() - self._saved_at >= CHECKPOINT_SECONDS:
            self._save()

    def _save(self, gone: Sequence[str] = ()) -> None:
        unsaved, self._unsaved, self._saved_at = self._unsaved, {}, time.monotonic()
        if self._path is not None and (unsaved or gone):
            update_collection(self._path, self._table, unsaved, gone)
        for name in gone:
            del self._table.identities[name], self._table.signatures[name]

    def _advance(self) -> None:
        self._done += 1
        if self._progress:
            self._progress(self._done, self._sources.total)

    def _fresh(self, read: ReadOptions) -> Iterator[_Fresh]:
        given = {name: it for name, it in msgspec.to_builtins(read).items() if it is not None}
        if labels := label_file(read.labels):  # a later build may start in another folder
            given["labels"] = ":".join(filter(None, labels))
        for source in self._sources:
            try:
                if fresh := self._if_fresh(source, given):
                    yield fresh
                    continue
            except (InputError, MismatchError) as error:
                if self._sources.total == 1 and not self._table.identities:
                    raise  # there is nothing to go on with
                self.report.failed[source.name] = str(error)
                self._unread_files.add(file_of(source.origin))
                _log.warning("Left out %s: %s", source.name, error)
            self._advance()

    def _if_fresh(self, source: NamedSource, given: dict[str, object]) -> _Fresh | None:
        """None if the table already has the graph just so."""
        table, known, content = self._table, source.known, None
        options = given or self._namer.read_options(source.origin, source.name)
        read = msgspec.json.encode(options, order="sorted").decode() if options else "{}"
        read = known.read_options if known else read
        fingerprint = known.fingerprint if known else file_fingerprint(source.item, read)
        if fingerprint is None:
            content = source.load(**options)
            fingerprint = content_fingerprint(content, table.options)
        if (name := self._namer.name(source, fingerprint)) is None:
            return None
        held, stored = table.identities.get(name), table.signatures.get(name)
        is_current = stored is not None and stored.options == table.options
        same = held if held and is_current and held.fingerprint == fingerprint else None
        activity = (known.activity if known else b"") or (same.activity if same else b"")
        if content is None and not (same and activity):
            content = source.load(**options)
        if isinstance(content, Graph):
            activity = rwt_sources.sketching.activity_of(content)
        named = name, Identity(source.origin, fingerprint, read, activity)
        if same:  # if the graph has moved, or only its ids are new, it needs no walk
            self.report.unchanged += 1
            is_kept = (same.origin, same.activity) == (source.origin, activity)
            return None if is_kept else (named, table.signatures[name])
        assert content is not None
        if isinstance(content, Signature):
            require_same_options(content.options, table.options, "This signature")
        self.report.added += held is None
        self.report.changed += held is not None
        if held is None and name != source.name and not source.numbered:
            _log.info("Another graph is named %s, so this one is %s.", source.name, name)
        return named, content
