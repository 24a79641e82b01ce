"""What is written down about a job, its parts and the workers."""

from enum import StrEnum
from typing import Any, Literal

import msgspec

import rwt
from rwt.options import VerdictOptions, WalkOptions
from rwt.walk.plan import Plan

QUEUE = "rwt"
"""Where other apps send their tasks."""
QUICK_QUEUE, BULK_QUEUE, HOST_QUEUE = "rwt.quick", "rwt.bulk", "rwt.host."
RESULTS_QUEUE = "rwt.results"
SHARED_QUEUES = QUEUE, RESULTS_QUEUE, QUICK_QUEUE, BULK_QUEUE
"""The queues that every worker serves. Each host also has a queue of its own."""
UNACKED = "rwt:unacked"
"""Where kombu keeps the messages that workers have taken and not yet started."""
FINISH = "finish"
REQUEST_BLOB = "request"
Json = dict[str, Any]
"""A JSON object, as a message holds it or a task returns it."""


def release(version: str | None = None) -> str:
    """Major and minor version. Only processes of one release can share a job."""
    return ".".join((version or rwt.__version__).split(".")[:2])


class State(StrEnum):
    UNKNOWN = "unknown"
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Status(msgspec.Struct, frozen=True, kw_only=True):
    """Where a job stands."""

    id: str
    state: State = State.UNKNOWN
    task: str | None = None
    submitted: float | None = None
    """In seconds since 1970, by Redis's clock."""
    started: float | None = None
    ended: float | None = None
    request: str | None = None
    """The job's graphs and options, in a few words."""
    outcome: str | None = None
    """The job's result, in a few words."""
    phase: Literal["load", "read", "build", "walk", "call", "finish"] | None = None
    """None once the job has ended."""
    pieces_done: int = 0
    pieces: int = 0
    """The pieces of a table whose reading workers share."""
    iteration: int = 0
    """The latest iteration of a sharded walk. Each run starts at 0, which sends the walkers off."""
    iterations: int = 0
    shards_done: int = 0
    """The shards that have finished that iteration, or that are built."""
    shards: int = 0
    units_done: int = 0
    units: int = 0
    """The tasks that read, build and walk, as far as they are known yet."""
    error: str | None = None
    error_type: str | None = None
    warnings: tuple[str, ...] = ()
    """What the workers' readers doubted, such as edges without a weight."""
    graphs: int = 0
    graphs_failed: int = 0
    """The graphs of a finished batch that have no signature."""

    @property
    def over(self) -> bool:
        """Whether the job has ended, one way or another."""
        return self.state in (State.SUCCEEDED, State.FAILED, State.CANCELLED)

    def to_dict(self) -> Json:
        """The JSON form."""
        return dict(msgspec.to_builtins(self))

    def summary(self) -> str:
        """The progress in a few words."""
        done = f"{self.units_done} of {self.units} tasks done"
        shards = f"{self.shards_done} of {self.shards} shards"
        if self.phase == "read":
            return f"read {self.pieces_done} of {self.pieces} pieces; {done}"
        if self.phase == "build":
            return f"built {shards}; {done}"
        if not self.shards:
            return done
        return f"iteration {self.iteration} of {self.iterations}, {shards}; {done}"

    def exception(self) -> rwt.RwtError:
        """Why a job that failed or was cancelled has no result."""
        kinds = rwt.InputError, rwt.OptionError, rwt.MismatchError
        kind = next((k for k in kinds if k.__name__ == self.error_type), rwt.ServiceError)
        return kind(self.error)


class Load(msgspec.Struct, frozen=True):
    """The reading of a request's graphs."""

    quick: bool
    granted: list[int]
    """The bytes that the load may write without asking, on each server."""
    blob: str = REQUEST_BLOB
    """The blob that holds the request, or a share of the request."""
    first: int = 0
    """The position in the job of the blob's first graph."""
    hints: tuple[int, bool] | None = 0, False
    """The `RetryHints` from an earlier attempt to read the graph in pieces. None for no pieces."""


class Part(msgspec.Struct, frozen=True):
    """A piece of a job that ends in signatures."""

    blob: str
    positions: list[int]
    """Where each of its graphs stands in the job."""


class Pack(Part, frozen=True):
    """Whole graphs that one task walks."""

    options: WalkOptions


class Split(Part, frozen=True):
    """One graph that is walked in shards, a step at a time."""

    plan: Plan
    bounds: list[int]
    servers: int
    """How many data servers the producer spread it over."""
    earlier: Plan | None = None
    """If these are further runs, the first ones, which proved too noisy."""
    origins: list[int] = []
    """If workers built the shards, the number that each had then. Some may have been empty.
    Their edges are then drafts, which a host finishes."""

    @property
    def shards(self) -> int:
        return len(self.bounds) - 1

    def origin(self, shard: int) -> int:
        """The number by which its edges are stored."""
        return self.origins[shard] if self.origins else shard

    def edges_blob(self, shard: int) -> str:
        return edges_blob(self.blob, self.origin(shard))

    def borders(self, shard: int) -> list[str]:
        return [border_blob(self.blob, sender, self.origin(shard)) for sender in self.origins]

    def letter_blob(self, step: int, sender: int, receiver: int) -> str:
        """`step` is the one that reads it, here and below."""
        return f"{self.blob}.letter.{self.plan.first_run}.{step}.{sender}.{receiver}"

    def notice_blob(self, step: int, channel: str, sender: int) -> str:
        return f"{self.blob}.notice.{self.plan.first_run}.{step}.{channel}.{sender}"

    def tally_blob(self, plan: Plan, step: int, shard: int) -> str:
        return f"{self.blob}.tally.{plan.first_run}.{step}.{shard}"


def edges_blob(part: str, shard: int) -> str:
    return f"{part}.edges.{shard}"


def border_blob(part: str, sender: int, receiver: int) -> str:
    return f"{part}.border.{sender}.{receiver}"


class Terms(msgspec.Struct, frozen=True):
    """What a job is asked to do with its graphs."""

    walk: WalkOptions = WalkOptions()
    verdict: VerdictOptions = VerdictOptions()
    shards: int | None = None


class Manifest(msgspec.Struct, kw_only=True):
    """What one unit adds to its job's result. Each mapping is by a graph's position in the job."""

    terms: Terms | None = None
    from_client: bool = False
    """Whether `Client` uploaded the graphs, in which case a batch returns a `PackedBatch`."""
    names: dict[int, str] = {}
    records: dict[int, bytes] = {}
    """The signatures that were walked."""
    stored: dict[int, Json] = {}
    """The signatures that came with the request."""
    errors: dict[int, str] = {}


class Caller(msgspec.Struct, frozen=True):
    """The job's own Celery message, less its arguments. It is sent again for the result."""

    task: str
    headers: str = "{}"
    body: str = "[[], {}, {}]"
    """The last item holds the caller's chain, chord and callbacks."""
    request: str = ""
    fingerprint: str = ""
    """Tells this request from another that comes with the same id."""
    sender: str = ""
    """Senders take turns. By default it is the `Store` that submits the job."""


class WorkerInfo(msgspec.Struct, frozen=True, kw_only=True):
    """A worker's heartbeat."""

    name: str
    version: str
    host: str
    """Workers that share a shard cache are one host."""
    slots: int
    busy: int
    data_servers: int
