"""A job's result, between its JSON form and Python objects."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import msgspec

from rwt.analysis.collections.results import Matches
from rwt.options import WalkOptions
from rwt.service.messages import BATCH, SEARCH, SIGNATURE, TASKS, SearchResult
from rwt.service.packs import unpack_signatures
from rwt.service.records import Json
from rwt.signatures import Signature


class Entry(NamedTuple):
    """One graph of a batch: its signature, or why it has none."""

    name: str
    signature: Signature | None
    error: str | None


class PackedBatch(msgspec.Struct):
    """A batch's result between our own processes, since JSON numbers are far slower."""

    options: WalkOptions
    names: list[str]
    errors: dict[int, str]
    positions: list[int]
    signatures: list[bytes]

    def entries(self) -> list[Entry]:
        signatures = unpack_signatures(self.signatures, self.options)
        found = dict(zip(self.positions, signatures, strict=True))
        return [
            Entry(name, found.get(at), self.errors.get(at)) for at, name in enumerate(self.names)
        ]


def batch_to_dict(entries: Iterable[Entry]) -> Json:
    graphs = [e._asdict() | {"signature": e.signature and e.signature.to_dict()} for e in entries]
    return {"graphs": graphs}


def to_json(task: str, result: Any, warnings: Sequence[str]) -> Json:
    """The form that other apps get, from the one that `decode_result` gives."""
    if task == SEARCH:
        form: Json = {"matches": [match.to_dict() for match in result]}
    else:
        form = batch_to_dict(result) if task == BATCH else result.to_dict()
    return form | ({"warnings": warnings} if warnings else {})


def decode_result(task: str, result: Json) -> object:
    if task == SIGNATURE:
        return Signature.from_dict(result)
    if task == SEARCH:
        return Matches(msgspec.convert(result, SearchResult).matches)
    if task != BATCH:
        return msgspec.convert(result, TASKS[task].result)
    if "graphs" in result:
        return [
            Entry(e["name"], e["signature"] and Signature.from_dict(e["signature"]), e["error"])
            for e in result["graphs"]
        ]
    return msgspec.convert(result, PackedBatch, str_keys=True).entries()
