"""Threads in a worker's main process: they renew leases and sweep, tidy up, and tend each server.

The pool's processes renew nothing themselves, so a task that holds the GIL keeps its lease.
"""

import logging
import re
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial

import psutil
from celery.worker import WorkController, state

import rwt
from rwt.errors import ServiceError
from rwt.service.connection import REPLY_SECONDS
from rwt.service.records import Caller, State, WorkerInfo
from rwt.service.settings import Settings
from rwt.service.store import Store
from rwt_workers.cache import ShardCache
from rwt_workers.hooks import revoked_ids

logger = logging.getLogger(__name__)
_UNIT_SUFFIX = re.compile(r"\.[a-z]+(\.\d+)+$")
_STOPPED = psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP

dead_holders: list[str] = []
"""Runs of tasks whose process has died since the last beat. Their leases end at the next."""
known_jobs: dict[str, Caller] = {}
"""Open jobs, remembered so that their callers can be told if Redis forgets them."""


def holder(worker: str, pid: int, task_id: str) -> str:
    """The name under which one run of a task holds its claim."""
    return f"{worker}/{pid}/{task_id}"


class Heartbeat:
    """Its threads start at once."""

    def __init__(self, worker: WorkController, settings: Settings, cache: ShardCache) -> None:
        self._worker, self._settings, self._cache = worker, settings, cache
        self._store = Store(settings, retries=1, worker=True)
        self._stopped, self._frozen = threading.Event(), FrozenProcesses(settings)
        self._renew_at: list[dict[str, float]] = [{} for _ in self._store.servers]
        """For each server, when each job's data there is next due."""
        self._beating = self._repeat(self._beat)
        self._repeat(self._tidy)
        self._repeat(self._replace_frozen)
        # A thread for each server, so that one that is away holds up nothing else.
        for server in range(len(self._store.servers)):
            self._repeat(partial(self._tend, server))

    def stop(self, **_: object) -> None:
        self._stopped.set()
        self._beating.join()
        with suppress(ServiceError):
            self._store.main.ask("HDEL", "rwt:workers", self._worker.hostname)

    def _repeat(self, duty: Callable[[], None]) -> threading.Thread:
        return repeat(duty, self._settings.tick_seconds, self._stopped)

    def _beat(self) -> None:
        name, active = self._worker.hostname, tuple(state.active_requests)
        stopping = state.should_stop is not None
        slots = self._worker.concurrency if stopping else self._worker.pool.num_processes
        info = WorkerInfo(
            name=name,
            version=rwt.__version__,
            host=self._cache.host,
            slots=slots,
            busy=slots if stopping else len(active),
            data_servers=len(self._store.data_servers),
        )
        holders = [holder(name, r.worker_pid, r.id) for r in active if _runs(r.worker_pid)]
        dead = [dead_holders.pop() for _ in range(len(dead_holders))]
        for line in self._store.run("sweep", worker=info, holders=holders, dead=dead):
            logger.warning("%s", line.decode())

    def _tidy(self) -> None:
        self._end_abandoned_tasks()
        self._cache.keep_only(self._store.open_jobs)
        remembered, jobs = set(known_jobs), self._store.open_jobs()
        for job in remembered - jobs:
            lost = ServiceError(f"Redis lost job {job}: it restarted empty, or evicts keys.")
            self._store.submit(job, known_jobs[job], lost)  # a job that ended is left be
            del known_jobs[job]
        revoked = revoked_ids()  # of jobs, or of their units
        for job in jobs & (revoked | {_UNIT_SUFFIX.sub("", id) for id in revoked}):
            self._store.cancel(job)
        for job in jobs - remembered:
            if (caller := self._store.caller(job)) and caller.body:
                known_jobs[job] = caller

    def _tend(self, server: int) -> None:
        """Measure a server's memory, and keep the open jobs' data there from expiring."""
        if jobs := set(known_jobs):
            self._store.measure(server)
            now, due = time.monotonic(), self._renew_at[server]
            fresh = {job: due[job] for job in jobs if due.get(job, now) > now}
            self._store.servers[server].keep(jobs - fresh.keys())
            later = now + self._settings.work_ttl_seconds / 4
            self._renew_at[server] = dict.fromkeys(jobs, later) | fresh

    def _replace_frozen(self) -> None:
        busy = {request.worker_pid for request in tuple(state.active_requests)}
        self._frozen.kill(self._worker.pool.info["processes"], busy)

    def _end_abandoned_tasks(self) -> None:
        """A kernel or a reader can't be interrupted, so a long one is killed with its process."""
        for request in tuple(state.active_requests):
            job = request.request_dict.get("rwt_job")
            is_long = time.time() > request.time_start + self._settings.lease_seconds / 2
            if job in (None, request.id) or not is_long:
                continue
            ended = self._store.status(job).state in (State.CANCELLED, State.FAILED)
            if ended and request in state.active_requests and _runs(request.worker_pid):
                logger.warning("Job %s has ended: killing its task %s.", job, request.id)
                with suppress(psutil.NoSuchProcess):
                    psutil.Process(request.worker_pid).kill()
                self._store.drop_data(job)


class FrozenProcesses:
    """Time is counted in looks, so a worker that was suspended whole kills nothing on waking."""

    def __init__(self, settings: Settings) -> None:
        self._stopped_looks = settings.lease_seconds / settings.tick_seconds
        # Longer than any wait of a task's own, as for a silent server.
        self._still_looks = 2 * (settings.patience_seconds + REPLY_SECONDS) / settings.tick_seconds
        self._seen: dict[int, tuple[object, int]] = {}

    def kill(self, pool: Collection[int], busy: Collection[int]) -> None:
        """Take a look. A process is frozen if it stays stopped, or has a task and never wakes."""
        before, self._seen = self._seen, {}
        for pid in pool:
            with suppress(psutil.NoSuchProcess):
                process = psutil.Process(pid)
                stopped = process.status() in _STOPPED
                if not stopped and pid not in busy:
                    continue
                activity = process.cpu_times(), process.num_ctx_switches()
                earlier, looks = before.get(pid, (None, 0))
                looks = looks + 1 if activity == earlier else 0
                self._seen[pid] = activity, looks
                if looks > (self._stopped_looks if stopped else self._still_looks):
                    logger.warning("The pool process %d is frozen: replacing it.", pid)
                    process.kill()


def repeat(duty: Callable[[], None], seconds: float, stopped: threading.Event) -> threading.Thread:
    """Start a thread that does a duty at this interval, whatever goes wrong, until `stopped`."""

    def run() -> None:
        while not stopped.is_set():
            try:
                duty()
            except ServiceError as error:
                logger.warning("%s", error)
            except Exception:
                logger.exception("A periodic duty broke, and goes on.")
            stopped.wait(seconds)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread


def _runs(pid: int) -> bool:
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() not in (*_STOPPED, "zombie", "dead")
    return False
