"""What a job was asked, in a line, for Flower and for statuses."""

import os
from collections.abc import Mapping, Sequence

from msgspec.structs import asdict

from rwt.graph import Graph
from rwt.options import VerdictOptions, WalkOptions
from rwt.service.messages import BATCH, Request, shown

_DEFAULTS = asdict(WalkOptions()) | asdict(VerdictOptions())


def describe_request(request: Request, read: Mapping[str, object]) -> str:
    names = [name if request.task == BATCH else graph_name(graph) for name, graph in request.graphs]
    return describe(names, {**request.options, **read})


def describe(names: Sequence[str], options: Mapping[str, object]) -> str:
    """The graphs, and the options that aren't the defaults.

    >>> describe(["a.csv", "b.csv", "c.csv", "d.csv"], {"seed": 3, "runs": None})
    'a.csv, b.csv, c.csv and 1 more; seed=3'
    """
    given = [
        f"{n}={value}" for n, value in options.items() if value not in (None, _DEFAULTS.get(n))
    ]
    return "; ".join(filter(None, [first_few(names, 3), first_few(given, 20)]))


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


def one_line(text: str, most: int = 1_000) -> str:
    """A sender's text, without its middle if it is long: a file's name comes last in a URI."""
    text = shown(text).replace("\n", " ")  # first, since half a URI would keep its password
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-most // 2 :]}"


def first_few(items: Sequence[str], most: int, between: str = ", ") -> str:
    text = between.join(one_line(item, 300) for item in items[:most])
    return f"{text} and {len(items) - most:,} more" if len(items) > most else text
