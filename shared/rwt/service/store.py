"""The cluster's state in Redis. Each change is one Lua script; lua/common.lua lists the keys."""

import os
import weakref
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, partial
from importlib.resources import files
from typing import Any

import msgspec
from redis.commands.core import Script

import rwt
from rwt.errors import RwtError, ServiceError
from rwt.service.blobs import BlobServer, Buffers
from rwt.service.connection import UnreachableError
from rwt.service.messages import shown
from rwt.service.records import Caller, Status, WorkerInfo, release
from rwt.service.settings import Settings
from rwt.service.stages import Work

_OUTBOX_BYTES = 1 << 20
RESULT_KEY = "celery-task-meta-"
"""Where Celery keeps a job's result, before the job's id."""


class Store:
    """Jobs, their units and their data. Every call may be repeated without harm."""

    def __init__(self, settings: Settings, retries: int = 3, worker: bool = False) -> None:
        self.settings = settings
        urls = settings.redis_url, *settings.data_urls
        self.servers = [BlobServer(url, settings, retries, worker) for url in urls]
        self.main, *self.data_servers = self.servers
        seconds = {
            "lease": settings.lease_seconds,
            "tick": settings.tick_seconds,
            "patience": settings.patience_seconds,
            "upload_ttl": min(settings.patience_seconds, settings.work_ttl_seconds),
            "result_ttl": settings.result_ttl_seconds,
        }
        self._durations = {name: round(1000 * value) for name, value in seconds.items()}
        self._sender = os.urandom(8).hex()
        weakref.finalize(self, _disconnect, self.servers)

    def close(self) -> None:
        _disconnect(self.servers)

    def server_for(self, shard: int) -> BlobServer:
        """Where a shard's edges and the arrivals for it are kept."""
        servers = self.data_servers or [self.main]
        return servers[shard % len(servers)]

    def require_data_servers(self, count: int) -> None:
        if count != len(self.data_servers):
            raise ServiceError(
                f"The job was spread over {count} data servers but a worker has "
                f"{len(self.data_servers)}: give clients and workers the same RWT_DATA_URLS."
            )

    def post(self, job: str, blobs: Iterable[tuple[int | None, str, Buffers]]) -> None:
        """Write each to a shard's server, or to the main one. Small ones share a round trip."""
        outbox: dict[BlobServer, list[tuple[str, Buffers]]] = defaultdict(list)

        def flush() -> None:
            while outbox:
                server, own = outbox.popitem()
                server.write(job, own)

        held = 0
        for shard, name, buffers in blobs:
            outbox[self.main if shard is None else self.server_for(shard)].append((name, buffers))
            if (held := held + sum(map(len, buffers))) > _OUTBOX_BYTES:
                flush()
                held = 0
        flush()

    def drop_data(self, job: str) -> None:
        """On a server that is away, the data is left to expire."""
        for server in self.servers:
            with suppress(UnreachableError):
                server.drop(job)

    def measure(self, server: int) -> None:
        """Tell the ledger how much memory one of `servers` uses."""
        self.run("measure", readings={server + 1: self.servers[server].memory()})

    def submit(
        self, job: str, caller: Caller, start: Work | RwtError, names: Iterable[str] = ()
    ) -> str:
        """Create a job from its work, or only to tell its caller of an error.

        Flower finds it by any of `names`. Returns the fingerprint of the job that has this id,
        which may be an earlier one.
        """
        begun = {"work": start} if isinstance(start, Work) else _described(start)
        found_by = "\n".join(map(shown, dict.fromkeys(names)))
        caller = msgspec.structs.replace(caller, sender=caller.sender or self._sender)
        submit = partial(self.run, "submit", job=job, caller=caller, names=found_by, **begun)
        return str(self.main.confirmed(submit).decode())

    def claim(self, job: str, unit: str, holder: str) -> bytes | None:
        """Take a unit under a lease, and get its part's record. None if it isn't to be had."""
        record: bytes | None = self.run("claim", job=job, unit=unit, holder=holder)
        return record

    def commit(
        self, job: str, unit: str, host: str, work: Work | None = None, **news: object
    ) -> bool:
        """Count a unit as done. Returns whether this run was the one that counted.

        `news` is for the job's status: the unit's `warnings`, or the fields of the job's `outcome`.
        """
        answer = self.run("commit", job=job, unit=unit, host=host, work=work, **news)
        if answer == b"litter":
            self.drop_data(job)
        return bool(answer == b"counted")

    def postpone(self, job: str, unit: str, error: RwtError) -> None:
        """Give a unit back, to be tried again until RWT_PATIENCE_SECONDS are over."""
        self.run("postpone", job=job, unit=unit, **_described(error))

    def fail(self, job: str, unit: str, error: RwtError, blame_graphs: bool = False) -> None:
        """End a job because of an open unit. A batch survives if the unit's graphs are to blame."""
        if self.run("stop", job=job, unit=unit, blame_graphs=blame_graphs, **_described(error)):
            self.drop_data(job)

    def cancel(self, job: str) -> None:
        """The job's data on other servers goes with the finish unit, on a worker."""
        self.main.confirmed(lambda: self.run("stop", job=job))

    def status(self, job: str) -> Status:
        return self.statuses([job])[0]

    def statuses(self, jobs: Sequence[str]) -> list[Status]:
        found = []
        for job, fields in zip(jobs, self.fields(jobs, *Status.__struct_fields__), strict=True):
            own = {"id": job, "warnings": fields.get("warnings", "").split("\n")[1:-1]}
            found.append(msgspec.convert(fields | own, Status, strict=False))
        return found

    def caller(self, job: str) -> Caller | None:
        """None if there is no such job. The `body` is empty once the job is closed."""
        (fields,) = self.fields([job], *Caller.__struct_fields__)
        return Caller(**{"body": ""} | fields) if "task" in fields else None

    def fields(self, jobs: Sequence[str], *names: str) -> list[dict[str, str]]:
        """Those of these fields that each job's record has."""
        with self.main.talking() as redis, redis.pipeline(transaction=False) as pipeline:
            for job in jobs:
                pipeline.hmget(f"rwt:job:{job}", names)
            rows = pipeline.execute()
        return [
            {name: value.decode() for name, value in zip(names, row, strict=True) if value}
            for row in rows
        ]

    def open_jobs(self) -> set[str]:
        return {job.decode() for job in self.main.ask("ZRANGE", "rwt:jobs", 0, -1)}

    def workers(self) -> list[WorkerInfo]:
        """The workers whose heartbeat came within a lease."""
        beats = self.main.ask("HVALS", "rwt:workers")
        return [msgspec.json.decode(beat, type=WorkerInfo) for beat in beats]

    def run(self, script: str, **arguments: object) -> Any:
        """Run one of the scripts in lua/, whose first lines say what it takes and gives."""
        arguments = {name: value for name, value in arguments.items() if value is not None}
        encoded = msgspec.json.encode(arguments | self._durations | {"release": release()})
        with self.main.talking() as redis:
            return _script(script)(args=[encoded], client=redis)


def _disconnect(servers: list[BlobServer]) -> None:
    for server in servers:
        server.redis.close()


def _described(error: RwtError) -> dict[str, str]:
    documented = next(kind for kind in type(error).__mro__ if hasattr(rwt, kind.__name__))
    return {"error": shown(str(error))[:2000], "error_type": documented.__name__}


@cache
def _script(name: str) -> Script:
    *shared, own = (
        (files("rwt.service") / "lua" / f"{file}.lua").read_bytes()
        for file in ("common", "memory", "stages", "turns", name)
    )
    text = b"".join([*shared, b"return then_take_turns(function()\n", own, b"end)"])
    return Script(None, text)  # type: ignore[arg-type]  # each call names its client
