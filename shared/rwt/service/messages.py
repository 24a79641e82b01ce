"""The JSON that other apps send, and the JSON Schema that describes it."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from rwt.errors import InputError, without_passwords
from rwt.options import Options, ReadOptions, VerdictOptions, WalkOptions, parse, take
from rwt.signatures import Comparison, SignatureRecord

SIGNATURE, COMPARE, BATCH = "rwt.signature", "rwt.compare", "rwt.batch"
TASKS = SIGNATURE, COMPARE, BATCH
MAX_SHARDS = 1_024
MAX_BATCH_GRAPHS = 100_000
MAX_BATCH_ITERATIONS = 1_000_000  # of all its graphs together

_Id = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)] | str


class JobOptions(Options, frozen=True):
    """How a job is run. No result depends on it."""

    version: Annotated[Literal[1], Meta(description="The version of this message format.")] = 1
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


class Request(msgspec.Struct, frozen=True, kw_only=True):
    """A task's arguments, sorted out. Its graphs are checked one by one, as they are loaded."""

    task: str
    graphs: list[tuple[str, Any]]
    """Each graph's name, and its `Source` as JSON."""
    walk: dict[str, Any]
    """The `WalkOptions` that were given; a stored signature supplies the rest."""
    verdict: VerdictOptions
    shards: int | None


class BatchEntry(msgspec.Struct):
    """One graph's signature, or why it has none."""

    name: str
    signature: SignatureRecord | None
    error: str | None


class BatchResult(msgspec.Struct):
    """An entry for each graph, in the order given."""

    graphs: list[BatchEntry]


_GRAPH_FIELDS = {SIGNATURE: ["graph"], COMPARE: ["a", "b"], BATCH: ["graphs"]}


def parse_request(task: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Request:
    """Check a task's arguments. Graphs may be positional, as a chain or a chord passes them."""
    names, values = _GRAPH_FIELDS[task], dict(kwargs)
    missing = [name for name in names if name not in values]
    if len(missing) == 2 and len(args) == 1 and isinstance(args[0], list):
        args = args[0]
    if len(args) != len(missing):
        raise InputError(f"{task} takes {' and '.join(f'`{name}`' for name in names)}, once.")
    values.update(zip(missing, args, strict=True))
    graphs = [(name, values.pop(name)) for name in names]
    shards = take(JobOptions, values).shards
    verdict = take(VerdictOptions, values) if task == COMPARE else VerdictOptions()
    walk = None if task == COMPARE else parse(WalkOptions, values)
    if walk and task == BATCH:
        graphs = _members(graphs[0][1])
        require_batch_size(len(graphs), walk)
    return Request(task=task, graphs=graphs, walk=values, verdict=verdict, shards=shards)


def shown(text: str) -> str:
    """A sender's text, fit for a log, a result or a page: valid, and with no URI's password.

    >>> shown("https://ann:secret@example.org/a.csv")
    'https://ann:***@example.org/a.csv'
    """
    return without_passwords(text.encode(errors="backslashreplace").decode())


def parse_source(name: str, value: Any) -> Source:
    """Check one graph of a request. A bare signature, as a chain passes it, counts too."""
    if isinstance(value, dict) and value.get("format") == "rwt-signature":
        value = {"signature": value}
    try:
        return msgspec.convert(value, Source)
    except msgspec.ValidationError as error:
        raise InputError(f"`{name}` is malformed: {error}.") from None


def _members(graphs: Any) -> list[tuple[str, Any]]:
    if not isinstance(graphs, list | dict):
        raise InputError("`graphs` must be a list of graphs, or an object that names each.")
    if isinstance(graphs, dict):
        return list(graphs.items())
    names = [isinstance(g, dict) and (g.get("name") or g.get("uri")) for g in graphs]
    return [(str(names[index] or index), graph) for index, graph in enumerate(graphs)]


def batch_limit(options: WalkOptions) -> int:
    """The most graphs whose result fits in one Redis value."""
    return min(MAX_BATCH_GRAPHS, MAX_BATCH_ITERATIONS // options.iterations)


def require_batch_size(graphs: int, options: WalkOptions) -> None:
    if graphs > (limit := batch_limit(options)):
        raise InputError(
            f"A batch takes at most {limit:,} graphs at {options.iterations} iterations."
        )


def json_schema() -> dict[str, Any]:
    """docs/schema.json: each task's keyword arguments and result, under `$defs`."""
    shapes: dict[str, tuple[list[tuple[str, Any]], list[type[Options]]]] = {
        "SignatureRequest": ([("graph", Source)], [WalkOptions]),
        "CompareRequest": ([("a", Source), ("b", Source)], [WalkOptions, VerdictOptions]),
        "BatchRequest": ([("graphs", list[Source] | dict[str, Source])], [WalkOptions]),
    }
    requests = [
        msgspec.defstruct(
            name,
            [
                *graphs,
                *(field for group in groups for field in _fields(group)),
                *_fields(JobOptions),
            ],
            forbid_unknown_fields=True,
        )
        for name, (graphs, groups) in shapes.items()
    ]
    references, definitions = msgspec.json.schema_components(
        [*requests, SignatureRecord, Comparison, BatchResult]
    )
    definitions["Source"]["oneOf"] = [{"required": [key]} for key in ("edges", "uri", "signature")]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "The keyword arguments of rwt.signature, rwt.compare or rwt.batch",
        "anyOf": list(references[: len(requests)]),
        "$defs": definitions,
    }


def _fields(group: type[Options]) -> list[tuple[str, Any, Any]]:
    return [(field.name, field.type, field.default) for field in msgspec.structs.fields(group)]


if __name__ == "__main__":
    print(msgspec.json.format(msgspec.json.encode(json_schema())).decode())
