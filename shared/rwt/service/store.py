"""The cluster's state in Redis. Each change is one Lua script; lua/common.lua lists the keys."""

import weakref
from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import Any

import msgspec

from rwt.errors import RwtError, ServiceError
from rwt.service.blobs import BlobServer
from rwt.service.connection import explained
from rwt.service.messages import shown
from rwt.service.records import Caller, State, Status, WorkerInfo, release
from rwt.service.settings import Settings


class Store:
    """Jobs, their units and their data. Every call may be repeated without harm."""

    def __init__(self, settings: Settings, retries: int = 3) -> None:
        self.settings = settings
        self.servers = [
            BlobServer(url, settings.work_ttl_seconds, retries)
            for url in (settings.redis_url, *settings.data_urls)
        ]
        self.main, *self.data_servers = self.servers
        self.redis = self.main.redis
        self.has_answered = False
        """If so, a silence is an outage and not a wrong address."""
        weakref.finalize(self, _disconnect, self.servers)
        self._scripts = {
            name: self.redis.register_script(_lua("common") + _lua(name))
            for name in ("submit", "claim", "commit", "stop", "sweep", "remove")
        }

    def close(self) -> None:
        _disconnect(self.servers)

    def server_for(self, shard: int) -> BlobServer:
        """Where a shard's edges and the arrivals for it are kept."""
        servers = self.data_servers or [self.main]
        return servers[shard % len(servers)]

    def drop_data(self, job: str) -> None:
        for server in self.servers:
            server.drop(job)

    def submit(self, job: str, caller: Caller, fingerprint: str = "", **start: Any) -> str:
        """Create a job from its `work`, or with a load unit that is `quick` or not.

        Returns the fingerprint of the job that has this id, which may be an earlier one.
        """
        found = self._run("submit", job=job, caller=caller, fingerprint=fingerprint, **start)
        return str(found.decode())

    def submit_failed(
        self, job: str, caller: Caller, error: RwtError, fingerprint: str = ""
    ) -> None:
        """Create a job only to tell its caller of an error."""
        self.submit(job, caller, fingerprint, **_described(error))

    def claim(self, job: str, unit: str, holder: str) -> bytes | None:
        """Take a unit under a lease, and get its part's record. None if it isn't to be had."""
        record: bytes | None = self._run("claim", job=job, unit=unit, holder=holder)
        return record

    def commit(self, job: str, unit: str, host: str, work: dict[str, Any] | None = None) -> bool:
        """Count a unit as done. Returns whether it is time to show the job's progress."""
        answer = self._run("commit", job=job, unit=unit, host=host, work=work)
        if answer == b"over":
            self.drop_data(job)
        return bool(answer == b"report")

    def fail(self, job: str, unit: str, error: RwtError) -> None:
        """End a job because of one of its open units."""
        if self._run("stop", job=job, unit=unit, state=State.FAILED, **_described(error)):
            self.drop_data(job)

    def cancel(self, job: str) -> None:
        error = ServiceError(f"Job {job} was cancelled.")
        if self._run("stop", job=job, state=State.CANCELLED, **_described(error)):
            with suppress(ServiceError):  # the finish unit tries again, on a worker
                self.drop_data(job)

    def sweep(self, worker: WorkerInfo, holders: list[str]) -> list[str]:
        """Renew a worker's leases, and send again what others dropped. Returns lines to log."""
        answer = self._run(
            "sweep",
            worker=worker.name,
            host=worker.host,
            idle=worker.slots - worker.busy,
            heartbeat=msgspec.json.encode(worker).decode(),
            holders=holders,
        )
        return [line.decode() for line in answer]

    def status(self, job: str) -> Status:
        return msgspec.convert(self._fields(job, Status) | {"id": job}, Status, strict=False)

    def fingerprint(self, job: str) -> str | None:
        """None if there is no such job."""
        with explained(self.settings.redis_url):
            found = self.redis.hget(f"rwt:job:{job}", "fingerprint")
        return None if found is None else str(found.decode())

    def caller(self, job: str) -> Caller | None:
        fields = self._fields(job, Caller)
        return Caller(**fields) if "body" in fields else None

    def result(self, job: str) -> Any:
        """The JSON that a job's own task returned, from where Celery keeps it."""
        with explained(self.settings.redis_url):
            stored = self.redis.get(_result_key(job))
        if stored is None:
            raise ServiceError(f"The result of job {job} has expired.")
        return msgspec.json.decode(stored)["result"]

    def has_result(self, job: str) -> bool:
        with explained(self.settings.redis_url):
            return bool(self.redis.exists(_result_key(job)))

    def remove_ended(self, job: str) -> None:
        """Free a job's id for another, unless the job is open."""
        self._run("remove", job=job)

    def forget(self, job: str) -> None:
        """Free the result of a job that has succeeded, without waiting for it to expire."""
        with explained(self.settings.redis_url):
            self.redis.unlink(_result_key(job))

    def open_jobs(self) -> set[str]:
        with explained(self.settings.redis_url):
            return {job.decode() for job in self.redis.zrange("rwt:jobs", 0, -1)}

    def workers(self) -> list[WorkerInfo]:
        """Those whose heartbeat came within a lease."""
        with explained(self.settings.redis_url):
            beats = self.redis.hvals("rwt:workers")
        return [msgspec.json.decode(beat, type=WorkerInfo) for beat in beats]

    def remove_worker(self, name: str) -> None:
        with explained(self.settings.redis_url):
            self.redis.hdel("rwt:workers", name)

    def _fields(self, job: str, record: type[msgspec.Struct]) -> dict[str, str]:
        names = record.__struct_fields__
        with explained(self.settings.redis_url):
            values = self.redis.hmget(f"rwt:job:{job}", names)
        self.has_answered = True
        return {name: value.decode() for name, value in zip(names, values, strict=True) if value}

    def _run(self, script: str, **arguments: Any) -> Any:
        arguments = {name: value for name, value in arguments.items() if value is not None} | {
            "release": release(),
            "lease": round(self.settings.lease_seconds * 1000),
            "tick": round(self.settings.tick_seconds * 1000),
            "result_ttl": round(self.settings.result_ttl_seconds * 1000),
        }
        with explained(self.settings.redis_url):
            answer = self._scripts[script](args=[msgspec.json.encode(arguments)])
        self.has_answered = True
        return answer


def _result_key(job: str) -> str:
    return f"celery-task-meta-{job}"


def _disconnect(servers: list[BlobServer]) -> None:
    for server in servers:
        server.redis.close()


def _described(error: RwtError) -> dict[str, str]:
    text = shown(str(error))
    return {"error": text[:2000], "error_type": type(error).__name__}


@cache
def _lua(name: str) -> str:
    return (files("rwt.service") / "lua" / f"{name}.lua").read_text(encoding="utf-8")
