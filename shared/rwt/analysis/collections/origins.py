"""Where a collection's graphs were read, and with what options. An origin is a full path."""

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

from rwt.options import LAYER_OPTIONS
from rwt.sources.records import MEMBER, Identity
from rwt.sources.storage import is_collection_file


def file_of(origin: str) -> str:
    return origin.partition(MEMBER)[0]


class Origins:
    def __init__(self, held: Sequence[Identity]) -> None:
        self._all_options = {identity.read_options for identity in held}
        self._held = {identity.name: identity for identity in held if identity.origin}
        self._by_origin = {each.origin: each.read_options for each in self._held.values()}
        self._by_kind: dict[tuple[str, str], str] = {}
        if any(options != "{}" for options in self._by_origin.values()):
            self._by_kind = {_kind(origin): each for origin, each in self._by_origin.items()}
        self._collections: dict[str, bool] = {}

    def may_have_moved(self, held: Identity) -> bool:
        """Whether a file elsewhere can be this graph's own, and not just a copy."""
        file = file_of(held.origin)
        if file != held.origin and file not in self._collections:
            self._collections[file] = is_collection_file(file)
        return not os.path.lexists(file) or (file != held.origin and self._collections[file])

    def read_options(self, origin: str, name: str = "") -> dict[str, object]:
        """The options that last read this file, or else a file with its folder and suffix."""
        if not (origin and self._by_kind):
            return {}
        namesake = self._held.get(name)
        moved = namesake.read_options if namesake and self.may_have_moved(namesake) else None
        found = self._by_origin.get(origin) or moved or self._by_kind.get(_kind(origin), "{}")
        return dict(msgspec.json.decode(found))

    def layer_options(self) -> dict[str, object]:
        """The options for weights, direction and labels that no two graphs gave differently."""
        found: dict[str, object] = {}
        for options in map(msgspec.json.decode, self._all_options):
            for name in LAYER_OPTIONS.keys() & options.keys():
                if found.setdefault(name, options[name]) != options[name]:
                    found[name] = None
        return {name: value for name, value in found.items() if value is not None}


def _kind(origin: str) -> tuple[str, str]:
    path = Path(file_of(origin))
    return str(path.parent), path.suffix
