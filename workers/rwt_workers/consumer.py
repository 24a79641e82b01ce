"""The worker's main process: it takes messages, survives bad ones and keeps the heartbeat."""

import logging
from collections.abc import Callable
from typing import Any

import billiard.pool
from billiard.exceptions import WorkerLostError
from celery import signals
from celery.app.utils import filter_hidden_settings
from celery.worker import consumer, control, request

from rwt.errors import InputError
from rwt.service.messages import shown
from rwt.service.records import HOST_QUEUE
from rwt.service.store import Store
from rwt_workers import intake
from rwt_workers.app import app, settings
from rwt_workers.heartbeat import Heartbeat
from rwt_workers.kernels import load_kernels
from rwt_workers.process import shard_cache, store
from rwt_workers.revokes import SendersRevokes

logger = logging.getLogger(__name__)
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


class UnitRequest(request.Request):  # type: ignore[misc]
    """A task, as the main process sees it."""

    def revoked(self) -> bool:
        """A unit that was dropped would be sent for ever. The heartbeat cancels a revoked job."""
        return "rwt_unit" not in self.request_dict and super().revoked()


class JobRequest(UnitRequest):
    """A job's own task."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._argsrepr, self._kwargsrepr = shown(str(self.argsrepr)), shown(str(self.kwargsrepr))

    def on_failure(self, exc_info: Any, *args: Any, **kwargs: Any) -> Any:
        """The death of a pool process is no outcome: the sweeper sends the unit again."""
        if issubclass(exc_info.type, WorkerLostError):
            request.task_ready(self)
            return self.acknowledge()
        return super().on_failure(exc_info, *args, **kwargs)


class Consumer(consumer.Consumer):  # type: ignore[misc]
    """Celery's own stops the worker at a malformed message, or leaves its sender waiting."""

    def create_task_handler(self, *args: Any) -> Callable[[Any], None]:
        handle = super().create_task_handler(*args)
        handlers = self.task_consumer.channel.handlers
        read = handlers["BRPOP"]

        def read_safely() -> Any:
            try:
                return read()
            except _MALFORMED as error:
                logger.error("Dropped something that isn't a Celery message: %r", type(error))
                return None

        def handle_safely(message: Any) -> None:
            try:
                handle(message)
            except _MALFORMED as error:
                self.on_decode_error(message, error)

        handlers["BRPOP"] = read_safely
        return handle_safely

    def on_invalid_task(self, body: Any, message: Any, exc: Exception) -> None:
        self.on_decode_error(message, exc)

    def on_decode_error(self, message: Any, exc: Exception) -> None:
        message.ack()
        error = InputError(f"The message is not a Celery task in JSON: {exc!r:.200}.")
        job = message.headers.get("id") if isinstance(message.headers, dict) else None
        logger.error("Job %s: %s", job, error)
        if isinstance(job, str):
            app.backend.mark_as_failure(job, error)
            self.event_dispatcher.send("task-failed", uuid=job, exception=repr(error))


app.steps["consumer"].add(SendersRevokes)


@control.inspect_command()  # type: ignore[untyped-decorator]
def stats(state: Any, **_: Any) -> Any:
    """Celery's own would show Flower the sentinels' password."""
    found = state.consumer.controller.stats()
    return found | {"broker": filter_hidden_settings(found["broker"])}


@signals.task_received.connect  # type: ignore[untyped-decorator]
def _record_before_the_ack(request: Any, **_: Any) -> None:
    """From here on a job survives the death of this worker."""
    if isinstance(request, JobRequest) and not request.eta:
        context = request._context
        if not intake.is_resent(context) and (
            caller := intake.accept(store(), request.name, context)
        ):
            intake.known_jobs[request.id] = caller


@signals.celeryd_after_setup.connect  # type: ignore[untyped-decorator]
def _prepare(**_: Any) -> None:
    """Listen for this host's shards, and load the kernels once, before the pool is forked."""
    app.amqp.queues.select_add(HOST_QUEUE + shard_cache().host)
    app.conf.task_queues = None  # only Flower needs them, and `inspect conf` can't encode them
    load_kernels()
    # A stopping pool process may wait 30 s for the main one to read a reply that it has dropped.
    billiard.pool.GUARANTEE_MESSAGE_CONSUMPTION_RETRY_LIMIT = 10


@signals.worker_ready.connect  # type: ignore[untyped-decorator]
def _start_heartbeat(sender: Any, **_: Any) -> None:
    heartbeat = Heartbeat(sender.controller, Store(settings, retries=1, worker=True), shard_cache())
    heartbeat.start()
    signals.worker_shutdown.connect(lambda **_: heartbeat.stop(), weak=False)
