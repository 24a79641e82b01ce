"""A job on the cluster, as its client sees it."""

import logging
import time
from typing import Generic, TypeVar, cast

import msgspec

from rwt.backend import Progress
from rwt.errors import ServiceError
from rwt.readers.report import log_note
from rwt.service.connection import UnreachableError
from rwt.service.records import State, Status
from rwt.service.results import decode_result
from rwt.service.store import RESULT_KEY, Store

Result = TypeVar("Result")
QUIET_SECONDS = 1.0  # how long a wait keeps quiet about an outage


class WaitTimeoutError(ServiceError, TimeoutError):
    """The wait has ended, and the job goes on."""


class Job(Generic[Result]):
    """A handle. The job lives in Redis, and outlives this process."""

    def __init__(self, store: Store, id: str) -> None:
        self._store = store
        self.id = id

    def __repr__(self) -> str:
        return f"Job({self.id!r})"

    def status(self) -> Status:
        """Where the job stands. The state of an id that Redis doesn't know is `unknown`."""
        return self._store.status(self.id)

    def cancel(self) -> Status:
        """Stop the work and free its memory. A job that has ended stays as it is."""
        self._store.cancel(self.id)
        return self.status()

    def result(self, timeout: float | None = None, progress: Progress | None = None) -> Result:
        """Wait for the result, or raise the job's error. The job's warnings are logged."""
        status = self.wait(timeout, progress)
        for warning in status.warnings:
            name, _, note = warning.partition(": ")
            if note.endswith("."):  # a reader's, which a command tells once for many files
                log_note(name, note[:-1])
            else:
                logging.getLogger("rwt").warning("%s", warning)
        if status.state is not State.SUCCEEDED:
            raise status.exception()
        if (stored := self._store.main.ask("GET", RESULT_KEY + self.id)) is None:
            raise ServiceError(f"The result of job {self.id} has expired.")
        return cast(Result, decode_result(str(status.task), msgspec.json.decode(stored)["result"]))

    def forget(self) -> None:
        """Free the result, without waiting for it to expire."""
        self._store.main.ask("UNLINK", RESULT_KEY + self.id)

    def wait(self, timeout: float | None = None, progress: Progress | None = None) -> Status:
        """Wait until the job has ended, in whatever way.

        With no timeout, give up once Redis or all workers have been away for RWT_PATIENCE_SECONDS.
        """
        start = healthy = time.monotonic()
        state, warned, patience = "open", False, self._store.settings.patience_seconds
        while True:
            try:
                status = self._known_status(progress)
                if status.over:
                    return status
                state, trouble = status.state, "" if self._store.workers() else "No worker is alive"
            except UnreachableError as error:
                if not self._store.main.has_answered:
                    raise
                trouble = str(error).rstrip(".")
            now = time.monotonic()
            if not trouble:
                healthy, warned = now, False
            if now >= (healthy + patience if timeout is None else start + timeout):
                cause = trouble or f"The wait of {timeout:g} s is over"
                raise WaitTimeoutError(f"{cause}, and job {self.id} is still {state}.")
            if now > healthy + QUIET_SECONDS and not warned:
                logging.getLogger("rwt").warning("%s; job %s waits.", trouble, self.id)
                warned = True
            # Polling survives a restart of Redis, and at this pace adds a twentieth at most.
            time.sleep(min(max((now - start) / 20, 0.002), 0.05))

    def _known_status(self, progress: Progress | None) -> Status:
        status = self.status()
        if status.state is State.UNKNOWN:
            raise ServiceError(
                f"Redis doesn't know job {self.id}: the id is wrong, the job has expired, "
                "or it was lost when Redis restarted empty."
            )
        if progress and status.units:
            progress(status.units_done, status.units)
        return status
