"""Two threads in a worker's main process: one renews leases and sweeps, and one tidies up.

The pool's processes renew nothing themselves, so a task that holds the GIL keeps its lease.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psutil
from celery.worker import state

import rwt
from rwt.errors import ServiceError
from rwt.service.records import State, WorkerInfo
from rwt.service.store import Store
from rwt_workers.cache import ShardCache
from rwt_workers.intake import known_jobs
from rwt_workers.process import holder

logger = logging.getLogger(__name__)
_HALTED = psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD


class Heartbeat:
    def __init__(self, worker: Any, store: Store, cache: ShardCache) -> None:
        self._worker, self._store, self._cache = worker, store, cache
        self._stopped = threading.Event()
        self._renewed: dict[str, float] = {}
        self._threads = [
            threading.Thread(target=self._repeat, args=[duty], daemon=True)
            for duty in (self._beat, self._tidy)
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
        holders = [holder(name, r.worker_pid, r.id) for r in active if _runs(r.worker_pid)]
        for line in self._store.sweep(info, holders):
            logger.warning("%s", line)

    def _tidy(self) -> None:
        self._end_abandoned_tasks()
        self._cache.keep_only(self._store.open_jobs)
        remembered = set(known_jobs)
        jobs = self._store.open_jobs()
        for job in remembered - jobs:
            lost = ServiceError(f"Redis lost job {job}: it restarted empty, or evicts keys.")
            self._store.submit_failed(job, known_jobs[job], lost)  # a job that ended is left be
            del known_jobs[job]
        for job in jobs:
            if job in state.revoked:  # by Celery's `revoke`, or Flower's
                self._store.cancel(job)
        for job in jobs - remembered:
            if caller := self._store.caller(job):
                known_jobs[job] = caller
        self._keep_data(jobs)

    def _keep_data(self, jobs: set[str]) -> None:
        now, period = time.monotonic(), self._store.settings.work_ttl_seconds / 4
        fresh = {job: at for job, at in self._renewed.items() if job in jobs and now < at + period}
        for server in self._store.servers:
            server.keep(jobs - fresh.keys())
        self._renewed = dict.fromkeys(jobs, now) | fresh

    def _end_abandoned_tasks(self) -> None:
        """A kernel or a reader can't be interrupted, so a long one is killed with its process."""
        for request in tuple(state.active_requests):
            job = request.request_dict.get("rwt_job")
            if job in (None, request.id):
                continue
            if time.time() < request.time_start + self._store.settings.lease_seconds / 2:
                continue
            ended = self._store.status(job).state in (State.CANCELLED, State.FAILED)
            if ended and request in state.active_requests and _runs(request.worker_pid):
                logger.warning("Job %s has ended: killing its task %s.", job, request.id)
                with suppress(psutil.NoSuchProcess):
                    psutil.Process(request.worker_pid).kill()
                self._store.drop_data(job)


def _runs(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() not in _HALTED
    except psutil.NoSuchProcess:
        return False
