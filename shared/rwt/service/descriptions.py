"""What a job was asked and what came of it, in a line each, for Flower and for statuses."""

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

import msgspec

from rwt.graph import Graph
from rwt.options import Options, WalkOptions
from rwt.service.messages import BATCH, COMPARE, SIGNATURE, Request, shown
from rwt.service.records import Json

_NAMED_GRAPHS = 3
_MOST = 20  # options, or failed graphs
_ITEM_CHARACTERS = 300


def describe_request(request: Request, *more: Options) -> str:
    names = [name if request.task == BATCH else graph_name(graph) for name, graph in request.graphs]
    options = {n: v for n, v in request.options.items() if v != getattr(WalkOptions(), n, None)}
    return describe(names, options, request.verdict, *more, {"shards": request.shards})


def describe(names: Sequence[str], *groups: Options | Mapping[str, object]) -> str:
    """The graphs, and the options that aren't the defaults.

    >>> describe(["a.csv", "b.csv", "c.csv", "d.csv"], {"seed": 3, "runs": None})
    'a.csv, b.csv, c.csv and 1 more; seed=3'
    """
    given = [f"{name}={value}" for group in groups for name, value in _chosen(group)]
    parts = _some(names, len(names), _NAMED_GRAPHS, ", "), _some(given, len(given), _MOST, ", ")
    return "; ".join(filter(None, parts))


def graph_name(source: object) -> str:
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


def describe_result(task: str, result: Json) -> dict[str, str | int]:
    """Fields for the status, from the JSON that a job's own task returns."""
    if task == COMPARE:
        verdict = "similar" if result["similar"] else "not similar"
        return {"outcome": f"{verdict}, score {result['score']:.4f}: {result['reason']}"}
    if task == SIGNATURE:
        return {"outcome": "{nodes:,} nodes, {edges:,} edges, method {method}".format_map(result)}
    if task != BATCH:
        return {}  # a call has described its own result
    if "graphs" in result:
        total = len(result["graphs"])
        errors = [(entry["name"], entry["error"]) for entry in result["graphs"] if entry["error"]]
    else:
        total = len(result["names"])
        errors = [(result["names"][int(at)], error) for at, error in result["errors"].items()]
    causes = _some((f"{n}: {error}" for n, error in errors), len(errors), _MOST, "\n")
    text = (
        f"{len(errors):,} of {total:,} graphs failed:\n{causes}" if errors else f"{total:,} graphs"
    )
    return {"outcome": text, "graphs": total, "graphs_failed": len(errors)}


def one_line(text: str, most: int = 1_000) -> str:
    """A sender's text, without its middle if it is long: a file's name comes last in a URI."""
    text = shown(text).replace("\n", " ")  # first, since half a URI would keep its password
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-most // 2 :]}"


def _chosen(group: Options | Mapping[str, object]) -> list[tuple[str, object]]:
    if isinstance(group, Mapping):
        return [(name, value) for name, value in group.items() if value is not None]
    fields = [(field, getattr(group, field.name)) for field in msgspec.structs.fields(group)]
    return [(field.name, value) for field, value in fields if value != field.default]


def _some(items: Iterable[str], count: int, most: int, between: str) -> str:
    text = between.join(one_line(item, _ITEM_CHARACTERS) for item in islice(items, most))
    return f"{text} and {count - most:,} more" if count > most else text
