"""Threads in a worker's main process: they renew leases and sweep, tidy up, and tend each server.

The pool's processes renew nothing themselves, so a task that holds the GIL keeps its lease.
"""

import logging
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import psutil
from celery.worker import WorkController, state

import rwt
from rwt.errors import ServiceError
from rwt.service.records import State, WorkerInfo
from rwt.service.store import Store
from rwt_workers.cache import ShardCache
from rwt_workers.frozen import FrozenProcesses, runs
from rwt_workers.hooks import revoked_ids
from rwt_workers.intake import known_jobs
from rwt_workers.process import holder

logger = logging.getLogger(__name__)
_UNIT_SUFFIX = re.compile(r"\.[a-z]+(\.\d+)+$")

dead_holders: list[str] = []
"""Runs of tasks whose process has died since the last beat. Their leases end at the next."""


class Heartbeat:
    def __init__(self, worker: WorkController, store: Store, cache: ShardCache) -> None:
        self._worker, self._store, self._cache = worker, store, cache
        self._stopped = threading.Event()
        self._frozen = FrozenProcesses(store.settings)
        self._renewed: list[dict[str, float]] = [{} for _ in store.servers]
        self._open_jobs: set[str] = set()
        # A thread for each server, so that one that is away holds up nothing else.
        tending = [partial(self._tend, server) for server in range(len(store.servers))]
        self._threads = [
            threading.Thread(target=self._repeat, args=[duty], daemon=True)
            for duty in (self._beat, self._tidy, self._replace_frozen, *tending)
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._threads[0].join()
        with suppress(ServiceError):
            self._store.remove_worker(self._worker.hostname)

    def _repeat(self, duty: Callable[[], None]) -> None:
        while not self._stopped.is_set():
            try:
                duty()
            except ServiceError as error:
                logger.warning("%s", error)
            except Exception:
                logger.exception("The heartbeat broke, and goes on.")
            self._stopped.wait(self._store.settings.tick_seconds)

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
        holders = [holder(name, r.worker_pid, r.id) for r in active if runs(r.worker_pid)]
        dead = [dead_holders.pop() for _ in range(len(dead_holders))]
        for line in self._store.sweep(info, holders, dead):
            logger.warning("%s", line)

    def _tidy(self) -> None:
        self._end_abandoned_tasks()
        self._cache.keep_only(self._store.open_jobs)
        remembered = set(known_jobs)
        jobs = self._open_jobs = self._store.open_jobs()
        for job in remembered - jobs:
            lost = ServiceError(f"Redis lost job {job}: it restarted empty, or evicts keys.")
            self._store.submit(job, known_jobs[job], lost)  # a job that ended is left be
            del known_jobs[job]
        for job in _revoked(jobs):
            self._store.cancel(job)
        for job in jobs - remembered:
            if caller := self._store.caller(job):
                known_jobs[job] = caller

    def _tend(self, server: int) -> None:
        """Measure a server's memory, and keep the open jobs' data there from expiring."""
        jobs, renewed = self._open_jobs, self._renewed[server]
        now, period = time.monotonic(), self._store.settings.work_ttl_seconds / 4
        fresh = {job: at for job, at in renewed.items() if job in jobs and now < at + period}
        if jobs:
            self._store.servers[server].keep(jobs - fresh.keys())
            self._store.measure(server)
        self._renewed[server] = dict.fromkeys(jobs, now) | fresh

    def _replace_frozen(self) -> None:
        busy = {request.worker_pid for request in tuple(state.active_requests)}
        self._frozen.kill([child.pid for child in psutil.Process().children()], busy)

    def _end_abandoned_tasks(self) -> None:
        """A kernel or a reader can't be interrupted, so a long one is killed with its process."""
        for request in tuple(state.active_requests):
            job = request.request_dict.get("rwt_job")
            if job in (None, request.id):
                continue
            if time.time() < request.time_start + self._store.settings.lease_seconds / 2:
                continue
            ended = self._store.status(job).state in (State.CANCELLED, State.FAILED)
            if ended and request in state.active_requests and runs(request.worker_pid):
                logger.warning("Job %s has ended: killing its task %s.", job, request.id)
                with suppress(psutil.NoSuchProcess):
                    psutil.Process(request.worker_pid).kill()
                self._store.drop_data(job)


def _revoked(jobs: set[str]) -> set[str]:
    """The jobs that Celery's `revoke` or Flower's has named, or one of whose units it has."""
    ids = revoked_ids()
    return jobs & (ids | {_UNIT_SUFFIX.sub("", id) for id in ids})
