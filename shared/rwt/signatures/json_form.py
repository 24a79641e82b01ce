"""A signature as a file, `--json` and the queue give it. Version 1 is this without `flow`."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta

from rwt.errors import InputError
from rwt.options import MethodName, WalkOptions
from rwt.walk import record
from rwt.walk.methods import METHODS

FORMAT = "rwt-signature"
FORMAT_VERSION = 2

_Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]
_Size = Annotated[float, Meta(ge=0, le=2**53)]
_Shares = list[list[Annotated[float, Meta(ge=0, le=1)]]]
_Heading = list[Annotated[float, Meta(ge=-4, le=4)]]


class CurvesRecord(msgspec.Struct, kw_only=True):
    """The curves of one walk. Only method flow has the last three."""

    thresholds: list[_Size]
    rates: _Shares
    spread: _Shares
    sinks: _Shares
    walker_degree: list[list[_Size]]
    crowding: _Shares
    cohesion: _Heading | None = None
    lean: _Heading | None = None
    heading_spread: list[list[_Size]] | None = None


class SignatureRecord(CurvesRecord, kw_only=True):
    """A signature: the curves of the plain graph, and any further layers."""

    format: Literal["rwt-signature"]
    format_version: int
    method: MethodName
    method_version: int
    options: WalkOptions
    runs: _Count
    nodes: _Count
    edges: _Count
    weights: CurvesRecord | None = None
    direction: tuple[CurvesRecord, CurvesRecord] | None = None
    labels: list[list[Annotated[int, Meta(ge=0, le=2**31)]]] | None = None
    ignored: list[Literal["weights", "direction", "labels"]] = []


def to_json_form(options: WalkOptions, data: bytes) -> dict[str, Any]:
    method = METHODS[options.method]
    layout = method.layout(options)
    plain, (layers, ignored) = np.frombuffer(data, layout.plain, 1)[0], layout.split(data)

    def curves(values: Any) -> dict[str, Any]:
        return {name: values[name].tolist() for name in layout.curves.names or ()}

    form = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "method": options.method,
        "method_version": method.version,
        "options": msgspec.to_builtins(options),
        "runs": int(plain["runs"]),
        "nodes": int(plain["n_nodes"]),
        "edges": int(plain["n_edges"]),
    } | curves(plain)
    writers: dict[str, Any] = {"weights": curves, "direction": lambda both: list(map(curves, both))}
    for name, layer in layers.items():
        values = np.frombuffer(layer, layout.layers[name])[0]
        form[name] = writers[name](values) if name in writers else values["counts"].tolist()
    return form | ({"ignored": list(ignored)} if ignored else {})


def from_json_form(form: Any, name: str) -> tuple[WalkOptions, bytes]:
    """Check it, and give its options and its record. `name` is what an error calls it."""
    if not isinstance(form, Mapping) or form.get("format") != FORMAT:
        raise InputError(f"{name} is not an rwt signature.")
    require_version(name, "format version", form.get("format_version"), FORMAT_VERSION)
    try:
        found = msgspec.convert(form, SignatureRecord)
    except msgspec.ValidationError as error:
        raise InputError(f"{name} is damaged: {error}.") from None
    method = METHODS[found.method]
    require_version(name, f"{found.method} version", found.method_version, method.version)
    layout = method.layout(found.options)

    def packed(kind: Any, *parts: Mapping[str, Any]) -> bytes:
        arrays = [
            (np.array(p[field], kind[field].base), kind[field])
            for p in parts
            for field in kind.names
        ]
        if any(array.shape != wanted.shape for array, wanted in arrays):
            raise ValueError
        return b"".join(array.tobytes() for array, _ in arrays)

    def curves(*parts: CurvesRecord) -> bytes:
        return packed(layout.curves, *map(msgspec.structs.asdict, parts))

    try:
        layers = {"weights": curves(found.weights)} if found.weights else {}
        if found.direction:
            layers["direction"] = curves(*found.direction)
        if found.labels:
            layers["labels"] = packed(layout.layers["labels"], {"counts": found.labels})
        data = record.join(
            (found.nodes, found.edges, found.runs), curves(found), layers, found.ignored
        )
        if found.method != found.options.method or not layers.keys() <= layout.layers.keys():
            raise ValueError
    except (ValueError, KeyError):
        raise InputError(f"{name} is damaged: its curves don't fit its options.") from None
    return found.options, data


def require_version(name: str, what: str, found: object, newest: int) -> None:
    """Refuse something stored that this release can't vouch for."""
    if found not in range(1, newest + 1):
        known = "only 1" if newest == 1 else f"1 to {newest}"
        raise InputError(f"{name} has {what} {found!r}, but this release of rwt knows {known}.")
