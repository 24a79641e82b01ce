"""A job's result: as JSON for its sender and as Python objects."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from rwt.analysis.collections.results import Matches
from rwt.display import Result, Row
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


class Batch(list[Entry], Result):
    """In the order given."""

    header = "graph", "nodes", "edges", "error"

    def rows(self) -> Iterator[Row]:
        for name, found, error in self:
            yield name, found.n_nodes if found else None, found.n_edges if found else None, error

    def to_dict(self) -> Json:
        graphs = [e._asdict() | {"signature": e.signature and e.signature.to_dict()} for e in self]
        return {"graphs": graphs}


class PackedBatch(msgspec.Struct):
    """A batch's result between our own processes, since JSON numbers are far slower."""

    options: WalkOptions
    graphs: list[tuple[str, bytes | None, str | None]]
    """Each graph's name, and its signature's record or its error."""

    def unpacked(self) -> Batch:
        return Batch(
            Entry(name, Signature(self.options, packed) if packed else None, error)
            for name, packed, error in self.graphs
        )

    def outcome(self) -> Json:
        """Fields for the job's status."""
        errors = [f"{name}: {error}" for name, _, error in self.graphs if error]
        text = f"{len(self.graphs):,} graphs"
        if errors:
            text = f"{len(errors):,} of {text} failed:\n" + first_few(errors, 20, "\n")
        return {"outcome": text, "graphs": len(self.graphs), "graphs_failed": len(errors)}


def signature_bytes(options: WalkOptions, graph: object) -> int:
    """The most that the packed signature of this graph takes. Nothing but a `Graph` has layers."""
    layout, size = record.layout_of(options), 64  # for the tags and sizes of its parts
    if isinstance(graph, Graph) and (layers := set(record.layers_of(graph))):
        labels = min(record.MOST_LABELS, max(graph.n_nodes, len(graph.neighbours)))
        for name, kind in layout.parts.items():
            if record.NEEDED_LAYERS[name] <= layers:
                count = record.LABEL_ROUNDS * labels if kind is record.LABEL_ENTRY else 1
                size += count * kind.itemsize
    return size + layout.plain.itemsize


def decode_result(task: str, result: Json) -> object:
    if task == SIGNATURE:
        return Signature.from_dict(result)
    if task == SEARCH:
        return Matches(msgspec.convert(result, SearchResult).matches)
    if task != BATCH:
        return msgspec.convert(result, TASKS[task].result)
    if "options" in result:
        return msgspec.convert(result, PackedBatch).unpacked()
    return Batch(
        Entry(e["name"], e["signature"] and Signature.from_dict(e["signature"]), e["error"])
        for e in result["graphs"]
    )
