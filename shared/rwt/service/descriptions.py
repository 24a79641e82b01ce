"""What a job was asked and what came of it, in a line each, for Flower and for statuses."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec

from rwt.graph import Graph
from rwt.options import Options
from rwt.service.messages import BATCH, COMPARE, shown

_NAMED_GRAPHS = 3
_MOST = 20  # options, or failed graphs
_ITEM_CHARACTERS = 300


def describe_request(names: Sequence[str], *groups: Options | Mapping[str, Any]) -> str:
    """The graphs, and the options that aren't the defaults.

    >>> describe_request(["a.csv", "b.csv", "c.csv", "d.csv"], {"seed": 3, "runs": None})
    'a.csv, b.csv, c.csv and 1 more; seed=3'
    """
    given = [f"{name}={value}" for group in groups for name, value in _chosen(group)]
    parts = _some(names, len(names), _NAMED_GRAPHS, ", "), _some(given, len(given), _MOST, ", ")
    return "; ".join(filter(None, parts))


def graph_name(source: Any) -> str:
    """For a graph that has no name of its own: a path, a message's JSON or any object."""
    if isinstance(source, str | os.PathLike):
        return os.fsdecode(source)
    if isinstance(source, dict):
        if isinstance(name := source.get("name") or source.get("uri"), str):
            return name
        if isinstance(edges := source.get("edges"), list):
            return f"{len(edges):,} inline edges"
        if "signature" in source or source.get("format") == "rwt-signature":
            return "Signature"
    if isinstance(source, Graph):
        return repr(source)
    name = getattr(source, "name", None)  # an open file's, or a networkx graph's
    return name if name and isinstance(name, str) else type(source).__name__


def describe_result(task: str, result: Mapping[str, Any]) -> str:
    """From the JSON that a job's own task returns. Flower's list shows only the start."""
    if task == COMPARE:
        verdict = "similar" if result["similar"] else "not similar"
        return f"{verdict}, score {result['score']:.4f}: {result['reason']}"
    if task != BATCH:
        return f"{result['nodes']:,} nodes, {result['edges']:,} edges, method {result['method']}"
    if "graphs" in result:
        total = len(result["graphs"])
        errors = [(entry["name"], entry["error"]) for entry in result["graphs"] if entry["error"]]
    else:
        total = len(result["names"])
        errors = [(result["names"][int(at)], error) for at, error in result["errors"].items()]
    if not errors:
        return f"{total:,} graphs"
    causes = _some((f"{n}: {error}" for n, error in errors), len(errors), _MOST, "\n")
    return f"{len(errors):,} of {total:,} graphs failed:\n{causes}"


def _chosen(group: Options | Mapping[str, Any]) -> list[tuple[str, Any]]:
    if isinstance(group, Mapping):
        return [(name, value) for name, value in group.items() if value is not None]
    fields = [(field, getattr(group, field.name)) for field in msgspec.structs.fields(group)]
    return [(field.name, value) for field, value in fields if value != field.default]


def _some(items: Iterable[str], count: int, most: int, between: str) -> str:
    text = between.join(_clipped(item) for item, _ in zip(items, range(most), strict=False))
    return f"{text} and {count - most:,} more" if count > most else text


def _clipped(text: str) -> str:
    text = shown(text)  # first, since half a URI would keep its password
    return text if len(text) <= _ITEM_CHARACTERS else f"{text[: _ITEM_CHARACTERS - 1]}…"
