"""A job's work as the Lua scripts take it: parts, their stages, and the memory that each needs."""

from collections.abc import Callable
from typing import NamedTuple

import msgspec
from msgspec import UNSET, UnsetType

from rwt.service.records import BULK_QUEUE, QUICK_QUEUE, RESULTS_QUEUE, Load, Pack, Split
from rwt.walk import traffic

Size = list[int]
"""Bytes on the main Redis, and then on each data server."""
BLOB_BYTES = 256  # what Redis spends on a blob besides its bytes


class Stage(msgspec.Struct, frozen=True, kw_only=True):
    """Rounds of units. A round starts once every unit of the one before is committed."""

    task: str
    """Each unit is a Celery task `rwt.TASK`. A part has one stage at most for each task."""
    queue: str
    phase: str
    need: Size = []
    """Reserved while it runs. It waits its turn if that is more than the stage before had."""
    units: int = 1
    rounds: int = 1
    names: tuple[str, str] | UnsetType = UNSET
    """With several units or rounds: what the task and the status call a round, and a unit."""
    cycle: int | UnsetType = UNSET
    """The status counts rounds from 0 again after this many."""
    home: str | UnsetType = UNSET
    """A unit goes to the host that last ran the same index under this name."""
    counted: bool = True
    """In the job's progress."""


class StagedPart(msgspec.Struct, frozen=True):
    record: str
    """What a unit gets when it is claimed."""
    stages: list[Stage]
    holds: Size | UnsetType = UNSET
    """The size of the part's data in Redis. By default, that of the part that it follows."""


class Work(msgspec.Struct, frozen=True):
    """What a job starts with, or what the last unit of a part adds to it."""

    parts: list[StagedPart]
    fields: dict[str, str | int] = {}
    """For the job's record: its `width` in parts at once, or part of its status."""
    result_bytes: int = 0
    upload: str | UnsetType = UNSET
    """The account whose memory the parts take over."""
    manifest: str | UnsetType = UNSET
    """The blob of one more of the job's manifests."""


class Done(NamedTuple):
    """What comes of a unit."""

    work: Work | None = None
    """Only the last unit of a part may bring any."""
    free: Callable[[], None] | None = None
    """Deletes the data that has served, once the unit is committed."""


def load_part(
    load: Load, holds: Size | UnsetType = UNSET, counted: bool = False, task: str = "load"
) -> StagedPart:
    queue = QUICK_QUEUE if load.quick else BULK_QUEUE
    stage = Stage(task=task, queue=queue, phase=task, need=load.granted, counted=counted)
    return StagedPart(encoded(load), [stage], holds)


def pack_part(pack: Pack, holds: Size, alone: bool) -> StagedPart:
    stage = Stage(task="pack", queue=QUICK_QUEUE if alone else BULK_QUEUE, phase="walk")
    return StagedPart(encoded(pack), [stage], holds)


def split_part(split: Split, holds: Size | UnsetType = UNSET) -> StagedPart:
    need = walk_need(split)
    walk = Stage(
        task="shard",
        queue=BULK_QUEUE,
        phase="walk",
        need=need,
        units=split.shards,
        rounds=split.plan.steps,
        names=("iteration", "shard"),
        cycle=split.plan.run_steps,
        home=split.blob,
    )
    aggregate = Stage(
        task="aggregate", queue=RESULTS_QUEUE, phase="walk", need=need[:1], counted=False
    )
    return StagedPart(encoded(split), [walk, aggregate], holds)


def walk_need(split: Split) -> Size:
    """The most that a sharded walk writes: all its tallies, and the mail of the latest steps."""
    plan, shards = split.plan, split.shards
    tallies = (traffic.tally_bytes(plan) + BLOB_BYTES) * plan.steps * shards
    messages = traffic.mail_bytes(plan, shards) // shards + BLOB_BYTES * (
        2 * shards + 3 * len(traffic.channels(plan))
    )
    return spread([messages] * shards, split.servers, on_main=tallies)


def spread(by_shard: list[int], data_servers: int, on_main: int = 0) -> Size:
    """Where the shards' bytes fall, as `Store.server_for` deals them out."""
    if not data_servers:
        return [on_main + sum(by_shard)]
    return [on_main, *(sum(by_shard[first::data_servers]) for first in range(data_servers))]


def encoded(record: msgspec.Struct) -> str:
    return msgspec.json.encode(record).decode()
