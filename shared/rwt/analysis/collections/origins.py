"""What a collection knows of its graphs' origins, and how that names and reads further graphs."""

import logging
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import TypeVar

import msgspec

from rwt.errors import InputError
from rwt.options import LAYER_OPTIONS, ReadOptions
from rwt.sources.paths import as_text
from rwt.sources.records import MEMBER, Identity, NamedSource, file_of
from rwt.sources.storage import is_collection_file

Query = TypeVar("Query")
_MAY_LACK = (), ("labels",), ("weights",), ("weights", "labels")
_log = logging.getLogger("rwt")


class Origins:
    """Where a collection's graphs were read, and with what options. An origin is a full path."""

    def __init__(self, held: dict[str, Identity]) -> None:
        self._held = dict(held)
        self._names = {each.origin: name for name, each in held.items() if each.origin}
        self._all_options = {each.read_options for each in held.values()}
        self._options_by_kind = {
            _kind(origin): held[name].read_options
            for origin, name in (self._names.items() if self._all_options != {"{}"} else ())
        }

    def read_options(self, origin: str, name: str = "") -> dict[str, object]:
        """The options that last read this file, or else a file with its folder and suffix."""
        if not (origin and self._options_by_kind):
            return {}
        held = self._held.get(self._names.get(origin, name))
        if held and held.origin and (held.origin == origin or self._may_have_moved(held)):
            return dict(msgspec.json.decode(held.read_options))
        return dict(msgspec.json.decode(self._options_by_kind.get(_kind(origin), "{}")))

    def read_query(
        self, load: Callable[..., Query], read: ReadOptions, origin: str, is_stream: bool = False
    ) -> Query:
        """Call `load` with the given options, and with the collection's where none is given.

        A query may lack the collection's weights or labels, and is then loaded again without.
        """
        given = {name: it for name, it in msgspec.structs.asdict(read).items() if it is not None}
        inherited, errors = self._layer_options(), list[InputError]()
        if given.keys() <= LAYER_OPTIONS.keys():
            inherited |= self.read_options(origin)
        optional = {name for name, value in inherited.items() if value is not False} - given.keys()
        for lacking in filter(optional.issuperset, [()] if is_stream else _MAY_LACK):
            kept = {name: value for name, value in inherited.items() if name not in lacking}
            try:
                graph = load(**kept | given)
            except InputError as error:
                errors.append(error)
                continue
            if lost := " and ".join(name for name in lacking if getattr(graph, name) is None):
                _log.warning("The collection's %s are left out. %s", lost, errors[0])
            return graph
        raise errors[-1]

    def _layer_options(self) -> dict[str, object]:
        """The options for weights, direction and labels that no two graphs gave differently."""
        found: dict[str, object] = {}
        for options in map(msgspec.json.decode, self._all_options):
            for name in LAYER_OPTIONS.keys() & options.keys():
                if found.setdefault(name, options[name]) != options[name]:
                    found[name] = None
        return {name: value for name, value in found.items() if value is not None}

    def _may_have_moved(self, held: Identity) -> bool:
        """Whether a file elsewhere can be this graph's own, and not just a copy."""
        file = file_of(held.origin)
        return not os.path.lexists(file) or (file != held.origin and is_collection_file(file))


class Namer(Origins):
    """Names the graphs of one build. Only the same file, or a name chosen outright, replaces."""

    def __init__(self, held: dict[str, Identity]) -> None:
        super().__init__(held)
        self.met_origins: set[str] = set()
        self._given: set[str] = set()
        self._numbers = count(len(held))
        self._twins: dict[bytes, list[str]] = defaultdict(list)
        for name, identity in reversed(held.items()):
            if not identity.origin:
                self._twins[identity.fingerprint].append(name)

    def name(self, source: NamedSource, fingerprint: bytes) -> str | None:
        """None for a file that this build has met before."""
        if source.origin in self.met_origins:
            return None
        if source.origin:
            self.met_origins.add(source.origin)
            name = self._names.get(source.origin)
            if name is None or name in self._given:
                name = next(n for n in _longer_names(source) if self._fits(n, fingerprint, source))
        elif source.numbered:
            name, twins = source.name, self._twins.get(fingerprint)
            name = twins.pop() if twins else name
            while not self._fits(name, fingerprint, source):
                name = twins.pop() if twins else str(next(self._numbers))
        elif (name := source.name) in self._given:
            raise InputError(f"Two graphs have the name {name!r}.")
        self._given.add(name)
        return name

    def missing(self, unread_files: set[str]) -> list[str]:
        """The held graphs that are gone from their origins, and didn't turn up elsewhere."""
        unmet = {
            name: file_of(held.origin)
            for name, held in self._held.items()
            if held.origin and held.origin not in self.met_origins and name not in self._given
        }
        # A file that was read to its end no longer has the graph. One that failed may have it.
        read, files = set(map(file_of, self.met_origins)), set(unmet.values()) - unread_files
        gone = {file for file in files if file in read or not os.path.lexists(file)}
        return [name for name, file in unmet.items() if file in gone]

    def _fits(self, name: str, fingerprint: bytes, source: NamedSource) -> bool:
        """Whether the name is free, or belongs to this very graph and not to a copy of its file."""
        held = self._held.get(name)
        if name in self._given or held is None:
            return name not in self._given
        is_file = bool(source.origin) and not source.known
        return held.fingerprint == fingerprint and (not is_file or self._may_have_moved(held))


def _kind(origin: str) -> tuple[Path, str]:
    path = Path(file_of(origin))
    return path.parent, path.suffix


def _longer_names(source: NamedSource) -> Iterator[str]:
    """1.csv, then b/1.csv, then data/b/1.csv."""
    yield source.name
    parts = as_text(source.origin.replace(MEMBER, "/")).split("/")
    for length in range(source.name.count("/") + 2, len(parts) + 1):
        yield "/".join(parts[-length:])
    yield from (f"{source.name} ({copy})" for copy in count(2))
