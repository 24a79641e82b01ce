"""A graph's signature, and its JSON form."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from rwt.errors import InputError
from rwt.files import SIGNATURE, StrPath, atomic_write, expanded
from rwt.methods import METHODS
from rwt.options import Method, WalkOptions

FORMAT = "rwt-signature"
FORMAT_VERSION = 1
MAX_FILE_BYTES = 4 << 20  # the longest signature, indented, takes an eighth of this
TABLES = "rates", "spread", "sinks", "walker_degree", "crowding"

Curves = NDArray[np.float64]
_Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]
_Shares = list[list[Annotated[float, Meta(ge=0, le=1)]]]


class SignatureRecord(msgspec.Struct, kw_only=True):
    """A signature as a file, `--json` and the queue give it."""

    format: Literal["rwt-signature"]
    format_version: int
    method: Method
    method_version: int
    options: WalkOptions
    runs: _Count
    thresholds: list[Annotated[float, Meta(ge=0)]]
    nodes: _Count
    edges: _Count
    rates: _Shares
    spread: _Shares
    sinks: _Shares
    walker_degree: list[list[Annotated[float, Meta(ge=0, le=2**31)]]]
    crowding: _Shares


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Signature:
    """How fast a graph's walkers die. The arrays are curves x iterations."""

    rates: Curves
    """Deaths in an iteration over the walkers alive at its start, averaged over the runs."""
    spread: Curves
    """The standard error of each rate."""
    sinks: Curves
    """The share of connected nodes that are sinks as each iteration begins."""
    walker_degree: Curves
    """The mean degree of the nodes that an iteration's survivors stand on; 0 without any."""
    crowding: Curves
    """The chance that two draws from those survivors share a node; 0 without any."""
    thresholds: NDArray[np.float64]
    runs: int
    """Runs that were made; 0 if nothing was sampled."""
    n_nodes: int
    n_edges: int
    options: WalkOptions

    @property
    def method(self) -> Method:
        return self.options.method

    def to_dict(self) -> dict[str, Any]:
        """The JSON form."""
        record = SignatureRecord(
            format="rwt-signature",
            format_version=FORMAT_VERSION,
            method=self.method,
            method_version=METHODS[self.method].version,
            options=self.options,
            runs=self.runs,
            thresholds=self.thresholds.tolist(),
            nodes=self.n_nodes,
            edges=self.n_edges,
            **{table: getattr(self, table).tolist() for table in TABLES},
        )
        return dict(msgspec.to_builtins(record))

    @classmethod
    def from_dict(cls, data: Any, name: str = "The signature") -> "Signature":
        """Check the JSON form and read it. `name` is what an error calls it."""
        if not isinstance(data, Mapping) or data.get("format") != FORMAT:
            raise InputError(f"{name} is not an rwt signature.")
        require_version(name, "format version", data.get("format_version"), FORMAT_VERSION)
        try:
            record = msgspec.convert(data, SignatureRecord)
        except msgspec.ValidationError as error:
            raise InputError(f"{name} is damaged: {error}.") from None
        facts = METHODS[record.method]
        require_version(name, f"{record.method} version", record.method_version, facts.version)
        shape = [record.options.iterations] * facts.curves
        tables = {table: getattr(record, table) for table in TABLES}
        if (
            record.method != record.options.method
            or len(record.thresholds) != facts.curves
            or any([len(curve) for curve in table] != shape for table in tables.values())
        ):
            raise InputError(f"{name} is damaged: its curves don't fit its options.")
        return cls(
            **{table: np.array(rows) for table, rows in tables.items()},
            thresholds=np.array(record.thresholds),
            runs=record.runs,
            n_nodes=record.nodes,
            n_edges=record.edges,
            options=record.options,
        )

    def save(self, path: StrPath) -> None:
        """Write the JSON form, atomically."""
        with atomic_write(path, SIGNATURE) as file:
            file.write(msgspec.json.format(msgspec.json.encode(self.to_dict())) + b"\n")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Signature) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        return (
            f"Signature(method={self.method!r}, n_nodes={self.n_nodes}, "
            f"n_edges={self.n_edges}, iterations={self.options.iterations}, runs={self.runs})"
        )

    def _repr_html_(self) -> str:
        from rwt.display import signature_html

        return signature_html(self)


def require_version(name: str, what: str, found: object, known: int) -> None:
    """Refuse something stored that this release can't vouch for."""
    if found != known:
        raise InputError(
            f"{name} has {what} {found!r}, but this release of rwt knows only {known}."
        )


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
