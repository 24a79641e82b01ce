"""The options, declared once for Python, the command line and queue messages."""

import os
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta

from rwt.errors import OptionError

MAX_ITERATIONS = 1_000
MAX_RUNS = 1_000_000
MAX_RUN_ITERATIONS = 10_000_000  # a tally is kept for each iteration of each run

Method = Literal["profile", "paper", "expected"]


class Options(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A group of options. Build one with `parse`, which validates; the constructor doesn't."""


class WalkOptions(Options, frozen=True):
    """All that a signature depends on, besides the graph."""

    method: Annotated[
        Method,
        Meta(description="profile: three curves. paper: as published. expected: no sampling."),
    ] = "profile"
    iterations: Annotated[
        int, Meta(ge=1, le=MAX_ITERATIONS, description="Steps that each walker takes.")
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

    def __post_init__(self) -> None:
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
        float, Meta(ge=0, le=MAX_ITERATIONS, description="The highest score that is similar.")
    ] = 0.1
    size_filter: Annotated[
        bool, Meta(description="Similar graphs must also be of about the same size.")
    ] = True


class ReadOptions(Options, frozen=True):
    """Overrides for what a reader would work out from the file."""

    format: Annotated[str | None, Meta(description="The file's format.")] = None
    columns: Annotated[
        tuple[str | int, str | int] | None,
        Meta(description="The two endpoint columns, by name or by position from 0."),
    ] = None
    delimiter: Annotated[str | None, Meta(description="What separates the columns.")] = None
    header: Annotated[bool | None, Meta(description="Whether the first row is a header.")] = None


Group = TypeVar("Group", bound=Options)


def parse(group: type[Group], values: Mapping[str, Any]) -> Group:
    """Validate `values` as one group of options.

    >>> parse(WalkOptions, {"seed": 3}).seed
    3
    """
    plain = {name: _plain(value) for name, value in values.items()}
    try:
        return msgspec.convert(plain, group)
    except msgspec.ValidationError as error:
        problem, _, name = str(error).partition(" - at `$.")
        if name:
            name = name.rstrip("`").partition("[")[0]
            raise OptionError(f"Bad {name} {values[name]!r}: {problem.lower()}.") from None
        unknown = problem.replace("Object contains unknown field", "Unknown option")
        raise OptionError(f"{unknown}.") from None


def take(group: type[Group], values: dict[str, Any]) -> Group:
    """Remove one group's options from `values` and validate them; `parse` the last group."""
    names = [name for name in group.__struct_fields__ if name in values]
    return parse(group, {name: values.pop(name) for name in names}) if names else group()


def thread_count(threads: int | None) -> int:
    """The threads to use: as given, or one for each core that this process may run on."""
    if threads is None:
        affinity = getattr(os, "sched_getaffinity", None)
        return len(affinity(0)) if affinity else os.cpu_count() or 1
    if not (isinstance(_plain(threads), int) and threads >= 1):
        raise OptionError(f"Bad threads {threads!r}: expected a whole number of at least 1.")
    return int(threads)


def _plain(value: Any) -> Any:
    # Parameter grids hand over NumPy scalars.
    return value.tolist() if hasattr(value, "tolist") else value
