"""The cluster's state in Redis. Each change is one Lua script; lua/common.lua lists the keys."""

import os
import weakref
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, partial
from importlib.resources import files
from itertools import islice
from typing import Any

import msgspec

import rwt
from rwt.errors import RwtError, ServiceError
from rwt.service.blobs import BlobServer, Buffers
from rwt.service.connection import UnreachableError
from rwt.service.messages import shown
from rwt.service.records import BULK_QUEUE, QUICK_QUEUE, Caller, Json, Status, WorkerInfo, release
from rwt.service.settings import Settings
from rwt.service.stages import Size, Work

_SCRIPTS = "submit", "reserve", "measure", "claim", "commit", "postpone", "stop", "sweep", "remove"
_OUTBOX_BYTES = 1 << 20
_COUNTED = "pieces", "iteration", "shards", "units"
_PROGRESS = [name for name in Status.__struct_fields__ if name.startswith(_COUNTED)]


class Store:
    """Jobs, their units and their data. Every call may be repeated without harm."""

    def __init__(self, settings: Settings, retries: int = 3, worker: bool = False) -> None:
        self.settings = settings
        urls = settings.redis_url, *settings.data_urls
        self.servers = [BlobServer(url, settings, retries, worker) for url in urls]
        self.main, *self.data_servers = self.servers
        self.redis = self.main.redis
        self.has_answered = False
        """Once Redis has answered, its silence means an outage and not a wrong address."""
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
        self._scripts = {name: self.redis.register_script(_script(name)) for name in _SCRIPTS}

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
        self._run("measure", readings=self._readings([server]))

    def reserve(self, upload: str, held: Size, piece: Size, need: Size) -> tuple[str, str]:
        """Ask for room for an upload's next piece. Returns a verdict, and any reason for it."""
        readings = self._readings(at for at, size in enumerate(piece) if size or need[at])
        sizes = {"held": held, "piece": piece, "need": need}
        verdict, *why = self._run("reserve", upload=upload, readings=readings, **sizes)
        return verdict.decode(), b"".join(why).decode()

    def give_up(self, upload: str) -> None:
        self._run("reserve", upload=upload)

    def submit(
        self,
        job: str,
        caller: Caller,
        start: Work | RwtError,
        fingerprint: str = "",
        names: Iterable[str] = (),
    ) -> str:
        """Create a job from its work, or only to tell its caller of an error.

        Flower finds it by any of `names`. Returns the fingerprint of the job that has this id,
        which may be an earlier one.
        """
        arguments = {"work": start} if isinstance(start, Work) else _described(start)
        arguments |= {
            "caller": msgspec.structs.replace(caller, sender=caller.sender or self._sender),
            "names": "\n".join(map(shown, dict.fromkeys(names))),
        }
        submit = partial(self._run, "submit", job=job, fingerprint=fingerprint, **arguments)
        return str(self.main.confirmed(submit).decode())

    def claim(self, job: str, unit: str, holder: str) -> bytes | None:
        """Take a unit under a lease, and get its part's record. None if it isn't to be had."""
        record: bytes | None = self._run("claim", job=job, unit=unit, holder=holder)
        return record

    def commit(
        self, job: str, unit: str, host: str, work: Work | None = None, **news: object
    ) -> bool:
        """Count a unit as done. Returns whether this run was the one that counted.

        `news` is for the job's status: the unit's `warnings`, or the fields of the job's `outcome`.
        """
        done = {"job": job, "unit": unit, "host": host, "work": work}
        answer = self._run("commit", progress=_PROGRESS, **done, **news)
        if answer == b"litter":
            self.drop_data(job)
        return bool(answer == b"counted")

    def postpone(self, job: str, unit: str, error: RwtError) -> None:
        """Give a unit back, to be tried again until RWT_PATIENCE_SECONDS are over."""
        self._run("postpone", job=job, unit=unit, **_described(error))

    def fail(self, job: str, unit: str, error: RwtError, blame_graphs: bool = False) -> None:
        """End a job because of an open unit. A batch survives if the unit's graphs are to blame."""
        if self._run("stop", job=job, unit=unit, blame_graphs=blame_graphs, **_described(error)):
            self.drop_data(job)

    def cancel(self, job: str) -> None:
        error = ServiceError(f"Job {job} was cancelled.")
        # The job's data on other servers goes with the finish unit, on a worker.
        self.main.confirmed(lambda: self._run("stop", job=job, **_described(error)))

    def sweep(self, worker: WorkerInfo, holders: list[str], dead: Sequence[str] = ()) -> list[str]:
        """Renew a worker's leases, and send again what others dropped. Returns lines to log.

        The leases of the `dead` holders end at once.
        """
        answer = self._run(
            "sweep",
            worker=worker.name,
            host=worker.host,
            idle=worker.slots - worker.busy,
            heartbeat=msgspec.json.encode(worker).decode(),
            holders=holders,
            dead=dead,
        )
        return [line.decode() for line in answer]

    def status(self, job: str) -> Status:
        return self.statuses([job])[0]

    def statuses(self, jobs: Sequence[str]) -> list[Status]:
        found = []
        for job, fields in zip(jobs, self._records(jobs, Status), strict=True):
            own = {"id": job, "warnings": fields.get("warnings", "").split("\n")[1:-1]}
            found.append(msgspec.convert(fields | own, Status, strict=False))
        return found

    def graph_names(self, job: str) -> str:
        """A batch's, one a line."""
        with self.main.talking():
            return str((self.redis.hget(f"rwt:job:{job}", "names") or b"").decode())

    def waiting(self) -> dict[str, int]:
        """For each queue, the jobs that wait their turn to send it their first task."""
        with self.main.talking():
            return {q: self.redis.zcard(f"rwt:oldest:{q}") for q in (QUICK_QUEUE, BULK_QUEUE)}

    def fingerprint(self, job: str) -> str | None:
        """None if there is no such job."""
        with self.main.talking():
            found = self.redis.hget(f"rwt:job:{job}", "fingerprint")
        return None if found is None else str(found.decode())

    def caller(self, job: str) -> Caller | None:
        (fields,) = self._records([job], Caller)
        return Caller(**fields) if "body" in fields else None

    def result(self, job: str) -> Json:
        """The JSON that a job's own task returned, from where Celery keeps it."""
        with self.main.talking():
            stored = self.redis.get(_result_key(job))
        if stored is None:
            raise ServiceError(f"The result of job {job} has expired.")
        return dict(msgspec.json.decode(stored)["result"])

    def has_result(self, job: str) -> bool:
        with self.main.talking():
            return bool(self.redis.exists(_result_key(job)))

    def remove_ended(self, job: str) -> None:
        """Free a job's id for another, unless the job is open."""
        self._run("remove", job=job)

    def forget(self, job: str) -> None:
        """Free the result of a job that has succeeded, without waiting for it to expire."""
        with self.main.talking():
            self.redis.unlink(_result_key(job))

    def open_jobs(self) -> set[str]:
        with self.main.talking():
            return {job.decode() for job in self.redis.zrange("rwt:jobs", 0, -1)}

    def kept_jobs(self, most: int) -> set[str]:
        """Open jobs, and those that have ended but not expired. It scans the database."""
        with self.main.talking():
            keys = self.redis.scan_iter("rwt:job:*", count=1_000)
            return {key.decode().removeprefix("rwt:job:") for key in islice(keys, most)}

    def workers(self) -> list[WorkerInfo]:
        """The workers whose heartbeat came within a lease."""
        with self.main.talking():
            beats = self.redis.hvals("rwt:workers")
        return [msgspec.json.decode(beat, type=WorkerInfo) for beat in beats]

    def remove_worker(self, name: str) -> None:
        with self.main.talking():
            self.redis.hdel("rwt:workers", name)

    def _records(self, jobs: Sequence[str], record: type[msgspec.Struct]) -> list[dict[str, str]]:
        names = record.__struct_fields__
        with self.main.talking(), self.redis.pipeline(transaction=False) as pipeline:
            for job in jobs:
                pipeline.hmget(f"rwt:job:{job}", names)
            rows = pipeline.execute()
        self.has_answered = True
        return [
            {name: value.decode() for name, value in zip(names, row, strict=True) if value}
            for row in rows
        ]

    def _readings(self, servers: Iterable[int]) -> list[Json]:
        """Lua counts from 1."""
        return [
            msgspec.to_builtins(self.servers[at].memory()) | {"server": at + 1} for at in servers
        ]

    def _run(self, script: str, **arguments: object) -> Any:
        arguments = {name: value for name, value in arguments.items() if value is not None}
        arguments |= {"release": release()} | self._durations
        with self.main.talking():
            answer = self._scripts[script](args=[msgspec.json.encode(arguments)])
        self.has_answered = True
        return answer


def _result_key(job: str) -> str:
    return f"celery-task-meta-{job}"


def _disconnect(servers: list[BlobServer]) -> None:
    for server in servers:
        server.redis.close()


def _described(error: RwtError) -> dict[str, object]:
    text = shown(str(error))
    documented = next(kind for kind in type(error).__mro__ if hasattr(rwt, kind.__name__))
    return {"error": text[:2000], "error_type": documented.__name__}


@cache
def _script(name: str) -> str:
    *shared, own = (
        (files("rwt.service") / "lua" / f"{file}.lua").read_text(encoding="utf-8")
        for file in ("common", "memory", "stages", "turns", name)
    )
    return f"{''.join(shared)}return then_take_turns(function()\n{own}end)"
