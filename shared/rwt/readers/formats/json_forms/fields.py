"""Which keys of an edge in JSON hold its ends, its weight and its direction."""

from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from rwt.options import ReadOptions, id_text
from rwt.readers.building.edges import WeightField
from rwt.readers.building.weights import COUNT, weight_field
from rwt.readers.problems import Unreadable, listed
from rwt.readers.tables.head import Head
from rwt.readers.tables.layout import decide, sure_ends

_SAMPLE_EDGES = 200
ID_KEYS = ("id", "key", "name", "label")
_WRAPPERS = ("data", "attributes", "metadata")  # of Cytoscape, graphology and JSON Graph Format
# The keys by which an edge says whether it is directed, and what their values mean.
_DIRECTIONS = {
    "directed": {"true": True, "false": False},
    "undirected": {"true": False, "false": True},
    "type": {"directed": True, "undirected": False},
}

Path = tuple[str | int, ...]
"""The keys or positions that lead to a value."""


class Choice(NamedTuple):
    paths: dict[str, Path]
    """Of the "source" and the "target", and maybe of the "weight" and the "direction"."""
    weights: WeightField
    directions: dict[str, bool]


def node_id(value: Any) -> str:
    if isinstance(value, dict):  # D3 replaces an end with the node itself
        value = next((value[key] for key in ID_KEYS if key in value), None)
    if isinstance(value, list):
        return f"({', '.join(map(node_id, value))})"
    return "" if value is None else id_text(value)


def flat(record: Any, path: Path = ()) -> dict[Path, Any]:
    """Each value by its path. A row may end in an object, as networkx's do."""
    found: dict[Path, Any] = {}
    if type(record) is not dict:
        record = dict(enumerate(record)) if type(record) is list else {}
    for key, value in record.items():
        wraps = type(value) is dict and not path and (key in _WRAPPERS or key == 2)
        found |= flat(value, (key,)) if wraps else {(*path, key): value}
    return found


def unwrapped(node: Any) -> Any:
    if type(node) is not dict or node.keys().isdisjoint(_WRAPPERS):
        return node
    return {path[-1]: value for path, value in flat(node).items()} | node


def choose(sample: list[Any], options: ReadOptions, has_nodes: bool) -> Choice:
    """From the first edges, as for any table."""
    records = list(map(flat, sample[:_SAMPLE_EDGES]))
    paths = list({path: None for record in records for path in record})
    names = [path[-1] if isinstance(path[-1], str) else "" for path in paths]
    if len(paths) < 2 or len({type(path[0]) for path in paths}) > 1:
        raise Unreadable("its edges are neither all objects with two ends nor all pairs")
    ends = (0, 1)
    if not options.columns and {"source", "target"} <= set(names):
        ends = names.index("source"), names.index("target")
    elif options.columns or names[0] or (len(paths) > 2 and not has_nodes and not names[2]):
        rows = [[node_id(record.get(path)) for path in paths] for record in records]
        layout = decide(Head(rows, names=names if any(names) else []), options)
        if layout.matrix:
            raise Unreadable("it is a matrix with an object for each row; save it as CSV")
        ends = sure_ends(layout)
        firsts, seconds = ({row[end] for row in rows} for end in ends)
        if names[ends[0]] in ID_KEYS and firsts.isdisjoint(seconds) and not options.columns:
            raise Unreadable(
                f"its objects have {listed(names)}, and seem to be no edges; "
                "if they are, name their ends with --columns"
            )
    chosen = {"source": paths[ends[0]], "target": paths[ends[1]]}
    directions: dict[str, bool] = {}
    for at, name in enumerate(names):
        words = _DIRECTIONS.get(name.lower(), {})
        if words and any(str(record.get(paths[at])).lower() in words for record in records):
            chosen["direction"], directions = paths[at], words
    weights = weight_field(options, names, ends)
    if weights.at is None and names[-1] and not isinstance(options.weights, int):
        # Only some later edges may have a weight.
        late = "weight" if options.weights in (None, COUNT) else options.weights
        paths.append((*paths[-1][:-1], late))
        weights = weight_field(options, [*names, late], ends)
    if weights.at is not None:
        chosen["weight"] = paths[weights.at]
    return Choice(chosen, weights, directions)


@lru_cache(64)  # making a type outlasts reading a small file
def record_type(**paths: Path) -> tuple[Any, dict[str, str]]:
    """A type that holds only these values, and the name of each in it."""
    keys: list[Any] = list(dict.fromkeys(path[0] for path in paths.values()))
    in_rows = isinstance(keys[0], int)
    keys = list(range(max(keys) + 1)) if in_rows else keys
    fields: list[Any] = []
    names: dict[str, str] = {}
    for at, key in enumerate(keys):
        rests = {role: path[1:] for role, path in paths.items() if path[0] == key}
        if rests and all(rests.values()):
            inner, within = record_type(**rests)
            names |= {role: f"f{at}.{name}" for role, name in within.items()}
            fields.append((f"f{at}", inner, msgspec.field(default_factory=inner)))
        else:
            names |= dict.fromkeys(rests, f"f{at}")
            fields.append((f"f{at}", Any, None))
    rename = None if in_rows else {f"f{at}": key for at, key in enumerate(keys)}
    return msgspec.defstruct("Edge", fields, rename=rename, array_like=in_rows, gc=False), names
