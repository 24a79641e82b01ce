"""Telling a graph that a collection already has from a new one that merely shares its name."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from rwt.analysis.collections.records import Identity
from rwt.analysis.paths import STDIN, as_text
from rwt.analysis.sources import Source
from rwt.errors import InputError
from rwt.graph import Graph
from rwt.signatures import Signature

_DIGEST_BYTES = 16


def file_fingerprint(item: Any, read_options: Mapping[str, Any]) -> bytes | None:
    """Of a plain file's bytes, which is much quicker than reading its graph; else None."""
    if not isinstance(item, str | os.PathLike) or item == STDIN:
        return None
    try:
        if not Path(item).is_file():
            return None
        with Path(item).open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
    except (OSError, ValueError):
        return None  # the reader will say what is wrong
    digest.update(msgspec.json.encode(read_options, order="sorted"))
    return digest.digest()[:_DIGEST_BYTES]


def content_fingerprint(content: Graph | Signature) -> bytes:
    if isinstance(content, Signature):
        digest = hashlib.sha256(msgspec.json.encode(content.to_dict()))
    else:
        digest = hashlib.sha256(content.degrees.data)
        digest.update(content.neighbours.data)
    return digest.digest()[:_DIGEST_BYTES]


class Namer:
    """Names the graphs of one build. Only the same file, or a name chosen outright, replaces."""

    def __init__(self, held: Sequence[Identity]) -> None:
        self.held = {identity.name: identity for identity in held}
        self._by_origin = {identity.origin: identity.name for identity in held}
        self._by_content: dict[bytes, list[str]] = defaultdict(list)
        for identity in reversed(held):
            if not identity.origin:
                self._by_content[identity.fingerprint].append(identity.name)
        self._given: dict[str, bytes] = {}
        self._numbers = count(len(held))

    def identify(self, source: Source, fingerprint: bytes) -> Identity | None:
        """None for a file that this build has met before."""
        origin = b""
        if source.origin:
            origin = hashlib.sha256(os.fsencode(source.origin)).digest()[:_DIGEST_BYTES]
            name = self._by_origin.get(origin)
            if name is not None and self._given.get(name) == origin:
                return None
            if name is None or name in self._given:
                name = next(n for n in _longer_names(source) if self._fits(n, fingerprint))
            self._by_origin[origin] = name
        elif source.numbered:
            name = self._number(source.name, fingerprint)
        elif (name := source.name) in self._given:
            raise InputError(f"Two graphs have the name {name!r}.")
        self._given[name] = origin
        return Identity(name, origin, fingerprint)

    def _fits(self, name: str, fingerprint: bytes) -> bool:
        """Whether the name is free, or belongs to this very graph."""
        holder = self.held.get(name)
        return name not in self._given and (holder is None or holder.fingerprint == fingerprint)

    def _number(self, position: str, fingerprint: bytes) -> str:
        twins = self._by_content.get(fingerprint)
        while twins:
            if (name := twins.pop()) not in self._given:
                return name
        name = position
        while not self._fits(name, fingerprint):
            name = str(next(self._numbers))
        return name


def _longer_names(source: Source) -> Iterator[str]:
    """1.csv, then b/1.csv, then data/b/1.csv."""
    yield source.name
    parts = as_text(source.origin).split("/")
    for length in range(source.name.count("/") + 2, len(parts) + 1):
        yield "/".join(parts[-length:])
    yield from (f"{source.name} ({copy})" for copy in count(2))
