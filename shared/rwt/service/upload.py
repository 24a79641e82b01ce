"""Turning a job's graphs into parts in Redis: large ones in shards, small ones many to a pack.

The client does this for the graphs that it holds, and a worker for those that a request names.
"""

import math
import os
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np

from rwt.errors import InputError
from rwt.graph import Graph
from rwt.service.messages import MAX_SHARDS, Request, require_batch_size, shown
from rwt.service.packs import graph_bytes, pack_graphs
from rwt.service.records import Caller, Manifest, Pack, Split, Terms
from rwt.service.store import Store
from rwt.signatures import Signature
from rwt.walk.plan import Plan, make_plan, max_message_bytes, tally_shape
from rwt.walk.shards import cut_shard, shard_bounds

# Work is counted in walker steps, of a few ns each. A task costs a few ms besides.
PACK_STEPS = 100_000_000
WHOLE_GRAPH_STEPS = 100_000_000
MIN_SHARD_STEPS = 4_000_000
MAX_SHARD_STEPS = 250_000_000  # a small job may have to wait for one such task
NOISY_GRAPH_WALKERS = 300_000  # about what a tiny graph takes once its further runs are added
PACK_BYTES = 4 << 20
PACK_GRAPHS = 4_000
ASSUMED_SLOTS = 4  # when no worker has started yet
QUICK_REQUEST_BYTES = 1 << 20
REQUEST_BLOB = "request"


class Upload:
    """Add a job's graphs in order, then hand `finish()` to the store."""

    def __init__(self, store: Store, job: str, terms: Terms) -> None:
        self._store, self._job, self._options, self._shards = store, job, terms.walk, terms.shards
        self._manifest = Manifest(terms=terms)
        self._slots = sum(worker.slots for worker in store.workers()) or ASSUMED_SLOTS
        self._prefix = os.urandom(6).hex()  # two uploads of one job must never mix
        self._pack: dict[int, Graph] = {}
        self._pack_load = 0.0

    def add(self, name: str, item: Graph | Signature | Exception) -> None:
        """A graph to walk, a signature that needs no walk, or why a graph couldn't be read."""
        position = len(self._manifest.names)
        require_batch_size(position + 1, self._options)
        self._manifest.names.append(shown(name))
        if isinstance(item, Exception):
            self._manifest.errors[position] = shown(str(item))
        elif isinstance(item, Signature):
            self._manifest.stored[position] = item.to_dict()
        elif self._options.method == "expected" or not item.n_edges:
            self._add_to_pack(position, item, item.n_edges * self._options.iterations)
        else:
            plan = make_plan(item, self._options)
            if self._shards or plan.walkers * plan.steps > WHOLE_GRAPH_STEPS:
                self._add_split(position, item.connected(), plan)
            else:
                may_grow = self._options.method == "profile" and not self._options.runs
                walkers = max(plan.walkers, NOISY_GRAPH_WALKERS * may_grow)
                self._add_to_pack(position, item, walkers * plan.steps)

    def finish(self) -> dict[str, Any]:
        """The job's work, as the Lua scripts take it."""
        self._close_pack()
        manifest, parts = self._next_blob(), self._manifest.parts
        self._store.main.write(self._job, [(manifest, [msgspec.json.encode(self._manifest)])])
        return {
            "manifest": manifest,
            "parts": [
                {"record": msgspec.json.encode(part).decode()}
                | ({"shards": part.shards} if isinstance(part, Split) else {})
                for part in parts
            ],
            "units": sum(p.shards * p.plan.steps if isinstance(p, Split) else 1 for p in parts),
            "iterations": self._options.iterations,
            "width": max(2 * self._slots, 8),
        }

    def abandon(self) -> None:
        """Free what was uploaded, and nothing of another upload for the same job."""
        for server in self._store.servers:
            server.discard_prefix(self._job, self._prefix)

    def _next_blob(self) -> str:
        return f"{self._prefix}-{len(self._manifest.parts)}"

    def _add_to_pack(self, position: int, graph: Graph, steps: int) -> None:
        load = max(steps / PACK_STEPS, graph_bytes(graph) / PACK_BYTES, 1 / PACK_GRAPHS)
        # A job's first packs are smaller, so that a short one spreads over the workers too.
        if self._pack_load + load > min((1 + len(self._manifest.parts) // self._slots) / 4, 1):
            self._close_pack()
        self._pack[position] = graph
        self._pack_load += load

    def _close_pack(self) -> None:
        if not self._pack:
            return
        pack = Pack(self._next_blob(), list(self._pack), self._options)
        data = pack_graphs(self._pack.values())
        self._store.main.require_room(len(data))
        self._store.main.write(self._job, [(pack.blob, [data])])
        self._manifest.parts.append(pack)
        self._pack, self._pack_load = {}, 0.0

    def _add_split(self, position: int, graph: Graph, plan: Plan) -> None:
        store = self._store
        bounds = shard_bounds(graph, self._shards or shard_count(plan, self._slots))
        split = Split(self._next_blob(), [position], plan, bounds, len(store.data_servers))
        require_room(store, split, graph.offsets.nbytes + graph.neighbours.nbytes)
        for shard, (start, stop) in enumerate(pairwise(bounds)):
            blob = split.edges_blob(shard), cut_shard(graph, start, stop).buffers()
            store.server_for(shard).write(self._job, [blob])
        self._manifest.parts.append(split)


def submit_request(
    store: Store, job: str, caller: Caller, request: Request, fingerprint: str = ""
) -> str:
    """Create a job whose graphs a worker will load. Returns what `Store.submit` does."""
    data, limit = msgspec.json.encode(request), store.settings.max_inline_mb
    if len(data) > limit << 20:
        raise InputError(f"A request may be at most {limit} MB; name larger graphs by URI.")
    store.main.require_room(len(data))
    store.main.write(job, [(REQUEST_BLOB, [data])])
    quick = len(data) < QUICK_REQUEST_BYTES and b'"uri":' not in data
    return store.submit(job, caller, fingerprint, quick=quick)


def require_room(store: Store, split: Split, edge_bytes: int = 0) -> None:
    """Refuse a walk whose data wouldn't fit. The arrivals of two steps exist at once."""
    plan, shards = split.plan, split.shards
    share = (edge_bytes + 2 * max_message_bytes(plan, shards)) // shards
    count_bytes = min(np.min_scalar_type((2 * plan.n_edges) ** 2).itemsize, 8)
    needs = {store.main: count_bytes * math.prod(tally_shape(plan)) * plan.steps * shards}
    for server in map(store.server_for, range(shards)):
        needs[server] = needs.get(server, 0) + share
    for server, need in needs.items():
        server.require_room(need)


def shard_count(plan: Plan, slots: int) -> int:
    """One shard for each worker process that it can keep busy, or a multiple if they are large."""
    busy = max(min(slots, plan.walkers // MIN_SHARD_STEPS), 1)
    return min(busy * math.ceil(plan.walkers / (busy * MAX_SHARD_STEPS)), MAX_SHARDS)
