"""The JSON that other apps send, and the JSON Schema that describes it."""

import json
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta

from rwt.analysis.collections.results import Match
from rwt.analysis.differences.results import Diff, DiffOptions
from rwt.analysis.nodes.results import ExplainOptions, Explanation, Matching, MatchOptions
from rwt.api import options_to_meet
from rwt.errors import InputError, without_passwords
from rwt.options import Options, ReadOptions, VerdictOptions, WalkOptions, parse, take
from rwt.service.records import Json, Terms
from rwt.signatures import Comparison, Signature, SignatureRecord

SIGNATURE, COMPARE, BATCH, SEARCH = "rwt.signature", "rwt.compare", "rwt.batch", "rwt.search"
BUILT_GRAPH = "graph.rwtg"
"""The name under which a client uploads a graph that it has read itself."""
MAX_SHARDS = 1_024
MAX_BATCH_GRAPHS = 100_000
MAX_BATCH_ITERATIONS = 1_000_000  # of all its graphs together

_Id = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)] | str


class MessageOptions(Options, frozen=True):
    version: Annotated[Literal[1], Meta(description="The version of this message format.")] = 1


class JobOptions(MessageOptions, frozen=True):
    """How a job is run. No result depends on it."""

    shards: Annotated[
        Annotated[int, Meta(ge=1, le=MAX_SHARDS)] | None,
        Meta(description="Shards to cut each graph into. By default it follows from its size."),
    ] = None


class Edge(msgspec.Struct, array_like=True, forbid_unknown_fields=True, gc=False):
    """Two ids, and maybe a weight. With `directed`, it leads from the first to the second."""

    source: _Id
    target: _Id
    weight: float | None = None


class Source(ReadOptions, frozen=True):
    """A graph: its edges, or a URI that a worker reads. A comparison also takes a signature."""

    edges: list[Edge] | None = None
    uri: str | None = None
    signature: SignatureRecord | None = None
    name: Annotated[str | None, Meta(description="What a batch's result calls it.")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if [self.edges, self.uri, self.signature].count(None) != 2:
            raise ValueError("Expected exactly one of `edges`, `uri` and `signature`")

    def read_options(self) -> Json:
        return {name: getattr(self, name) for name in ReadOptions.__struct_fields__}

    def stored(self, name: str) -> Signature | None:
        """The signature, if that is what was sent. An error calls it by `name`."""
        record = msgspec.to_builtins(self.signature)
        return Signature.from_dict(record, f"`{name}`") if record else None


class Request(msgspec.Struct, frozen=True):
    """A task's arguments, sorted out. Its graphs are checked one by one, as they are loaded."""

    task: str
    graphs: list[tuple[str, Any]]
    """Each graph's name, and its `Source` as JSON."""
    options: Json
    uploads: list[str] = []
    """The graphs whose files the client has put in Redis."""


class SearchOptions(Options, frozen=True):
    top: Annotated[int, Meta(ge=1, description="How many graphs to list.")] = 10
    max_score: Annotated[
        Annotated[float, Meta(ge=0)] | None, Meta(description="List none that scores higher.")
    ] = None


class SearchResult(msgspec.Struct):
    """The graphs of the collection that are nearest to the query, nearest first."""

    matches: list[Match]

    def summary(self) -> str:
        return ", ".join(f"{each.name} ({each.score:.4f})" for each in self.matches[:3]) or "none"


class BatchEntry(msgspec.Struct):
    """One graph's signature, or why it has none."""

    name: str
    signature: SignatureRecord | None
    error: str | None


class BatchResult(msgspec.Struct):
    """An entry for each graph, in the order given."""

    graphs: list[BatchEntry]


class Shape(NamedTuple):
    """What a task takes and gives."""

    graphs: dict[str, object]
    """The arguments that must be there, with their types."""
    options: list[type[Options]]
    result: type


_PAIR: dict[str, object] = {"a": Source, "b": Source}
CALLS = {
    SEARCH: Shape(
        {"collection": str, "query": Source | str},
        [SearchOptions, VerdictOptions, WalkOptions],
        SearchResult,
    ),
    "rwt.diff": Shape(_PAIR, [DiffOptions], Diff),
    "rwt.explain": Shape(_PAIR, [ExplainOptions], Explanation),
    "rwt.match": Shape(_PAIR, [MatchOptions], Matching),
}
"""Tasks that one process runs whole. But for search, each calls the function of its name."""
TASKS = {
    SIGNATURE: Shape({"graph": Source}, [WalkOptions], SignatureRecord),
    COMPARE: Shape(_PAIR, [WalkOptions, VerdictOptions], Comparison),
    BATCH: Shape({"graphs": list[Source] | dict[str, Source]}, [WalkOptions], BatchResult),
} | CALLS


def parse_request(task: str, args: Sequence[object], kwargs: Mapping[str, object]) -> Request:
    """Check a task's arguments. Graphs may be positional, as a chain or a chord passes them."""
    names, values = TASKS[task].graphs, dict(kwargs)
    missing = [name for name in names if name not in values]
    if len(missing) == 2 and len(args) == 1 and isinstance(args[0], list):
        args = args[0]
    if len(args) != len(missing):
        raise InputError(f"{task} takes {' and '.join(f'`{name}`' for name in names)}, once.")
    values.update(zip(missing, args, strict=True))
    graphs = [(name, values.pop(name)) for name in names]
    json.dumps(values, allow_nan=False)  # or a NaN would be stored as null, the option's default
    if task == BATCH:
        graphs = _members(graphs[0][1])
        require_batch_size(len(graphs), parse_terms(task, values).walk)
    return Request(task, graphs, call_options(task, values) if task in CALLS else values)


def parse_terms(task: str, given: Json, stored: Sequence[Signature] = ()) -> Terms:
    """Check the options of a job that walks graphs. A comparison may have `stored` signatures."""
    options = dict(given)
    shards = take(JobOptions, options).shards
    verdict = take(VerdictOptions, options) if task == COMPARE else VerdictOptions()
    return Terms(options_to_meet(list(stored), options), verdict, shards)


def call_options(task: str, given: Json) -> Json:
    """Check the options of a call, and give them as plain values."""
    left, checked = dict(given), Json()
    for group in CALLS[task].options:
        checked |= msgspec.structs.asdict(take(group, left))
    parse(MessageOptions, left)
    return {name: value for name, value in checked.items() if name in given}


def shown(text: str) -> str:
    """A sender's text, fit for a log, a result or a page: valid, and with no URI's password.

    >>> shown("https://ann:secret@example.org/a.csv")
    'https://ann:***@example.org/a.csv'
    """
    return without_passwords(text.encode(errors="backslashreplace").decode())


def parse_source(name: str, value: object) -> Source:
    """Check one graph of a request. A bare signature, as a chain passes it, counts too."""
    if isinstance(value, dict) and value.get("format") == "rwt-signature":
        value = {"signature": value}
    try:
        return msgspec.convert(value, Source)
    except msgspec.ValidationError as error:
        raise InputError(f"`{name}` is malformed: {error}.") from None


def _members(graphs: object) -> list[tuple[str, Any]]:
    if isinstance(graphs, dict):
        return list(graphs.items())
    if not isinstance(graphs, list):
        raise InputError("`graphs` must be a list of graphs, or an object that names each.")
    names = [isinstance(g, dict) and (g.get("name") or g.get("uri")) for g in graphs]
    return [(str(names[index] or index), graph) for index, graph in enumerate(graphs)]


def batch_limit(options: WalkOptions) -> int:
    """The most graphs whose result fits in one Redis value."""
    return min(MAX_BATCH_GRAPHS, MAX_BATCH_ITERATIONS // options.iterations)


def require_batch_size(graphs: int, options: WalkOptions) -> None:
    if graphs > (limit := batch_limit(options)):
        raise InputError(f"A batch takes at most {limit:,} graphs with these iterations.")


def json_schema() -> Json:
    """docs/schema.json: each task's keyword arguments and result, under `$defs`."""
    requests = []
    for task, shape in TASKS.items():
        common: type[Options] = MessageOptions if task in CALLS else JobOptions
        groups = [*shape.options, common]
        options = [(f.name, f.type, f.default) for g in groups for f in msgspec.structs.fields(g)]
        fields = [*shape.graphs.items(), *options]
        name = f"{task.removeprefix('rwt.').title()}Request"
        requests.append(msgspec.defstruct(name, fields, forbid_unknown_fields=True))  # type: ignore[arg-type]
    results = [shape.result for shape in TASKS.values()]
    references, definitions = msgspec.json.schema_components([*requests, *results])
    definitions["Source"]["oneOf"] = [{"required": [key]} for key in ("edges", "uri", "signature")]
    for result in results:
        definitions[result.__name__]["properties"]["warnings"] = msgspec.json.schema(list[str])
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"The keyword arguments of {', '.join(TASKS)}",
        "anyOf": list(references[: len(requests)]),
        "$defs": definitions,
    }


if __name__ == "__main__":
    print(msgspec.json.format(msgspec.json.encode(json_schema())).decode())
