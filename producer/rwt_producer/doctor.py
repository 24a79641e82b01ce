"""What is wrong with a cluster, and what to change."""

import socket
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Literal

import msgspec

import rwt
from rwt.errors import RwtError, ServiceError
from rwt.service.connection import Address, UnreachableError
from rwt.service.messages import SIGNATURE, Request
from rwt.service.records import Caller, Json, WorkerInfo, release
from rwt.service.server import USABLE_MEMORY, Server
from rwt.service.settings import Settings
from rwt.service.store import Store
from rwt.service.upload import submit_request
from rwt_producer.job import Job, WaitTimeoutError

OLDEST_REDIS = 7
CROWDED_MEMORY = 0.75


class Check(msgspec.Struct, frozen=True):
    """One finding. A problem stops or fails jobs; a warning is a risk."""

    name: str
    state: Literal["ok", "warning", "problem"]
    found: str
    advice: str = ""


def examine(settings: Settings, local: bool = False) -> list[Check]:
    """Check each server and the workers, and try a job; or with `local`, only workers here."""
    checks: list[Check] = []
    with closing(Store(settings, retries=0)) as store:
        for server in [] if local else store.servers:
            checks += server_checks(server)
            if checks[0].state == "problem":
                return checks
        try:
            workers, jobs = store.workers(), len(store.open_jobs())
            store.main.require_channels()
        except ServiceError as error:
            return [*checks, _unreachable(error)]
    if local:
        return [_presence([w for w in workers if w.name.endswith(f"@{socket.gethostname()}")])]
    checks += [_presence(workers), *_agreement(workers, len(settings.data_urls))]
    checks.append(Check("jobs", "ok", f"{jobs:,} queued or running."))
    return checks if any(c.state == "problem" for c in checks) else [*checks, _trial(settings)]


def server_checks(server: Server) -> list[Check]:
    """Check one Redis server, from INFO alone, since hosted servers often refuse CONFIG."""
    try:
        info = server.info()
    except ServiceError as error:
        return [_unreachable(error)]
    if not info:
        found = (
            f"Redis at {server.address} refuses INFO, so its settings can't be checked, "
            f"and jobs share an assumed {server.settings.assumed_redis_mb:,} MB."
        )
        return [Check("redis", "warning", found, "Allow INFO, or set RWT_ASSUMED_REDIS_MB.")]
    if (kind := _server(info, server.address)).state == "problem":
        return [kind]
    return [kind, _eviction(info), _memory(info), _persistence(info)]


def _trial(settings: Settings) -> Check:
    """A tiny job that passes through every queue and every server."""
    shards = max(len(settings.data_urls), 1)
    ring = {"edges": [[node, (node + 1) % (8 * shards)] for node in range(8 * shards)]}
    options = {"method": "paper", "iterations": 1, "shards": shards}
    caller, start = Caller(SIGNATURE, request="the trial of rwt doctor"), time.monotonic()
    # As a worker's, this store doesn't wait for room.
    with closing(Store(settings, worker=True)) as store:
        job = Job[object](store, f"doctor-{uuid.uuid4()}")
        try:
            submit_request(store, job.id, caller, Request(SIGNATURE, [("graph", ring)], options))
            job.result(3 * settings.lease_seconds)  # enough for a frozen process to be replaced
            return Check("trial", "ok", f"A tiny job took {time.monotonic() - start:.2f} s.")
        except WaitTimeoutError:
            if (workers := store.workers()) and all(each.busy >= each.slots for each in workers):
                found = "A tiny job found no free process, as all are in long tasks."
                return Check("trial", "warning", found, "Add workers, or try again later.")
            return Check("trial", "problem", "No worker finished a tiny job.", "Read their logs.")
        except RwtError as error:
            return Check("trial", "problem", f"A tiny job failed. {error}")
        finally:
            # The job's record stays until it expires: workers take one that vanishes for lost.
            with suppress(ServiceError):
                job.cancel()
                job.forget()


def _unreachable(error: ServiceError) -> Check:
    advice = "Start it, or correct the URL." if isinstance(error, UnreachableError) else ""
    return Check("redis", "problem", str(error), advice)


def _server(info: Json, address: Address) -> Check:
    version = str(info["redis_version"])
    found = f"Redis {version} at {address}"
    if int(version.partition(".")[0]) < OLDEST_REDIS:
        return Check("redis", "problem", f"{found} is too old.", f"Use {OLDEST_REDIS} or later.")
    if info.get("cluster_enabled"):
        advice = "Use plain servers, and spread the load with RWT_DATA_URLS."
        return Check("redis", "problem", f"{found} is part of a Redis Cluster.", advice)
    if info.get("role") == "slave":
        advice = "Give the master's URL, or a sentinel:// URL."
        return Check("redis", "problem", f"{found} is a replica.", advice)
    if "sentinel" in (info.get("redis_mode"), info.get("server_mode")):  # Valkey's name for it
        return Check("redis", "problem", f"{found} is a sentinel.", "Use a sentinel:// URL.")
    return Check("redis", "ok", f"{found} answers.")


def _eviction(info: Json) -> Check:
    policy = info.get("maxmemory_policy")
    if policy == "noeviction":
        return Check("eviction", "ok", "It never evicts keys.")
    found = f"With the policy {policy}, it drops queues and results once it is full."
    return Check("eviction", "problem", found, "Set `maxmemory-policy noeviction`.")


def _memory(info: Json) -> Check:
    used, limit = info["used_memory"], info.get("maxmemory")
    if not limit:
        found = f"It uses {used >> 20:,} MB and has no limit, so a large job can get it killed."
        return Check("memory", "warning", found, "Set `maxmemory` to half of what it may have.")
    found = f"It uses {used >> 20:,} of {limit >> 20:,} MB."
    advice = "Raise `maxmemory`, or lower RWT_RESULT_TTL_SECONDS."
    if used >= limit * USABLE_MEMORY:
        return Check("memory", "problem", f"{found} New jobs wait, or are refused.", advice)
    if used >= limit * CROWDED_MEMORY:
        return Check("memory", "warning", found, advice)
    return Check("memory", "ok", found)


def _persistence(info: Json) -> Check:
    # Either failure makes Redis refuse writes, unless it is told otherwise.
    if "err" in (info.get("aof_last_write_status"), info.get("rdb_last_bgsave_status")):
        advice = "Give it room and the right to write in its folder; its log has the cause."
        return Check("persistence", "problem", "Its last write to disk failed.", advice)
    if info.get("aof_enabled"):
        return Check("persistence", "ok", "It keeps an append-only file.")
    found = "It keeps no append-only file, so a restart loses jobs and results."
    return Check("persistence", "warning", found, "Set `appendonly yes`.")


def _presence(workers: list[WorkerInfo]) -> Check:
    if not workers:
        return Check("workers", "problem", "No worker is alive.", "Start one with `rwt worker`.")
    busy, slots = sum(w.busy for w in workers), sum(w.slots for w in workers)
    return Check("workers", "ok", f"{len(workers)} alive, with {busy} of {slots} processes busy.")


def _agreement(workers: list[WorkerInfo], count: int) -> Iterator[Check]:
    """Whether the workers have our version, and our `count` of data servers."""
    if others := [f"{w.name} runs {w.version}" for w in workers if release(w.version) != release()]:
        found = f"This is rwt {rwt.__version__}, but {', '.join(others)}."
        yield Check("version", "problem", found, "Use one major and minor version everywhere.")
    elif versions := " or ".join(sorted({worker.version for worker in workers})):
        yield Check("version", "ok", f"Each worker runs rwt {versions}.")
    if others := [f"{w.name} has {w.data_servers}" for w in workers if w.data_servers != count]:
        found = f"Data servers: this client has {count}, but {', '.join(others)}."
        yield Check("data servers", "problem", found, "Give the same RWT_DATA_URLS to all.")
