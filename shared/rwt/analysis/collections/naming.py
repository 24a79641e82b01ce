"""Telling a graph that a collection already has from a new one that merely shares its name."""

import hashlib
import json
import os
import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

import msgspec
import numpy as np
from xxhash import xxh3_128

from rwt.analysis.collections.origins import Origins, file_of
from rwt.errors import InputError
from rwt.graph import IN, OUT, Graph, is_constant
from rwt.graph_codec import graph_digest
from rwt.options import WalkOptions, label_file
from rwt.signatures import Signature
from rwt.sources.listing import NamedSource
from rwt.sources.paths import STDIN, as_text
from rwt.sources.records import MEMBER, Identity

_DIGEST_BYTES = 16
_NEGLIGIBLE = 2.0**-100  # the share of the largest weight that stood for a weight of 0
_ROUNDING = 1e-6  # a matrix this near its transpose counted as symmetric


def file_fingerprint(item: object, read_options: str) -> bytes | None:
    """A hash of a plain file's bytes, which is far quicker than reading its graph. Else None."""
    if isinstance(item, Graph) or not isinstance(item, str | os.PathLike) or item == STDIN:
        return None
    try:
        if not os.path.isfile(item):  # noqa: PTH113 - pathlib is slow for tiny files
            return None
        with open(item, "rb", buffering=0) as file:  # noqa: PTH123
            digest = hashlib.file_digest(file, "sha256")
        if labels := label_file(msgspec.json.decode(read_options).get("labels")):
            digest.update(Path(labels[0]).read_bytes())
    except (OSError, ValueError):
        return None  # the reader will say what is wrong
    digest.update(read_options.encode())
    return digest.digest()[:_DIGEST_BYTES]


def content_fingerprint(content: Graph | Signature, options: WalkOptions) -> bytes:
    """A hash of what the method sees. Collections store these, so the hash must never change."""
    if isinstance(content, Signature):
        form = content.to_dict() | {"format_version": 1}
        form = dict.fromkeys([*list(form)[:6], "thresholds"]) | form  # in that version's order
        form.pop("ignored", None)
        return hashlib.sha256(msgspec.json.encode(form)).digest()[:_DIGEST_BYTES]
    if options.flow_version > 1:
        return _quick_digest(content)
    if options.flow_version and (digest := _layered_digest(content)):
        return digest[:_DIGEST_BYTES]
    return graph_digest(Graph(content.offsets, content.neighbours))[:_DIGEST_BYTES]


def _layered_digest(graph: Graph) -> bytes | None:
    """For version 1 of method flow: a hash of the graph as `.rwtg` format 2 lays it out.

    That layout has no layer for equal weights or for mutual arcs. None if no layer is left.
    """
    weights, directions, common_weight = graph.weights, graph.directions, 1.0
    if not graph.n_edges:
        weights = directions = None
    if weights is not None:
        arcs = weights if directions is None else weights[directions & OUT > 0]
        if np.ptp(arcs) and graph.in_weights is not None:
            summed = weights + graph.in_weights
            is_symmetric = abs(weights - graph.in_weights).max() <= _ROUNDING * abs(summed).max()
            arcs = weights = summed / 2 if is_symmetric else summed
        weights = np.where(weights == 0, _NEGLIGIBLE * abs(weights).max(), weights)
        if not np.ptp(arcs):
            weights, common_weight = None, arcs[0] or 1.0
    if directions is not None and (directions == OUT | IN).all():
        directions = None
    codes = graph.labels.codes if graph.labels else None
    present = sum(1 << bit for bit, a in enumerate((weights, directions, codes)) if a is not None)
    if not present:
        return None
    names = json.dumps(graph.labels.names).encode() if graph.labels else b""
    sizes = graph.n_nodes, len(graph.neighbours)
    head = struct.pack("<QQQdQQ", *sizes, present, common_weight, len(names), 0)
    arrays = graph.offsets, weights, graph.neighbours, codes, directions
    data = b"".join([head, *(array.tobytes() for array in arrays if array is not None), names])
    return hashlib.sha256(data + bytes(-len(data) % 8)).digest()


def _quick_digest(graph: Graph) -> bytes:
    digest = xxh3_128(graph.offsets)  # type: ignore[arg-type]
    codes = graph.labels.codes if graph.labels else None
    for place, array in enumerate((graph.neighbours, graph.weights, graph.directions, codes)):
        if array is not None:
            digest.update(bytes([place]))
            digest.update(array[:1].copy() if is_constant(array) else array)  # type: ignore[arg-type]
    if graph.labels:
        digest.update(repr(graph.labels.names).encode())
    return digest.digest()


class Namer:
    """Names the graphs of one build. Only the same file, or a name chosen outright, replaces."""

    def __init__(self, held: Sequence[Identity]) -> None:
        self.held = {identity.name: identity for identity in held}
        self.origins = Origins(held)
        self._by_origin = {identity.origin: identity.name for identity in held}
        self._by_content: dict[bytes, list[str]] = defaultdict(list)
        for identity in reversed(held):
            if not identity.origin:
                self._by_content[identity.fingerprint].append(identity.name)
        self._given: dict[str, str] = {}
        self._numbers = count(len(held))

    def identify(
        self, source: NamedSource, fingerprint: bytes, read_options: str
    ) -> Identity | None:
        """None for a file that this build has met before."""
        if origin := source.origin:
            name = self._by_origin.get(origin)
            if name is not None and self._given.get(name) == origin:
                return None
            if name is None or name in self._given:
                name = next(n for n in _longer_names(source) if self._fits(n, fingerprint, source))
            self._by_origin[origin] = name
        elif source.numbered:
            name = self._number(source, fingerprint)
        elif (name := source.name) in self._given:
            raise InputError(f"Two graphs have the name {name!r}.")
        self._given[name] = origin
        return Identity(name, origin, fingerprint, read_options)

    def missing(self, met: set[str]) -> list[str]:
        """The held graphs that are gone from their origins, and didn't turn up elsewhere."""
        held = (each for each in self.held.values() if each.origin and each.origin not in met)
        unmet = {each.name: file_of(each.origin) for each in held if each.name not in self._given}
        read = set(map(file_of, met))  # a file that was read to its end no longer has the graph
        gone = {file for file in set(unmet.values()) if file in read or not os.path.lexists(file)}
        return [name for name, file in unmet.items() if file in gone]

    def _fits(self, name: str, fingerprint: bytes, source: NamedSource) -> bool:
        """Whether the name is free, or belongs to this very graph and not to a copy of its file."""
        holder = self.held.get(name)
        if name in self._given or holder is None:
            return name not in self._given
        is_file = bool(source.origin) and not source.known
        return holder.fingerprint == fingerprint and (
            not is_file or self.origins.may_have_moved(holder)
        )

    def _number(self, source: NamedSource, fingerprint: bytes) -> str:
        twins = self._by_content.get(fingerprint)
        while twins:
            if (name := twins.pop()) not in self._given:
                return name
        name = source.name
        while not self._fits(name, fingerprint, source):
            name = str(next(self._numbers))
        return name


def _longer_names(source: NamedSource) -> Iterator[str]:
    """1.csv, then b/1.csv, then data/b/1.csv."""
    yield source.name
    parts = as_text(source.origin.replace(MEMBER, "/")).split("/")
    for length in range(source.name.count("/") + 2, len(parts) + 1):
        yield "/".join(parts[-length:])
    yield from (f"{source.name} ({copy})" for copy in count(2))
