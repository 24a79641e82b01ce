"""A job's result, between its JSON form and Python objects."""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from rwt.options import WalkOptions
from rwt.service.messages import COMPARE, SIGNATURE
from rwt.service.packs import unpack_signatures
from rwt.service.records import Json
from rwt.signatures import Comparison, Signature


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
    """The JSON form."""
    return {
        "graphs": [
            {"name": name, "signature": signature and signature.to_dict(), "error": error}
            for name, signature, error in entries
        ]
    }


def decode_result(task: str | None, result: Json) -> Signature | Comparison | list[Entry]:
    if task == SIGNATURE:
        return Signature.from_dict(result)
    if task == COMPARE:
        return msgspec.convert(result, Comparison)
    if "graphs" in result:
        return [
            Entry(e["name"], e["signature"] and Signature.from_dict(e["signature"]), e["error"])
            for e in result["graphs"]
        ]
    return msgspec.convert(result, PackedBatch, str_keys=True).entries()
