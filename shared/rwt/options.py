"""The options, declared once for Python, the command line and queue messages."""

import os
import reprlib
import unicodedata
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta

from rwt.errors import OptionError

MAX_ITERATIONS = 1_000
MAX_RUNS = 1_000_000
MAX_RUN_ITERATIONS = 10_000_000  # a tally is kept for each iteration of each run
MIN_SIZE_RATIO = 0.8

MethodName = Literal["flow", "profile", "paper", "expected"]
NEWEST_VERSIONS: dict[MethodName, int] = {"flow": 2, "profile": 1, "paper": 1, "expected": 1}
"""A version rises whenever the same graph and options would give another signature."""


class Options(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A group of options. Build one with `parse`, which validates; the constructor doesn't."""


class WalkOptions(Options, frozen=True):
    """All that a signature depends on, besides the graph."""

    method: Annotated[
        MethodName,
        Meta(
            description="flow sees the most. The others see termination alone: paper as published, "
            "profile by many runs, and expected with no sampling."
        ),
    ] = "flow"
    iterations: Annotated[
        int, Meta(ge=1, le=MAX_ITERATIONS, description="How many moves the curves record.")
    ] = 10
    runs: Annotated[
        Annotated[int, Meta(ge=1, le=MAX_RUNS)] | None,
        Meta(description="Runs to average. By default it follows from the graph."),
    ] = None
    seed: Annotated[int, Meta(ge=0, le=2**63 - 1, description="Fixes every random draw.")] = 0
    threshold: Annotated[
        Annotated[float, Meta(ge=0, le=2**53)] | None,
        Meta(description="For method paper: a node with at most this many walkers is a sink."),
    ] = None
    quantile: Annotated[
        Annotated[float, Meta(ge=0, le=1)] | None,
        Meta(description="For method paper: the degree quantile taken as threshold (0.2)."),
    ] = None
    method_version: Annotated[
        Annotated[int, Meta(ge=1)] | None,
        Meta(description="By default the newest, or that of the signatures that a graph meets."),
    ] = None

    @property
    def flow_version(self) -> int:
        """0 for the other methods, which have no headings and walk no layers."""
        return self.method_version or 0 if self.method == "flow" else 0

    def __post_init__(self) -> None:
        newest = NEWEST_VERSIONS[self.method]
        if self.method_version is None:
            msgspec.structs.force_setattr(self, "method_version", newest)
        elif self.method_version > newest:
            raise OptionError(f"The newest version of method {self.method!r} is {newest}")
        if self.threshold is not None and self.quantile is not None:
            raise OptionError("Give threshold or quantile, not both")
        if self.method != "paper" and (self.threshold, self.quantile) != (None, None):
            raise OptionError("threshold and quantile go with method 'paper' only")
        if self.method == "expected" and self.runs is not None:
            raise OptionError("Method 'expected' samples nothing, so it takes no runs")
        if (self.runs or 1) * self.iterations > MAX_RUN_ITERATIONS:
            raise OptionError(f"runs times iterations may be at most {MAX_RUN_ITERATIONS:,}")


class VerdictOptions(Options, frozen=True):
    """When two graphs count as similar."""

    alpha: Annotated[
        Annotated[float, Meta(ge=0, le=MAX_ITERATIONS)] | None,
        Meta(description="The highest score that is similar. By default it follows from the size."),
    ] = None
    size_filter: Annotated[
        bool, Meta(description="Similar graphs must also be of about the same size.")
    ] = True
    size_ratio: Annotated[
        float,
        Meta(ge=0, le=1, description="The least ratio of nodes, and of edges, that is similar."),
    ] = MIN_SIZE_RATIO


FORMAT_ALIASES = {"csv": "edges", "tsv": "edges", "edgelist": "edges"}
Label = str | int | float | bool | None


class ReadOptions(Options, frozen=True):
    """Overrides for what a reader would work out from the file."""

    format: Annotated[str | None, Meta(description="The file's format.")] = None
    columns: Annotated[
        tuple[str | int, str | int] | None,
        Meta(description="The two endpoint columns, by name or by position from 0."),
    ] = None
    delimiter: Annotated[str | None, Meta(description="What separates the columns.")] = None
    header: Annotated[bool | None, Meta(description="Whether the first row is a header.")] = None
    member: Annotated[
        str | None,
        Meta(description="The file in a zip archive, the sheet, or the MATLAB variable to read."),
    ] = None
    weights: Annotated[
        bool | int | str | None,
        Meta(description="The column or attribute of weights, or count for an edge's repeats."),
    ] = None
    directed: Annotated[
        bool | None, Meta(description="Whether each edge leads from its first end to its second.")
    ] = None
    labels: Annotated[
        bool | str | dict[str, Label] | list[Label] | None,
        Meta(description="Node labels: an attribute, a file, or true for a TU data set's own."),
    ] = None

    def __post_init__(self) -> None:
        if self.format is not None:
            name = self.format.lower()
            msgspec.structs.force_setattr(self, "format", FORMAT_ALIASES.get(name, name))


LAYER_OPTIONS = {"weights": "weights", "directed": "direction", "labels": "labels"}
"""The read options that choose a layer, and the name of that layer."""

Group = TypeVar("Group", bound=Options)


def parse(group: type[Group], values: Mapping[str, Any]) -> Group:
    """Validate `values` as one group of options.

    >>> parse(WalkOptions, {"seed": 3}).seed
    3
    """
    plain = {name: (_plain_labels if name == "labels" else _plain)(v) for name, v in values.items()}
    try:
        return msgspec.convert(plain, group)
    except msgspec.ValidationError as error:
        problem, _, name = str(error).partition(" - at `$.")
        if name:
            name = name.rstrip("`").partition("[")[0]
            raise OptionError(
                f"Bad {name} {reprlib.repr(values[name])}: {problem.lower()}."
            ) from None
        unknown = problem.replace("Object contains unknown field", "Unknown option")
        raise OptionError(f"{unknown}.") from None


def take(group: type[Group], values: dict[str, Any]) -> Group:
    """Remove one group's options from `values` and validate them; `parse` the last group."""
    names = [name for name in group.__struct_fields__ if name in values]
    return parse(group, {name: values.pop(name) for name in names}) if names else group()


def label_file(labels: Any) -> tuple[str, str] | None:
    """The full path and the column, if the option `labels` names a file: `FILE` or `FILE:NAME`."""
    if isinstance(labels, str):
        for name, column in (labels, ""), labels.rpartition(":")[::2]:
            if os.path.isfile(path := os.path.expanduser(name)):  # noqa: PTH111, PTH113
                return os.path.abspath(path), column  # noqa: PTH100
    return None


def inherit(stored: WalkOptions | None, given: Mapping[str, Any]) -> WalkOptions:
    """The given options. Those left out are the stored ones, if the method is the same."""
    if stored is None or given.get("method", stored.method) != stored.method:
        return parse(WalkOptions, given)
    return parse(WalkOptions, {**msgspec.structs.asdict(stored), **given})


def thread_count(threads: int | None) -> int:
    """The threads to use: as given, or one for each core that this process may run on."""
    if threads is None:
        affinity = getattr(os, "sched_getaffinity", None)
        return len(affinity(0)) if affinity else os.cpu_count() or 1
    if not (isinstance(_plain(threads), int) and threads >= 1):
        raise OptionError(f"Bad threads {threads!r}: expected a whole number of at least 1.")
    return int(threads)


def id_text(node: Any) -> str:
    """An object's id. Equal objects get the same text, in any process."""
    if isinstance(node, str):
        return unicodedata.normalize("NFC", node)
    if type(node) is int:
        return str(node)
    if isinstance(node, Integral) or (isinstance(node, Real) and float(node).is_integer()):
        return str(int(node))  # type: ignore[call-overload]
    if isinstance(node, tuple):
        return f"({', '.join(map(id_text, node))})"
    if isinstance(node, frozenset):
        return f"{{{', '.join(sorted(map(id_text, node)))}}}"
    return node.decode(errors="backslashreplace") if isinstance(node, bytes) else str(node)


def is_missing(value: Any) -> bool:
    if isinstance(value, Real):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def _plain_labels(labels: Any) -> Any:
    """As JSON holds them, since options are stored in collections and sent in jobs."""
    if isinstance(labels, os.PathLike):
        return os.fsdecode(labels)
    if hasattr(labels, "items"):  # a pandas column too
        labels = labels if isinstance(labels, Mapping) else labels.to_dict()
        keys: Any = labels.keys()
        if set(map(type, keys)) != {str} or not "".join(keys).isascii():
            keys = map(id_text, keys)
        return dict(zip(keys, _plain_labels(list(labels.values())), strict=True))
    labels = labels.to_list() if hasattr(labels, "to_list") else _plain(labels)
    if isinstance(labels, list | tuple) and not set(map(type, labels)) <= {str, int}:
        return [None if is_missing(label) else id_text(label) for label in labels]
    return labels


def _plain(value: Any) -> Any:
    # Parameter grids hand over NumPy scalars.
    return value.tolist() if hasattr(value, "tolist") else value
