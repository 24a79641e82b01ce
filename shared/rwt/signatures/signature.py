"""A graph's signature, and its file."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

import msgspec
import numpy as np

from rwt.display import folded, html_table, sketch
from rwt.errors import InputError
from rwt.files import SIGNATURE, StrPath, atomic_write, expanded
from rwt.options import MethodName, WalkOptions
from rwt.score import Floats
from rwt.signatures.json_form import FORMAT, from_json_form, to_json_form
from rwt.walk.methods import METHODS
from rwt.walk.record import Layout, join

MAX_FILE_BYTES = 16 << 20  # the longest signature, indented, takes an eighth of this
WALKS = PLAIN, BY_WEIGHT, ALONG, AGAINST = "plain", "by weight", "along arcs", "against arcs"
Value = TypeVar("Value")


class _Field(Generic[Value]):
    """An attribute that is read from the record. It is None if the method has no such field."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, signature: "Signature", owner: type) -> Value:
        if signature is None:
            return self
        plain = signature.plain
        value: Any = plain[self._name] if self._name in plain.dtype.fields else None
        if value is not None:
            value = value.copy() if value.ndim else int(value)
        return cast(Value, value)


@dataclass(frozen=True, repr=False, slots=True)
class Signature:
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
    """The standard errors of cohesion, of lean, and of lean's rise from the iteration before."""
    thresholds = _Field[Floats]()
    runs = _Field[int]()
    """Runs that were made; 0 for method expected."""
    n_nodes = _Field[int]()
    n_edges = _Field[int]()

    @property
    def method(self) -> MethodName:
        return self.options.method

    @property
    def layout(self) -> Layout:
        return METHODS[self.options.method].layout(self.options)

    @property
    def plain(self) -> Any:
        """The fields above, as a NumPy record."""
        return np.frombuffer(self.record, self.layout.plain, 1)[0]

    @property
    def layers(self) -> dict[str, Any]:
        """A NumPy record for each of weights, direction and labels that was walked.

        `weights` has the curves above, `direction` has them twice, along the arcs and against
        them, and `labels` has `counts`.
        """
        layout = self.layout
        found = layout.split(self.record)[0].items()
        return {name: np.frombuffer(data, layout.layers[name])[0] for name, data in found}

    @property
    def ignored(self) -> tuple[str, ...]:
        """The layers that the graph had and the method left out."""
        return self.layout.split(self.record)[1]

    def without(self, *layers: str) -> "Signature":
        """What the graph would have given without these layers."""
        layout = self.layout
        further, ignored = layout.split(self.record)
        kept = {name: data for name, data in further.items() if name not in layers}
        counts, curves = (
            (self.n_nodes, self.n_edges, self.runs),
            self.record[: layout.plain.itemsize],
        )
        curves = curves[-layout.curves.itemsize :]
        return Signature(self.options, join(counts, curves, kept, ignored))

    def to_dict(self) -> dict[str, Any]:
        """The JSON form."""
        return to_json_form(self.options, self.record)

    @classmethod
    def from_dict(cls, data: Any, name: str = "The signature") -> "Signature":
        """Check the JSON form and read it. `name` is what an error calls it."""
        return cls(*from_json_form(data, name))

    def save(self, path: StrPath) -> None:
        """Write the JSON form, atomically."""
        with atomic_write(path, SIGNATURE) as file:
            file.write(msgspec.json.format(msgspec.json.encode(self.to_dict())) + b"\n")

    def walks(self) -> dict[str, Any]:
        """The record of the plain walk, and of each further one, by what people call it."""
        layers, found = self.layers, {PLAIN: self.plain}
        if "weights" in layers:
            found[BY_WEIGHT] = layers["weights"]
        if "direction" in layers:
            found[ALONG], found[AGAINST] = layers["direction"]
        return found

    def curves(self, walk: str = PLAIN) -> list[tuple[str, Floats, Floats]]:
        """The curves that people are shown, each with a title and its standard errors."""
        found = self.walks()[walk]
        titles = [f"threshold {threshold:.4g}" for threshold in found["thresholds"]]
        shown = list(zip(titles, found["rates"], found["spread"], strict=True))
        if self.cohesion is not None:
            for name, spread in zip(("cohesion", "lean"), found["heading_spread"], strict=False):
                shown.append((name, found[name], spread))
        return shown

    def table(self, walk: str = PLAIN) -> tuple[list[str], Iterable[Sequence[Any]]]:
        """A header, and a row for each iteration."""
        curves = self.curves(walk)
        columns = [
            [
                f"{value:{' ' * int(values.min() < 0)}.4f}"
                + f" +/- {error:.4f}" * bool(errors.any())
                for value, error in zip(values, errors, strict=True)
            ]
            for _, values, errors in curves
        ]
        rows = zip(range(1, self.options.iterations + 1), *columns, strict=True)
        return ["iteration", *(title for title, _, _ in curves)], rows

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
        """The curves, drawn and listed."""
        layers = "".join(f", {name}" for name in self.layers)
        caption = (
            f"Method {self.method}: {self.n_nodes:,} nodes, {self.n_edges:,} edges, "
            f"{self.runs:,} runs{layers}"
        )
        parts = []
        for walk in self.walks():
            drawn = sketch([(title, values) for title, values, _ in self.curves(walk)])
            if walk == PLAIN:
                parts.append(drawn + html_table(*self.table(), caption))
            else:
                parts.append(folded(walk.capitalize(), drawn, html_table(*self.table(walk))))
        if "labels" in self.layers:
            rows = [
                (number, np.count_nonzero(counts), counts.max())
                for number, counts in enumerate(self.layers["labels"]["counts"])
            ]
            header = "round", "buckets in use", "nodes in the fullest"
            parts.append(html_table(header, rows[: 1 + self.options.iterations], "Labels"))
        return f"<div>{''.join(parts)}</div>"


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


def is_signature_file(source: object) -> bool:
    """Whether `source` names a saved signature, whatever its suffix, and not a graph."""
    if not isinstance(source, str | os.PathLike):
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
