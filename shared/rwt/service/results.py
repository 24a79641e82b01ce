"""A job's result: as bytes in Redis, as JSON for its sender, and as Python objects."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import msgspec

from rwt.analysis.collections.results import Matches
from rwt.graph import Graph
from rwt.options import WalkOptions
from rwt.service.descriptions import first_few
from rwt.service.messages import BATCH, SEARCH, SIGNATURE, TASKS, SearchResult
from rwt.service.records import Json
from rwt.signatures import Signature
from rwt.walk import record


class Entry(NamedTuple):
    """One graph of a batch: its signature, or why it has none."""

    name: str
    signature: Signature | None
    error: str | None


class PackedBatch(msgspec.Struct):
    """A batch's result between our own processes, since JSON numbers are far slower."""

    options: WalkOptions
    graphs: list[tuple[str, bytes | None, str | None]]
    """Each graph's name, and its signature's record or its error."""

    def entries(self) -> list[Entry]:
        return [
            Entry(name, Signature(self.options, packed) if packed else None, error)
            for name, packed, error in self.graphs
        ]

    def outcome(self) -> Json:
        """Fields for the job's status."""
        errors = [f"{name}: {error}" for name, _, error in self.graphs if error]
        text = f"{len(self.graphs):,} graphs"
        if errors:
            text = f"{len(errors):,} of {text} failed:\n" + first_few(errors, 20, "\n")
        return {"outcome": text, "graphs": len(self.graphs), "graphs_failed": len(errors)}


def pack_signatures(records: Iterable[bytes]) -> bytes:
    return msgspec.msgpack.encode(list(records))


def signature_bytes(options: WalkOptions, graph: object) -> int:
    """The most that the packed signature of this graph takes. Nothing but a `Graph` has layers."""
    layout, size = record.layout_of(options), 64  # for the tags and sizes of its parts
    if isinstance(graph, Graph) and (layers := set(record.layers_of(graph))):
        labels = min(record.MOST_LABELS, max(graph.n_nodes, len(graph.neighbours)))
        for name, kind in layout.parts.items():
            if record.NEEDED_LAYERS[name] <= layers:
                size += kind.itemsize * (
                    record.LABEL_ROUNDS * labels if kind is record.LABEL_ENTRY else 1
                )
    return size + layout.plain.itemsize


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
    if "options" in result:
        return msgspec.convert(result, PackedBatch).entries()
    return [
        Entry(e["name"], e["signature"] and Signature.from_dict(e["signature"]), e["error"])
        for e in result["graphs"]
    ]
