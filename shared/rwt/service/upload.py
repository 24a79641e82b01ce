"""Turning a job's graphs into parts in Redis: large ones in shards, small ones many to a pack.

The client does this for the graphs that it holds, and a worker for those that a request names.
"""

import math
import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Self

import msgspec

from rwt.errors import InputError, ServiceError
from rwt.graph import Graph
from rwt.graph_codec import encode_graph, node_range
from rwt.service import stages
from rwt.service.blobs import Buffers
from rwt.service.messages import BATCH, CALLS, MAX_SHARDS, Request, require_batch_size, shown
from rwt.service.records import REQUEST_BLOB, Caller, Load, Manifest, Pack, Split, Terms
from rwt.service.results import signature_bytes
from rwt.service.room import Room
from rwt.service.stages import StagedPart, Work, load_part
from rwt.service.store import Store
from rwt.signatures import Signature
from rwt.walk.census import census_of
from rwt.walk.methods import METHODS
from rwt.walk.plan import Plan
from rwt.walk.record import layout_of
from rwt.walk.shards import shard_bounds
from rwt.walk.traffic import total_work

# Work is counted as in a plan, in units of a few ns each. A task costs a few ms besides.
PACK_WORK = 100_000_000
WHOLE_GRAPH_WORK = 100_000_000
MIN_SHARD_WORK = 4_000_000
MAX_SHARD_WORK = 250_000_000  # a small job may have to wait for one such task
PACK_BYTES = 4 << 20
PACK_GRAPHS = 4_000
ASSUMED_SLOTS = 4  # when no worker has started yet
QUICK_REQUEST_BYTES = 1 << 20
SMALL_LOAD_BYTES = 1 << 17  # a load may write this much without asking
JOB_BYTES = 4_096  # a job's record, messages and manifest
RESULT_COPIES = 5  # a signature is in Redis once packed, and once as JSON, which is longer


class Upload:
    """In a `with`, add a job's graphs in order. Then hand `finish()` to the store."""

    def __init__(self, store: Store, job: str, terms: Terms, load: Load | None = None) -> None:
        self._load, self._room = load, Room(store, load.granted if load else None)
        self._staged: list[StagedPart] = []
        self._result_bytes = JOB_BYTES
        self._store, self._job, self._options, self._shards = store, job, terms.walk, terms.shards
        self._manifest = Manifest(terms=terms, from_client=not load)
        self.slots = slot_count(store)
        self._fields: dict[str, str | int] = {"iterations": terms.walk.iterations}
        self._prefix = os.urandom(6).hex()  # two uploads of one job must never mix
        self._pack: dict[int, bytes] = {}
        self._pack_load, self._is_sharded = 0.0, False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error:
            with suppress(ServiceError):
                self._abandon()

    def add(self, name: str, item: Graph | Signature | Exception) -> None:
        """A graph to walk, a signature that needs no walk, or why a graph couldn't be read."""
        position = self._count(name, signature_bytes(self._options, item))
        if isinstance(item, Exception):
            self._manifest.errors[position] = shown(str(item))
        elif isinstance(item, Signature):
            self._manifest.stored[position] = item.to_dict()
        else:
            method = METHODS[self._options.method]
            work = total_work(method.plan_for(census_of(item, self._options), self._options))
            if item.n_edges and (self._shards or work > WHOLE_GRAPH_WORK):
                self._add_split(position, item.connected(), method.plan(item, self._options))
            else:
                self._add_to_pack(position, item, work)

    def leave_place(self, name: str) -> tuple[int, str]:
        """For a graph that later stages read: its position, and a start for its blobs' names."""
        return self._count(name, layout_of(self._options).most_bytes), self._next_blob()

    def add_part(self, part: StagedPart, fields: dict[str, str | int]) -> None:
        """A part that holds nothing yet, and waits for its own memory."""
        self._staged.append(part)
        self._fields |= fields

    def finish(self) -> Work:
        """The job's work. If a worker's load found no room, that is to load again once there is."""
        if self._pack:
            self._close_pack(alone=not self._staged)
        else:
            self._room.take([], [], self._result_bytes)
        if self._load and self._room.ran_out:
            self._abandon()
            return Work([load_part(msgspec.structs.replace(self._load, granted=self._room.total))])
        manifest = store_manifest(self._store, self._job, self._prefix, self._manifest)
        fields = self._fields | {"width": job_width(self.slots)}
        return Work(self._staged, fields, self._result_bytes, self._room.account, manifest)

    def _abandon(self) -> None:
        """Free what was uploaded, and nothing of another upload for the same job."""
        self._room.give_up()
        for server in self._store.servers if self._is_sharded else [self._store.main]:
            server.discard_prefix(self._job, self._prefix)

    def _count(self, name: str, signature_size: int) -> int:
        position = (self._load.first if self._load else 0) + len(self._manifest.names)
        require_batch_size(position + 1, self._options)
        self._manifest.names[position] = shown(name)
        self._result_bytes += RESULT_COPIES * signature_size + 3 * len(name)
        return position

    def _next_blob(self) -> str:
        return f"{self._prefix}-{len(self._staged)}"

    def _add_to_pack(self, position: int, graph: Graph, work: int) -> None:
        data = b"".join(encode_graph(graph))
        load = max(work / PACK_WORK, len(data) / PACK_BYTES, 1 / PACK_GRAPHS)
        # A job's first packs are smaller, so that a short one spreads over the workers too.
        if self._pack_load + load > min((1 + len(self._staged) // self.slots) / 4, 1):
            self._close_pack()
        self._pack[position] = data
        self._pack_load += load

    def _close_pack(self, alone: bool = False) -> None:
        if not self._pack:
            return
        pack = Pack(self._next_blob(), list(self._pack), self._options)
        data = b"".join(self._pack.values())
        self._staged.append(stages.pack_part(pack, [len(data)], alone))
        if self._room.take([len(data)], [], self._result_bytes):
            self._store.main.write(self._job, [(pack.blob, [data])])
        self._pack, self._pack_load = {}, 0.0

    def _add_split(self, position: int, graph: Graph, plan: Plan) -> None:
        store, self._is_sharded = self._store, True
        bounds = shard_bounds(graph, self._shards or shard_count(plan, self.slots))
        split = Split(self._next_blob(), [position], plan, bounds, len(store.data_servers))
        shards = [encode_graph(node_range(graph, start, stop)) for start, stop in pairwise(bounds)]
        holds = stages.spread([sum(map(len, buffers)) for buffers in shards], split.servers)
        self._staged.append(stages.split_part(split, holds))
        if self._room.take(holds, stages.walk_need(split), self._result_bytes):
            for shard, buffers in enumerate(shards):
                store.server_for(shard).write(self._job, [(split.edges_blob(shard), buffers)])


def submit_request(
    store: Store, job: str, caller: Caller, request: Request, files: Sequence[Buffers] = ()
) -> str:
    """Create a job whose graphs a worker will load. Returns what `Store.submit` does.

    `files` are the contents of the request's `uploads`.
    """
    data, limit = msgspec.json.encode(request), store.settings.max_inline_mb
    if len(data) > limit << 20:
        raise InputError(f"A request may be at most {limit} MB; name larger graphs by URI.")
    blobs = [(REQUEST_BLOB, [data]), *zip(map(upload_blob, request.uploads), files, strict=True)]
    room, size = Room(store), sum(len(part) for _, parts in blobs for part in parts)
    if not store.main.for_worker:  # a worker only moves a request from the queue into a job
        room.take([size + JOB_BYTES], [], 0)
    store.main.write(job, blobs)
    is_quick = size < QUICK_REQUEST_BYTES and data.count(b'"uri":') <= len(files)
    task = "call" if request.task in CALLS else "load"
    part = load_part(Load(is_quick, [SMALL_LOAD_BYTES]), [size + JOB_BYTES], task=task)
    names = (name for name, _ in request.graphs if request.task == BATCH)
    work = Work([part], {"width": 1}, upload=room.account)
    return store.submit(job, caller, work, names)


def upload_blob(name: str) -> str:
    return f"upload.{name}"


def store_manifest(store: Store, job: str, part: str, manifest: Manifest) -> str:
    """Returns the blob's name, for `Work`."""
    store.main.write(job, [(f"{part}.manifest", [msgspec.msgpack.encode(manifest)])])
    return f"{part}.manifest"


def slot_count(store: Store) -> int:
    return sum(worker.slots for worker in store.workers()) or ASSUMED_SLOTS


def job_width(slots: int) -> int:
    """How many of a job's parts are under way at once."""
    return max(2 * slots, 8)


def shard_count(plan: Plan, slots: int) -> int:
    """One shard for each worker process that it can keep busy, or a multiple if they are large."""
    busy = max(min(slots, plan.work // MIN_SHARD_WORK), 1)
    return min(busy * math.ceil(plan.work / (busy * MAX_SHARD_WORK)), MAX_SHARDS)
