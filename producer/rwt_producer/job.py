"""A job on the cluster, as its client sees it."""

import logging
import time
from typing import Generic, TypeVar, cast

from rwt.backend import Progress
from rwt.errors import ServiceError
from rwt.readers.report import log_note
from rwt.service.connection import UnreachableError
from rwt.service.records import State, Status
from rwt.service.results import decode_result
from rwt.service.store import Store

Result = TypeVar("Result")
_NO_WORKER = "No worker is alive"
_WORKER_CHECK_SECONDS = 1.0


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
        return cast(Result, decode_result(str(status.task), self._store.result(self.id)))

    def wait(self, timeout: float | None = None, progress: Progress | None = None) -> Status:
        """Wait until the job has ended, in whatever way.

        With no timeout, give up once Redis or all workers have been away for RWT_PATIENCE_SECONDS.
        """
        start = checked = healthy = time.monotonic()
        status: Status | None = None
        trouble: str | None = None
        while not ((status := self._poll(progress) or status) and status.over):
            now = time.monotonic()
            late = timeout is not None and now - start >= timeout
            if late or now - checked >= _WORKER_CHECK_SECONDS:
                checked, before, trouble = now, trouble, self._trouble()
                if not trouble:
                    healthy = now
                if late or (timeout is None and now - healthy > self._patience):
                    cause = trouble or f"The wait of {timeout:g} s is over"
                    state = status.state if status else "open"
                    raise WaitTimeoutError(f"{cause}, and job {self.id} is still {state}.")
                if trouble and not before:
                    logging.getLogger("rwt").warning("%s; job %s waits.", trouble, self.id)
            # Polling survives a restart of Redis, and at this pace adds a twentieth at most.
            time.sleep(min(max((now - start) / 20, 0.002), 0.05))
        return status

    def _poll(self, progress: Progress | None) -> Status | None:
        """None during an outage."""
        try:
            status = self.status()
        except UnreachableError:
            if not self._store.has_answered:
                raise
            return None
        if status.state is State.UNKNOWN:
            raise ServiceError(
                f"Redis doesn't know job {self.id}: the id is wrong, the job has expired, "
                "or it was lost when Redis restarted empty."
            )
        if progress and status.units:
            progress(status.units_done, status.units)
        return status

    @property
    def _patience(self) -> float:
        return self._store.settings.patience_seconds

    def _trouble(self) -> str | None:
        try:
            return None if self._store.workers() else _NO_WORKER
        except UnreachableError as error:
            return str(error).rstrip(".")
