"""The Celery tasks. A message is only a hint: each task claims its unit, works and commits."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from logging.handlers import BufferingHandler
from typing import Any

import msgspec
from celery import Task, states
from celery.exceptions import Ignore, TaskRevokedError

from rwt.errors import RwtError, ServiceError
from rwt.service.connection import UnreachableError
from rwt.service.descriptions import one_line
from rwt.service.messages import TASKS
from rwt.service.records import FINISH, Json, Load, Pack, Split, State
from rwt.service.server import DataServerAwayError, TryLaterError
from rwt.service.stages import Done, Work
from rwt_workers import calls, coordinator, intake, pieces, shards, units
from rwt_workers.app import app
from rwt_workers.heartbeat import holder
from rwt_workers.pieces import TableRecord
from rwt_workers.process import shard_cache, store

logger = logging.getLogger(__name__)


class UnitTask(Task):  # type: ignore[misc]
    """Runs one unit of a job."""

    Request = "rwt_workers.consumer:Request"
    typing = False
    ignore_result = True
    throws = (RwtError,)

    def claim(self, job: str, unit: str) -> bytes | None:
        name = holder(self.request.hostname, os.getpid(), self.request.id)
        return store().claim(job, unit, name)

    def commit(self, job: str, unit: str, work: Work | None = None, **news: object) -> bool:
        return store().commit(job, unit, shard_cache().host, work, **news)


@contextmanager
def failing_the_job(job: str, unit: str) -> Iterator[None]:
    """Every error leaves as an `RwtError`, since a `MemoryError` would stop the worker."""
    try:
        yield
    except TryLaterError as cause:
        logger.warning("Job %s: %s", job, cause)
        store().postpone(job, unit, cause)
        raise Ignore from None
    except UnreachableError:
        raise  # no fault of the job: its lease runs out, and the unit is sent again
    except Exception as cause:
        if isinstance(cause, RwtError):
            error = cause
        elif isinstance(cause, MemoryError):
            error = ServiceError(f'A worker ran out of memory in the task "{unit}".')
        else:
            logger.exception("Job %s: %s broke.", job, unit)
            error = ServiceError(f'The task "{unit}" broke with {cause!r}.')
        store().fail(job, unit, error, blame_graphs=not isinstance(cause, ServiceError))
        raise error from None


@contextmanager
def collecting_warnings() -> Iterator[list[logging.LogRecord]]:
    """The library's warnings are for the job's sender, whatever the worker's log level."""
    library, handler = logging.getLogger("rwt"), BufferingHandler(sys.maxsize)
    handler.setLevel(logging.WARNING)
    if not library.isEnabledFor(logging.WARNING):
        library.setLevel(logging.WARNING)
    library.addHandler(handler)
    try:
        yield handler.buffer
    finally:
        library.removeHandler(handler)


class StageTask(UnitTask):
    """Runs a unit of a stage. Its arguments tell which, in the stage's own names."""

    def run(self, job: str, part: int, round: int = 0, failed: str = "", **place: object) -> None:
        """An isolation gets the record of the task that `failed`."""
        unit = self.request.get("rwt_unit")
        if unit and (claimed := self.claim(job, unit)):
            record = msgspec.json.decode(claimed, type=STAGES[failed or self.name][0])
            with failing_the_job(job, unit), collecting_warnings() as warnings:
                done = STAGES[self.name][1](store(), job, record, **place)
                lines = [one_line(warning.getMessage()) for warning in warnings]
                counted = self.commit(job, unit, done.work, warnings=lines)
            if counted and done.free:
                with suppress(DataServerAwayError):  # it all goes when the job ends
                    done.free()


STAGES: dict[str, tuple[type[Any], Callable[..., Done]]] = {
    "rwt.load": (Load, units.load),
    "rwt.read": (TableRecord, pieces.read),
    "rwt.review": (TableRecord, pieces.check),
    "rwt.build": (TableRecord, pieces.build),
    "rwt.plan": (TableRecord, pieces.plan),
    "rwt.pack": (Pack, units.walk_pack),
    "rwt.shard": (Split, shards.walk),
    "rwt.aggregate": (Split, coordinator.aggregate),
    "rwt.call": (Load, calls.run),
    "rwt.isolate": (object, units.isolate),
}
"""Each inner task: the type of its part's record, and the function that does a unit's work."""


class JobTask(UnitTask):
    """The task that other apps send. It runs once to start the job, and again to end it.

    So the result arrives under the caller's id, and Celery goes on with the caller's chain.
    """

    ignore_result = False

    def __call__(self, /, *args: object, **kwargs: object) -> Json:
        return self.run()  # `intake` checks the arguments, whatever their names

    def run(self) -> Json:
        job = self.request.id
        try:
            result = self._finish(job)
            status = store().status(job)
        except RwtError as error:  # the unit will come round again
            logger.warning("Job %s: %s", job, error)
            raise Ignore from None
        self.request.rwt_settled = True
        if status.state is State.RUNNING:
            return result | ({"warnings": status.warnings} if status.warnings else {})
        if status.state is State.FAILED:
            raise status.exception()
        if status.state is State.CANCELLED:
            revoked = TaskRevokedError(status.error)
            self.backend.mark_as_failure(job, revoked, request=self.request, state=states.REVOKED)
            self.commit(job, FINISH)
        raise Ignore

    def _finish(self, job: str) -> Json:
        if not self.request.get("rwt_unit"):  # it comes from its sender
            intake.accept(store(), self.name, self.request)
            if intake.waits_its_turn(store(), self.name, self.request):
                self.signature_from_request().apply_async(countdown=1)
            raise Ignore
        if (blobs := self.claim(job, FINISH)) is None:
            raise Ignore
        if store().status(job).over:
            return {}
        with failing_the_job(job, FINISH):
            result, self.request.rwt_outcome = coordinator.finish(store(), job, self.name, blobs)
        if self.claim(job, FINISH) is None:  # another worker took over, and will answer
            raise Ignore
        return result

    def after_return(self, state: str, *_: object) -> None:
        """Only now has Celery stored the outcome, so a death before this repeats the unit."""
        if self.request.get("rwt_settled"):
            job = self.request.id
            if state != states.SUCCESS:
                store().fail(job, FINISH, ServiceError("The result couldn't be delivered."))
            self.commit(job, FINISH, outcome=self.request.get("rwt_outcome"))


for _name, _kind in (dict.fromkeys(STAGES, StageTask) | dict.fromkeys(TASKS, JobTask)).items():
    app.register_task(type(_kind.__name__, (_kind,), {"name": _name})())
