"""A signature as a file, `--json` and the queue give it. Each version only adds to the last."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, cast

import msgspec
import numpy as np
from msgspec import Meta
from msgspec.structs import asdict, replace

from rwt.arrays import Array
from rwt.errors import InputError
from rwt.options import NEWEST_VERSIONS, MethodName, WalkOptions
from rwt.signatures.estimates import estimates_of
from rwt.walk import record
from rwt.walk.record import AS_PLAIN, LABEL_ENTRY, LABEL_ROUNDS, LABELS, NEEDED_LAYERS, layout_of

FORMAT = "rwt-signature"
FORMAT_VERSION = 3

_Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]
_Size = Annotated[float, Meta(ge=0, le=2**53)]
_Shares = list[list[Annotated[float, Meta(ge=0, le=1)]]]
_Heading = list[Annotated[float, Meta(ge=-4, le=4)]]
_Labels = list[list[_Size]]
JsonForm = dict[str, Any]


class CurvesRecord(msgspec.Struct, kw_only=True):
    """The curves of one walk. Only method flow has those after `crowding`."""

    thresholds: list[_Size]
    rates: _Shares
    spread: _Shares
    sinks: _Shares
    walker_degree: list[list[_Size]]
    crowding: _Shares
    cohesion: _Heading | None = None
    lean: _Heading | None = None
    heading_spread: list[list[_Size]] | None = None
    near: list[_Heading] | None = None
    far: _Heading | None = None
    errors: list[_Size] | None = None
    clustering: Annotated[float, Meta(ge=0, le=1)] | None = None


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
    estimates: dict[str, float] = {}
    weights: CurvesRecord | Literal["plain"] | None = None
    direction: tuple[CurvesRecord, CurvesRecord] | Literal["plain"] | None = None
    labels: _Labels | None = None
    weighted_arcs: tuple[CurvesRecord, CurvesRecord] | None = None
    labelled_arcs: _Labels | None = None
    ignored: list[Literal["weights", "direction", "labels"]] = []


def options_form(options: WalkOptions) -> JsonForm:
    """As files hold them, with the method's version beside them."""
    return {k: v for k, v in asdict(options).items() if k != "method_version"}


def stored_options(options: WalkOptions, method_version: object, name: str) -> WalkOptions:
    """Those of `options_form`, with their version again."""
    newest = NEWEST_VERSIONS[options.method]
    require_version(name, f"{options.method} version", method_version, newest)
    return replace(options, method_version=method_version)


def to_json_form(options: WalkOptions, data: bytes) -> JsonForm:
    layout = layout_of(options)
    plain, (parts, ignored) = np.frombuffer(data, layout.plain, 1)[0], layout.split(data)

    def curves(values: Array) -> JsonForm:
        return {name: values[name].tolist() for name in layout.curves.names or ()}

    form = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "method": options.method,
        "method_version": options.method_version,
        "options": options_form(options),
        "runs": int(plain["runs"]),
        "nodes": int(plain["n_nodes"]),
        "edges": int(plain["n_edges"]),
    }
    form |= {"estimates": estimates_of(plain)} if options.flow_version > 1 else {}
    form |= curves(plain)
    for name, part in parts.items():
        values = np.frombuffer(part, layout.parts[name])
        if values.dtype is LABEL_ENTRY:
            form[name] = list(map(list, values.tolist()))
        elif name == LABELS:
            form[name] = values["counts"][0].tolist()
        elif part == AS_PLAIN:
            form[name] = "plain"
        else:
            form[name] = curves(values[0]) if values.ndim == 1 else list(map(curves, values[0]))
    return form | ({"ignored": list(ignored)} if ignored else {})


def from_json_form(form: object, name: str) -> tuple[WalkOptions, bytes]:
    """Check it, and give its options and its record. `name` is what an error calls it."""
    if not isinstance(form, Mapping) or form.get("format") != FORMAT:
        raise InputError(f"{name} is not an rwt signature.")
    require_version(name, "format version", form.get("format_version"), FORMAT_VERSION)
    try:
        found = msgspec.convert(form, SignatureRecord)
    except msgspec.ValidationError as error:
        raise InputError(f"{name} is damaged: {error}.") from None
    if not 2 * found.edges <= min(found.nodes * (found.nodes - 1), 2**53):
        raise InputError(f"{name} is damaged: it has too many edges for its nodes.")
    options = stored_options(found.options, found.method_version, name)
    layout, counts = layout_of(options), (found.nodes, found.edges, found.runs)
    given = {part: value for part in record.PARTS if (value := getattr(found, part)) is not None}
    try:
        if found.method != options.method or any(NEEDED_LAYERS[p] - given.keys() for p in given):
            raise ValueError
        parts = {part: _packed(layout.parts[part], value) for part, value in given.items()}
        return options, layout.join(counts, _packed(layout.curves, found), parts, found.ignored)
    except (ValueError, KeyError, TypeError, OverflowError):
        raise InputError(f"{name} is damaged: its curves don't fit its options.") from None


def _packed(kind: np.dtype[np.void], value: object) -> bytes:
    """One part of the record. A value of the wrong shape raises `ValueError`."""
    if value == "plain":
        return AS_PLAIN
    if isinstance(value, tuple):
        return b"".join(_packed(kind.base, each) for each in value)
    if kind is LABEL_ENTRY:
        entries = np.array([tuple(each) for each in cast(_Labels, value)], kind)
        keys = np.concatenate([[-1], entries["key"], [LABEL_ROUNDS << record.HASH_BITS]])
        are_valid = np.diff(keys).min() > 0 and entries["count"].all()
        if not are_valid or len(entries) > LABEL_ROUNDS * record.MOST_LABELS:
            raise ValueError
        return entries.tobytes()
    fields: JsonForm = asdict(value) if isinstance(value, CurvesRecord) else {"counts": value}
    names = kind.names or ()
    if any(fields[name] is None or np.shape(fields[name]) != kind[name].shape for name in names):
        raise ValueError
    return np.array(tuple(fields[name] for name in names), kind).tobytes()


def require_version(name: str, what: str, found: object, newest: int) -> None:
    """Refuse something stored that this release can't vouch for."""
    if found not in range(1, newest + 1):
        known = "only 1" if newest == 1 else f"1 to {newest}"
        raise InputError(f"{name} has {what} {found!r}, but this release of rwt knows {known}.")
