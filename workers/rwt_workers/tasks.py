"""The Celery tasks. A message is only a hint: each task claims its unit, works and commits."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
from celery import Task, states
from celery.exceptions import Ignore, TaskRevokedError

from rwt.errors import RwtError, ServiceError
from rwt.service.connection import UnreachableError
from rwt.service.messages import BATCH, COMPARE, SIGNATURE
from rwt.service.records import FINISH, LOAD, Pack, Split, State
from rwt_workers import coordinator, intake, units
from rwt_workers.app import app
from rwt_workers.process import holder, shard_cache, store

logger = logging.getLogger(__name__)


class UnitTask(Task):  # type: ignore[misc]
    """Runs one unit of a job."""

    Request = "rwt_workers.consumer:UnitRequest"
    typing = False
    ignore_result = True
    throws = (RwtError,)

    def claim(self, job: str, unit: str) -> bytes | None:
        name = holder(self.request.hostname, os.getpid(), self.request.id)
        return store().claim(job, unit, name)

    def commit(self, job: str, unit: str, work: dict[str, Any] | None = None) -> None:
        due = store().commit(job, unit, shard_cache().host, work)
        if due and not (status := store().status(job)).over:
            # Flower reads only events. It shows `result`, and the final one takes its place.
            shown = {"name": status.task, "received": status.submitted, "result": status.summary()}
            self.announce("task-progress", uuid=job, **shown)

    def announce(self, event: str, **fields: Any) -> None:
        try:
            with app.events.default_dispatcher(hostname=self.request.hostname) as dispatcher:
                dispatcher.send(event, **fields)
        except Exception as error:
            logger.warning("Job %s: can't send %s: %s", fields["uuid"], event, error)


@contextmanager
def failing_the_job(job: str, unit: str) -> Iterator[None]:
    """An error ends the job. It leaves as an `RwtError`: a `MemoryError` would stop the worker."""
    try:
        yield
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
        store().fail(job, unit, error)
        raise error from None


class LoadTask(UnitTask):
    name = "rwt.load"

    def run(self, job: str) -> None:
        if self.claim(job, LOAD) is not None:
            with failing_the_job(job, LOAD):
                self.commit(job, LOAD, units.load(store(), job))


class PackTask(UnitTask):
    name = "rwt.pack"

    def run(self, job: str, part: int) -> None:
        unit = f"pack.{part}"
        if record := self.claim(job, unit):
            with failing_the_job(job, unit):
                pack = msgspec.json.decode(record, type=Pack)
                units.walk_pack(store(), job, pack)
                self.commit(job, unit)
            store().main.discard(job, [pack.blob])


class ShardTask(UnitTask):
    name = "rwt.shard"

    def run(self, job: str, part: int, iteration: int, shard: int) -> None:
        unit = f"shard.{part}.{iteration}.{shard}"
        if record := self.claim(job, unit):
            with failing_the_job(job, unit):
                split = msgspec.json.decode(record, type=Split)
                used = units.walk_shard(store(), shard_cache(), job, split, iteration, shard)
                self.commit(job, unit)
            store().server_for(shard).discard(job, used)


class AggregateTask(UnitTask):
    name = "rwt.aggregate"

    def run(self, job: str, part: int) -> None:
        unit = f"aggregate.{part}"
        if record := self.claim(job, unit):
            with failing_the_job(job, unit):
                split = msgspec.json.decode(record, type=Split)
                further = coordinator.aggregate(store(), job, split)
                work = {"record": msgspec.json.encode(further).decode()} if further else None
                self.commit(job, unit, work)
            if not further:
                coordinator.discard_split(store(), job, split)


class JobTask(UnitTask):
    """The task that other apps send. It runs once to start the job, and again to end it.

    So the result arrives under the caller's id, and Celery goes on with the caller's chain.
    """

    Request = "rwt_workers.consumer:JobRequest"
    ignore_result = False

    def __call__(self, /, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return self.run()  # `intake` checks the arguments, whatever their names

    def run(self) -> dict[str, Any]:
        job = self.request.id
        try:
            result = self._finish(job)
            status = store().status(job)
        except RwtError as error:  # the unit will come round again
            logger.warning("Job %s: %s", job, error)
            raise Ignore from None
        self.request.rwt_settled = True
        if status.state is State.RUNNING:
            return result
        if status.state is State.FAILED:
            raise status.exception()
        if status.state is State.CANCELLED:
            revoked = TaskRevokedError(status.error)
            self.backend.mark_as_failure(job, revoked, request=self.request, state=states.REVOKED)
            # Monitors rank PROGRESS above REVOKED, but let any state follow RETRY.
            self.announce("task-retried", uuid=job, retried=None)
            self.announce("task-revoked", uuid=job, name=self.name, result=None)
            self.commit(job, FINISH)
        raise Ignore

    def _finish(self, job: str) -> dict[str, Any]:
        if not intake.is_resent(self.request):
            intake.accept(store(), self.name, self.request)
            if intake.waits_its_turn(store(), self.request):
                self.signature_from_request().apply_async(countdown=1)
            raise Ignore
        if (manifest := self.claim(job, FINISH)) is None:
            raise Ignore
        if store().status(job).over:
            return {}
        with failing_the_job(job, FINISH):
            result = coordinator.job_result(store(), job, manifest.decode())
        if self.claim(job, FINISH) is None:  # another worker took over, and will answer
            raise Ignore
        return result

    def after_return(self, state: str, *_: Any) -> None:
        """Only now has Celery stored the outcome, so a death before this repeats the unit."""
        if self.request.get("rwt_settled"):
            job = self.request.id
            if state != states.SUCCESS:
                store().fail(job, FINISH, ServiceError("The result couldn't be delivered."))
            self.commit(job, FINISH)


for _task in (LoadTask, PackTask, ShardTask, AggregateTask):
    app.register_task(_task())
for _name in (SIGNATURE, COMPARE, BATCH):
    app.register_task(type("JobTask", (JobTask,), {"name": _name})())
