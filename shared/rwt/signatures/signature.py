"""A graph's signature, and its file."""

import json
import os
from dataclasses import dataclass
from itertools import count
from typing import Generic, TypeGuard, TypeVar, cast

import msgspec
import numpy as np

from rwt.arrays import Array, Floats
from rwt.display import Result, Row, Table, html_table, sketch
from rwt.errors import InputError
from rwt.files import SIGNATURE, StrPath, atomic_write, expanded
from rwt.options import MethodName, WalkOptions
from rwt.signatures.estimates import estimates_of
from rwt.signatures.json_form import FORMAT, JsonForm, from_json_form, to_json_form
from rwt.walk import record as records
from rwt.walk.record import DIRECTION, LABELLED_ARCS, LABELS, WEIGHTED_ARCS, WEIGHTS

MAX_FILE_BYTES = 16 << 20  # the longest signature, indented, takes an eighth of this
PLAIN = "plain"
WALKS = {
    PLAIN: (PLAIN,),
    WEIGHTS: ("by weight",),
    DIRECTION: ("along arcs", "against arcs"),
    WEIGHTED_ARCS: ("along weighted arcs", "against weighted arcs"),
}
"""What people call the walks of each part of a record."""
Value = TypeVar("Value")


class _Field(Generic[Value]):
    """An attribute that is read from the record. It is None if the method has no such field."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, signature: "Signature", owner: type) -> Value:
        if signature is None:
            return self
        plain = signature.plain
        if self._name not in (plain.dtype.names or ()):
            return cast(Value, None)
        value = plain[self._name]
        return cast(Value, value.copy() if value.ndim else int(value))


@dataclass(frozen=True, repr=False, slots=True)
class Signature(Result):
    """How a graph's walkers die, and how their headings line up.

    The first five arrays are curves x iterations.
    """

    options: WalkOptions
    record: bytes
    """All else, as `rwt.walk.record` lays it out."""

    rates = _Field[Floats]()
    """Deaths in an iteration over the walkers alive at its start, averaged over the runs."""
    spread = _Field[Floats]()
    """The standard error of each rate."""
    sinks = _Field[Floats]()
    """The share of connected nodes that are sinks as each iteration begins."""
    walker_degree = _Field[Floats]()
    """The mean degree of the nodes that an iteration's survivors stand on; 0 without any."""
    crowding = _Field[Floats]()
    """The chance that two draws from those survivors share a node; 0 without any."""
    cohesion = _Field[Floats]()
    """For method flow, in each iteration: how far the headings of a node's neighbours agree."""
    lean = _Field[Floats]()
    """How far they agree with the node's own, from -1 for two sides to 1 for communities."""
    heading_spread = _Field[Floats]()
    """In flow's version 1: the standard errors of cohesion, of lean, and of lean's rise."""
    far = _Field[Floats]()
    """From flow's version 2: cohesion, lean and agreement, once the headings have settled."""
    thresholds = _Field[Floats]()
    runs = _Field[int]()
    """Runs that were made; 0 for method expected."""
    n_nodes = _Field[int]()
    n_edges = _Field[int]()

    @property
    def method(self) -> MethodName:
        return self.options.method

    @property
    def layout(self) -> records.Layout:
        return records.layout_of(self.options)

    @property
    def plain(self) -> Array:
        """The fields above, as a NumPy record."""
        return cast(Array, np.frombuffer(self.record, self.layout.plain, 1)[0])

    @property
    def estimates(self) -> dict[str, float]:
        """Estimates of the plain graph's `clustering`, `modularity` and `max_cut`.

        They are the mean clustering coefficient, the modularity that Louvain's method finds, and
        the largest share of edges between two sides. Only flow has them, from its version 2.
        """
        return estimates_of(self.plain) if self.options.flow_version > 1 else {}

    @property
    def layers(self) -> dict[str, Array]:
        """A NumPy record for each of weights, direction and labels that counts.

        `weights` has the curves above, `direction` has them twice, along the arcs and against
        them, and `labels` has a `key` and a `count` for each hash.
        """
        return {name: found for name, found in self.arrays().items() if name in records.LAYERS}

    @property
    def ignored(self) -> tuple[str, ...]:
        """The layers that the graph had and the method left out."""
        return self.layout.split(self.record)[1]

    def parts(self) -> dict[str, bytes]:
        """The record's further parts, with those that it leaves out for being copies of others."""
        layout = self.layout
        parts, plain = layout.split(self.record)[0], self._curve_bytes()
        weights = parts.get(WEIGHTS)
        if weights is not None:
            parts[WEIGHTS] = weights or plain
        if DIRECTION in parts:
            parts[DIRECTION] = parts[DIRECTION] or 2 * plain
            if weights is not None and WEIGHTED_ARCS in layout.parts:
                parts.setdefault(WEIGHTED_ARCS, 2 * weights or parts[DIRECTION])
            if LABELS in parts and LABELLED_ARCS in layout.parts:
                parts.setdefault(LABELLED_ARCS, parts[LABELS])
        return parts

    def arrays(self) -> dict[str, Array]:
        """The plain record and each of `parts`, in their NumPy types."""
        found, kinds = {PLAIN: self.plain}, self.layout.parts
        for name, data in self.parts().items():
            array = np.frombuffer(data, kinds[name])
            found[name] = array if kinds[name] is records.LABEL_ENTRY else array[0]
        return found

    def without(self, *layers: str) -> "Signature":
        """What the graph would have given without these layers."""
        parts, ignored = self.layout.split(self.record)
        kept = {name: parts[name] for name in parts if not records.NEEDED_LAYERS[name] & {*layers}}
        counts = self.n_nodes, self.n_edges, self.runs
        ignored = tuple(name for name in ignored if name not in layers)
        return Signature(self.options, self.layout.join(counts, self._curve_bytes(), kept, ignored))

    def _curve_bytes(self) -> bytes:
        end = self.layout.plain.itemsize
        return self.record[end - self.layout.curves.itemsize : end]

    def to_dict(self) -> JsonForm:
        """The JSON form."""
        return to_json_form(self.options, self.record)

    @classmethod
    def from_dict(cls, data: object, name: str = "The signature") -> "Signature":
        """Check the JSON form and read it. `name` is what an error calls it."""
        return cls(*from_json_form(data, name))

    def save(self, path: StrPath) -> None:
        """Write the JSON form, atomically."""
        with atomic_write(path, SIGNATURE) as file:
            file.write(msgspec.json.format(msgspec.json.encode(self.to_dict())) + b"\n")

    def walks(self) -> dict[str, Array]:
        """The record of the plain walk, and of each further one that differs from those before."""
        stored, found = self.layout.split(self.record)[0], dict[str, Array]()
        for name, curves in self.arrays().items():
            if name == PLAIN or (name in WALKS and stored.get(name)):
                found.update(zip(WALKS[name], np.atleast_1d(curves), strict=True))
        return found

    def curves(self, walk: str = PLAIN) -> list[tuple[str, Floats, Floats]]:
        """The curves that people are shown, each with a title and any standard errors."""
        found = self.walks()[walk]
        titles = [f"threshold {threshold:.4g}" for threshold in found["thresholds"]]
        shown = list(zip(titles, found["rates"], found["spread"], strict=True))
        for name in ("cohesion", "lean") if self.options.flow_version else ():
            shown.append((name, found[name], np.zeros(self.options.iterations)))
        return shown

    def table(self, walk: str = PLAIN) -> Table:
        """A row for each iteration, under a header that starts with any further walk's name."""
        header, columns = ["iteration" if walk == PLAIN else f"iteration, {walk}"], []
        for title, values, errors in self.curves(walk):
            sign = " " if values.min() < 0 else ""  # keeps the decimal points in line
            form = f"{{:{sign}.4f}}" + (" +/- {:.4f}" if errors.any() else "")
            header.append(title)
            columns.append(map(form.format, values, errors))
        return header, zip(count(1), *columns)

    def tables(self) -> list[Table]:
        """The sizes and the estimates, and then the curves of each walk."""
        facts: list[Row] = [("method", self.method), ("nodes", self.n_nodes)]
        facts += [("edges", self.n_edges), ("runs", self.runs)]
        if self.layers:
            facts.append(("layers", list(self.layers)))
        for name, estimate in self.estimates.items():
            facts.append((name.replace("_", " "), f"about {estimate:.2f}"))
        return [((), facts), *map(self.table, self.walks())]

    def __eq__(self, other: object) -> bool:
        """What a method ignored makes no difference."""
        return isinstance(other, Signature) and self._walked() == other._walked()

    def __hash__(self) -> int:
        return hash(self._walked())

    def _walked(self) -> tuple[WalkOptions, bytes]:
        return self.options, self.record[: len(self.record) - len(self.ignored)]

    def __repr__(self) -> str:
        layers = f", layers={list(self.layers)}" if self.layers else ""
        return (
            f"Signature(method={self.method!r}, n_nodes={self.n_nodes}, n_edges={self.n_edges}, "
            f"iterations={self.options.iterations}, runs={self.runs}{layers})"
        )

    def _repr_html_(self) -> str:
        """The sizes, and a drawing of each walk's curves, whose values a click opens."""
        html = html_table(*self.tables()[0])
        for walk in self.walks():
            html += sketch([(title, values) for title, values, _ in self.curves(walk)])
            html += f"<details><summary>{walk}</summary>{html_table(*self.table(walk))}</details>"
        return f"<div>{html}</div>"


def load_signature(path: StrPath) -> Signature:
    """Read what `Signature.save` or `rwt signature` wrote."""
    try:
        # From bytes, json also reads the UTF-16 that PowerShell's `>` writes.
        data = json.loads(_head(path, MAX_FILE_BYTES))
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a whole rwt signature: {error}.") from None
    return Signature.from_dict(data, str(path))


def is_signature_file(source: object) -> TypeGuard[StrPath]:
    """Whether `source` names a saved signature, whatever its suffix, and not a graph."""
    if not isinstance(source, (str, os.PathLike)):
        return False
    try:
        # A pipe is left alone: a look would consume it.
        head = _head(source, 4096) if expanded(source).is_file() else b""
    except (OSError, ValueError):
        return False
    return f'"{FORMAT}"'.encode() in head.replace(b"\0", b"")


def _head(path: StrPath, size: int) -> bytes:
    with expanded(path).open("rb") as file:
        return file.read(size)
