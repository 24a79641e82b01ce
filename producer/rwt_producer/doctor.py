"""What is wrong with a cluster, and what to change."""

import socket
from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Any, Literal

import msgspec

import rwt
from rwt.errors import ServiceError
from rwt.service.blobs import BlobServer
from rwt.service.connection import Address, UnreachableError, explained
from rwt.service.records import WorkerInfo, release
from rwt.service.server import USABLE_MEMORY
from rwt.service.settings import Settings, variable
from rwt.service.store import Store

OLDEST_REDIS = 7
CROWDED_MEMORY = 0.75

Info = Mapping[str, Any]
"""A server's answer to INFO. Hosted servers often refuse CONFIG."""


class Check(msgspec.Struct, frozen=True):
    """One finding. A problem stops or fails jobs; a warning is a risk."""

    name: str
    state: Literal["ok", "warning", "problem"]
    found: str
    advice: str = ""


def examine(settings: Settings, local: bool = False) -> list[Check]:
    """Check each Redis server and the workers; or with `local`, only this machine's workers."""
    checks: list[Check] = []
    with closing(Store(settings, retries=0)) as store:
        if not local:
            urls = settings.redis_url, *settings.data_urls
            for server, url in zip(store.servers, urls, strict=True):
                checks += server_checks(server, url)
        try:
            workers, jobs = store.workers(), len(store.open_jobs())
        except ServiceError as error:
            explained_already = checks and checks[0].state == "problem"
            return checks if explained_already else [*checks, _unreachable(error)]
    if local:
        here = f"@{socket.gethostname()}"
        return [_presence([worker for worker in workers if worker.name.endswith(here)])]
    checks += [_presence(workers), *_agreement(workers, len(settings.data_urls))]
    return [*checks, Check("jobs", "ok", f"{jobs:,} queued or running.")]


def server_checks(server: BlobServer, url: str) -> list[Check]:
    """Check one Redis server."""
    try:
        with explained(url):
            info = server.redis.info()
    except ServiceError as error:
        return [_unreachable(error)]
    if (kind := _server(info, Address.parse(url))).state == "problem":
        return [kind]
    return [kind, _eviction(info), _memory(info), _persistence(info)]


def _unreachable(error: ServiceError) -> Check:
    advice = "Start it, or correct the URL." if isinstance(error, UnreachableError) else ""
    return Check("redis", "problem", str(error), advice)


def _server(info: Info, address: Address) -> Check:
    version = str(info["redis_version"])
    found = f"Redis {version} at {address}"
    if int(version.partition(".")[0]) < OLDEST_REDIS:
        return Check("redis", "problem", f"{found} is too old.", f"Use {OLDEST_REDIS} or later.")
    if info.get("cluster_enabled"):
        advice = f"Use plain servers, and spread the load with {variable('data_urls')}."
        return Check("redis", "problem", f"{found} is part of a Redis Cluster.", advice)
    if info.get("role") == "slave":
        advice = "Give the master's URL, or a sentinel:// URL."
        return Check("redis", "problem", f"{found} is a replica.", advice)
    if info.get("redis_mode") == "sentinel":
        return Check("redis", "problem", f"{found} is a sentinel.", "Use a sentinel:// URL.")
    return Check("redis", "ok", f"{found} answers.")


def _eviction(info: Info) -> Check:
    policy = info.get("maxmemory_policy")
    if policy == "noeviction":
        return Check("eviction", "ok", "It never evicts keys.")
    found = f"With the policy {policy}, it drops queues and results once it is full."
    return Check("eviction", "problem", found, "Set `maxmemory-policy noeviction`.")


def _memory(info: Info) -> Check:
    used, limit = info["used_memory"], info.get("maxmemory")
    if not limit:
        found = f"It uses {used >> 20:,} MB and has no limit, so a large job can get it killed."
        return Check("memory", "warning", found, "Set `maxmemory` to half of what it may have.")
    found = f"It uses {used >> 20:,} of {limit >> 20:,} MB."
    advice = f"Raise `maxmemory`, or lower {variable('result_ttl_seconds')}."
    if used >= limit * USABLE_MEMORY:
        return Check("memory", "problem", f"{found} New jobs are refused.", advice)
    if used >= limit * CROWDED_MEMORY:
        return Check("memory", "warning", found, advice)
    return Check("memory", "ok", found)


def _persistence(info: Info) -> Check:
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


def _agreement(workers: list[WorkerInfo], data_servers: int) -> Iterator[Check]:
    ours = release()
    if others := [f"{w.name} runs {w.version}" for w in workers if release(w.version) != ours]:
        found = f"This is rwt {rwt.__version__}, but {', '.join(sorted(others))}."
        yield Check("version", "problem", found, "Use one major and minor version everywhere.")
    elif workers:
        versions = " or ".join(sorted({worker.version for worker in workers}))
        yield Check("version", "ok", f"Each worker runs rwt {versions}.")
    if others := [
        f"{w.name} has {w.data_servers}" for w in workers if w.data_servers != data_servers
    ]:
        found = f"Data servers: this client has {data_servers}, but {', '.join(sorted(others))}."
        advice = f"Give the same {variable('data_urls')} to all."
        yield Check("data servers", "problem", found, advice)
